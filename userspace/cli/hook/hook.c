/* cordon hook: tells an agent's model why a tool call was refused. */
#include "cli/hook/hook.h"

#include "base/io.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "usage/usage.h"

#define INPUT_MAX_BYTES (256U << 20)
/* The agent waits for its hooks, so a silent daemon must not hold this one up. */
#define PATIENCE_SECONDS 10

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
static void tell_model(const struct hook_event *event)
{
	_cleanup_(session_view_clear) struct session_view view = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(reply_clear) struct reply reply = { 0 };
	struct call call = { METHOD_TOOL, .tool = event->report };
	_cleanup_free_ char *text = NULL;

	signal(SIGALRM, give_up);
	alarm(PATIENCE_SECONDS);
	client_assume_session();
	if (client_call(&call, &reply, &ignored) < 0 || !reply.tool_news.refusals.count)
		return;
	view_load(NULL, &view, &ignored);
	alarm(0);

	text = hook_text(&reply.tool_news, &view);
	print_packed(stdout, "{s{ss ss}}", "hookSpecificOutput", "hookEventName", event->name,
		     "additionalContext", text);
}

static int hook_run(const struct invocation *invocation)
{
	_cleanup_(hook_event_clear) struct hook_event event = { 0 };
	int r = read_event(&event, invocation->diag);

	if (r < 0)
		return diag_fix(invocation->diag, r,
				"register 'cordon hook' with the agent, as cordon-hook(7) shows");
	if (event.name)
		tell_model(&event);
	return EXIT_SUCCESS;
}

const struct command_spec command_hook = {
	.name = "hook",
	.summary = "Tell an agent's model why a tool call was refused",
	.about =
		"A hook for Claude Code and Codex. It reads the agent's event on standard input. After a\n"
		"tool call it tells the model what the session refused, by which rule, and what you could\n"
		"do. Before one, it gives the call's id to the records and requests that follow. It never\n"
		"decides, and prints nothing outside a session. cordon-hook(7) says how to register it.\n",
	.json = "Accepted, as the output is always JSON",
	.epilogue =
		"Exits 0, or 1 for bad arguments or input. It never exits 2, which would block the call.\n",
	.usage_status = EXIT_FAILURE,
	.run = hook_run,
};
