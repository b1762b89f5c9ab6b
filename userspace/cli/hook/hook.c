/* cordon hook: tells an agent's model why a tool call was refused. */
#include "cli/hook/hook.h"

#include <signal.h>

#include "base/io.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "explain/text.h"

#define INPUT_MAX_BYTES (256U << 20)
/* The agent waits for its hooks. */
#define PATIENCE_SECONDS 10

static const char help[] =
	"Usage: cordon hook\n"
	"\n"
	"A hook for Claude Code and Codex. It reads the agent's event on standard input. After a\n"
	"tool call it tells the model what the session refused, by which rule, and what you could\n"
	"do. Before one, it gives the call's id to the records and requests that follow. It never\n"
	"decides, and prints nothing outside a session. hook.md says how to register it.\n"
	"\n"
	"      --json  Accepted, as the output is always JSON\n"
	"  -h, --help  Print this help\n"
	"\n"
	"Exits 0, or 1 for bad arguments or input. It never exits 2, which would block the call.\n";

static int read_event(struct hook_event *ret, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf input = { 0 };
	int r;

	if (isatty(STDIN_FILENO))
		return diag_set(diag, -ENOTTY,
				"standard input is a terminal, not an agent's event");
	r = io_read_fd(STDIN_FILENO, INPUT_MAX_BYTES, &input);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot read standard input");
	return hook_event_parse(&input, ret, diag);
}

static void give_up(int signal)
{
	_exit(EXIT_SUCCESS);
}

/* Outside a session, or with no daemon, there is nothing to say. */
static void answer(const struct hook_event *event)
{
	_cleanup_(envelope_clear) struct envelope envelope = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	json_auto_t *reply = NULL, *output = NULL;
	_cleanup_free_ char *text = NULL;

	signal(SIGALRM, give_up);
	alarm(PATIENCE_SECONDS);
	client_assume_session();
	if (client_call("tool", json_incref(event->report), &reply, &ignored) < 0 ||
	    !hook_has_news(reply))
		return;
	if (envelope_load(NULL, &envelope, &ignored) < 0)
		envelope_clear(&envelope);
	alarm(0);

	text = hook_text(reply, &envelope);
	output = json_pack("{s{ss ss}}", "hookSpecificOutput", "hookEventName", event->name,
			   "additionalContext", text);
	print_json(output, stdout);
}

int command_hook(int argc, char **argv)
{
	_cleanup_(hook_event_clear) struct hook_event event = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	bool json;
	int status;

	if (!usage_read_options(argc, argv, help, &json, &status))
		return status ? EXIT_FAILURE : EXIT_SUCCESS;
	if (usage_check_operands(argc, argv, (const char *[]){ NULL }))
		return EXIT_FAILURE;
	if (read_event(&event, &diag) < 0) {
		diag_fix(&diag, 0, "register 'cordon hook' with the agent, as hook.md shows");
		return usage_failure(&diag);
	}
	if (event.report)
		answer(&event);
	return EXIT_SUCCESS;
}
