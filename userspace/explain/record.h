/* Reading an audit record, and describing it in one line. */
#pragma once

#include "base/json.h"

/* Whether a member is a string of these bytes. */
bool record_has(const json_t *record, const char *key, const char *bytes);
/* All but the time: the session, those that enclose it, and what happened. It is safe to print. */
char *record_describe(const json_t *record) _allocates_;
