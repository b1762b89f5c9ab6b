#include "config/agents/settings_copy.h"

#include "config/parse/jsonc.h"

const char *settings_copy_name(const struct agent_context *context, const char *option)
{
	const struct node *exports = node_member(context->section, "exports");

	if (!exports || !streq(node_member_text(exports, "option") ?: "", option))
		return NULL;
	return node_member_text(exports, "copy");
}

/* Among the permissions, Read(/a) names a path from the file's directory, and Read(//a) from /. */
static void anchor_rule(json_t *rule, const char *directory)
{
	const char *text = json_string_value(rule) ?: "", *path = strchr(text, '(');
	_cleanup_free_ char *anchored = NULL;

	if (!path || path[1] != '/' || path[2] == '/' || startswith(text, "Bash("))
		return;
	anchored = xasprintf("%.*s(/%s%s", (int)(path - text), text, directory, path + 1);
	json_string_set(rule, anchored);
}

json_t *settings_copy_read(const char *path)
{
	_cleanup_free_ char *directory = realpath(path, NULL);
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_t *settings, *rules, *rule;
	const char *kind;
	size_t index;

	if (!directory || context_read_text(path, &text, &ignored) < 0)
		return NULL;
	*strrchr(directory, '/') = '\0';
	settings = jsonc_parse_object(text.at, text.count, 0);
	json_object_foreach(json_object_get(settings, "permissions"), kind, rules)
		json_array_foreach(rules, index, rule)
			anchor_rule(rule, directory);
	return settings;
}
