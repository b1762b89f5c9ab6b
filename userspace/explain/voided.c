#include "explain/voided.h"

#include "base/buf.h"
#include "explain/example.h"
#include "explain/remedy.h"

/* What the parent makes of one rule. */
struct rule_outcome {
	const struct example *refused; /* The first example that is refused, or NULL. */
	struct finding finding;
	bool whole;
};

static void outcome_find(const struct rule *rule, const struct examples *examples,
			 const struct judges *parent, struct rule_outcome *ret)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	*ret = (struct rule_outcome){ .whole = true };
	vec_foreach(example, &examples->list) {
		struct access access = example_access(example, rule->class);
		struct finding finding;

		if (example->incidental || judges_access(parent, &access, &finding, &ignored) < 0)
			continue;
		if (finding.verdict == VERDICT_ALLOW) {
			ret->whole = false;
		} else if (!ret->refused) {
			ret->refused = example;
			ret->finding = finding;
		}
	}
	if (ret->refused && !examples->complete)
		ret->whole &= examples_share_refusal(rule, &ret->finding);
}

/* A path may mean something else outside, and a grant lifts no rule that is narrower than it. */
static bool is_grantable_as_written(const struct rule *rule, const struct rule_outcome *outcome)
{
	return rule->class > CLASS_EXEC && !rule_names_socket(rule) && !outcome->finding.rule;
}

static void voided_add_rule(struct voided *voided, const struct rule *rule,
			    const struct rule_outcome *outcome, const struct judges *parent)
{
	struct access access = example_access(outcome->refused, rule->class);
	_cleanup_free_ char *cause = finding_describe(&outcome->finding), *fix = NULL;
	_cleanup_(remedy_clear) struct remedy remedy = { 0 };
	struct diag note = { 0 };

	diag_set(&note, 0, "'%s.%s: %s' (%s) is %svoid: the parent %s, by %s",
		 class_names[rule->class], effect_names[rule->effect], rule->text, rule->source,
		 outcome->whole ? "" : "partly ",
		 outcome->finding.verdict == VERDICT_ASK ? "asks first" : "denies it", cause);
	/* A grant of a link is one rule for each of its names. */
	vec_foreach(other, &voided->notes) {
		if (streq(other->message, note.message)) {
			diag_clear(&note);
			return;
		}
	}
	remedy_find(parent->layers, NULL, &access, &remedy);
	if (outcome->refused->invented)
		remedy_retarget_commands(&remedy, rule->text);
	if (remedy.advice || !outcome->refused->invented ||
	    is_grantable_as_written(rule, outcome)) {
		fix = remedy_format(&remedy);
		diag_fix(&note, 0, "%s", fix);
	}
	vec_push(&voided->notes, note);
}

static bool default_is_narrowed(const struct policy *own, const struct judges *parent,
				enum access_class class)
{
	vec_foreach(layer, parent->layers)
		if (own->defaults[class] == VERDICT_ALLOW &&
		    layer->policy.defaults[class] != VERDICT_ALLOW)
			return true;
	return false;
}

static void voided_add_shipped(struct voided *voided, const struct strv *rules)
{
	_cleanup_(buf_clear) struct buf list = { 0 };
	struct diag note = { 0 };

	vec_foreach(rule, rules)
		buf_addf(&list, "%s'%s'", list.count ? ", " : "", *rule);
	diag_set(&note, 0, "the parent narrows or voids %s", list.at);
	diag_fix(&note, 0, "'cordon why CLASS TARGET' in the session names the rule and a remedy");
	vec_push(&voided->notes, note);
}

void voided_find(const struct policy *own, const struct judges *parent, struct voided *ret)
{
	_cleanup_(strv_clear) struct strv shipped = { 0 };

	*ret = (struct voided){ 0 };
	vec_foreach(rule, &own->rules) {
		_cleanup_(examples_clear) struct examples examples = { 0 };
		struct rule_outcome outcome;

		if (rule->origin == ORIGIN_BUILTIN || rule->class == CLASS_ENV ||
		    !rule_opens(rule, rule->class))
			continue;
		examples_find(rule, &examples);
		outcome_find(rule, &examples, parent, &outcome);
		if (outcome.refused && rule->origin == ORIGIN_USER)
			voided_add_rule(ret, rule, &outcome, parent);
		else if (outcome.refused)
			strv_take_unique(&shipped,
					 xasprintf("%s.%s: %s", class_names[rule->class],
						   effect_names[rule->effect], rule->text));
	}
	for (size_t i = 0; i < TABLE_CLASSES; i++)
		if (default_is_narrowed(own, parent, i))
			vec_push(&shipped, xasprintf("%s.default: allow", class_names[i]));
	if (shipped.count)
		voided_add_shipped(ret, &shipped);
}

void voided_clear(struct voided *voided)
{
	vec_foreach(note, &voided->notes)
		diag_clear(note);
	vec_clear(&voided->notes);
}
