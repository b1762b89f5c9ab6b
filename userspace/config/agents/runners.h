/* Programs that run another: env, a version manager, an interpreter, a shell. */
#pragma once

#include "base/strv.h"

enum runner_kind {
	RUNS_COMMAND,
	RUNS_SCRIPT,  /* of node */
	RUNS_PACKAGE, /* of npm */
	RUNS_SHELL_SCRIPT,
	RUNS_SHELL_TEXT,
};

/* The index of the word that says what these words run. It is 0 if they are no runner's. */
size_t runner_find_operand(const char *const *words, size_t count, enum runner_kind *ret);
bool runner_is_shell(const char *name);
/* The shipped profile of the version manager that has this program or shim, or NULL. */
const char *runner_profile(const char *real_path);
