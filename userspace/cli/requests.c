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
	_cleanup_(strv_clear) struct strv cells = { 0 };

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
	print_columns("ID SESSION LEFT PROGRAM ACCESS", &cells);
	vec_foreach(request, requests) {
		if (request->change.count)
			printf("\nThe change of request %" PRIu64 ":\n", request->id);
		print_lines(&request->change);
	}
}

static int requests_run(const struct invocation *invocation)
{
	_cleanup_(reply_clear) struct reply reply;
	int r = client_call(&(struct call){ .method = METHOD_REQUESTS }, &reply, invocation->diag);

	if (r == 0 && invocation->json)
		vec_foreach(request, &reply.requests)
			print_json_new(offer_to_json(request), stdout);
	else if (r == 0)
		print_table(&reply.requests);
	return r;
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
