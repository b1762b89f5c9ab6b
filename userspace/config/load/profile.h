/* The profiles that are built into cordon. Each is a base, or adds to one. */
#pragma once

#include "config/parse/document.h"

#define PROFILE_DEFAULT "workspace-write"
#define PROFILE_NONE "none"
#define PROFILE_READ_ONLY "read-only"
#define PROFILE_UNRESTRICTED "unrestricted"
#define PROFILE_STRICT "strict"

/* The lists of an 'agent' key by which a command is recognised. Each ends with NULL. */
struct profile_marks {
	const char *const *names;
	const char *const *packages;
	const char *const *paths;
	const char *const *common_names;
};

/* Whether an argument of -p or 'extends' names a profile and not a file. */
bool profile_is_name(const char *reference);
/* The name of each profile in turn, and then NULL. Only an agent's has marks. */
const char *profile_at(size_t index, const struct profile_marks **marks);
/* Whether the profile adds to a base, and is none itself. */
bool profile_is_addition(const char *name);
/*
 * at is where the name was written. The positions in ret borrow file. The caller clears ret, also
 * on failure.
 */
int profile_parse(const char *name, struct position at, const char *file, struct document *ret,
		  struct diag *diag);
