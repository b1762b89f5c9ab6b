/* JSON with comments and trailing commas, as editors take it. Dots join the keys of a name. */
#include "vet/format.h"

#include "config/parse/jsonc.h"

struct comparison {
	const struct vet_entry *entry;
	struct buf name;
	struct strv *out;
};

static json_t *parse(const struct contents *contents)
{
	if (!S_ISREG(contents->mode) || !contents->bytes.count)
		return json_object();
	return jsonc_parse_object(contents->bytes.at, contents->bytes.count,
				  JSON_DECODE_INT_AS_REAL);
}

static bool value_is_empty(const json_t *value)
{
	return json_is_null(value) || json_is_false(value) ||
	       (json_is_array(value) && !json_array_size(value)) ||
	       (json_is_string(value) && !json_string_length(value));
}

/* A name that is too long to match counts as watched, and as not harmless. */
static bool member_counts(const struct comparison *comparison)
{
	const struct vet_entry *entry = comparison->entry;
	const char *name = comparison->name.at;

	return (!entry->watched.count || comparison->name.count >= FORMAT_GLOB_MAX_BYTES ||
		format_globs_match(&entry->watched, name)) &&
	       !format_globs_match(&entry->harmless, name);
}

static void compare_values(struct comparison *comparison, json_t *old, json_t *new);

/* Removing a member inside a watched one changes a command. Removing all of it runs nothing. */
static void compare_members(struct comparison *comparison, json_t *old, json_t *new)
{
	size_t length = comparison->name.count;
	bool is_inside = length && member_counts(comparison);
	const char *key;
	json_t *value;

	json_object_foreach(new, key, value) {
		buf_addf(&comparison->name, "%s%s", length ? "." : "", key);
		compare_values(comparison, json_object_get(old, key), value);
		comparison->name.at[comparison->name.count = length] = '\0';
	}
	json_object_foreach(old, key, value) {
		if (!is_inside || json_object_get(new, key))
			continue;
		buf_addf(&comparison->name, ".%s", key);
		if (member_counts(comparison))
			vec_push(comparison->out, xasprintf("remove %s", comparison->name.at));
		comparison->name.at[comparison->name.count = length] = '\0';
	}
}

static void compare_values(struct comparison *comparison, json_t *old, json_t *new)
{
	_cleanup_free_ char *text = NULL;

	if (json_equal(old, new) || (!old && value_is_empty(new)))
		return;
	if (json_is_object(new)) {
		compare_members(comparison, old, new);
	} else if (member_counts(comparison)) {
		text = json_is_real(new) ? xasprintf("%.17g", json_real_value(new)) :
					   json_dumps(new, JSON_ENCODE_ANY);
		vec_push(comparison->out, xasprintf("set %s = %s", comparison->name.at, text));
	}
}

void format_compare_json(const struct revision *revision, const struct vet_entry *entry,
			 struct strv *out)
{
	json_auto_t *new = parse(revision->new), *old = parse(revision->old);
	struct comparison comparison = { .entry = entry, .out = out };

	if (!new) {
		format_compare_text(revision, out);
		return;
	}
	buf_add_str(&comparison.name, "");
	compare_members(&comparison, old, new);
	buf_clear(&comparison.name);
}
