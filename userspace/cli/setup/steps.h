/* Changes to the machine, which are shown first and then made all or not at all. */
#pragma once

#include "base/diag.h"
#include "base/strv.h"

/* A step replaces a file or runs a command. A command that has a path rewrites that file. */
struct setup_step {
	char *why; /* Without this, the step is setup's own bookkeeping, and is not shown. */
	char *path;
	char *before; /* For both texts, NULL means that the file is absent. */
	char *after;
	struct strv command;
	struct strv reverse;
	/* If this is set, it says whether the command had the effect that was meant. */
	int (*verify)(const void *context, struct diag *diag);
	const void *context;
};

struct setup_steps VEC_OF(struct setup_step);

/* These copy their arguments. A step is valid until the next one is added. */
void setup_steps_add_file(struct setup_steps *steps, const char *why, const char *path,
			  const char *before, const char *after);
struct setup_step *setup_steps_add_command(struct setup_steps *steps, const char *why,
					   const char *const *command, const char *const *reverse);
void setup_steps_clear(struct setup_steps *steps);

void setup_steps_print(const struct setup_steps *steps, bool as_json);
/* After a failure or a signal, it takes back what it has done. */
int setup_steps_apply(const struct setup_steps *steps, struct diag *diag);
