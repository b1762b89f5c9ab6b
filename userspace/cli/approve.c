/* cordon approve and cordon deny: answer one request. */
#include "cli/common/answer.h"
#include "cli/common/print.h"
#include "usage/usage.h"

static const char *scope;

static int give(const struct invocation *invocation, struct answer answer)
{
	_cleanup_(request_clear) struct request ended = { 0 };
	int r;

	if (usage_expect(invocation, "request") != 0)
		return EXIT_USAGE;
	if (!answer_read_id(invocation->operands[0], &answer.id))
		return usage_error("a request's id is a number, not '%s'", invocation->operands[0]);
	r = answer_give(&answer, &ended, invocation->diag);
	if (ended.outcome && invocation->json)
		print_json_new(codec_encode(&request_codec, &ended), stdout);
	return MIN(r, 0);
}

static int approve_run(const struct invocation *invocation)
{
	return give(invocation, (struct answer){ .approve = true,
						 .scope = answer_read_scope(scope),
						 .via = "approve" });
}

static const struct command_option approve_options[] = {
	{ "scope", 0, "once|session|directory|always",
	  "Pass only the waiting call; grant the target until the session ends (the default); "
	  "grant the file's directory as long; or also save the grant for this workspace",
	  .text = &scope },
	{ 0 },
};

const struct command_spec command_approve = {
	.name = "approve",
	.summary = "Approve a request",
	.forms = { "ID" },
	.about =
		"Lets the call behind a request go on. ID is as 'cordon requests' lists it. Exits 1 if the\n"
		"request has already ended.\n",
	.options = approve_options,
	.json = "Print the ended request as an object",
	.run = approve_run,
};

static int deny_run(const struct invocation *invocation)
{
	return give(invocation, (struct answer){ .via = "deny" });
}

const struct command_spec command_deny = {
	.name = "deny",
	.summary = "Deny a request",
	.forms = { "ID" },
	.about =
		"Fails the call behind a request. The session does not ask for that target again. ID is as\n"
		"'cordon requests' lists it. Exits 1 if the request has already ended.\n",
	.json = "Print the ended request as an object",
	.run = deny_run,
};
