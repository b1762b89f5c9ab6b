/*
 * A policy as bytes, for the way from the launcher to the compiler, where JSON would cost more than
 * all the rest of a launch. It is a run of strings, each ended by a NUL. The first has a digit for
 * each class's default. Each other starts with a letter:
 *
 *   R  a new rule: a digit each for its class, effect and origin, then its text
 *   S  its source
 *   W  its reason, if it has one
 *   w  nothing: its reason is that of the rule before
 *   C  its condition, if it has one
 *   M  one of its patterns
 *   X  one of its exceptions, after all the patterns
 */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "rules/policy.h"

void policy_pack(const struct policy *policy, struct buf *out);
/* The bytes are untrusted. The result lies in one block, and so must not be changed. */
int policy_unpack(const char *bytes, size_t length, struct policy *ret, struct diag *diag);
/*
 * Frees the strings of an unpacked policy, and has it use those in another copy of its packed
 * bytes, which is not read here. That copy must stay for as long as the policy is used.
 */
void policy_borrow_texts(struct policy *policy, const char *packed);

/*
 * Replaces the digits of a session's TMPDIR with blanks (table/template.h), and returns them.
 * Returns NULL, and changes nothing, if the path does not end in such a name or no rule has it.
 */
const char *packed_blank_out(struct buf *packed, const char *tmp);
void packed_fill_in(struct buf *packed, const char *digits);
