/* Makes or drops a change that was held back, once the user has decided. */
#pragma once

#include "vet/store.h"

/* Adds lines for what the change would do today, and for the files that it leads to. */
void apply_describe(const struct store_record *record, struct strv *out);
/* Merges the change with what has happened to the file since it was held back. */
int apply_record(const char *home, const struct store_record *record, struct diag *diag);
/* Makes git notice changes to the file again. */
void apply_discard(const struct store_record *record);
