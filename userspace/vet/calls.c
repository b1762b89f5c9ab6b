/* The calls that vetting makes to cordond. */
#include "vet/vet_internal.h"

int vet_act(struct vet *vet, struct vet_action action)
{
	action.journal = vet->has_journal ? vet->journal : NULL;
	vet->news.is_busy = vet->news.is_mappable = false;
	return vet->daemon.act(vet->daemon.context, &action, &vet->news);
}

struct vet_action vet_action_about(const struct vet *vet, char *path,
				   const struct findings *findings)
{
	struct vet_action action = { .target = path };

	if (findings->rule < vet->watchlist->policy.rules.count) {
		const struct rule *rule = &vet->watchlist->policy.rules.at[findings->rule];

		action.rule = rule->text;
		action.source = rule->source;
		action.why = rule->why;
	}
	return action;
}

int vet_send_watchlist(struct vet *vet)
{
	int r = 0;

	if (vet->must_send_watchlist && !vet->has_ended)
		r = vet->daemon.watch(vet->daemon.context);
	vet->must_send_watchlist = r < 0;
	return r;
}
