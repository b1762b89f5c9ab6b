/*
 * Looks after the threads that wait. Nothing announces a signal for a frozen thread, so each patrol
 * looks at some of them. It also lets requests expire.
 */
#pragma once

#include "daemon/ask/requests.h"

void patrol_soon(struct requests *requests);
/* Thaws the session's threads that are frozen and wait for nothing. */
void patrol_thaw_strays(struct requests *requests, const struct session *session);
