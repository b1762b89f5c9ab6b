/*
 * A line of JSON that may have packed policies before it: a '+', their length as eight hexadecimal
 * digits, and their bytes. A member of the line names one as [OFFSET, LENGTH].
 */
#pragma once

#include "base/json.h"
#include "proto/policy_pack.h"

/* Adds a policy to a message that has no line yet, and returns the member that names it. */
json_t *message_attach(struct buf *message, const struct policy *policy);
/* The message is empty, or has only what message_attach() has added. */
void message_finish(struct buf *message, const json_t *line);

/* Where the line starts. That lies beyond the length while some attachment is still to come. */
size_t message_line_start(const char *bytes, size_t length);
/* The packed policy that a member names, or NULL. */
const char *message_find(const char *bytes, size_t length, const json_t *member, size_t *ret_size);
int message_detach(const char *bytes, size_t length, const json_t *member, struct policy *ret,
		   struct diag *diag);
