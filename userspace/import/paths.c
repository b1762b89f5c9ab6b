/* Other tools' paths and globs as path rules. */
#include <libgen.h>

#include "base/path.h"
#include "config/patterns/variables.h"
#include "import/convert.h"

#define MAX_ALTERNATIVES 64

static const char *const only_on_macos[] = { "/Applications", "/Library",  "/System",
					     "/Volumes",      "~/Library", "/opt/homebrew" };

/* The ']' that ends the character class at text, or NULL. */
static const char *class_end(const char *text)
{
	size_t first = 1 + (text[1] == '!' || text[1] == '^');
	const char *end;

	if (*text != '[' || !text[first])
		return NULL;
	end = strpbrk(text + first + 1, "]/");
	return end && *end == ']' ? end : NULL;
}

/* A rule covers all below it, and a final '/' matters only where a wildcard could meet a file. */
static void trim_end(struct buf *rule)
{
	size_t count = rule->count;

	while (count > 1) {
		if (count >= 3 && !memcmp(rule->at + count - 3, "/**", 3))
			count -= 2;
		else if (rule->at[count - 1] == '/')
			count--;
		else
			break;
	}
	if (count < rule->count && (memchr(rule->at, '*', count) || memchr(rule->at, '?', count)))
		count++;
	rule->at[rule->count = count] = '\0';
}

static void add_rule(struct strv *rules, const char *anchor, const char *rest, bool classes)
{
	struct buf rule = { 0 };

	buf_add_str(&rule, anchor);
	rest += strspn(rest, "/");
	if (*rest && !streq(rest, ".") && !streq(anchor, "/"))
		buf_add_char(&rule, '/');
	for (const char *at = streq(rest, ".") ? "" : rest; *at; at++) {
		const char *end = classes ? class_end(at) : NULL;

		if (end) {
			buf_add_char(&rule, '?');
			at = end;
			continue;
		}
		if (*at == '\\' && at[1])
			buf_add_char(&rule, *at++);
		else if (*at == '$' || *at == '\\')
			buf_add_char(&rule, '\\');
		buf_add_char(&rule, *at);
	}
	trim_end(&rule);
	strv_take_unique(rules, buf_take(&rule));
}

/* Spells "{a,b}" out. Returns false if that gives too many. */
static bool expand_braces(const char *text, struct strv *ret)
{
	const char *open = NULL, *close = text;

	for (; *close && !(*close == '}' && open && memchr(open, ',', close - open)); close++)
		if (*close == '{')
			open = close;
	if (!*close || !open) {
		strv_add(ret, text);
		return ret->count <= MAX_ALTERNATIVES;
	}
	for (const char *at = open + 1; at <= close;) {
		const char *end = memchr(at, ',', close - at) ?: close;
		_cleanup_free_ char *one = xasprintf("%.*s%.*s%s", (int)(open - text), text,
						     (int)(end - at), at, close + 1);

		if (!expand_braces(one, ret))
			return false;
		at = end + 1;
	}
	return true;
}

static void add_glob(const struct item *item, const char *anchor, const char *rest,
		     struct strv *ret)
{
	_cleanup_(strv_clear) struct strv alternatives = { 0 };
	bool classes = false;

	for (const char *at = rest; *at; at++)
		classes |= class_end(at) != NULL;
	if (!item_restricts(item)) {
		if (classes)
			draft_skip(item, "Cordon has no character classes");
		else
			add_rule(ret, anchor, rest, false);
		return;
	}

	/* The tools differ on whether brackets and braces are special, so both readings hold. */
	add_rule(ret, anchor, rest, false);
	if (!expand_braces(rest, &alternatives))
		draft_report(item, true, "only its first %d alternatives are carried",
			     MAX_ALTERNATIVES);
	vec_foreach(one, &alternatives)
		add_rule(ret, anchor, *one, true);
	if (classes)
		draft_report(item, false, "stricter here: a character class matches any character");
}

