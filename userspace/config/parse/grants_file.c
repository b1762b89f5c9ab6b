#include "config/parse/grants_file.h"

#include "base/escape.h"
#include "config/parse/text.h"

/* Starts a string that YAML could not hold. The rest is as unescape_utf8() takes it. */
#define ESCAPED "escaped:"
/* YAML needs a '?' before a key of more than 1,024 characters. */
#define SIMPLE_KEY_MAX 1000
#define HEADING "# Cordon's saved grants, by workspace. You may edit this file.\n"

/* The levels of the file. Each is the value of a key in the one before. */
enum level {
	LEVEL_WORKSPACE,
	LEVEL_CLASS,
	LEVEL_RULE
};

static int decode(struct node *node, struct diag *diag)
{
	char *bytes;

	if (!startswith(node->text, ESCAPED))
		return 0;
	bytes = unescape_utf8(node->text + strlen(ESCAPED));
	if (!bytes)
		return diag_refuse_at(diag, node->at, "a malformed escape",
				      "after '" ESCAPED
				      "', write a byte as \\xNN and a backslash as \\\\");
	free(node->text);
	node->text = bytes;
	return 0;
}

static int read_class(struct grants_file *file, const char *workspace, struct node *key,
		      struct diag *diag)
{
	int class = name_index(class_names, key->text), r;
	const struct node *items;
	size_t count;

	if (class < 0)
		return document_unknown_word(diag, key, "class", class_names, CLASS_COUNT);
	r = document_read_texts(key + 1, class == CLASS_COMMAND, &items, &count, diag);
	for (size_t i = 0; i < count && r == 0; i++) {
		r = decode((struct node *)&items[i], diag);
		vec_push(&file->grants,
			 (struct saved_grant){ workspace, class, items[i].text, items[i].at });
	}
	return r;
}

static int read_workspace(struct grants_file *file, struct node *key, struct diag *diag)
{
	struct node *classes = key + 1;
	int r = decode(key, diag);
	size_t length = strlen(key->text);

	if (r < 0)
		return r;
	if (*key->text != '/' || (length > 1 && key->text[length - 1] == '/'))
		return diag_refuse_at(diag, key->at, "not a workspace's path",
				      "write it as 'pwd -P' prints it there");
	if (classes->kind != NODE_MAP && classes->kind != NODE_NULL)
		return diag_refuse_at(diag, classes->at, "expected classes",
				      "write them like: read: [~/notes]");
	for (size_t i = 0; i < classes->items.count && r == 0; i += 2)
		r = read_class(file, key->text, &classes->items.at[i], diag);
	return r;
}

static struct node *find_key(const struct node *map, const char *text)
{
	for (size_t i = 0; map->kind == NODE_MAP && i < map->items.count; i += 2)
		if (streq(map->items.at[i].text, text))
			return &map->items.at[i];
	return NULL;
}

int grants_file_parse(const char *name, const char *bytes, size_t length, struct grants_file *ret,
		      struct diag *diag)
{
	static const char form[] = "the file holds 'version: 1' and 'workspaces: {PATH: {CLASS: "
				   "[RULE]}}'; other rules go in policy.yaml";
	struct node *root = &ret->root, *version, *workspaces;
	int r;

	*ret = (struct grants_file){ 0 };
	r = text_decode(name, bytes, length, &ret->text, diag);
	r = r ?: node_parse(name, bytes, length, root, diag);
	if (r < 0 || root->kind == NODE_NULL)
		return r;
	if (root->kind != NODE_MAP)
		return diag_refuse_at(diag, root->at, "expected a mapping", "%s", form);
	version = find_key(root, "version");
	workspaces = find_key(root, "workspaces");
	if (version && document_read_version(version + 1, "saved grants", diag) < 0)
		return -EINVAL;
	node_foreach_key(key, root)
		if (key != version && key != workspaces)
			return diag_fix(diag,
					diag_set_at(diag, key->at, "unknown key '%s'", key->text),
					"%s", form);
	if (!workspaces || workspaces[1].kind == NODE_NULL)
		return 0;
	if (workspaces[1].kind != NODE_MAP)
		return diag_refuse_at(diag, workspaces[1].at, "expected a mapping", "%s", form);
	for (size_t i = 0; i < workspaces[1].items.count && r == 0; i += 2)
		r = read_workspace(ret, &workspaces[1].items.at[i], diag);
	return r;
}

void grants_file_select(struct grants_file *file, const char *workspace, struct document *ret)
{
	*ret = (struct document){ .root = file->root };
	file->root = (struct node){ 0 };
	vec_foreach(grant, &file->grants)
		if (streq(grant->workspace, workspace))
			vec_push(&ret->clauses, (struct clause){ grant->class, EFFECT_GRANT,
								 grant->text, .at = grant->at });
	vec_clear(&file->grants);
}

static char *quote(const char *text)
{
	_cleanup_free_ char *printable = escape_terminal(text);
	bool escaped = !streq(printable, text) || startswith(text, ESCAPED) ||
		       strstr(text, "\xef\xbf\xbe") || strstr(text, "\xef\xbf\xbf");
	struct buf out = { 0 };

	buf_add_str(&out, escaped ? "'" ESCAPED : "'");
	for (; *text; text++) {
		unsigned char byte = *text;

		if (escaped && (!isascii(byte) || iscntrl(byte) || byte == '\\'))
			buf_addf(&out, "\\x%02x", byte);
		else
			buf_addf(&out, "%c%s", byte, byte == '\'' ? "'" : "");
	}
	buf_add_char(&out, '\'');
	return buf_take(&out);
}

