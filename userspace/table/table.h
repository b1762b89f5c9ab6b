/* A table (shared/table.h) in this process's memory. */
#pragma once

#include "base/diag.h"
#include "base/intern.h"
#include "shared/table.h"

struct table {
	struct table_page *pages;
	size_t page_count;
};

/* Checks every state that input can reach in a policy's table, and its record. */
int table_verify(const struct table *table, size_t rule_count, struct diag *diag);
/* The same for a table that can also be entered at these states. */
int table_verify_from(const struct table *table, size_t rule_count, const struct words *entries,
		      struct diag *diag);
void table_clear(struct table *table);
