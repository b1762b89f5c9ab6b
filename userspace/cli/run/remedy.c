#include "cli/run/remedy.h"

#include "base/escape.h"
#include "base/path.h"
#include "base/shell.h"
#include "explain/text.h"

/* Longer arguments are not repeated under each refusal. */
#define SHOWN_ARGUMENT_BYTES 200

/* A launch with the flags and then these arguments. */
static char *launch_again(char *const *arguments, size_t count, const char *flags)
{
	_cleanup_free_ char *program = escape_shell(program_invocation_name);
	_cleanup_free_ char *original = shell_join(arguments, count);

	if (strlen(original) > SHOWN_ARGUMENT_BYTES)
		return NULL;
	return xasprintf("%s run %s%s%s", program, flags, *original ? " " : "", original);
}

/* 'git worktree add -b' makes its branch first, and would now fail on that. With -B it goes on. */
static void words_reuse_branch(struct strv *words, size_t command,
			       const struct access_record *refusal)
{
	bool is_adding = false;

	if (command >= words->count || !streq(basename(words->at[command]), "git") ||
	    refusal->access.operation != OP_MKDIR)
		return;
	for (size_t i = command + 2; i < words->count && !streq(words->at[i], "--"); i++) {
		if (is_adding && startswith(words->at[i], "-b"))
			words->at[i][1] = 'B';
		is_adding |= streq(words->at[i - 1], "worktree") && streq(words->at[i], "add");
	}
}

char *run_remedy_command(const struct run_options *options, const struct access_record *refusal,
			 const char *flags)
{
	_cleanup_(strv_clear) struct strv words = { 0 };

	for (char **word = options->arguments; *word; word++)
		strv_add(&words, *word);
	words_reuse_branch(&words, options->command - options->arguments, refusal);
	return launch_again(words.at, words.count, flags);
}

/*
 * Git goes on with a checkout after a file that it cannot replace, and leaves that file as
 * modified. To repeat the checkout then changes nothing.
 */
char *run_remedy_checkout(const struct run_options *options, const char *workspace,
			  const struct access_record *refusal, const struct remedy *remedy)
{
	const char *inside = path_below(refusal->access.target, workspace);
	enum operation operation = refusal->access.operation;
	_cleanup_free_ char *flags = words_text(&remedy->flags), *launch = NULL, *git = NULL;
	char *words[] = { "git", "-C", (char *)workspace, "restore", "--", NULL };
	_cleanup_free_ char *path = NULL;

	if (!streq(basename(refusal->caller.program), "git") ||
	    (operation != OP_UNLINK && operation != OP_CREATE) || !*flags || !inside || !*inside ||
	    strstr(inside, "/.git/"))
		return NULL;
	path = xasprintf("%s%s", strpbrk(inside, "*?[\\:") ? ":(literal)" : "", inside + 1);
	words[ARRAY_SIZE(words) - 1] = path;
	git = shell_join(words, ARRAY_SIZE(words));
	launch = launch_again(options->arguments, options->command - options->arguments, flags);
	return launch ? xasprintf("%s %s", launch, git) : NULL;
}
