#include "daemon/audit/event.h"

static enum reason reason_refine(const struct refusal *refusal, const struct rule *rule)
{
	if (refusal->reason != REASON_POLICY)
		return refusal->reason;
	if (DECISION_VERDICT(refusal->decision) == VERDICT_ASK)
		return REASON_NO_APPROVER;
	if (!rule)
		return REASON_DEFAULT;
	if (rule->origin == ORIGIN_BUILTIN)
		return REASON_CLOSED;
	return rule->effect == EFFECT_QUIET ? REASON_QUIET : REASON_POLICY;
}

/* These refusals come from no table: they are of what is closed, or what Cordon cannot judge. */
static bool reason_is_built_in(enum reason reason)
{
	return reason != REASON_POLICY && reason < REASON_DENIED;
}

/* The result borrows its texts. */
static struct cause cause_find(const struct refusal *refusal, const struct layer *layer,
			       const struct rule *rule)
{
	struct cause cause = { cause_layer_of(layer), layer->session, "default", "default",
			       rule ? rule->why : NULL };
	bool is_built_in = reason_is_built_in(refusal->reason);

	if (layer->kind != LAYER_LEARNING && (rule || is_built_in)) {
		cause.rule = rule ? rule->text : (char *)reason_names[refusal->reason];
		cause.source = rule ? rule->source : "built-in";
	}
	if (is_built_in || (rule && rule->origin == ORIGIN_BUILTIN)) {
		cause.layer = layer->kind < LAYER_MONITOR ? CAUSE_BUILT_IN : cause.layer;
		cause.layer_session = NULL;
	}
	return cause;
}

bool event_describe(const struct event *event, size_t size, const struct layer *layer,
		    struct naming naming, struct access_record *ret, struct target *target)
{
	const struct refusal *refusal = &event->refusal;
	const char *program = (const char *)(event + 1) + event->target.length;
	struct cause cause;

	if (size < sizeof(*event) + event->target.length + event->program.length ||
	    refusal->operation >= OP_COUNT || refusal->reason >= REASON_NO_APPROVER)
		return false;

	*ret = (struct access_record){
		.caller = { (pid_t)event->pid,
			    event->program.length ? event_path(&event->program, program, &naming) :
						    xstrdup("") },
		.quiet = (refusal->flags & REFUSAL_QUIET) || (refusal->decision & DECISION_QUIET),
	};
	if (!reason_is_built_in(refusal->reason))
		naming.rule = policy_rule_of(&layer->policy, refusal->decision);
	target_from_event(event, &naming, target);
	ret->access = (struct access){ target->class, target_text(target),
				       refusal->flags & REFUSAL_DIRECTORY, refusal->operation,
				       .address = target_address(target) };
	ret->reason = reason_refine(refusal, naming.rule);
	cause = cause_find(refusal, layer, naming.rule);
	codec_copy(&cause_codec, &cause, &ret->cause);

	/* A layer that only watches has let the call through. */
	if (layer->kind >= LAYER_MONITOR) {
		ret->verdict = VERDICT_ALLOW;
		ret->reason = layer->kind == LAYER_MONITOR ? REASON_MONITOR : REASON_LEARN;
		ret->would =
			DECISION_VERDICT(refusal->decision) == VERDICT_ASK ? WOULD_ASK : WOULD_DENY;
	}
	return true;
}
