/* Making a change that was held back, now that the user agrees. */
#pragma once

#include "vet/store.h"

/* All that the change brings as things stand now, also in the files that it leads to. */
void apply_describe(const struct store_record *record, struct strv *out);
/* Merges it with what has happened to the file since. */
int apply_record(const char *home, const struct store_record *record, struct diag *diag);
/* Has git see the file again. */
void apply_discard(const struct store_record *record);
