#include "config/agents/context.h"

#include <fnmatch.h>

#include "base/path.h"
#include "config/load/store.h"
#include "config/parse/jsonc.h"
#include "config/parse/text.h"
#include "config/parse/toml.h"
#include "config/workspace/links.h"

char *context_expand(const struct agent_context *context, const char *text, enum expansion how)
{
	_cleanup_(buf_clear) struct buf out = { 0 };

	if (variables_expand(&context->variables, text, how, &out, NULL) < 0)
		return NULL;
	return buf_take(&out);
}

const char *context_variable(const struct agent_context *context, const char *name)
{
	const char *value = variables_lookup(&context->variables, name);

	return value && *value ? value : NULL;
}

const char *context_distrusts(const struct agent_context *context, const char *real)
{
	const struct workspace *workspace = &context->plan->found;

	if (path_below(real, workspace->root) && !path_below(workspace->home, workspace->root))
		return "it lies in the workspace";
	if (!path_below(real, workspace->home) && links_place_is_shared(workspace, real))
		return "other sessions can write it";
	return NULL;
}

static void add_json_below(const json_t *value, const char *key, struct strv *settings)
{
	const char *name;
	json_t *member;
	size_t index;

	json_object_foreach((json_t *)value, name, member) {
		_cleanup_free_ char *below = xasprintf("%s" TOML_DOT "%s", key, name);

		add_json_below(member, below, settings);
	}
	json_array_foreach(value, index, member) {
		_cleanup_free_ char *below = xasprintf("%s" TOML_DOT "%zu", key, index);

		add_json_below(member, below, settings);
	}
	if (!json_is_string(value) && !json_is_boolean(value))
		return;
	strv_add(settings, key + strlen(TOML_DOT));
	strv_add(settings, json_string_value(value) ?: json_is_true(value) ? "true" : "false");
}

void context_add_json(const json_t *value, struct strv *settings)
{
	if (json_is_object(value))
		add_json_below(value, "", settings);
}

int context_read_text(const char *path, struct buf *out, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf bytes = { 0 };

	buf_add_str(out, "");
	return store_read(path, &bytes, diag) ?:
						text_decode(path, bytes.at, bytes.count, out, diag);
}

int context_read_file(const char *path, struct strv *settings, struct diag *diag)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_auto_t *json = NULL;
	int r = context_read_text(path, &text, diag);

	if (r < 0 || !text.count)
		return r;
	if (fnmatch("*.toml", path, 0) == 0)
		return toml_read(settings, path, text.at, diag);
	json = jsonc_parse_object(text.at, text.count, JSON_DECODE_INT_AS_REAL);
	if (!json)
		return diag_set_at(diag, (struct position){ .file = path }, "invalid JSON");
	context_add_json(json, settings);
	return 0;
}

json_t *context_to_json(const struct agent_context *context, const struct node *node)
{
	_cleanup_free_ char *text = NULL;
	json_auto_t *value = NULL;
	int r = 0;

	if (node->kind == NODE_NULL)
		return json_null();
	if (node->kind == NODE_TEXT) {
		/* As in YAML, a bare true or 7 is no string. */
		value = node->quoted ? NULL : json_loads(node->text, JSON_DECODE_ANY, NULL);
		if (json_is_boolean(value) || json_is_number(value))
			return json_incref(value);
		text = context_expand(context, node->text, EXPAND_TEXT);
		return text ? json_string(text) : NULL;
	}
	value = node->kind == NODE_LIST ? json_array() : json_object();
	if (node->kind == NODE_LIST)
		vec_foreach(item, &node->items)
			r |= json_array_append_new(value, context_to_json(context, item));
	else
		node_foreach_key(key, node)
			r |= json_object_set_new(value, key->text,
						 context_to_json(context, key + 1));
	return r ? NULL : json_incref(value);
}

/* In a profile's key, '*' stands for any one part. Here it has become this byte. */
#define ANY_PART '\x1e'

static bool key_matches(const char *pattern, const char *key)
{
	for (; *pattern; pattern++)
		if (*pattern == ANY_PART)
			key += strcspn(key, TOML_DOT);
		else if (*pattern != *key++)
			return false;
	return !*key;
}

/* A dot within a variable's value, or within the value of a <KEY>, does not part the key. */
static char *key_compile(const struct agent_context *context, const struct strv *settings,
			 const char *key)
{
	_cleanup_(buf_clear) struct buf pattern = { 0 };

	while (*key) {
		size_t length = strcspn(key, *key == '<' ? ">" : ".");
		_cleanup_free_ char *part = xstrndup(key, length), *text = NULL;
		_cleanup_(strv_clear) struct strv values = { 0 };

		if (*part == '<') {
			context_find_among(context, settings, part + 1, &values);
			text = values.count ? xstrdup(vec_last(&values)) : NULL;
		} else if (streq(part, "*")) {
			text = xasprintf("%c", ANY_PART);
		} else {
			text = context_expand(context, part, EXPAND_TEXT);
		}
		if (!text)
			return NULL;
		buf_addf(&pattern, "%s%s", pattern.count ? TOML_DOT : "", text);
		key += length + strspn(key + length, ">.");
	}
	return buf_take(&pattern);
}

