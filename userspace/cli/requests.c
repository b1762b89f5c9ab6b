/* cordon requests: lists the requests that wait for an answer. */
#include "base/escape.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "explain/offer.h"
#include "explain/prompt.h"
#include "explain/text.h"
#include "usage/usage.h"

#define PROGRAM_COLUMNS 24

static void print_table(const struct request_list *requests)
{
	static const char *const titles[] = { "ID", "SESSION", "LEFT", "PROGRAM", "ACCESS" };
	_cleanup_(strv_clear) struct strv cells = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		strv_add(&cells, titles[i]);
	vec_foreach(request, requests) {
		_cleanup_free_ char *program = escape_terminal(request->caller.program);
		_cleanup_free_ char *access = access_text(&request->access);
		_cleanup_free_ char *tools = tool_label_text(&request->tools);

		vec_push(&cells, xasprintf("%" PRIu64, request->id));
		vec_push(&cells, session_text(&request->session.self));
		vec_push(&cells, xasprintf("%us", prompt_seconds_left(request)));
		vec_push(&cells, prompt_shorten(basename(program), PROGRAM_COLUMNS));
		vec_push(&cells, xasprintf("%s%s", access, tools));
	}
	print_columns(&cells, ARRAY_SIZE(titles));
	vec_foreach(request, requests) {
		if (request->change.count)
			printf("\nThe change of request %" PRIu64 ":\n", request->id);
		print_lines(&request->change);
	}
}

static int requests_run(const struct invocation *invocation)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(reply_clear) struct reply reply;

	if (client_call(&(struct call){ .method = METHOD_REQUESTS }, &reply, &diag) < 0)
		return usage_failure(&diag);
	if (!invocation->json)
		print_table(&reply.requests);
	for (size_t i = 0; invocation->json && i < reply.requests.count; i++) {
		json_auto_t *object = offer_to_json(&reply.requests.at[i]);

		print_json(object, stdout);
	}
	return EXIT_SUCCESS;
}

const struct command_spec command_requests = {
	.name = "requests",
	.summary = "List pending requests",
	.about =
		"Lists your pending requests, oldest first, or everyone's for root. Answer them with\n"
		"'cordon approve' and 'cordon deny'.\n",
	.json = "Print one object a request, with its rule, arguments and scopes",
	.run = requests_run,
};
