#include "cli/setup/cmdline.h"

#include "base/buf.h"
#include "host/lsm.h"

/* Of these, security= keeps only the one that it names. */
#define MAJOR_MODULES "apparmor,selinux,smack,tomoyo"

static bool take_value(const char *word, const char *prefix, char **value)
{
	const char *rest = startswith(word, prefix);

	if (!rest)
		return false;
	free(*value);
	*value = xstrdup(rest);
	return true;
}

static void take_word(struct cmdline *cmdline, const char *text, size_t from, size_t to)
{
	_cleanup_(buf_clear) struct buf word = { 0 };

	buf_add_str(&word, "");
	for (size_t i = from; i < to; i++)
		if (text[i] != '"' && text[i] != '\'')
			buf_add_char(&word, text[i]);
	cmdline->is_for_init = streq(word.at, "--");
	if (cmdline->is_for_init)
		return;
	cmdline->end = to;
	take_value(word.at, "security=", &cmdline->security);
	take_value(word.at, "root=", &cmdline->root);
	if (take_value(word.at, "lsm=", &cmdline->lsm)) {
		free(cmdline->word);
		cmdline->word = xstrndup(text + from, to - from);
		cmdline->word_at = from;
	}
}

void cmdline_scan(struct cmdline *cmdline, const char *text, size_t from, size_t to)
{
	while (from < to && !cmdline->is_for_init) {
		bool is_quoted = false;
		size_t end = from;

		for (; end < to && (is_quoted || !isspace((unsigned char)text[end])); end++)
			is_quoted ^= text[end] == '"';
		cmdline->has_open_quote |= is_quoted;
		if (end > from)
			take_word(cmdline, text, from, end);
		from = end + 1;
	}
}

void cmdline_clear(struct cmdline *cmdline)
{
	free(cmdline->lsm);
	free(cmdline->security);
	free(cmdline->root);
	free(cmdline->word);
	*cmdline = (struct cmdline){ 0 };
}

static void list_add(struct buf *list, const char *name)
{
	if (*name)
		buf_addf(list, "%s%s", list->count ? "," : "", name);
}

/*
 * The kernel ignores security= beside an lsm=, so its effect has to be part of the list. The block
 * that grub.c writes does the same in the shell.
 */
char *cmdline_modules(const struct cmdline *cmdline, const char *builtin)
{
	_cleanup_free_ char *copy = NULL;
	const char *major = cmdline->security;
	struct buf list = { 0 };

	if (cmdline->lsm || !major)
		return xstrdup(cmdline->lsm ?: builtin);
	copy = xstrdup(builtin);
	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");

		if (streq(name, major) || !lsm_list_has(MAJOR_MODULES, name))
			list_add(&list, name);
	}
	if (!lsm_list_has(builtin, major))
		list_add(&list, major);
	return buf_take(&list);
}

bool cmdline_has_bpf(const struct cmdline *cmdline, const char *builtin)
{
	_cleanup_free_ char *list = cmdline_modules(cmdline, builtin);

	return lsm_list_has(list, "bpf");
}

char *cmdline_with_bpf(const struct cmdline *cmdline, const char *builtin)
{
	_cleanup_free_ char *list = cmdline_modules(cmdline, builtin);

	return xasprintf("lsm=%s%sbpf", list, *list ? "," : "");
}

char *cmdline_without_bpf(const struct cmdline *cmdline)
{
	_cleanup_free_ char *copy = xstrdup(cmdline->lsm);
	_cleanup_(buf_clear) struct buf list = { 0 };

	for (char *rest = copy; rest;) {
		const char *name = strsep(&rest, ",");

		if (!streq(name, "bpf"))
			list_add(&list, name);
	}
	return xasprintf("lsm=%s", list.at ?: "");
}

char *cmdline_replace(const struct cmdline *cmdline, const char *text, const char *word)
{
	size_t from = cmdline->word_at, to;

	if (!cmdline->word)
		return xasprintf("%.*s %s%s", (int)cmdline->end, text, word, text + cmdline->end);
	to = from + strlen(cmdline->word);
	if (!word && from && text[from - 1] == ' ')
		from--;
	return xasprintf("%.*s%s%s", (int)from, text, word ?: "", text + to);
}
