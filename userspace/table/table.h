/* A table (shared/table.h) in this process's memory. */
#pragma once

#include "base/diag.h"
#include "base/intern.h"
#include "shared/table.h"

struct table {
	struct table_page *pages;
	size_t page_count;
};

/*
 * Checks each state, with its record, that input can reach from the start or from the entries,
 * which may be NULL.
 */
int table_verify(const struct table *table, size_t rule_count, const struct words *entries,
		 struct diag *diag);
void table_clear(struct table *table);
