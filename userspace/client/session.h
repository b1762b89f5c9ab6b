/* A running session and its layers, as cordond describes them. */
#pragma once

#include <stdint.h>

#include "base/diag.h"
#include "base/json.h"
#include "rules/layer.h"

struct envelope {
	json_t *json; /* the reply to "policy" */
	const char *id;
	struct layers layers;
};

/* session is an id, a name, or NULL for the caller's. The caller clears ret, also on failure. */
int envelope_load(const char *session, struct envelope *ret, struct diag *diag);
/* The same for a command that changes the session, which none inside a session may. */
int envelope_load_to_change(const char *session, struct envelope *ret, struct diag *diag);
struct watchlist;
/* The files that the kernel holds for vetting in that session. */
int envelope_load_watchlist(const struct envelope *envelope, struct watchlist *ret,
			    struct diag *diag);
void envelope_clear(struct envelope *envelope);
/* Appends the layers, as a session that is nested in this one has them. */
void envelope_enclose(const struct envelope *envelope, struct layers *out);
/* The entry of "refused" for a person's "no" to this target, or NULL. */
const json_t *envelope_refusal(const struct envelope *envelope, enum access_class class,
			       const char *target);
/* The entry of "grants" that a rule of the session's layers came from, or NULL. */
const json_t *envelope_grant_of(const struct envelope *envelope, const struct rule *rule);
/* Takes those grants out of its own layers that expire before this time. */
void envelope_drop_grants(struct envelope *envelope, uint64_t time);
/* Its own mode layer, or else the nearest parent's, if such a one is in force. */
const struct layer *envelope_mode_layer(const struct envelope *envelope, bool inherited);