void context_find_among(const struct agent_context *context, const struct strv *settings,
			const char *key, struct strv *out)
{
	_cleanup_free_ char *pattern = key_compile(context, settings, key);

	for (size_t i = 0; pattern && i < settings->count; i += 2)
		if (key_matches(pattern, settings->at[i]) &&
		    toml_find(settings, "%s", settings->at[i]) == settings->at[i + 1])
			strv_add(out, settings->at[i + 1]);
}

void context_find(const struct agent_context *context, const char *key, struct strv *out)
{
	context_find_among(context, &context->settings, key, out);
}

char *const *context_options_end(char *const *word, size_t count)
{
	for (; count && !streq(*word, "--"); count--)
		word++;
	return word;
}

const char *context_option_value(char *const *word, char *const *end, const char *option)
{
	const char *rest = startswith(*word, option);

	if (!rest)
		return NULL;
	if (!*rest)
		return word + 1 < end ? word[1] : NULL;
	return *rest == '=' ? rest + 1 : strlen(option) == 2 ? rest : NULL;
}

char *const *context_find_option(char *const *word, size_t count, const char *option,
				 const char **value)
{
	char *const *end = context_options_end(word, count), *const *last = NULL;

	for (; word != end && *word; word++) {
		const char *given = context_option_value(word, end, option);

		if (given) {
			*value = given;
			last = word;
		}
	}
	return last;
}

static bool has_argument(const struct strv *arguments, const char *wanted)
{
	char *const *end = context_options_end(arguments->at, arguments->count);

	for (char *const *word = arguments->at; word != end; word++) {
		const char *rest = startswith(*word, wanted);

		if (rest && (!*rest || *rest == '='))
			return true;
	}
	return false;
}

static void find_in(const struct agent_context *context, const struct node *files, const char *key,
		    struct strv *out)
{
	_cleanup_(strv_clear) struct strv settings = { 0 };

	node_foreach_item(file, files) {
		_cleanup_free_ char *path = context_expand(context, file->text, EXPAND_TEXT);
		_cleanup_(diag_clear) struct diag ignored = { 0 };

		if (path)
			context_read_file(path, &settings, &ignored);
	}
	context_find_among(context, &settings, key, out);
}

static bool is_wanted(const struct node *condition, const char *value)
{
	node_foreach_item(wanted, node_member(condition, "is"))
		if (fnmatch(wanted->text, value, 0) == 0)
			return true;
	return !node_member(condition, "is");
}

/* The files under 'in' may be a repository's: they choose among what the profile names, no more. */
static bool has_setting(const struct agent_context *context, const struct node *condition,
			const char *key)
{
	const struct node *files = node_member(condition, "in");
	_cleanup_(strv_clear) struct strv values = { 0 };

	if (files)
		find_in(context, files, key, &values);
	else
		context_find(context, key, &values);
	vec_foreach(value, &values)
		if (is_wanted(condition, *value))
			return true;
	return false;
}

static bool word_holds(const struct agent_context *context, const struct node *condition,
		       const char *test, const char *word)
{
	const struct strv *arguments = context->arguments;
	_cleanup_free_ char *path = NULL;

	if (streq(test, "base"))
		return streq(context->plan->stack.profile, word);
	if (streq(test, "argument"))
		return arguments && has_argument(arguments, word);
	if (streq(test, "subcommand"))
		return arguments && arguments->count && streq(arguments->at[0], word);
	if (streq(test, "variable"))
		return context_variable(context, word) &&
		       (node_member(condition, "setting") ||
			is_wanted(condition, context_variable(context, word)));
	if (streq(test, "setting"))
		return has_setting(context, condition, word);
	path = context_expand(context, word, EXPAND_TEXT);
	return path && access(path, F_OK) == 0;
}

/* Whether some test of the condition has this outcome. A test holds if one of its words does. */
static bool some_test_is(const struct agent_context *context, const struct node *condition,
			 bool outcome)
{
	if (!condition)
		return false;
	node_foreach_key(test, condition) {
		bool holds = false;

		if (streq(test->text, "is") || streq(test->text, "in"))
			continue;
		node_foreach_item(word, test + 1)
			holds = holds || word_holds(context, condition, test->text, word->text);
		if (holds == outcome)
			return true;
	}
	return false;
}

bool context_applies(const struct agent_context *context, const struct node *entry)
{
	return !some_test_is(context, node_member(entry, "if"), false) &&
	       !some_test_is(context, node_member(entry, "unless"), true);
}
