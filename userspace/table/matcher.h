/* The shared matcher, bound to tables in this process's memory. */
#pragma once

#include "table/table.h"

typedef const struct table *table_t;

static inline const struct table_page *table_page(table_t table, __u32 index)
{
	return index < table->page_count ? &table->pages[index] : NULL;
}

static inline const struct table_page *state_page(table_t table, __u32 state)
{
	return table_page(table, state / TABLE_PAGE_CELLS);
}

#include "shared/match.h"
