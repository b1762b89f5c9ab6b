/*
 * Finds the real addresses of a name that a session holds a placeholder for, once the name is
 * approved. The daemon asks its own resolver, and learns the result from the resolver's call to
 * admit it, so it never reads a DNS message.
 */
#pragma once

#include "daemon/session/session.h"
#include "proto/lookup.h"

/* Does nothing for an address that is no placeholder. daemon_advance_soon() follows. */
void chase_start(struct hosted *hosted, const __u8 *placeholder, const char *name);
/* For each placeholder that leads nowhere although its name is now allowed. */
void chase_allowed_names(struct hosted *hosted);
bool chase_is_running(const struct hosted *hosted, const __u8 *placeholder);
/* Answers a call of the resolver, if it is about a chase. */
bool chase_take_lookup(struct daemon *daemon, struct lookup *lookup);
void chase_cancel_all(struct hosted *hosted);
