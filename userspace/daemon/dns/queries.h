/*
 * Once a name is approved, the placeholder that a session holds for it has to lead to real
 * addresses. The daemon queries its own resolver for them, and learns the result from the
 * resolver's call to admit it. So it never reads a DNS message.
 */
#pragma once

#include "daemon/session/session.h"
#include "proto/lookup.h"

struct queries {
	VEC(struct query *) all;
};

/* Does nothing for an address that is no placeholder. loop_advance_soon() follows its end. */
void queries_start(struct queries *queries, const struct session *session, const __u8 *placeholder,
		   const char *name);
bool queries_include(const struct queries *queries, const struct session *session,
		     const __u8 *placeholder);
/* Answers a call of the resolver, if it is about one of the queries. */
bool queries_take_lookup(struct queries *queries, struct lookup *lookup);
void queries_cancel(struct queries *queries, const struct session *session);
