/* What would let another launch pass where a session was refused. */
#pragma once

#include "explain/remedy.h"
#include "model/record.h"

/* The layers are those that another launch would have. */
void refusal_find_remedy(const struct access_record *refusal, const struct layers *layers,
			 const char *session, const char *tmp, struct remedy *ret);
/* What helps besides a grant, or NULL. */
const char *refusal_hint(const struct access_record *refusal);
/* Whether an allow rule in the session's own layer is what the access lacked. */
bool refusal_lacked_rule(const struct access_record *refusal);
