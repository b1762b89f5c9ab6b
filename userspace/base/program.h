/* The helper programs that are installed with this one. */
#pragma once

#include "base/diag.h"

/* Opens a helper program, to be run with fexecve(). */
int program_open(const char *name, struct diag *diag);
