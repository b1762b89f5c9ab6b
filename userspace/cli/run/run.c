/* cordon run: its command line. launch.c has what it does. */
#include "base/timestamp.h"
#include "cli/common/policy_options.h"
#include "cli/run/acp/withhold.h"
#include "cli/run/launch.h"
#include "proto/wire.h"
#include "usage/usage.h"

static struct run_options given;

static int take_name(const char *name, const char *value)
{
	given.name = value;
	if (session_name_is_valid(value))
		return 0;
	return usage_error("--name takes 1 to %d letters, digits, '.', '_' and '-', not '%s'",
			   SESSION_NAME_MAX, value);
}

static int take_fd(const char *name, const char *value)
{
	unsigned long fd = strtoul(value, NULL, 10);

	if (value[strspn(value, "0123456789")] || fd <= STDERR_FILENO || fd >= INT_MAX)
		return usage_error("--keep-fd takes a descriptor above 2, not '%s'", value);
	vec_push(&given.kept_fds, fd);
	words_sort(&given.kept_fds);
	return 0;
}

static int take_ask(const char *name, const char *value)
{
	given.acp = streq(value, "acp");
	given.ask = given.acp ? ASK_AUTO : name_index(ask_mode_names, value);
	return 0;
}

static int take_acp_allow(const char *name, const char *value)
{
	if (!*value || acp_withhold_always(value))
		return usage_error("--acp-allow takes a method outside fs/ and terminal/, not '%s'",
				   value);
	strv_add(&given.acp_allowed, value);
	return 0;
}

static int take_ask_timeout(const char *name, const char *value)
{
	if (timestamp_parse_span(value, &given.ask_timeout) == 0 && given.ask_timeout &&
	    given.ask_timeout <= ASK_TIMEOUT_MAX_SECONDS * USEC_PER_SEC)
		return 0;
	return usage_error(
		"--ask-timeout takes a span from 1ms to %dh, such as 30s or 5m, not '%s'",
		ASK_TIMEOUT_MAX_SECONDS / 3600, value);
}

static int run_command(const struct invocation *invocation)
{
	if (!invocation->count)
		return usage_error("no command to run");
	if (given.acp_allowed.count && !given.acp)
		return usage_error("--acp-allow needs '--ask acp'");
	given.policy = policy_options_given;
	given.json = invocation->json;
	given.arguments = invocation->arguments;
	given.command = invocation->operands;
	return run_launch(&given);
}

static const struct command_option run_options[] = {
	{ "name", 0, "NAME", "Name the session, for other commands and for prompts",
	  .take = take_name },
	{ "ask", 0, "auto|wait|never|acp",
	  "Whether a call that meets an ask waits for your answer: while this terminal or a "
	  "'cordon watch' can show it (the default), always and with no prompt here, or never. "
	  "With acp, the editor on the standard streams is asked, in the Agent Client Protocol",
	  .take = take_ask },
	{ "ask-timeout", 0, "SPAN", "The longest wait, such as 500ms, 30s or 5m (default: 60s)",
	  .take = take_ask_timeout },
	{ "acp-allow", 0, "METHOD",
	  "With '--ask acp', let the agent call this method of the editor too. May be repeated",
	  .take = take_acp_allow },
	{ "learn",
	  .help = "Allow and record what only a default would refuse, so that 'cordon learn' "
		  "can print a policy. Use it for commands that you trust",
	  .flag = &given.learn },
	{ "keep-fd", 0, "N", "Pass descriptor N on. Others above 2 are closed. May be repeated",
	  .take = take_fd },
	{ "user", 0, "USER", "As root, become this user first", .text = &given.user },
	{ "allow-root", .help = "Run a session as root, which is no boundary",
	  .flag = &given.allow_root },
	{ "quiet", 'q', .help = "Print no notes and no summary", .flag = &given.quiet },
	{ 0 },
};

const struct command_spec command_run = {
	.name = "run",
	.summary = "Run a command in a new session",
	.forms = { "-- COMMAND [ARGUMENT]..." },
	.about =
		"Runs COMMAND, and all that it starts, in a new session. When it ends, what is left is\n"
		"killed, and refusals are summed up on standard error with their remedies. Inside a\n"
		"session, the new one is nested in it and can do no more than it.\n",
	.options = run_options,
	.json = "Print the summary as one object a line",
	.shared_options = policy_options_table,
	.epilogue =
		"Exits with COMMAND's status, or 128+N if signal N ended it; with 125 if Cordon failed and\n"
		"COMMAND never ran, 126 if COMMAND may not run, and 127 if it is not found.\n",
	.takes_command = true,
	.run = run_command,
};
