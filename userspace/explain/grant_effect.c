#include "explain/grant_effect.h"

#include "explain/example.h"
#include "explain/remedy.h"
#include "rules/pattern.h"

#define NO_CHANGE "the grant would change nothing: "

struct outlook {
	const char *session;
	struct layers granted;
	struct jury before;
	struct jury after;
	bool changes;
	/* About the first example that stays refused, and the first that was allowed anyway. */
	struct diag refused;
	struct diag allowed;
};

static void outlook_clear(struct outlook *outlook)
{
	jury_clear(&outlook->before);
	jury_clear(&outlook->after);
	layers_clear(&outlook->granted);
	diag_clear(&outlook->refused);
	diag_clear(&outlook->allowed);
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

/* For a grant that covers more than its examples. */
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

static void note_refused(struct outlook *outlook, const struct rule *grant,
			 const struct example *example, const struct ruling *ruling)
{
	_cleanup_free_ char *cause = ruling_describe(ruling), *fix = NULL;
	struct access access = example_access(example, grant->class);
	_cleanup_(remedy_clear) struct remedy remedy = { 0 };

	diag_set(&outlook->refused, 0, "%s%s %s %s by %s",
		 example->invented ? "in part or whole, " : "", class_names[grant->class],
		 example->invented ? grant->text : example->target,
		 ruling->finding.verdict == VERDICT_ASK ? "stays an ask" : "stays denied", cause);

	remedy_find(outlook->before.layers, outlook->session, &access, &remedy);
	if (remedy.advice || !example->invented)
		fix = remedy_format(&remedy);
	else if (ruling->layer->session || ruling->layer->kind == LAYER_MODE ||
		 layer_is_managed(ruling->layer) || ruling->finding.class != grant->class)
		fix = xasprintf(
			"'cordon why --session %s %s TARGET' gives the steps for one target",
			outlook->session, class_names[grant->class]);
	else
		fix = xstrdup("name less: a grant lifts only a rule that covers all of its target");
	diag_fix(&outlook->refused, 0, "%s", fix);
}

static void note_allowed(struct outlook *outlook, const struct rule *grant,
			 const struct ruling *ruling, bool complete)
{
	_cleanup_free_ char *cause = ruling_describe(ruling);

	diag_set(&outlook->allowed, 0, "%s %s is already allowed by %s", class_names[grant->class],
		 grant->text, cause);
	if (!complete)
		diag_fix(&outlook->allowed, 0,
			 "to lift a rule for something within it, grant just that");
}

static int outlook_add(struct outlook *outlook, const struct rule *grant, struct diag *diag)
{
	_cleanup_(examples_clear) struct examples examples = { 0 };
	bool blocked = false;

	examples_find(grant, &examples);
	vec_foreach(example, &examples.list) {
		struct access access = example_access(example, grant->class);
		struct ruling before, after;
		int r = jury_access(&outlook->before, &access, &before, diag);

		r = r ?: jury_access(&outlook->after, &access, &after, diag);
		if (r != 0)
			return r;
		outlook->changes |= is_progress(grant->class, &before.finding, &after.finding);
		if (example->incidental)
			continue;
		if (after.finding.verdict != VERDICT_ALLOW) {
			blocked |= examples_share_refusal(grant, &after);
			if (!outlook->refused.message)
				note_refused(outlook, grant, example, &after);
		} else if (!outlook->allowed.message) {
			note_allowed(outlook, grant, &before, examples.complete);
		}
	}

	outlook->changes |= !examples.list.count;
	if (!examples.complete && !blocked)
		vec_foreach(layer, outlook->before.layers)
			outlook->changes |= may_widen(layer, grant);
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

int outlook_check(const struct layers *layers, const char *session, const struct policy *grants,
		  struct diag *diag)
{
	_cleanup_(outlook_clear) struct outlook outlook = { .session = session };
	const struct diag *cause = &outlook.refused;
	int r;

	layers_grant(layers, grants, &outlook.granted);
	r = jury_init(layers, &outlook.before, diag);
	r = r ?: jury_init(&outlook.granted, &outlook.after, diag);
	vec_foreach(grant, &grants->rules)
		r = r ?: outlook_add(&outlook, grant, diag);
	if (r != 0 || (outlook.changes && !cause->message))
		return r;

	if (!cause->message)
		cause = &outlook.allowed;
	r = diag_set(diag, outlook.changes ? 0 : -EALREADY, "%s%s",
		     outlook.changes ? "" : NO_CHANGE, cause->message);
	return cause->fix ? diag_fix(diag, r, "%s", cause->fix) : r;
}
