/*
 * Keeps the tables in a session's envelope in step with its layers. A change first wants new
 * tables, and commits them once they are all compiled.
 */
#pragma once

#include "daemon/session/session.h"

/* Starts compiling the tables for the layers and grants as they are now. */
void envelope_want(struct session *session);
/* The same for the managed layers alone, in a session that is still waiting to start. */
void envelope_want_managed(struct session *session);
/* Returns 0 once the wanted tables are all there, or -EAGAIN, or the error of one with its diag. */
int envelope_check(const struct session *session, const struct diag **failure);
void envelope_commit(struct session *session);
/* Commits the managed layers ahead of the rest. Returns -EAGAIN until they are compiled. */
int envelope_commit_managed(struct session *session);
/* Takes over the tables that an earlier daemon left. Fails if the kernel lacks one. */
int envelope_adopt(struct session *session);
/* Whether the earlier daemon had committed the session's last change. */
bool envelope_is_up_to_date(const struct session *session);
void envelope_clear(struct session *session);

/* The table that is in force for a layer, or NULL. */
const struct table *envelope_table(const struct session *session, size_t number);
/* The size of the tables of those layers that come from the session itself. */
size_t envelope_own_bytes(const struct session *session);
