#include "config/resolve/undo_settings.h"

#include "config/resolve/resolve.h"

/* A link that a session has left must not lead an exclusion to the user's files. */
int undo_settings_add(struct resolver *resolver, const struct undo_section *section,
		      struct diag *diag)
{
	struct undo_settings *settings = &resolver->plan->undo;
	const struct texts *lists = section->lists;

	if (section->sets_enabled)
		settings->enabled = section->enabled;
	for (size_t i = 0; i < UNDO_LIMITS; i++)
		settings->limits[i] = section->limits[i] ?: settings->limits[i];
	for (size_t i = 0; i < lists[UNDO_MARKERS].count; i++)
		strv_take_unique(&settings->lists[UNDO_MARKERS],
				 xstrdup(lists[UNDO_MARKERS].at[i].text));
	return resolver_add_paths(resolver, &lists[UNDO_EXCLUDE], true, &settings->lists[UNDO_EXCLUDE], diag) ?:
		       resolver_add_paths(resolver, &lists[UNDO_KEEP], false,
					  &settings->lists[UNDO_KEEP], diag);
}

void undo_settings_clear(struct undo_settings *settings)
{
	for (size_t i = 0; i < UNDO_LISTS; i++)
		strv_clear(&settings->lists[i]);
}
