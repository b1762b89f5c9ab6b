/* One edition of a bundle, as an object with its name, serial, expires and sha256. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "base/json.h"

/* Validates the text of a bundle. file is its name in messages. */
int edition_read(const char *file, const struct buf *text, json_t **ret, struct diag *diag);
/* For one that was stored. */
bool edition_is_whole(const json_t *edition);
/* NULL describes nothing. */
bool edition_describes(const json_t *edition, const struct buf *text);
json_int_t edition_serial(const json_t *edition);
bool edition_expired(const json_t *edition, uint64_t now);
/* Whether next may take the place of installed, which may be NULL. The same edition may. */
int edition_check_successor(const json_t *installed, const json_t *next, struct diag *diag);
