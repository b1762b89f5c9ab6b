/* Other tools' denies and asks on commands as command rules. */
#include "base/buf.h"
#include "base/shell.h"
#include "import/agent.h"
#include "import/convert.h"

/* Words here are as shell_split() gives them with SHELL_GLOB. */

static const char *const only_in_shells[] = {
	".",	  "alias", "builtin", "cd",    "command", "declare", "eval",  "exec", "exit",
	"export", "for",   "history", "if",    "popd",	  "pushd",   "read",  "set",  "source",
	"trap",	  "umask", "ulimit",  "unset", "until",	  "while",   "shopt",
};
static const char *const also_in_shells[] = { "echo", "kill", "printf", "pwd", "test", "time" };
static const char *const run_by_agents[] = { "env", "git", "node", "rg" };

/* True if the rule would stop the agent itself, or the shell that runs all its commands. */
static bool stops_agent(const char *program, const struct strv *words)
{
	static const char *const shells[] = { "bash", "sh", "zsh" };
	static const char *const options[] = { "-c", "-c*", "-l", "-lc", "-lc*", "-*" };

	if (name_index(shells, program) < 0)
		return words->count == 1 && name_index(agent_names, program) >= 0;
	for (size_t i = 1; i < words->count; i++)
		if (name_index(options, words->at[i]) < 0)
			return false;
	return true;
}

static void add_word(struct buf *rule, const char *word)
{
	if (rule->count)
		buf_add_char(rule, ' ');
	if (!*word)
		buf_add_str(rule, "''");
	for (; *word; word++) {
		if (*word == '\\' && word[1])
			buf_add_char(rule, *word++);
		else if (strchr(" '\"|&;<>\\", *word))
			buf_add_char(rule, '\\');
		buf_add_char(rule, *word);
	}
}

/* Cordon also sees what git runs for itself. To stop that would leave git's work half done. */
static void spare_git(const struct item *item, const char *rule)
{
	static const char *const resets[] = { "git reset", "git reset*", "git reset --hard",
					      "git reset --hard*" };
	static const char *const cleans[] = { "git clean",	   "git clean*",
					      "git clean --force", "git clean --force*",
					      "git clean -d",	   "git clean -d*" };
	const char *own_form;

	if (name_index(resets, rule) >= 0)
		own_form = "git-core/git reset --hard --no-recurse-submodules";
	else if (name_index(cleans, rule) >= 0)
		own_form = "git-core/git clean --force --quiet -d";
	else
		return;
	vec_foreach(added, &item->draft->rules)
		if (added->class == CLASS_COMMAND && streq(added->match, rule))
			strv_take_unique(&added->except, xstrdup(own_form));
	draft_report(item, true, "partly carried: git stash runs '%s' itself", own_form);
}

static bool add_words(const struct item *item, const struct strv *words)
{
	_cleanup_(buf_clear) struct buf rule = { 0 };
	const char *slash = strrchr(words->at[0], '/');
	const char *program = slash ? slash + 1 : words->at[0];

	if (!slash && name_index(only_in_shells, program) >= 0)
		return draft_skip(item, "'%s' is part of the shell, and Cordon judges programs",
				  program);
	if (!program[strspn(program, "*")])
		return draft_skip(item,
				  "it names no program, so it would apply to the agent itself");
	if (stops_agent(program, words))
		return draft_skip(
			item, "it would apply to the agent itself, or to every command it runs");
	add_word(&rule, program);
	for (size_t i = 1; i < words->count; i++)
		add_word(&rule, words->at[i]);
	if (!draft_add(item, CLASS_COMMAND, rule.at))
		return false;

	spare_git(item, rule.at);
	/* "-*" is any option, and a lone "-" is none. */
	if (streq(words->at[words->count - 1], "-*")) {
		rule.at[rule.count - 1] = '\0';
		draft_add(item, CLASS_COMMAND, rule.at);
	}
	if (slash)
		draft_report(item, false, "stricter here: it covers '%s' in any directory",
			     program);
	else if (name_index(also_in_shells, program) >= 0)
		draft_report(item, true, "partly carried: a shell has its own '%s'", program);
	if (words->count == 1 && name_index(run_by_agents, program) >= 0)
		draft_report(item, false, "stricter here: it also holds where the agent runs '%s'",
			     program);
	return true;
}

/* Makes each '*' a wildcard and $HOME a "~". NULL if the shell would expand anything else. */
static char *convert_word(const char *word)
{
	const char *in_home = startswith(word, "${HOME}") ?: startswith(word, "$HOME");
	_cleanup_(buf_clear) struct buf out = { 0 };

	if (in_home && (!*in_home || *in_home == '/')) {
		buf_add_char(&out, '~');
		word = in_home;
	}
	for (; *word; word++) {
		if (*word == '`' || (*word == '$' && word[1]))
			return NULL;
		if (*word == '\\' && word[1] && *++word != '*')
			buf_add_char(&out, '\\');
		buf_add_char(&out, *word);
	}
	return buf_take(&out);
}

/* Options match anywhere, so a "*" that only options follow says nothing. */
static bool is_idle_wildcard(const struct strv *words, size_t index)
{
	if (!index || !streq(words->at[index], "*"))
		return false;
	while (++index < words->count)
		if (*words->at[index] != '-' && !streq(words->at[index], "*"))
			return false;
	return true;
}

/* Whether a wildcard has text after it, and so could stand for several words. */
static bool has_inner_wildcard(const struct strv *words)
{
	vec_foreach(word, words) {
		const char *star = strchr(*word, '*');

		if (star && !streq(*word, "**") &&
		    (star[strspn(star, "*")] || word + 1 < words->at + words->count))
			return true;
	}
	return false;
}

void commands_add_line(const struct item *item, const char *line)
{
	_cleanup_(strv_clear) struct strv given = { 0 }, words = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	size_t length = strlen(line);
	bool legacy = length >= 2 && streq(line + length - 2, ":*");
	_cleanup_free_ char *text = xstrndup(line, length - (legacy ? 2 : 0));

	if (strpbrk(text, "\n\r")) {
		draft_skip(item, "it runs over several lines");
		return;
	}
	if (shell_split(text, SHELL_GLOB, &given, &diag) < 0) {
		draft_skip(item, "%s", diag.message);
		return;
	}
	for (size_t i = 0; i < given.count; i++) {
		char *word;

		if (is_idle_wildcard(&given, i))
			continue;
		/* A "*" that is a whole word stands for any number of words. */
		word = convert_word(i && streq(given.at[i], "*") ? "**" : given.at[i]);
		if (!word) {
			draft_skip(item, "Cordon sees arguments after the shell has expanded them");
			return;
		}
		vec_push(&words, word);
	}
	if (!words.count)
		strv_add(&words, "");

	if (!add_words(item, &words))
		return;
	if (has_inner_wildcard(&words))
		draft_report(item, true, "partly carried: here a '*' stays within one word");
	else if (!strchr(line, '*'))
		draft_report(item, false, "stricter here: it also covers further arguments");
}

void commands_add_prefix(const struct item *item, const struct strv *arguments)
{
	_cleanup_(strv_clear) struct strv words = { 0 };

	vec_foreach(argument, arguments) {
		struct buf word = { 0 };

		for (const char *at = *argument; *at; at++) {
			if (strchr("*\\${(", *at) || (*at == '=' && !words.count))
				buf_add_char(&word, '\\');
			buf_add_char(&word, *at);
		}
		vec_push(&words, buf_take(&word));
	}
	if (words.count)
		add_words(item, &words);
}
