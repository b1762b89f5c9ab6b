#include "config/patterns/variables.h"

#include "base/suggest.h"
#include "rules/pattern.h"
#include "rules/policy.h"

#define MAX_NESTING 8
#define MAX_EXPANSION (128U << 10)

static const char *const own[] = { "workspace", "tmp", "git", "cache" };
static const char *const lists[] = { "git", "git_hooks", "git_includes", "git_others",
				     "git_files" };

struct expander {
	const struct variables *variables;
	enum expansion how;
	struct buf *out;
	struct diag *diag;
};

static int expand(const struct expander *expander, const char *text, const char *limit,
		  unsigned int depth);

static void add_literal(const struct expander *expander, const char *text, size_t length)
{
	_cleanup_free_ char *literal = NULL, *quoted = NULL;

	if (expander->how != EXPAND_PATTERN || pattern_plain_length(text) >= length)
		return buf_add(expander->out, text, length);
	literal = xstrndup(text, length);
	quoted = pattern_quote(literal);
	buf_add_str(expander->out, quoted);
}

static bool starts_reference(const char *text)
{
	return text[0] == '$' && text[1] == '{';
}

static bool name_is_list(const char *name)
{
	return *name == 'g' && name_index(lists, name) >= 0;
}

/* The bytes at which plain text may end. */
static const bool is_special[UCHAR_MAX + 1] = {
	[0] = true, ['$'] = true, ['['] = true, ['\\'] = true, ['}'] = true,
};

static const char *skip_plain(const char *text)
{
	while (!is_special[(unsigned char)*text])
		text++;
	return text;
}

static int name_length(const char *text)
{
	int length = 0;

	if (isdigit((unsigned char)*text))
		return 0;
	while (isalnum((unsigned char)text[length]) || text[length] == '_')
		length++;
	return length;
}

/* The brace that closes a reference, given the text after its "${". */
static const char *closing_brace(const char *text)
{
	for (unsigned int depth = 0; *(text = skip_plain(text)); text++) {
		if (*text == '\\' && text[1])
			text++;
		else if (starts_reference(text))
			depth++;
		else if (*text == '}' && depth-- == 0)
			return text;
	}
	return NULL;
}

const char *variables_lookup(const struct variables *variables, const char *name)
{
	if (*name == 'w' && streq(name, "workspace"))
		return variables->workspace;
	if (*name == 't' && streq(name, "tmp"))
		return variables->tmp;
	if (*name == 'c' && streq(name, "cache"))
		return variables->cache;
	if (name_is_list(name))
		return streq(name, variables->list ?: "") ? variables->item : NULL;
	for (const struct variable *each = variables->more; each; each = each->next)
		if (streq(name, each->name))
			return each->value;
	if (!variables->withheld)
		return getenv(name);
	*variables->withheld = true;
	return NULL;
}

static int unset(const char *name, struct diag *diag)
{
	const char *meant;

	if (name_is_list(name))
		return diag_fix(diag,
				diag_set(diag, -ENODATA, "${%s} can stand only in a path", name),
				"use ${workspace}");
	diag_set(diag, -ENOENT, "${%s} is unset or empty", name);
	meant = suggest_closest(name, own, ARRAY_SIZE(own));
	if (meant)
		return diag_fix(diag, -ENOENT, "did you mean ${%s}?", meant);
	return diag_fix(diag, -ENOENT, "set it, or give a fallback: ${%s:-...}", name);
}

/* Expands what lies between "${" and the closing brace at end. */
static int expand_reference(const struct expander *expander, const char *start, const char *end,
			    bool is_last, unsigned int depth)
{
	const char *after = start + name_length(start), *fallback = NULL, *value;
	_cleanup_free_ char *name = xstrndup(start, after - start);
	size_t length;

	if (after[0] == ':' && after[1] == '-' && after + 2 < end)
		fallback = after + 2;
	if (!*name || (after != end && !fallback))
		return diag_refuse(expander->diag, "a malformed variable",
				   "write ${NAME} or ${NAME:-fallback}");
	if (fallback && name_is_list(name)) {
		diag_set(expander->diag, -EINVAL, "${%s} takes no fallback", name);
		return diag_fix(expander->diag, -EINVAL,
				"remove it: with no git directory the rule covers nothing");
	}

	value = variables_lookup(expander->variables, name);
	if (!value || !*value)
		return fallback ? expand(expander, fallback, end, depth + 1) :
				  unset(name, expander->diag);

	/* Only the rule's own final '/' means "directories only". */
	length = strlen(value);
	while (expander->how == EXPAND_PATTERN && is_last && length > 1 && value[length - 1] == '/')
		length--;
	add_literal(expander, value, length);
	return 0;
}