/* Where a path of macOS lies on Linux, or NULL. */
static char *linux_path(const struct item *item, const char *path)
{
	const char *user = path_below(path, "/Users"), *rest = startswith(path, "/private/");

	if (user && !path_below(item->draft->workspace->home, "/Users")) {
		if (!user[0] || !user[1] || user[1] == '*')
			return xasprintf("/home%s", user);
		return xasprintf("~%s", strchrnul(user + 1, '/'));
	}
	if (rest && (path_below(rest, "etc") || path_below(rest, "tmp") || path_below(rest, "var")))
		return xasprintf("/%s", rest);
	return NULL;
}

bool paths_is_below_any(const char *path, const char *const *roots, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (path_below(path, roots[i]))
			return true;
	return false;
}

static void add_absolute(const struct item *item, const char *path, struct strv *ret)
{
	add_glob(item, *path == '~' ? "~" : "/", path + 1, ret);
}

/* A rule has no "..". The anchor's real parents stand in for leading ones. */
static void add_relative(const struct item *item, const char *anchor, const char *path,
			 struct strv *ret)
{
	_cleanup_free_ char *above = NULL;
	const char *rest;

	for (; (rest = path_below(path, "..") ?: path_below(path, "."));
	     path = rest + strspn(rest, "/")) {
		char *parent;

		if (path[1] != '.')
			continue;
		if (!above && streq(anchor, WORKSPACE))
			above = variables_escape(item->draft->workspace->root);
		else if (!above)
			above = draft_pattern(item->draft, anchor);
		if (!above || strpbrk(above, "*?"))
			break;
		parent = xstrdup(dirname(above));
		free(above);
		above = parent;
	}
	if (above)
		draft_report(item, false, "'..' is fixed to %s", above);
	add_glob(item, above ?: anchor, path, ret);
}

void paths_convert(const struct item *item, const char *anchor, const char *path, struct strv *ret)
{
	const char *in_home = path_below(path, "$HOME") ?: path_below(path, "${HOME}");
	_cleanup_free_ char *moved = NULL;

	while (startswith(path, "//"))
		path++;
	moved = linux_path(item, path);
	if (!*path || strlen(path) > PATH_MAX) {
		draft_skip(item, "it is %s", *path ? "too long" : "empty");
	} else if (*path == '!') {
		draft_report(item, false, "not carried: write a negation as the rule's 'except'");
	} else if (isalpha((unsigned char)*path) && path[1] == ':' && path[2] &&
		   strchr("\\/", path[2])) {
		draft_skip(item, "it is a path of Windows");
	} else if (*path == '~' && !path_below(path, "~")) {
		draft_skip(item, "write another user's home in full");
	} else if (in_home && item_restricts(item)) {
		add_glob(item, "~", in_home, ret);
	} else if (*path == '$') {
		draft_skip(item, "it starts with a variable");
	} else if (moved && !item_restricts(item)) {
		draft_skip(item, "it is a path of macOS; here it may be %s", moved);
	} else if (moved) {
		draft_report(item, false, "a path of macOS, so it also covers %s", moved);
		add_absolute(item, path, ret);
		add_absolute(item, moved, ret);
	} else if (*path == '/' || *path == '~') {
		if (paths_is_below_any(path, only_on_macos, ARRAY_SIZE(only_on_macos)))
			draft_report(item, false, "a path of macOS, kept as it is");
		add_absolute(item, path, ret);
	} else {
		add_relative(item, anchor, path, ret);
	}
}

void paths_add(const struct item *item, enum access_class class, const char *anchor,
	       const char *path)
{
	_cleanup_(strv_clear) struct strv rules = { 0 };

	paths_convert(item, anchor, path, &rules);
	vec_foreach(rule, &rules) {
		if (item_restricts(item) || class != CLASS_READ)
			draft_add(item, class, *rule);
		if (!item_restricts(item))
			draft_add_opening(item, class, *rule);
	}
}

void paths_add_writable(struct item *item, void *unused)
{
	paths_add(item, CLASS_WRITE, WORKSPACE, item->text);
}
