#include "proto/vet_action.h"

#include "rules/policy.h"

#define KEY_WORDS (sizeof(struct mark_key) / sizeof(json_int_t))

static const char *const verb_names[VET_VERBS] = { "fetch",    "pass",	"again", "refuse", "ask",
						   "withdraw", "close", "keep",	 "settle", "done" };

static json_t *key_to_json(const struct mark_key *key)
{
	json_int_t words[KEY_WORDS];
	json_t *list = json_array();

	memcpy(words, key, sizeof(words));
	for (size_t i = 0; i < KEY_WORDS; i++)
		json_array_append_new(list, json_integer(words[i]));
	return list;
}

static struct mark_key key_from_json(const json_t *list)
{
	json_int_t words[KEY_WORDS];
	struct mark_key key;

	for (size_t i = 0; i < KEY_WORDS; i++)
		words[i] = json_integer_value(json_array_get(list, i));
	memcpy(&key, words, sizeof(key));
	return key;
}

json_t *vet_action_to_json(const struct vet_action *action)
{
	return json_pack("{so* so* so* ss sI so* sI so* so* so*}", "rule", json_bytes(action->rule),
			 "source", json_bytes(action->source), "why", json_bytes(action->why),
			 "verb", verb_names[action->verb], "change", (json_int_t)action->change,
			 "mark", action->mark.length ? key_to_json(&action->mark) : NULL, "subject",
			 (json_int_t)action->subject, "target", json_bytes(action->target), "lines",
			 action->lines.count ? json_strv(&action->lines) : NULL, "journal",
			 json_bytes(action->journal));
}

int vet_action_from_json(const json_t *json, struct vet_action *ret, struct diag *diag)
{
	const json_t *lines = json_object_get(json, "lines");
	int verb = name_index(verb_names, json_member_text(json, "verb"));

	*ret = (struct vet_action){
		.verb = verb,
		.change = json_integer_value(json_object_get(json, "change")),
		.mark = key_from_json(json_object_get(json, "mark")),
		.subject = json_integer_value(json_object_get(json, "subject")),
		.target = json_to_bytes(json_object_get(json, "target")),
		.rule = json_to_bytes(json_object_get(json, "rule")),
		.source = json_to_bytes(json_object_get(json, "source")),
		.why = json_to_bytes(json_object_get(json, "why")),
		.journal = json_to_bytes(json_object_get(json, "journal")),
	};
	if (verb < 0 || (lines && json_to_strv(lines, &ret->lines) < 0) ||
	    ((verb == VET_ASK || verb == VET_KEEP) && !ret->target))
		return diag_set(diag, -EINVAL, "the launcher's action is malformed");
	return 0;
}

void vet_action_clear(struct vet_action *action)
{
	free(action->target);
	free(action->rule);
	free(action->source);
	free(action->why);
	free(action->journal);
	strv_clear(&action->lines);
}

static json_t *name_to_json(const struct vet_change_name *name)
{
	return json_pack("{so* so* si}", "path", json_bytes(name->path), "mark",
			 name->pass ? key_to_json(&name->mark) : NULL, "pass", name->pass);
}

json_t *vet_news_to_json(const struct vet_news *news)
{
	json_t *changes = json_array(), *outcomes = json_array();

	vec_foreach(change, &news->changes)
		json_array_append_new(changes,
				      json_pack("{sI s[oo]}", "id", (json_int_t)change->id, "names",
						name_to_json(&change->names[CHANGE_TARGET]),
						name_to_json(&change->names[CHANGE_SOURCE])));
	vec_foreach(outcome, &news->outcomes)
		json_array_append_new(outcomes, json_pack("{sI sb sb}", "subject",
							  (json_int_t)outcome->subject, "approved",
							  outcome->is_approved, "denied",
							  outcome->is_denied));
	return json_pack("{so so sb sb sb}", "changes", changes, "outcomes", outcomes, "busy",
			 news->is_busy, "mappable", news->is_mappable, "grants", news->has_grants);
}

static int change_from_json(const json_t *json, struct vet_change *ret)
{
	ret->id = json_integer_value(json_object_get(json, "id"));
	for (size_t side = 0; side < CHANGE_SIDES; side++) {
		const json_t *name = json_array_get(json_object_get(json, "names"), side);
		json_int_t pass = json_integer_value(json_object_get(name, "pass"));

		ret->names[side] =
			(struct vet_change_name){ json_to_bytes(json_object_get(name, "path")),
						  key_from_json(json_object_get(name, "mark")),
						  pass };
		if (pass < 0 || pass >= PASS_KINDS ||
		    (!ret->names[side].path && (pass || side == CHANGE_TARGET)))
			return -EPROTO;
	}
	return 0;
}

int vet_news_from_json(const json_t *json, struct vet_news *news)
{
	json_t *item;
	size_t i;

	news->is_busy = json_is_true(json_object_get(json, "busy"));
	news->is_mappable = json_is_true(json_object_get(json, "mappable"));
	news->has_grants = json_is_true(json_object_get(json, "grants"));
	json_array_foreach(json_object_get(json, "outcomes"), i, item)
		vec_push(&news->outcomes,
			 (struct vet_outcome){ json_integer_value(json_object_get(item, "subject")),
					       json_is_true(json_object_get(item, "approved")),
					       json_is_true(json_object_get(item, "denied")) });
	json_array_foreach(json_object_get(json, "changes"), i, item) {
		struct vet_change change = { 0 };

		if (change_from_json(item, &change) < 0) {
			vet_change_clear(&change);
			return -EPROTO;
		}
		vec_push(&news->changes, change);
	}
	return 0;
}

void vet_change_clear(struct vet_change *change)
{
	for (size_t side = 0; side < CHANGE_SIDES; side++)
		free(TAKE_PTR(change->names[side].path));
}

void vet_news_clear(struct vet_news *news)
{
	vec_foreach(change, &news->changes)
		vet_change_clear(change);
	vec_clear(&news->changes);
	vec_clear(&news->outcomes);
}
