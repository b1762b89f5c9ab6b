/* Whether the programs fit this kernel's hooks. Features come from BTF, never from a version. */
#pragma once

#include <bpf/btf.h>

#include "base/diag.h"

/* The function of each system call has this before the call's name. */
#ifdef __aarch64__
#define SYSCALL_PREFIX "__arm64_sys_"
#else
#define SYSCALL_PREFIX "__x64_sys_"
#endif

/* Refuses a kernel on which a program would misread an argument, or a needed hook is missing. */
int hooks_check(const struct btf *kernel, struct diag *diag);
/* Whether to load an LSM program, on a kernel that has passed. */
bool hooks_want(const struct btf *kernel, const char *program);
