/* cordon: finds the command and runs it. */
#include <fcntl.h>

#include "base/cleanup.h"
#include "base/strv.h"
#include "base/suggest.h"
#include "cli/common/usage.h"
#include "explain/target.h"

static const struct command commands[] = {
	{ "run", command_run, "Run a command in a new session" },
	{ "ps", command_ps, "List running sessions" },
	{ "kill", command_kill, "End a session" },
	{ "show", command_show, "Print a session's mode, layers, grants and lost guarantees" },
	{ "grant", command_grant, "Widen a running session" },
	{ "revoke", command_revoke, "Take a grant or an approval back" },
	{ "grants", command_grants, "List saved grants, or remove one" },
	{ "mode", command_mode, "Make a running session read-only, or restore it" },
	{ "log", command_log, "Print the audit log" },
	{ "why", command_why, "Explain the verdict on an access" },
	{ "watch", command_watch, "Show requests as they come, and answer them" },
	{ "requests", command_requests, "List pending requests" },
	{ "approve", command_approve, "Approve a request" },
	{ "deny", command_deny, "Deny a request" },
	{ "apply", command_apply, "Show the changes that were held back, and make them" },
	{ "stats", command_stats, "Count prompts, by session and by rule" },
	{ "profile", command_profile, "List the shipped profiles, or print one" },
	{ "init", command_init, "Write and trust a first .cordon.yaml" },
	{ "check", command_check, "Validate and lint policies" },
	{ "trust", command_trust, "Let the workspace's .cordon.yaml widen sessions" },
	{ "learn", command_learn, "Print a policy for what a session did" },
	{ "import", command_import, "Print a policy for another tool's settings" },
	{ "hook", command_hook, "Tell an agent's model why a tool call was refused" },
	{ "bundle", command_bundle, "Install a signed managed policy, or report the one in force" },
	{ "doctor", command_doctor, "Say whether this machine is ready, and how to fix it" },
};

static int print_help(void)
{
	fputs("Usage: cordon COMMAND [ARGUMENT]...\n"
	      "\n"
	      "Confines a coding agent, and everything that it starts:\n"
	      "\n"
	      "  cordon run -- claude\n"
	      "\n"
	      "Commands:\n",
	      stdout);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		printf("  %-10s%s\n", commands[i].name, commands[i].summary);
	return usage_help("\n"
			  "'cordon help COMMAND' describes one, and 'cordon --version' prints the "
			  "version.\n");
}

static bool is_program(const char *word)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(target_clear) struct target found = { 0 };

	return *word && target_resolve(CLASS_EXEC, word, &found, &ignored) == 0;
}

static int unknown_command(const char *word)
{
	const char *names[ARRAY_SIZE(commands) + 2] = { "help", "version" }, *meant;
	const char *kind = *word == '-' ? "option" : "command";

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		names[i + 2] = commands[i].name;
	meant = suggest_closest(word + strspn(word, "-"), names, ARRAY_SIZE(names));
	if (!meant && is_program(word))
		return usage_error(NULL, "unknown command '%s'; did you mean 'run -- %s'?", word,
				   word);
	if (!meant)
		return usage_error(NULL, "unknown %s '%s'", kind, word);
	return usage_error(NULL, "unknown %s '%s'; did you mean '%s'?", kind, word,
			   streq(meant, "version") ? "--version" : meant);
}

static int run_named(int argc, char **argv)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (streq(argv[0], commands[i].name))
			return commands[i].run(argc, argv);
	return unknown_command(argv[0]);
}

static bool asks_for_help(const char *word)
{
	return streq(word, "help") || streq(word, "--help") || streq(word, "-h");
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2)
		return usage_error(NULL, "no command given");
	if (streq(argv[1], "--version"))
		return usage_help("cordon " CORDON_VERSION "\n");
	if (streq(argv[1], "__complete"))
		return command_complete(commands, ARRAY_SIZE(commands), argc - 1, argv + 1);
	if (!asks_for_help(argv[1]))
		return run_named(argc - 1, argv + 1);
	if (argc == 2 || asks_for_help(argv[2]))
		return print_help();
	return run_named(2, (char *[]){ argv[2], "--help", NULL });
}

/*
 * No file or socket may take the number of a closed standard stream. Its stand-in cannot be read or
 * written, and is closed again by an exec.
 */
static int reserve_closed_streams(void)
{
	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 &&
		    open("/dev/null", (fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) | O_CLOEXEC) < 0)
			return -errno;
	return 0;
}

int main(int argc, char **argv)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r = reserve_closed_streams();

	if (r < 0) {
		diag_set_errno(&diag, r, "cannot open /dev/null");
		return usage_failure(&diag);
	}

	r = dispatch(argc, argv);
	if (fflush(stdout) != 0 || ferror(stdout)) {
		diag_set_errno(&diag, -errno, "cannot write to standard output");
		usage_failure(&diag);
		return r ?: EXIT_FAILURE;
	}
	return r;
}
