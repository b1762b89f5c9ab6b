/* Lists of the kernel's security modules, which have commas between the names. */
#pragma once

#include "base/alloc.h"

#define LSM_DIRECTORY "/sys/kernel/security"

/* Reads the modules that are active. Returns 0 or a negative errno. */
int lsm_read_active(char **ret);
bool lsm_list_has(const char *list, const char *name);
/* The list for an lsm= option that keeps these active modules. */
char *lsm_list_to_keep(const char *active) _allocates_;
