#include "explain/judges.h"

#include "base/buf.h"
#include "shared/layers.h"

int judges_init(const struct layers *layers, struct judges *ret, struct diag *diag)
{
	int r = 0;

	*ret = (struct judges){ .layers = layers };
	for (size_t i = 0; i < layers->count && r == 0; i++) {
		vec_push(&ret->each, (struct judge){ 0 });
		r = judge_init(&layers->at[i].policy, &ret->each.at[i], diag);
	}
	return r;
}

void judges_clear(struct judges *judges)
{
	vec_foreach(judge, &judges->each)
		judge_clear(judge);
	vec_clear(&judges->each);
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

bool finding_needs_edit(const struct finding *finding)
{
	const struct rule *rule = finding->rule;

	return rule && rule->effect == EFFECT_DENY && rule->origin == ORIGIN_USER;
}

static enum hardness finding_hardness(const struct finding *finding)
{
	if (finding->fixed)
		return NEEDS_THE_IMPOSSIBLE;
	if (layer_is_managed(finding->layer))
		return NEEDS_ADMINISTRATOR;
	if (finding_needs_edit(finding))
		return NEEDS_EDIT;
	if (finding->layer->kind == LAYER_MODE)
		return NEEDS_MODE;
	return finding->layer->session ? NEEDS_PARENT : NEEDS_GRANT;
}

static bool finding_beats(const struct finding *finding, const struct finding *other)
{
	if (finding->verdict != other->verdict)
		return verdict_is_stricter(finding->verdict, other->verdict);
	return finding->verdict != VERDICT_ALLOW &&
	       finding_hardness(finding) > finding_hardness(other);
}

static int judges_ask(const struct judges *judges, size_t index, const struct access *access,
		      struct finding *ret, struct diag *diag)
{
	int r = judge_access(&judges->each.at[index], access, ret, diag);

	ret->layer = &judges->layers->at[index];
	return r;
}

int judges_access(const struct judges *judges, const struct access *access, struct finding *ret,
		  struct diag *diag)
{
	int r = judges_ask(judges, 0, access, ret, diag);

	for (size_t i = 1; i < judges->each.count && r == 0; i++) {
		struct finding finding;

		if (!layer_judges(&judges->layers->at[i], access->class))
			continue;
		r = judges_ask(judges, i, access, &finding, diag);
		if (r == 0 && finding_beats(&finding, ret))
			*ret = finding;
	}
	return r;
}

int judges_monitor(const struct judges *judges, const struct access *access, struct finding *ret,
		   struct diag *diag)
{
	for (size_t i = 0; i < judges->each.count; i++) {
		int r;

		if (judges->layers->at[i].kind != LAYER_MONITOR)
			continue;
		r = judges_ask(judges, i, access, ret, diag);
		if (r < 0 || ret->verdict != VERDICT_ALLOW)
			return r;
	}
	ret->layer = NULL;
	return 0;
}

enum cause_layer finding_layer(const struct finding *finding)
{
	if (finding->fixed || (finding->rule && finding->rule->origin == ORIGIN_BUILTIN))
		return CAUSE_BUILT_IN;
	return cause_layer_of(finding->layer);
}

char *finding_rule(const struct finding *finding)
{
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

char *finding_describe(const struct finding *finding)
{
	_cleanup_free_ char *rule = finding_rule(finding), *layer = layer_describe(finding->layer);
	struct buf out = { 0 };

	buf_addf(&out, "'%s'", rule);
	if (finding->rule || finding->fixed)
		buf_addf(&out, " (%s)", finding->fixed ?: finding->rule->source);
	if (!finding->fixed && (finding->layer->session || finding->layer->kind != LAYER_OWN))
		buf_addf(&out, " in %s", layer);
	return buf_take(&out);
}
