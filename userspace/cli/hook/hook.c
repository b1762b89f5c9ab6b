/* cordon hook: tells an agent's model why a tool call was refused. */
#include "cli/hook/hook.h"

#include "base/io.h"
#include "client/client.h"
#include "explain/judge.h"
#include "usage/usage.h"

#define INPUT_MAX_BYTES (256U << 20)
/* The agent waits for its hooks, so a silent daemon must not hold this one up. */
#define PATIENCE_SECONDS 10

#define UNCHECKED                                                                                       \
	"Cordon, the sandbox that the user runs this agent in, cannot reach its daemon. Until it can, " \
	"this tool gets no file outside the working directory. Tell the user to run 'cordon doctor'."
#define BLOCKED \
	"Cordon, the sandbox that the user runs this agent in, keeps this file for the agent alone."

static struct hook_dialect dialect;
/* This is the reply if the daemon gives none. */
static char *last_word;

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
	return hook_event_parse(&dialect, &input, ret, diag);
}

static void give_up(int signal)
{
	bool has_failed = last_word && write(STDOUT_FILENO, last_word, strlen(last_word)) < 0;

	_exit(has_failed ? EXIT_FAILURE : EXIT_SUCCESS);
}

static void set_last_word(const struct hook_event *event, const char *text)
{
	alarm(0);
	free(last_word);
	last_word = text ? hook_reply(&dialect, event, text) : NULL;
	alarm(PATIENCE_SECONDS);
}

/* A command can keep the daemon from answering, so a call that could not be checked is blocked. */
static void check_files(const struct hook_event *event, struct session_view *view,
			struct access *blocked)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(access_clear) struct access far = { 0 };

	set_last_word(event, UNCHECKED);
	if (!hook_guard(&event->files, NULL, &far))
		set_last_word(event, NULL);
	if (view_load(NULL, view, &ignored) == 0)
		set_last_word(event,
			      hook_guard(&event->files, &view->layers, blocked) ? BLOCKED : NULL);
}

/* Outside a session there is nothing to say. */
static void tell_model(const struct hook_event *event)
{
	_cleanup_(session_view_clear) struct session_view view = { 0 };
	_cleanup_(access_clear) struct access blocked = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(reply_clear) struct reply reply = { 0 };
	struct call call = { METHOD_TOOL, .tool = event->report };
	_cleanup_free_ char *text = NULL;

	signal(SIGALRM, give_up);
	alarm(PATIENCE_SECONDS);
	judge_open_nothing();
	if (client_in_session() && event->files.read.count + event->files.written.count)
		check_files(event, &view, &blocked);
	client_assume_session();
	call.tool.blocked = blocked.target;
	call.tool.blocked_write = blocked.class == CLASS_WRITE;
	if ((blocked.target || !event->only_checks) && client_call(&call, &reply, &ignored) == 0 &&
	    reply.tool_news.refusals.count) {
		if (!view.layers.count)
			view_load(NULL, &view, &ignored);
		if (!blocked.target)
			alarm(0);
		text = hook_text(&reply.tool_news, &view);
		set_last_word(event, text);
	}
	alarm(0);
	fputs(last_word ?: "", stdout);
}

static int hook_run(const struct invocation *invocation)
{
	_cleanup_(hook_event_clear) struct hook_event event = { 0 };
	json_auto_t *block = json_loads(dialect.block ?: "{}", 0, NULL);
	int r;

	if (!json_is_object(block) || (dialect.block && !dialect.reply))
		return diag_refuse(
			invocation->diag, "--block takes a JSON object, and needs --reply",
			"write it like --reply reason --block '{\"decision\": \"deny\"}'");
	r = read_event(&event, invocation->diag);
	if (r < 0)
		return diag_fix(invocation->diag, r,
				"register 'cordon hook' with the agent, as cordon-hook(7) shows");
	if (event.name)
		tell_model(&event);
	return EXIT_SUCCESS;
}

static const struct command_option hook_options[] = {
	{ "event", 0, "start|check|end|prompt|stop",
	  "The event, for an agent whose input does not name it", .text = &dialect.event },
	{ "id", 0, "MEMBER", "The member that has the tool call's id (default: tool_use_id)",
	  .text = &dialect.id },
	{ "reply", 0, "MEMBER",
	  "Reply with the text in this member, such as a.b. With 'text', reply with no JSON",
	  .text = &dialect.reply },
	{ "block", 0, "JSON", "With --reply, the other members of a reply that stops a call",
	  .text = &dialect.block },
	{ 0 },
};

const struct command_spec command_hook = {
	.name = "hook",
	.summary = "Tell an agent's model why a tool call was refused",
	.about =
		"The hook that a launch registers with a known agent. It reads the agent's event on standard\n"
		"input. After a tool call it tells the model what the session refused, by which rule, and\n"
		"what you could do. Before one, it gives the call's id to the records and requests that\n"
		"follow, and blocks a file tool that names what is for the agent alone. It prints nothing\n"
		"outside a session.\n",
	.options = hook_options,
	.json = "Accepted, as the output is JSON by default",
	.epilogue = "Exits 0, or 1 for bad arguments or input. It never exits 2.\n",
	.usage_status = EXIT_FAILURE,
	.run = hook_run,
};
