/* Turns rules as they were written into the patterns of a policy. */
#pragma once

#include "config/patterns/variables.h"
#include "config/resolve/plan.h"
#include "config/workspace/links.h"

/* The most patterns in one policy. This bounds the work that a small file can ask for. */
#define RESOLVE_MAX_PATTERNS 200000

struct resolver {
	struct plan *plan;
	enum layer_kind layer; /* the layer that rules are added to */
	struct variables variables;
	const struct variables *opening; /* if set, the variables for terms that give access */
	struct links links;
	size_t pattern_count;
	/* The one rule is neither in a file nor a flag, so a problem need not name it. */
	bool lone;
	/* Leave no notes. */
	bool silent;
};

static inline bool effect_opens(enum effect effect)
{
	return effect == EFFECT_ALLOW || effect == EFFECT_GRANT;
}

/*
 * Learns where a clause lets a session write. Every clause is surveyed before any is added, since
 * that decides which links an allow may follow. source is NULL for a flag.
 */
void resolver_survey(struct resolver *resolver, const struct source *source,
		     const struct clause *clause);
/* Turns to a layer that only narrows, and so allows whatever it does not mention. */
void resolver_start_layer(struct resolver *resolver, enum layer_kind kind);
/* Takes on the defaults that a file sets. */
void resolver_set_defaults(struct resolver *resolver, const struct source *source);
/* Takes a finished rule over. */
struct rule *resolver_push(struct resolver *resolver, struct rule rule, struct position at);
/* Adds the clause's rules to the plan, or a note that says why it was dropped. */
int resolver_add(struct resolver *resolver, const struct source *source,
		 const struct clause *clause, struct diag *diag);
/* Appends the patterns of paths that are in no rule. Links are followed unless opens is set. */
int resolver_add_paths(struct resolver *resolver, const struct texts *texts, bool opens,
		       struct strv *out, struct diag *diag);

/* Adds a file's env.set and git_config to the resolver's plan. */
int resolver_add_settings(const struct resolver *resolver, const struct source *source,
			  struct diag *diag);
