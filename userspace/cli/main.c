/* cordon: finds the command and runs it. */
#include "base/cleanup.h"
#include "base/strv.h"
#include "base/suggest.h"
#include "cli/commands.h"
#include "cli/complete.h"
#include "explain/typed.h"
#include "usage/help.h"
#include "usage/usage.h"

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
	for (const struct command_spec *const *command = commands; *command; command++)
		printf("  %-12s%s\n", (*command)->name, (*command)->summary);
	puts("\n'cordon help COMMAND' describes one, and 'cordon --version' prints the version.");
	return EXIT_SUCCESS;
}

/* Prints the part of the man page that describes the commands. */
static int print_manual(void)
{
	for (const struct command_spec *const *command = commands; *command; command++)
		help_print_markdown(*command);
	return EXIT_SUCCESS;
}

static bool is_program(const char *word)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(access_clear) struct access found = { 0 };

	return *word && access_resolve(CLASS_EXEC, word, &found, &ignored) == 0;
}

static int unknown_command(const char *word)
{
	_cleanup_(strv_clear) struct strv names = { 0 };
	const char *kind = *word == '-' ? "option" : "command", *meant;

	strv_add(&names, "help");
	strv_add(&names, "version");
	for (const struct command_spec *const *command = commands; *command; command++)
		strv_add(&names, (*command)->name);
	meant = suggest_closest(word + strspn(word, "-"), (const char *const *)names.at,
				names.count);
	if (!meant && is_program(word))
		return usage_error("unknown command '%s'; did you mean 'run -- %s'?", word, word);
	if (!meant)
		return usage_error("unknown %s '%s'", kind, word);
	return usage_error("unknown %s '%s'; did you mean '%s'?", kind, word,
			   streq(meant, "version") ? "--version" : meant);
}

static int run_named(int argc, char **argv)
{
	const struct command_spec *command = commands_find(argv[0]);

	return command ? usage_run(command, argc, argv) : unknown_command(argv[0]);
}

static bool asks_for_help(const char *word)
{
	return streq(word, "help") || streq(word, "--help") || streq(word, "-h");
}

static int dispatch(int argc, char **argv)
{
	if (argc < 2)
		return usage_error("no command given");
	if (streq(argv[1], "--version"))
		return puts("cordon " CORDON_VERSION) < 0;
	if (streq(argv[1], "__complete"))
		return complete_words(argc - 1, argv + 1);
	if (streq(argv[1], "__manual"))
		return print_manual();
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
