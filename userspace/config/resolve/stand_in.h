/* The text that a session gets in place of a key. */
#pragma once

#include "model/credential.h"

/*
 * It starts as the key does, if that has a well-known prefix. For the agent's own key, the rest is
 * the same at each launch, and otherwise random. The caller frees it.
 */
char *stand_in_make(const struct credential *credential, const char *key) _allocates_;