/* Writes the lines of a grant, from one level down. */
static void write_grant(struct buf *out, const struct saved_grant *grant, enum level from,
			int indent)
{
	_cleanup_free_ char *workspace = quote(grant->workspace), *text = quote(grant->text);

	if (from == LEVEL_WORKSPACE && strlen(workspace) > SIMPLE_KEY_MAX)
		buf_addf(out, "%*s? %s\n%*s:\n", indent, "", workspace, indent, "");
	else if (from == LEVEL_WORKSPACE)
		buf_addf(out, "%*s%s:\n", indent, "", workspace);
	if (from <= LEVEL_CLASS)
		buf_addf(out, "%*s%s:\n", indent + 2 * (int)(LEVEL_CLASS - from), "",
			 class_names[grant->class]);
	buf_addf(out, "%*s- %s\n", indent + 2 * (int)(LEVEL_RULE - from), "", text);
}

static int compare_grants(const void *left, const void *right)
{
	const struct saved_grant *a = left, *b = right;
	int order = strcmp(a->workspace, b->workspace) ?: (int)a->class - (int)b->class;

	return order ?: strcmp(a->text, b->text);
}

static const char *next_line(const char *line)
{
	line = strchrnul(line, '\n');
	return line + (*line != '\0');
}

/* Writes sorted grants afresh, below the comments of the old text. */
static void write_all(const char *old, const struct saved_grant *grants, size_t count,
		      struct buf *out)
{
	for (const char *line = old; *line; line = next_line(line)) {
		int length = (int)strcspn(line, "\n");
		const char *mark = memrchr(line, '#', length);

		if (line[strspn(line, " \t")] == '#')
			buf_addf(out, "%.*s\n", length, line);
		else if (mark && isblank((unsigned char)mark[-1]))
			buf_addf(out, "%.*s\n", (int)(line + length - mark), mark);
	}
	buf_addf(out, "%sversion: 1\nworkspaces:\n", out->count ? "" : HEADING);
	for (size_t i = 0; i < count; i++) {
		enum level from = LEVEL_WORKSPACE;

		if (i && streq(grants[i].workspace, grants[i - 1].workspace))
			from = grants[i].class == grants[i - 1].class ? LEVEL_RULE : LEVEL_CLASS;
		write_grant(out, &grants[i], from, 2 + 2 * (int)from);
	}
}

static bool holds_exactly(const struct buf *text, const struct saved_grant *sorted, size_t count)
{
	_cleanup_(grants_file_clear) struct grants_file file = { 0 };

	if (!text->count || grants_file_parse("", text->at, text->count, &file, NULL) < 0 ||
	    file.grants.count != count)
		return false;
	if (count)
		qsort(file.grants.at, count, sizeof(*sorted), compare_grants);
	for (size_t i = 0; i < count; i++)
		if (compare_grants(&file.grants.at[i], &sorted[i]) != 0)
			return false;
	return true;
}

/* Editing whole lines works only for YAML's block style. If out is wrong, this writes it afresh. */
static void settle(const struct grants_file *file, const struct saved_grant *grant, bool added,
		   struct buf *out)
{
	_cleanup_free_ struct saved_grant *wanted = xcalloc(file->grants.count + 1, sizeof(*grant));
	size_t count = 0;

	vec_foreach(known, &file->grants)
		if (compare_grants(known, grant) != 0)
			wanted[count++] = *known;
	if (added)
		wanted[count++] = *grant;
	qsort(wanted, count, sizeof(*wanted), compare_grants);
	if (holds_exactly(out, wanted, count))
		return;
	buf_clear(out);
	write_all(file->text.at ?: "", wanted, count, out);
	if (holds_exactly(out, wanted, count))
		return;
	/* YAML also ends a comment at U+2028 and the like, so an old comment hid more text. */
	buf_clear(out);
	write_all("", wanted, count, out);
}

static const char *line_of(const struct grants_file *file, struct position at)
{
	return file->text.at + text_offset(file->text.at, (struct position){ NULL, at.line, 1 });
}

/* Puts the grant first under the deepest of its keys that the file has. */
static void insert(const struct grants_file *file, const struct saved_grant *grant, struct buf *out)
{
	const char *const names[] = { grant->workspace, class_names[grant->class] };
	const struct node *key = find_key(&file->root, "workspaces"), *deeper;
	enum level from = LEVEL_WORKSPACE;
	const char *rest;
	size_t indent;

	if (!key)
		return;
	for (; from < LEVEL_RULE && (deeper = find_key(key + 1, names[from])); from++)
		key = deeper;
	rest = next_line(line_of(file, key->at));
	indent = key[1].items.count ? strspn(line_of(file, key[1].items.at[0].at), " ") :
				      key->at.column + 1;
	buf_add(out, file->text.at, rest - file->text.at);
	write_grant(out, grant, from, (int)indent);
	buf_add_str(out, rest);
}

int grants_file_add(const struct grants_file *file, const struct saved_grant *grant,
		    struct buf *out)
{
	vec_foreach(known, &file->grants)
		if (compare_grants(known, grant) == 0)
			return 0;
	insert(file, grant, out);
	settle(file, grant, true, out);
	return 1;
}

int grants_file_remove(const struct grants_file *file, const struct saved_grant *grant,
		       struct buf *out)
{
	const char *rest = file->text.at;
	int removed = 0;

	vec_foreach(known, &file->grants) {
		const char *line;

		if (compare_grants(known, grant) != 0)
			continue;
		removed++;
		line = line_of(file, known->at);
		if (line >= rest)
			buf_add(out, rest, line - rest);
		rest = next_line(line);
	}
	if (removed) {
		buf_add_str(out, rest);
		settle(file, grant, false, out);
	}
	return removed;
}

void grants_file_clear(struct grants_file *file)
{
	buf_clear(&file->text);
	node_clear(&file->root);
	vec_clear(&file->grants);
}
