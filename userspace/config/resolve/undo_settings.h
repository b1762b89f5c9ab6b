/* What undo keeps, and how much of it, from the 'undo' keys of a launch's policy. */
#pragma once

#include "config/parse/undo_section.h"

struct undo_settings {
	bool enabled;
	struct strv lists[UNDO_LISTS]; /* The markers are names, and the others are patterns. */
	uint64_t limits[UNDO_LIMITS];
};

struct resolver;

/* Adds to the settings of the resolver's plan. The lists grow, and a later limit wins. */
int undo_settings_add(struct resolver *resolver, const struct undo_section *section,
		      struct diag *diag);
void undo_settings_clear(struct undo_settings *settings);
