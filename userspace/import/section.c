#include "import/section.h"

#include "base/suggest.h"

struct section section_root(struct draft *draft, json_t *object)
{
	return (struct section){ draft, xstrdup(""), json_incref(object), .taken = json_array() };
}

struct item section_item(struct section *section, const char *name, const char *text,
			 enum effect effect)
{
	_cleanup_free_ char *key =
		xasprintf("%s%s%s", section->key, *section->key ? "." : "", name);
	json_t *kept = json_string_nocheck(key);

	json_array_append_new(section->taken, kept);
	return (struct item){ section->draft, json_string_value(kept), text, .effect = effect };
}

json_t *section_take(struct section *section, const char *name)
{
	json_t *value = json_object_get(section->object, name);

	if (!value)
		return NULL;
	json_array_append(section->taken, value);
	json_object_del(section->object, name);
	return json_is_null(value) ? NULL : value;
}

static void wrong_type(struct section *section, const char *name, const char *fix)
{
	const struct item item = section_item(section, name, NULL, EFFECT_DENY);

	draft_fail(&item, "a value of the wrong type", fix);
}

struct section section_open(struct section *parent, const char *name, bool guards)
{
	char *key = xstrdup(section_item(parent, name, NULL, EFFECT_DENY).key);
	struct section section = { parent->draft, key, .guards = guards, .taken = json_array() };
	json_t *value = section_take(parent, name);

	if (json_is_object(value))
		section.object = json_incref(value);
	else if (value)
		wrong_type(parent, name, "write a table of settings");
	json_object_foreach(section.object, name, value)
		strv_add(&section.names, name);
	return section;
}

const char *section_text(struct section *section, const char *name)
{
	const json_t *value = section_take(section, name);

	if (value && !json_is_string(value))
		wrong_type(section, name, "write text in quotes");
	return json_string_value(value);
}

bool section_flag(struct section *section, const char *name, bool fallback)
{
	const json_t *value = section_take(section, name);

	if (value && !json_is_boolean(value))
		wrong_type(section, name, "write true or false, without quotes");
	return value ? json_is_true(value) : fallback;
}

const char *section_choice_of(struct section *section, const char *name, const char *const *choices,
			      size_t count)
{
	const char *text = section_text(section, name);
	int index = text ? name_find(choices, count, text) : -1;

	if (text && index < 0) {
		const struct item item = section_item(section, name, text, EFFECT_DENY);
		_cleanup_free_ char *fix = suggest_fix(text, choices, count);

		draft_fail(&item, "an unknown value", fix);
	}
	return index < 0 ? "" : text;
}

void section_each(struct section *section, const char *name, enum effect effect,
		  void (*add)(struct item *item, void *context), void *context)
{
	const struct item model = section_item(section, name, NULL, effect);
	const json_t *list = section_take(section, name);
	size_t count = json_is_array(list) ? json_array_size(list) : list != NULL;

	for (size_t i = 0; i < count; i++) {
		const json_t *value = json_is_array(list) ? json_array_get(list, i) : list;
		_cleanup_free_ char *dumped = NULL;
		struct item item = model;

		if (json_is_string(value)) {
			item.text = json_string_value(value);
			add(&item, context);
		} else if (!json_is_null(value)) {
			dumped = json_dumps(value, JSON_ENCODE_ANY);
			item.text = dumped;
			draft_skip(&item, "it is not a string");
		}
	}
}

static bool is_empty(const json_t *value)
{
	return !value || (json_is_array(value) && !json_array_size(value)) ||
	       (json_is_object(value) && !json_object_size(value));
}

void section_skip(struct section *section, const char *name, enum effect effect, const char *reason)
{
	const struct item item = section_item(section, name, NULL, effect);

	if (!is_empty(section_take(section, name)))
		draft_skip(&item, "%s", reason);
}

/* Goes by words, so that a misplaced deny, or one under a key of a later version, stands out. */
static bool seems_to_restrict(const char *name, const json_t *value)
{
	static const char *const words[] = {
		"deny",	  "denied",	    "disabled", "disallow", "forbid",
		"block",  "ignorePatterns", "hooks",	"sandbox",  "permission",
		"_tools", "allowed",	    "approval",
	};
	_cleanup_free_ char *text = json_dumps(value, JSON_ENCODE_ANY);

	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (strcasestr(name, words[i]) || (text && strcasestr(text, words[i])))
			return true;
	return false;
}

void section_close(struct section *section)
{
	const char *name;

	while ((name = json_object_iter_key(json_object_iter(section->object)))) {
		if (section->guards ||
		    seems_to_restrict(name, json_object_get(section->object, name)))
			section_skip(section, name, EFFECT_DENY,
				     "Cordon has no rule for it, and it may restrict the agent");
		else
			section_skip(section, name, EFFECT_ALLOW, "Cordon has no rule for it");
	}
	strv_clear(&section->names);
	free(section->key);
	json_decref(section->object);
	json_decref(section->taken);
}
