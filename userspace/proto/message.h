/*
 * A line of JSON that may have packed policies before it: a '+', their length as eight hexadecimal
 * digits, and their bytes. A member of the line names one as [OFFSET, LENGTH].
 */
#pragma once

#include "base/json.h"
#include "proto/policy_pack.h"

/* Adds a policy to the attachments, and returns the member that names it. */
json_t *message_attach(struct buf *attached, const struct policy *policy);
/* The attachments may be NULL. */
void message_write(const struct buf *attached, const json_t *line, struct buf *out);

/* Where the line starts. That lies beyond the length while some attachment is still to come. */
size_t message_line_start(const char *bytes, size_t length);
int message_detach(const char *bytes, size_t length, const json_t *member, struct policy *ret,
		   struct diag *diag);
