/* What the project's files do to a launch: the project layer, and their part in the own layer. */
#pragma once

#include "config/resolve/resolve.h"

/* Whether the project's allows, grants, quiet rules and settings reach the own layer. */
bool project_layer_widens(const struct plan *plan);
/* Whether a clause is of a kind that then reaches the own layer. */
static inline bool project_layer_lends(const struct clause *clause)
{
	return effect_opens(clause->effect) || clause->effect == EFFECT_QUIET;
}

/* Whether a profile that the project extends is part of its layer. */
bool project_layer_has_base(const struct plan *plan);
/* Fills in the layer after the own one, and adds notes on the parts that have no effect. */
int project_layer_add(struct resolver *resolver, struct diag *diag);
