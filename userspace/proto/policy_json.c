#include "proto/policy_json.h"

json_t *rule_to_json(const struct rule *rule)
{
	return json_pack("{ss ss ss so so so* so so* ss*}", "class", class_names[rule->class],
			 "effect", effect_names[rule->effect], "origin", origin_names[rule->origin],
			 "text", json_bytes(rule->text), "source", json_bytes(rule->source), "why",
			 json_bytes(rule->why), "match", json_strv(&rule->match), "except",
			 rule->except.count ? json_strv(&rule->except) : NULL, "when",
			 rule->when ? condition_names[rule->when] : NULL);
}

json_t *policy_to_json(const struct policy *policy)
{
	json_t *defaults = json_object(), *rules = json_array();

	for (int i = 0; i < CLASS_COUNT; i++)
		json_object_set_new(defaults, class_names[i],
				    json_string(verdict_names[policy->defaults[i]]));
	vec_foreach(rule, &policy->rules)
		json_array_append_new(rules, rule_to_json(rule));
	return json_pack("{so so}", "defaults", defaults, "rules", rules);
}

int rule_from_json(const json_t *json, struct rule *rule)
{
	int class = name_index(class_names, json_member_text(json, "class"));
	int effect = name_index(effect_names, json_member_text(json, "effect"));
	int origin = name_index(origin_names, json_member_text(json, "origin"));
	int when = name_index(condition_names, json_member_text(json, "when") ?: "always");
	const json_t *except = json_object_get(json, "except");

	if (class < 0 || effect < 0 || origin < 0 || when < 0)
		return -EINVAL;
	*rule = (struct rule){
		.class = class,
		.effect = effect,
		.origin = origin,
		.when = when,
		.text = json_to_bytes(json_object_get(json, "text")),
		.source = json_to_bytes(json_object_get(json, "source")),
		.why = json_to_bytes(json_object_get(json, "why")),
	};
	if (!rule->text || !rule->source || (except && json_to_strv(except, &rule->except) < 0))
		return -EINVAL;
	return json_to_strv(json_object_get(json, "match"), &rule->match);
}

int policy_from_json(const json_t *json, struct policy *ret, struct diag *diag)
{
	const json_t *defaults = json_object_get(json, "defaults");
	const json_t *rules = json_object_get(json, "rules");

	*ret = (struct policy){ 0 };
	for (int i = 0; i < CLASS_COUNT; i++) {
		int verdict = name_index(verdict_names, json_member_text(defaults, class_names[i]));

		if (verdict < 0)
			return diag_set(diag, -EINVAL, "the policy has no default for %s",
					class_names[i]);
		ret->defaults[i] = verdict;
	}
	if (!json_is_array(rules))
		return diag_set(diag, -EINVAL, "the policy has no list of rules");
	if (json_array_size(rules) > POLICY_MAX_RULES)
		return diag_fix(diag,
				diag_set(diag, -E2BIG, "the policy has more than %d rules",
					 POLICY_MAX_RULES),
				"name directories or use wildcards in place of single files");

	for (size_t i = 0; i < json_array_size(rules); i++) {
		vec_push(&ret->rules, (struct rule){ 0 });
		if (rule_from_json(json_array_get(rules, i), &ret->rules.at[i]) < 0) {
			policy_clear(ret);
			return diag_set(diag, -EINVAL, "rule %zu of the policy is malformed",
					i + 1);
		}
	}
	return 0;
}

json_t *layers_to_json(const struct layers *layers)
{
	json_t *array = json_array();

	vec_foreach(layer, layers)
		json_array_append_new(array, json_pack("{ss ss* sb so}", "kind",
						       layer_kind_names[layer->kind], "session",
						       layer->session, "pinned", layer->pinned,
						       "policy", policy_to_json(&layer->policy)));
	return array;
}

int layers_from_json(const json_t *array, struct layers *ret, struct diag *diag)
{
	int r = json_array_size(array) ? 0 : diag_set(diag, -EINVAL, "the session has no layers");

	for (size_t i = 0; i < json_array_size(array) && r == 0; i++) {
		const json_t *json = json_array_get(array, i);
		const char *session = json_member_text(json, "session");
		int kind = name_index(layer_kind_names, json_member_text(json, "kind"));

		if (kind < 0)
			return diag_set(diag, -EINVAL, "layer %zu is of no known kind", i + 1);
		vec_push(ret,
			 (struct layer){ .kind = kind,
					 .pinned = json_is_true(json_object_get(json, "pinned")),
					 .session = session ? xstrdup(session) : NULL });
		r = policy_from_json(json_object_get(json, "policy"),
				     &ret->at[ret->count - 1].policy, diag);
	}
	return r;
}