/* Expands the piece that starts at *at, and moves past it. No reference or escape spans the limit.
 */
static int expand_piece(const struct expander *expander, const char **at, const char *limit,
			unsigned int depth)
{
	bool pattern = expander->how == EXPAND_PATTERN;
	const char *text = (*at)++;

	if (starts_reference(text)) {
		const char *end = closing_brace(text + 2);

		if (!end)
			return diag_refuse(expander->diag, "'${' is never closed", "add the '}'");
		*at = end + 1;
		return expand_reference(expander, text + 2, end, *at == limit, depth);
	}
	if (pattern && *text == '$' && name_length(text + 1))
		return diag_refuse(expander->diag, "a variable needs braces",
				   "write ${%.*s}, or \\$ for a dollar sign", name_length(text + 1),
				   text + 1);

	if (*text == '\\' && (pattern || text[1] == '$')) {
		if (!text[1])
			return diag_refuse(expander->diag, "a backslash at the end escapes nothing",
					   "remove it, or double it");
		add_literal(expander, (*at)++, 1);
	} else if (*text == '[') {
		add_literal(expander, text, 1);
	} else {
		/* The limit is a closing brace or the final NUL, so this stops there. */
		*at = skip_plain(text + 1);
		buf_add(expander->out, text, *at - text);
	}
	return 0;
}

static int expand(const struct expander *expander, const char *text, const char *limit,
		  unsigned int depth)
{
	int r = 0;

	if (depth > MAX_NESTING)
		return diag_refuse(expander->diag, "fallbacks are nested too deep", "use fewer");
	if (*text == '~' && !expander->out->count) {
		if (text + 1 == limit || text[1] == '/') {
			add_literal(expander, expander->variables->home,
				    strlen(expander->variables->home));
			text++;
		} else if (expander->how == EXPAND_PATTERN) {
			return diag_refuse(
				expander->diag, "'~' must be followed by '/'",
				"write ~/NAME, another user's home in full, or \\~ for a tilde");
		}
	}
	while (text < limit && r == 0) {
		r = expand_piece(expander, &text, limit, depth);
		if (r == 0 && expander->out->count > MAX_EXPANSION)
			r = diag_refuse(expander->diag, "the text is too long", "shorten it");
	}
	return r;
}

int variables_expand(const struct variables *variables, const char *text, enum expansion how,
		     struct buf *out, struct diag *diag)
{
	const struct expander expander = { variables, how, out, diag };
	int r = expand(&expander, text, text + strlen(text), 0);

	if (!out->at)
		buf_add(out, "", 0);
	return r;
}

/* The one of the names for which the text starts with "${NAME}", or NULL. */
static const char *find_reference(const char *text, const char *const *names, size_t count)
{
	for (size_t i = 0; starts_reference(text) && i < count; i++) {
		const char *rest = startswith(text + 2, names[i]);

		if (rest && *rest == '}')
			return names[i];
	}
	return NULL;
}

const char *variables_find_list(const char *text)
{
	const char *list = NULL;

	for (; *text && !list; text += 1 + (*text == '\\' && text[1]))
		list = find_reference(text, lists, ARRAY_SIZE(lists));
	return list;
}

bool variables_use_environment(const char *text)
{
	for (; (text = strstr(text, "${")); text++)
		if (!find_reference(text, own, ARRAY_SIZE(own)) &&
		    !find_reference(text, lists, ARRAY_SIZE(lists)))
			return true;
	return false;
}

char *variables_escape(const char *literal)
{
	struct buf out = { 0 };

	for (const char *at = literal; *at; at++) {
		if (strchr("*?\\$", *at) || (at == literal && strchr("~!", *at)))
			buf_add_char(&out, '\\');
		buf_add_char(&out, *at);
	}
	return buf_take(&out);
}
