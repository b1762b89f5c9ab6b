/* The rules in every policy: Cordon's own files stay intact, and cordon itself can run. */
#pragma once

#include "config/resolve/resolve.h"

int builtin_add_rules(struct resolver *resolver, struct diag *diag);

/* Adds a rule for a directory that the launcher makes, so that no link leads to it. */
void builtin_add_directory(struct policy *policy, enum access_class class, enum effect effect,
			   const char *directory, const char *why);
/* Adds a deny for one path and the links on the way to it. The rule is added even on failure. */
int builtin_deny(struct resolver *resolver, enum access_class class, const char *path,
		 const char *why, struct diag *diag);
