/* The command line of cordon run. */
#include "cli/run/run.h"

#include <limits.h>

#include "base/timestamp.h"
#include "cli/common/usage.h"
#include "proto/wire.h"

static const char help_before[] =
	"Usage: cordon run [OPTION]... -- COMMAND [ARGUMENT]...\n"
	"\n"
	"Runs COMMAND, and all that it starts, in a new session. When it ends, what is left is\n"
	"killed, and refusals are summed up on standard error with their remedies. Inside a\n"
	"session, the new one is nested in it and can do no more than it.\n"
	"\n";

static const char help_after[] =
	"\n"
	"      --name NAME       Name the session, for other commands and for prompts\n"
	"      --ask MODE        What a call that meets an ask does: wait while you have a\n"
	"                        'cordon watch' open (auto, the default), wait, or never wait\n"
	"      --ask-timeout SPAN  The longest wait, such as 500ms, 30s or 5m (default: 60s)\n"
	"      --learn           Allow and record what only a default would refuse, so that\n"
	"                        'cordon learn' can print a policy. For commands that you trust\n"
	"      --keep-fd N       Pass descriptor N on; others above 2 are closed. May be repeated\n"
	"      --user NAME       As root: become this user first\n"
	"      --allow-root      Run a session as root, which is no boundary\n"
	"  -q, --quiet           Print no notes and no summary\n"
	"      --json            Print the summary as one object a line\n"
	"  -h, --help            Print this help\n"
	"\n"
	"Exits with COMMAND's status, or 128+N if signal N ended it; with 125 if Cordon failed and\n"
	"COMMAND never ran, 126 if COMMAND may not run, and 127 if it is not found.\n";

enum {
	OPTION_ALLOW_ROOT = 256,
	OPTION_ASK,
	OPTION_ASK_TIMEOUT,
	OPTION_JSON,
	OPTION_KEEP_FD,
	OPTION_LEARN,
	OPTION_NAME,
	OPTION_USER,
};

static const struct option own_options[] = {
	{ "allow-root", no_argument, NULL, OPTION_ALLOW_ROOT },
	{ "ask", required_argument, NULL, OPTION_ASK },
	{ "ask-timeout", required_argument, NULL, OPTION_ASK_TIMEOUT },
	{ "help", no_argument, NULL, 'h' },
	{ "json", no_argument, NULL, OPTION_JSON },
	{ "keep-fd", required_argument, NULL, OPTION_KEEP_FD },
	{ "learn", no_argument, NULL, OPTION_LEARN },
	{ "name", required_argument, NULL, OPTION_NAME },
	{ "quiet", no_argument, NULL, 'q' },
	{ "user", required_argument, NULL, OPTION_USER },
	{ 0 },
};

static int take_name(struct run_options *options, const char *name)
{
	static const char allowed[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
				      "0123456789._-";
	size_t length = strspn(name, allowed);

	if (!length || length > SESSION_NAME_MAX || name[length])
		return usage_error(
			"run", "--name takes 1 to %d letters, digits, '.', '_' and '-', not '%s'",
			SESSION_NAME_MAX, name);
	options->name = name;
	return 0;
}

static int take_fd(struct run_options *options, const char *text)
{
	unsigned long fd = strtoul(text, NULL, 10);

	if (text[strspn(text, "0123456789")] || fd <= STDERR_FILENO || fd >= INT_MAX)
		return usage_error("run", "--keep-fd takes a descriptor above 2, not '%s'", text);
	vec_foreach(kept, &options->kept_fds)
		if (*kept == (int)fd)
			return 0;
	vec_push(&options->kept_fds, (int)fd);
	return 0;
}

static int take_ask(struct run_options *options, const char *mode)
{
	if (!streq(mode, "auto") && !streq(mode, "wait") && !streq(mode, "never"))
		return usage_error("run", "--ask takes auto, wait or never, not '%s'", mode);
	options->ask = mode;
	return 0;
}

static int take_ask_timeout(struct run_options *options, const char *text)
{
	if (timestamp_parse_span(text, &options->ask_timeout) < 0 || !options->ask_timeout ||
	    options->ask_timeout > ASK_TIMEOUT_MAX_SECONDS * USEC_PER_SEC)
		return usage_error(
			"run",
			"--ask-timeout takes a span from 1ms to %dh, such as 30s or 5m, not '%s'",
			ASK_TIMEOUT_MAX_SECONDS / 3600, text);
	return 0;
}

static int take_policy_option(struct run_options *options, int option, const char *argument)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (policy_options_take(&options->policy, option, argument, &diag) >= 0)
		return 0;
	diag_print(&diag, "error", stderr);
	return EXIT_USAGE;
}

/* Returns 0 or EXIT_USAGE. */
static int take_option(struct run_options *options, int option, const char *argument)
{
	switch (option) {
	case '?':
		return EXIT_USAGE;
	case 'q':
		options->quiet = true;
		return 0;
	case OPTION_ALLOW_ROOT:
		options->allow_root = true;
		return 0;
	case OPTION_JSON:
		options->json = true;
		return 0;
	case OPTION_USER:
		options->user = argument;
		return 0;
	case OPTION_NAME:
		return take_name(options, argument);
	case OPTION_KEEP_FD:
		return take_fd(options, argument);
	case OPTION_ASK:
		return take_ask(options, argument);
	case OPTION_ASK_TIMEOUT:
		return take_ask_timeout(options, argument);
	case OPTION_LEARN:
		options->learn = true;
		return 0;
	default:
		return take_policy_option(options, option, argument);
	}
}

static int compare_fds(const void *a, const void *b)
{
	return *(const int *)a - *(const int *)b;
}

bool run_options_parse(int argc, char **argv, struct run_options *ret, int *status)
{
	_cleanup_free_ struct option *table = policy_options_table(own_options);
	int option;

	while ((option = usage_next_option(argc, argv, "+hq" POLICY_SHORT_OPTIONS, table)) >= 0) {
		if (option == 'h') {
			printf("%s%s", help_before, policy_options_help);
			*status = usage_help(help_after);
			return false;
		}
		*status = take_option(ret, option, optarg);
		if (*status)
			return false;
	}
	if (optind == argc) {
		*status = usage_error("run", "no command to run");
		return false;
	}

	if (ret->kept_fds.count)
		qsort(ret->kept_fds.at, ret->kept_fds.count, sizeof(int), compare_fds);
	ret->arguments = argv + 1;
	ret->command = argv + optind;
	return true;
}

void run_options_clear(struct run_options *options)
{
	policy_options_clear(&options->policy);
	vec_clear(&options->kept_fds);
}
