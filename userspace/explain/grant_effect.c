#include "explain/grant_effect.h"

#include "explain/example.h"
#include "explain/remedy.h"
#include "rules/pattern.h"

#define NO_CHANGE "the grant would change nothing: "

struct grant_effect {
	const char *session;
	struct layers granted;
	struct judges before;
	struct judges after;
	bool changes;
	/* These describe the first example that stays refused, and the first allowed anyway. */
	struct diag refused;
	struct diag allowed;
};

static void effect_clear(struct grant_effect *effect)
{
	judges_clear(&effect->before);
	judges_clear(&effect->after);
	layers_clear(&effect->granted);
	diag_clear(&effect->refused);
	diag_clear(&effect->allowed);
}

/* Whether an earlier grant lifts the rule for all that this one covers. */
static bool is_lifted_already(const struct policy *policy, const struct rule *rule,
			      const struct rule *grant)
{
	vec_foreach(other, &policy->rules)
		if (other->effect == EFFECT_GRANT && rule_lifted_by(rule, other) &&
		    rule_covers(other, grant))
			return true;
	return false;
}

/* An ask for private files leaves out what is writable, so a grant has nothing to lift there. */
static bool may_meet(const struct policy *policy, const struct rule *rule, const struct rule *grant)
{
	vec_foreach(target, &grant->match)
		if (rule->when != WHEN_PRIVATE ||
		    (!patterns_cover(&rule->except, *target) &&
		     !policy_seems_to_allow(policy, CLASS_WRITE, *target)))
			return true;
	return false;
}

/* Whether a grant that covers more than its examples could open anything in the layer. */
static bool may_widen(const struct layer *layer, const struct rule *grant)
{
	const struct policy *policy = &layer->policy;
	bool allowed = policy->defaults[grant->class] == VERDICT_ALLOW &&
		       (layer->kind != LAYER_OWN || !rule_names_socket(grant));

	if (layer->session || layer->kind == LAYER_MODE || layer_is_managed(layer))
		return false;
	vec_foreach(rule, &policy->rules) {
		if (rule_lifted_by(rule, grant) && may_meet(policy, rule, grant) &&
		    !is_lifted_already(policy, rule, grant))
			return true;
		allowed |= rule_opens(rule, grant->class) && rule_covers(rule, grant);
	}
	return !allowed;
}

/* Opening a device takes a grant of read and one of write, and neither shows without the other. */
static bool is_progress(enum access_class class, const struct finding *before,
			const struct finding *after)
{
	return after->verdict > before->verdict ||
	       (before->verdict != VERDICT_ALLOW && before->class == class &&
		after->class != class);
}

static void note_refused(struct grant_effect *effect, const struct rule *grant,
			 const struct example *example, const struct finding *finding)
{
	_cleanup_free_ char *cause = finding_describe(finding), *fix = NULL;
	struct access access = example_access(example, grant->class);
	_cleanup_(remedy_clear) struct remedy remedy = { 0 };

	diag_set(&effect->refused, 0, "%s%s %s %s by %s",
		 example->invented ? "in part or whole, " : "", class_names[grant->class],
		 example->invented ? grant->text : example->target,
		 finding->verdict == VERDICT_ASK ? "stays an ask" : "stays denied", cause);

	remedy_find(effect->before.layers, effect->session, &access, &remedy);
	if (remedy.advice || !example->invented)
		fix = remedy_format(&remedy);
	else if (finding->layer->session || finding->layer->kind == LAYER_MODE ||
		 layer_is_managed(finding->layer) || finding->class != grant->class)
		fix = xasprintf(
			"'cordon why --session %s %s TARGET' gives the steps for one target",
			effect->session, class_names[grant->class]);
	else
		fix = xstrdup("name less: a grant lifts only a rule that covers all of its target");
	diag_fix(&effect->refused, 0, "%s", fix);
}

static void note_allowed(struct grant_effect *effect, const struct rule *grant,
			 const struct finding *finding, bool complete)
{
	_cleanup_free_ char *cause = finding_describe(finding);

	diag_set(&effect->allowed, 0, "%s %s is already allowed by %s", class_names[grant->class],
		 grant->text, cause);
	if (!complete)
		diag_fix(&effect->allowed, 0,
			 "to lift a rule for something within it, grant just that");
}

static int effect_add(struct grant_effect *effect, const struct rule *grant, struct diag *diag)
{
	_cleanup_(examples_clear) struct examples examples = { 0 };
	bool blocked = false;

	examples_find(grant, &examples);
	vec_foreach(example, &examples.list) {
		struct access access = example_access(example, grant->class);
		struct finding before, after;
		int r = judges_access(&effect->before, &access, &before, diag);

		r = r ?: judges_access(&effect->after, &access, &after, diag);
		if (r != 0)
			return r;
		effect->changes |= is_progress(grant->class, &before, &after);
		if (example->incidental)
			continue;
		if (after.verdict != VERDICT_ALLOW) {
			blocked |= examples_share_refusal(grant, &after);
			if (!effect->refused.message)
				note_refused(effect, grant, example, &after);
		} else if (!effect->allowed.message) {
			note_allowed(effect, grant, &before, examples.complete);
		}
	}

	effect->changes |= !examples.list.count;
	if (!examples.complete && !blocked)
		vec_foreach(layer, effect->before.layers)
			effect->changes |= may_widen(layer, grant);
	return 0;
}

static void layers_grant(const struct layers *layers, const struct policy *grants,
			 struct layers *out)
{
	vec_foreach(layer, layers) {
		struct layer *copy = layers_add(out, layer->kind, layer->session, &layer->policy);

		if (!layer->session)
			vec_foreach(grant, &grants->rules)
				layer_add_grant(copy, grant);
	}
}

int grant_effect_check(const struct layers *layers, const char *session,
		       const struct policy *grants, struct diag *diag)
{
	_cleanup_(effect_clear) struct grant_effect effect = { .session = session };
	const struct diag *cause = &effect.refused;
	int r;

	layers_grant(layers, grants, &effect.granted);
	r = judges_init(layers, &effect.before, diag);
	r = r ?: judges_init(&effect.granted, &effect.after, diag);
	vec_foreach(grant, &grants->rules)
		r = r ?: effect_add(&effect, grant, diag);
	if (r != 0 || (effect.changes && !cause->message))
		return r;

	if (!cause->message)
		cause = &effect.allowed;
	r = diag_set(diag, effect.changes ? 0 : -EALREADY, "%s%s", effect.changes ? "" : NO_CHANGE,
		     cause->message);
	return cause->fix ? diag_fix(diag, r, "%s", cause->fix) : r;
}
