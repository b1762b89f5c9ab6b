#pragma once

#include "base/alloc.h"
#include "base/strv.h"
#include "shared/mark.h"

/* Where a map is pinned, which is under a name with no dot. The caller frees it. */
static inline char *pin_path(const char *directory, const char *map)
{
	return xasprintf("%s/%s", directory,
			 streq(map, MARK_SUMMARY_SECTION) ? "mark_summary" : map);
}
