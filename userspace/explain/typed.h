/* Turns what a person typed into the target that the kernel would judge. */
#pragma once

#include "base/diag.h"
#include "model/access.h"

/* A relative path starts at the current directory, and a bare program is looked up in PATH. */
int access_resolve(enum access_class class, const char *typed, struct access *ret,
		   struct diag *diag);
/* The program on a script's "#!" line, which the caller frees, or NULL. */
char *access_interpreter(const struct access *script);
