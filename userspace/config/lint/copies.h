/* Warns of exec denies that a session gets around by running a copy of the program. */
#pragma once

#include "config/resolve/plan.h"
#include "table/table.h"

struct layer_tables {
	struct table at[LAYER_KINDS];
	size_t count;
};

/* The tables are those of plan_layers(). */
void copies_lint(struct plan *plan, const struct layer_tables *tables);
