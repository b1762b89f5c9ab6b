/* An audit record as one line of bounded length. */
#pragma once

#include "base/json.h"

/* Shortens members of the record itself until it fits, and then sets "truncated". */
char *record_line(json_t *record, size_t limit) _allocates_;
