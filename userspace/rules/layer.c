#include "rules/layer.h"

const char *const layer_kind_names[] = { "own",	 "project", "mode",    "managed", "vet",
					 "undo", "agent",   "monitor", "learning" };

/* The matcher lets no default allow a unix socket, which is meant for the own layer only. */
static void policy_allow_sockets(struct policy *policy)
{
	struct rule rule = {
		.class = CLASS_CONNECT,
		.effect = EFFECT_ALLOW,
		.origin = ORIGIN_BUILTIN,
		.text = xstrdup("default"),
		.source = xstrdup("default"),
	};

	strv_add(&rule.match, "/");
	strv_add(&rule.match, (const char[]){ KEY_ABSTRACT, '*', '\0' });
	vec_push(&policy->rules, rule);
}

struct layer *layers_add(struct layers *layers, enum layer_kind kind, const char *session,
			 const struct policy *policy)
{
	struct layer layer = { .kind = kind, .session = session ? xstrdup(session) : NULL };

	memcpy(layer.policy.defaults, policy->defaults, sizeof(policy->defaults));
	vec_foreach(rule, &policy->rules)
		vec_push(&layer.policy.rules, rule_copy(rule));
	if (kind != LAYER_OWN && kind != LAYER_LEARNING &&
	    policy->defaults[CLASS_CONNECT] == VERDICT_ALLOW)
		policy_allow_sockets(&layer.policy);
	vec_push(layers, layer);
	return &vec_last(layers);
}

/* A grant also lifts the default, so under a default of deny an approval keeps the ask's holes. */
static bool policy_add_approval(struct policy *policy, const struct rule *approval)
{
	enum verdict fallback = policy->defaults[approval->class];
	struct rule copy = rule_copy(approval);
	bool lifts = fallback == VERDICT_ASK;

	vec_foreach(rule, &policy->rules) {
		if (!rule_lifted_by(rule, approval))
			continue;
		lifts = true;
		if (fallback == VERDICT_DENY)
			strv_add_all(&copy.except, &rule->except);
	}
	if (lifts)
		vec_push(&policy->rules, copy);
	else
		rule_clear(&copy);
	return lifts;
}

bool layer_add_grant(struct layer *layer, const struct rule *grant)
{
	if (grant->origin == ORIGIN_ANSWER)
		return policy_add_approval(&layer->policy, grant);
	if (layer->kind == LAYER_MODE || layer_is_managed(layer))
		return false;
	vec_push(&layer->policy.rules, rule_copy(grant));
	return true;
}

void layers_clear(struct layers *layers)
{
	vec_foreach(layer, layers) {
		free(layer->session);
		policy_clear(&layer->policy);
	}
	vec_clear(layers);
}
