/* The profiles that are built into cordon. Each is a base, or adds to one. */
#pragma once

#include "config/parse/document.h"

#define PROFILE_DEFAULT "workspace-write"
#define PROFILE_NONE "none"
#define PROFILE_READ_ONLY "read-only"
#define PROFILE_UNRESTRICTED "unrestricted"
#define PROFILE_STRICT "strict"

/* Whether an argument of -p or 'extends' names a profile and not a file. */
bool profile_is_name(const char *reference);
/* For an agent's profile, its name in static storage. Otherwise NULL. */
const char *profile_agent(const char *name);
/* Whether the profile adds to a base, and is none itself. */
bool profile_is_addition(const char *name);
/*
 * at is where the name was written. The positions in ret borrow file. The caller clears ret, also
 * on failure.
 */
int profile_parse(const char *name, struct position at, const char *file, struct document *ret,
		  struct diag *diag);
