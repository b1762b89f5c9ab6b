/* Turns what a person typed into the target that the kernel would judge. */
#pragma once

#include "base/diag.h"
#include "rules/policy.h"

struct target {
	char *text; /* as in an audit record */
	bool directory;
};

/* A relative path starts at the current directory, and a bare program is looked up in PATH. */
int target_resolve(enum access_class class, const char *typed, struct target *ret,
		   struct diag *diag);
/* The program on a script's "#!" line, which the caller frees, or NULL. */
char *target_interpreter(const struct target *script);
void target_clear(struct target *target);
