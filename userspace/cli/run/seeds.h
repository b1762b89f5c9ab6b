/*
 * Links what the user has downloaded or set up into a cache that has moved, so that a session needs
 * no network for it. It is done inside the session, so the policy holds for every step.
 */
#pragma once

#include "cli/run/caches.h"

void seeds_plant(const struct moves *moves, const char *workspace);
