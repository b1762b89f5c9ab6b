#include "cli/common/columns.h"

void columns_print(const struct strv *cells, size_t columns)
{
	_cleanup_free_ size_t *widths = xcalloc(columns, sizeof(*widths));

	for (size_t i = 0; i < cells->count; i++)
		if (strlen(cells->at[i]) > widths[i % columns])
			widths[i % columns] = strlen(cells->at[i]);
	for (size_t i = 0; i < cells->count; i++) {
		const char *cell = *cells->at[i] ? cells->at[i] : "-";

		if (i % columns == columns - 1)
			puts(cell);
		else
			printf("%-*s  ", (int)widths[i % columns], cell);
	}
}
