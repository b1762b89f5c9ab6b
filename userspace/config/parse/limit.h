/* The values of a policy's 'limits'. */
#pragma once

#include "base/diag.h"
#include "model/policy.h"

#define LIMIT_NONE UINT64_MAX

/* Gives bytes or a count, which is never 0, or LIMIT_NONE for "max". */
int limit_parse(enum limit_kind kind, const char *text, uint64_t *ret, struct diag *diag);
