/* The stack of policies that judges a session. The strictest verdict wins. */
#pragma once

#include "rules/policy.h"

struct layer {
	enum layer_kind kind;
	char *session; /* the enclosing session that it comes from, or NULL */
	struct policy policy;
	bool pinned; /* a mode layer from a read-only launch, which no "restore" takes off */
};

/* The session's own layer comes first. */
struct layers VEC_OF(struct layer);

extern const char *const layer_kind_names[ALL_LAYER_KINDS];

static inline bool layer_is_managed(const struct layer *layer)
{
	return layer->kind == LAYER_MANAGED || layer->kind == LAYER_MONITOR;
}

/* Adds a layer with a copy of a policy, whose rules keep their numbers. session may be NULL. */
struct layer *layers_add(struct layers *layers, enum layer_kind kind, const char *session,
			 const struct policy *policy);
/* Adds a copy of a grant or an approval if it acts on this layer, and returns whether it does. */
bool layer_add_grant(struct layer *layer, const struct rule *grant);
void layers_clear(struct layers *layers);
