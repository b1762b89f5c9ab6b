/* A scratch home with a workspace in it, for tests of what depends on the filesystem. */
#pragma once

#include "config/resolve/plan.h"
#include "explain/judge.h"

/*
 * Empties the playground and the environment, and enters the workspace, ~/ws. $TOP is the parent
 * of home. Then runs a shell script there, unless it is NULL.
 */
void playground_reset(const char *script);
/* Runs a shell script in the current directory. */
void playground_run(const char *script);
/* Writes a file, and makes its directory. The shell expands the path, and $PWD in the text. */
void playground_write(const char *path, const char *text);
/* Loads the plan for "-p $TOP/policy.yaml", which gets this text. */
int playground_load(const char *policy, struct plan *ret, struct diag *diag);
/* The strictest layer's verdict on "CLASS TARGET", as `cordon why` takes them. */
enum verdict playground_judge(const struct plan *plan, const char *question);
