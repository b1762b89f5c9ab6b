/* Whether the programs fit this kernel's hooks. Features come from BTF, never from a version. */
#pragma once

#include <bpf/btf.h>

#include "base/diag.h"

/* Refuses a kernel on which a program would misread an argument, or a needed hook is missing. */
int hooks_check(const struct btf *kernel, struct diag *diag);
/* Whether to load an LSM program, on a kernel that has passed. */
bool hooks_want(const struct btf *kernel, const char *program);
