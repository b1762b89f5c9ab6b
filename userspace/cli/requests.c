/* cordon requests: lists the requests that wait for an answer. */
#include "cli/common/answer.h"
#include "cli/common/columns.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "explain/prompt.h"
#include "explain/text.h"

static const char help[] =
	"Usage: cordon requests [--json]\n"
	"\n"
	"Lists your pending requests, oldest first, or everyone's for root. Answer them with\n"
	"'cordon approve' and 'cordon deny'.\n"
	"\n"
	"      --json  Print one object a request, with its rule, arguments and scopes\n"
	"  -h, --help  Print this help\n";

static char *access_text(const json_t *request)
{
	_cleanup_free_ char *access = print_access(request), *call = print_tool_call(request);

	return xasprintf("%s%s", access, call);
}

static void print_change_of(const json_t *request)
{
	_cleanup_free_ char *id = print_member(request, "id");
	_cleanup_(strv_clear) struct strv lines = { 0 };

	json_to_strv(json_object_get(request, "change"), &lines);
	if (lines.count)
		printf("\nThe change of request %s:\n", id);
	print_lines(&lines);
}

static void print_table(const json_t *requests)
{
	static const char *const titles[] = { "ID", "SESSION", "LEFT", "PROGRAM", "ACCESS" };
	_cleanup_(strv_clear) struct strv cells = { 0 };
	json_t *request;
	size_t row;

	for (size_t i = 0; i < ARRAY_SIZE(titles); i++)
		strv_add(&cells, titles[i]);
	json_array_foreach(requests, row, request) {
		_cleanup_free_ char *program = print_member(request, "exe");

		vec_push(&cells, print_member(request, "id"));
		vec_push(&cells, print_session(request));
		vec_push(&cells, xasprintf("%us", prompt_seconds_left(request)));
		vec_push(&cells, prompt_shorten(basename(program), 24));
		vec_push(&cells, access_text(request));
	}
	columns_print(&cells, ARRAY_SIZE(titles));
	json_array_foreach(requests, row, request)
		print_change_of(request);
}

int command_requests(int argc, char **argv)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *reply = NULL;
	json_t *requests;
	bool json;
	int status;

	if (!usage_read_options(argc, argv, help, &json, &status))
		return status;
	if (usage_check_operands(argc, argv, (const char *[]){ NULL }))
		return EXIT_USAGE;

	if (client_call("requests", NULL, &reply, &diag) < 0)
		return usage_failure(&diag);
	requests = json_object_get(reply, "requests");
	if (!json)
		print_table(requests);
	for (size_t i = 0; json && i < json_array_size(requests); i++) {
		json_auto_t *request = answer_annotate(json_array_get(requests, i));

		print_json(request, stdout);
	}
	return EXIT_SUCCESS;
}
