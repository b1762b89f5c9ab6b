/* The layers of a session, by their numbers in shared/layers.h, and whose each one is. */
#pragma once

#include "daemon/session/session.h"

static inline bool layer_number_is_managed(size_t number)
{
	return number >= FIRST_MANAGED_LAYER && number < LEARNING_LAYER;
}

/* Whether the table only tells the kernel something, so that no grant acts on it. */
static inline bool layer_number_is_fixed(size_t number)
{
	return number >= VET_LAYER && number <= PROGRAM_LAYER;
}

/* The session that the layer comes from, or NULL. */
const struct session *session_layer_owner(const struct session *session, size_t number);
/*
 * Gives the layer without grants, as it was at a boot time, or with NEVER as it is wanted. The
 * result owns nothing. Returns false if there is no such layer.
 */
bool session_base_layer(const struct session *session, size_t number, uint64_t time,
			struct layer *ret);
/*
 * Adds the layer, if it is wanted, with the grants that last until this boot time or longer. For
 * AGENT_LAYER that is the own layer as the agent has it.
 */
const struct layer *session_add_layer(const struct session *session, size_t number, uint64_t from,
				      struct layers *layers);

/* Takes a managed policy over, as the latest of an outermost session. */
void session_replace_managed(struct session *session, struct managed_policy *policy,
			     const char *digest);
/* Whether the session has the layers that the managed files demand now. */
bool session_managed_is_current(const struct session *session);
