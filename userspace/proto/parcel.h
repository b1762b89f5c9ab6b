/*
 * A line of JSON that may have packed policies before it: a '+', their length as eight hexadecimal
 * digits, and their bytes. A member of the line names one as [OFFSET, LENGTH].
 */
#pragma once

#include "proto/json.h"
#include "proto/policy_pack.h"

/* Adds a policy to the cargo, and returns the member that names it. */
json_t *parcel_add(struct buf *cargo, const struct policy *policy);
/* The cargo may be NULL. */
void parcel_write(const struct buf *cargo, const json_t *line, struct buf *out);

/* Where the line starts. That lies beyond the length while some of the cargo is still to come. */
size_t parcel_line_start(const char *bytes, size_t length);
int parcel_take(const char *bytes, size_t length, const json_t *member, struct policy *ret,
		struct diag *diag);
