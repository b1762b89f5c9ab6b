#include "config/agents/runners.h"

#include <fnmatch.h>

/* Each list is words with a space on both sides. */
static const struct runner {
	const char *names;
	enum runner_kind kind;
	const char *subcommands;
	const char *valued;   /* options whose value is the next word */
	const char *hopeless; /* options after which no word names what runs */
	size_t operands;      /* how many come before the command */
	bool needs_dashes;    /* the command follows "--" */
} runners[] = {
	{ " env ", .valued = " -a -u --argv0 --unset ",
	  .hopeless = " -C -S --chdir --split-string " },
	{ " exec ", .valued = " -a " },
	{ " command ", .hopeless = " -v -V " },
	{ " nice nohup ", .valued = " -n --adjustment " },
	{ " timeout ", .valued = " -k -s --kill-after --signal ", .operands = 1 },
	{ " asdf ", .subcommands = " exec " },
	{ " mise ", .subcommands = " exec x ", .needs_dashes = true },
	{ " volta ", .subcommands = " run ", .valued = " --env --node --npm --pnpm --yarn " },
	{ " node nodejs ", RUNS_SCRIPT,
	  .valued = " -C -r --conditions --env-file --import --loader --require ",
	  .hopeless = " -c -e -p --eval --print " },
	{ " npx ", RUNS_PACKAGE,
	  .valued = " -C -p -w --cache --package --prefix --registry --workspace ",
	  .hopeless = " -c --call " },
	{ " bash dash ksh sh zsh ", RUNS_SHELL_SCRIPT, .valued = " --init-file --rcfile ",
	  .hopeless = " -s " },
};

static bool list_has(const char *list, const char *word)
{
	size_t length = strlen(word);

	for (const char *at = list; length && at && (at = strstr(at + 1, word));)
		if (at[-1] == ' ' && at[length] == ' ' && !strchr(word, ' '))
			return true;
	return false;
}

static const struct runner *runner_find(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(runners); i++)
		if (list_has(runners[i].names, name))
			return &runners[i];
	return NULL;
}

bool runner_is_shell(const char *name)
{
	const struct runner *runner = runner_find(name);

	return runner && runner->kind == RUNS_SHELL_SCRIPT;
}

size_t runner_find_operand(const char *const *words, size_t count, enum runner_kind *ret)
{
	const struct runner *runner = runner_find(basename(words[0]));
	size_t at = 1;

	if (!runner ||
	    (runner->subcommands && (count < 2 || !list_has(runner->subcommands, words[at++]))))
		return 0;
	*ret = runner->kind;
	for (; at < count && (*words[at] == '-' || runner->needs_dashes); at++) {
		const char *word = words[at];
		bool is_bundle = runner->kind == RUNS_SHELL_SCRIPT && word[1] != '-';

		if (streq(word, "--")) {
			at++;
			break;
		}
		if (list_has(runner->hopeless, word))
			return 0;
		if (is_bundle && strchr(word, 'c'))
			*ret = RUNS_SHELL_TEXT;
		at += list_has(runner->valued, word) || (is_bundle && strpbrk(word, "oO"));
	}
	at += runner->operands;
	return at < count ? at : 0;
}

const char *runner_profile(const char *real_path)
{
	static const char *const managers[][2] = {
		{ "*/asdf", "asdf" },	     { "*asdf/shims/*", "asdf" }, { "*/mise", "mise" },
		{ "*/volta-shim", "volta" }, { "*/volta", "volta" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(managers); i++)
		if (fnmatch(managers[i][0], real_path, 0) == 0)
			return managers[i][1];
	return NULL;
}
