/* A running session with its layers and grants, as cordond describes it. */
#pragma once

#include "base/diag.h"
#include "model/session.h"

/* session is an id, a name, or NULL for the caller's. On failure ret is left empty. */
int view_load(const char *session, struct session_view *ret, struct diag *diag);
/* The same for a command that changes the session, which no command inside a session may. */
int view_load_to_change(const char *session, struct session_view *ret, struct diag *diag);

/* Appends the layers, as a session that is nested in this one has them. */
void view_enclose(const struct session_view *view, struct layers *out);
/* Finds a person's "no" to this target, or returns NULL. */
const struct grant *view_find_refused(const struct session_view *view, enum access_class class,
				      const char *target);
/* Finds the grant that a rule of the session's layers came from, or returns NULL. */
const struct grant *view_find_grant(const struct session_view *view, const struct rule *rule);
/* Takes the grants that expire before this time out of the session's own layers. */
void view_drop_grants(struct session_view *view, uint64_t time);
/* Finds the session's own mode layer, or the nearest inherited one, if that is in force. */
const struct layer *view_mode_layer(const struct session_view *view, bool inherited);
