/* How the running kernel came by its security modules. */
#pragma once

#include "base/diag.h"
#include "cli/setup/cmdline.h"

struct running_kernel {
	char *options;
	struct cmdline cmdline;
	char *builtin; /* It selects these modules when it is given no lsm=. NULL is unknown. */
	bool has_bpf;
	bool is_built_without_bpf;
	bool is_wsl;
};

int running_kernel_read(struct running_kernel *ret, struct diag *diag);
/* Fails unless a boot option can make bpf active, and keep the other modules. */
int running_kernel_check(const struct running_kernel *kernel, struct diag *diag);
void running_kernel_clear(struct running_kernel *kernel);
