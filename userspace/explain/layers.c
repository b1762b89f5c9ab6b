#include "explain/layers.h"

#include "base/buf.h"
#include "shared/layers.h"

int jury_init(const struct layers *layers, struct jury *ret, struct diag *diag)
{
	int r = 0;

	*ret = (struct jury){ .layers = layers };
	for (size_t i = 0; i < layers->count && r == 0; i++) {
		vec_push(&ret->judges, (struct judge){ 0 });
		r = judge_init(&layers->at[i].policy, &ret->judges.at[i], diag);
	}
	return r;
}

void jury_clear(struct jury *jury)
{
	vec_foreach(judge, &jury->judges)
		judge_clear(judge);
	vec_clear(&jury->judges);
}

/* What it takes to lift a refusal, from the least to the most. */
enum hardness {
	NEEDS_GRANT,
	NEEDS_PARENT,
	NEEDS_MODE,
	NEEDS_EDIT,
	NEEDS_ADMINISTRATOR,
	NEEDS_THE_IMPOSSIBLE,
};

bool ruling_needs_edit(const struct ruling *ruling)
{
	const struct rule *rule = ruling->finding.rule;

	return rule && rule->effect == EFFECT_DENY && rule->origin == ORIGIN_USER;
}

static enum hardness ruling_hardness(const struct ruling *ruling)
{
	if (ruling->finding.fixed)
		return NEEDS_THE_IMPOSSIBLE;
	if (layer_is_managed(ruling->layer))
		return NEEDS_ADMINISTRATOR;
	if (ruling_needs_edit(ruling))
		return NEEDS_EDIT;
	if (ruling->layer->kind == LAYER_MODE)
		return NEEDS_MODE;
	return ruling->layer->session ? NEEDS_PARENT : NEEDS_GRANT;
}

static bool ruling_beats(const struct ruling *ruling, const struct ruling *other)
{
	if (ruling->finding.verdict != other->finding.verdict)
		return verdict_is_stricter(ruling->finding.verdict, other->finding.verdict);
	return ruling->finding.verdict != VERDICT_ALLOW &&
	       ruling_hardness(ruling) > ruling_hardness(other);
}

int jury_access(const struct jury *jury, const struct access *access, struct ruling *ret,
		struct diag *diag)
{
	int r;

	ret->layer = jury->layers->at;
	r = judge_access(jury->judges.at, access, &ret->finding, diag);
	for (size_t i = 1; i < jury->judges.count && r == 0; i++) {
		struct ruling ruling = { .layer = &jury->layers->at[i] };

		if (!layer_judges(ruling.layer, access->class))
			continue;
		r = judge_access(&jury->judges.at[i], access, &ruling.finding, diag);
		if (r == 0 && ruling_beats(&ruling, ret))
			*ret = ruling;
	}
	return r;
}

int jury_monitor(const struct jury *jury, const struct access *access, struct ruling *ret,
		 struct diag *diag)
{
	for (size_t i = 0; i < jury->judges.count; i++) {
		int r;

		ret->layer = &jury->layers->at[i];
		if (ret->layer->kind != LAYER_MONITOR)
			continue;
		r = judge_access(&jury->judges.at[i], access, &ret->finding, diag);
		if (r < 0 || ret->finding.verdict != VERDICT_ALLOW)
			return r;
	}
	ret->layer = NULL;
	return 0;
}

const char *ruling_layer_name(const struct ruling *ruling)
{
	const struct rule *rule = ruling->finding.rule;

	if (ruling->finding.fixed || (rule && rule->origin == ORIGIN_BUILTIN))
		return "built-in";
	return layer_name(ruling->layer);
}

char *ruling_rule(const struct ruling *ruling)
{
	const struct finding *finding = &ruling->finding;
	const struct rule *rule = finding->rule;

	if (rule)
		return xasprintf("%s.%s: %s", class_names[rule->class], effect_names[rule->effect],
				 rule->text);
	if (finding->fixed)
		return xasprintf("%s in every policy",
				 finding->verdict == VERDICT_ALLOW ? "free" : "denied");
	return xasprintf("%s.default: %s", class_names[finding->class],
			 verdict_names[finding->verdict]);
}

char *layer_describe(const struct layer *layer)
{
	return xasprintf("the %s layer%s%s", layer_kind_names[layer->kind],
			 layer->session ? " of parent session " : "", layer->session ?: "");
}

char *ruling_describe(const struct ruling *ruling)
{
	_cleanup_free_ char *rule = ruling_rule(ruling), *layer = layer_describe(ruling->layer);
	const struct finding *finding = &ruling->finding;
	struct buf out = { 0 };

	buf_addf(&out, "'%s'", rule);
	if (finding->rule || finding->fixed)
		buf_addf(&out, " (%s)", finding->fixed ?: finding->rule->source);
	if (!finding->fixed && (ruling->layer->session || ruling->layer->kind != LAYER_OWN))
		buf_addf(&out, " in %s", layer);
	return buf_take(&out);
}
