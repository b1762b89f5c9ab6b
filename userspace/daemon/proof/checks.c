#include "daemon/proof/checks.h"

#include <sched.h>

#include "daemon/proof/network.h"
#include "daemon/proof/scene.h"

static int run_lists(struct trial *trial, bool all, struct strv *untried, struct diag *diag)
{
	const struct check *const lists[] = { file_checks, exec_checks, network_checks,
					      system_checks };

	/* A daemon that died here may have left one. */
	scene_remove();
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (const struct check *check = lists[i]; check->action; check++) {
			int r = all || check->is_basic ? trial_run(trial, check, diag) : 0;

			if (r < 0)
				return r;
			if (r == TRIAL_UNTRIED)
				strv_add(untried, diag->message);
		}
	}
	return 0;
}

int checks_run(struct trial *trial, bool all, struct strv *untried, struct diag *diag)
{
	_cleanup_close_ int host = open("/proc/self/ns/net", O_RDONLY | O_CLOEXEC);
	int r;

	trial->host_network = host;
	trial->has_network = all && host >= 0 && network_enter() == 0;
	r = run_lists(trial, all, untried, diag);
	if (trial->has_network && setns(host, CLONE_NEWNET) < 0)
		return diag_set_errno(diag, -errno, "cannot return to the host's network");
	return r;
}
