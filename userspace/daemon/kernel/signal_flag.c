#include "daemon/kernel/signal_flag.h"

#include <bpf/bpf.h>

#include "host/machine.h"

/* An interrupt may raise other flags at the same time, but not in every round. */
#define ROUNDS 64

static void on_signal(int signal)
{
}

static int flags_always_raised(int program, __u64 *ret)
{
	*ret = ~0ULL;
	for (int round = 0; round < ROUNDS; round++) {
		struct signal_measurement measurement = { .signal = SIGURG };
		LIBBPF_OPTS(bpf_test_run_opts, run, .ctx_in = &measurement,
			    .ctx_size_in = sizeof(measurement));
		int r = bpf_prog_test_run_opts(program, &run);

		if (r < 0)
			return r;
		/* The flag was up already if some other signal came first. */
		if (*ret & measurement.flags_raised)
			*ret &= measurement.flags_raised;
	}
	return 0;
}

int signal_flag_measure(int program, __u64 *ret, struct diag *diag)
{
	sigset_t urgent, mask;
	int r;

	/* A signal that is ignored or blocked raises no flag. */
	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	signal(SIGURG, on_signal);
	sigprocmask(SIG_UNBLOCK, &urgent, &mask);
	r = flags_always_raised(program, ret);
	sigprocmask(SIG_SETMASK, &mask, NULL);
	signal(SIGURG, SIG_DFL);

	if (r < 0)
		return diag_set_errno(diag, r, "cannot run a BPF program");
	if (__builtin_popcountll(*ret) == 1)
		return 0;
	diag_set(diag, -EOPNOTSUPP, "cannot tell how this kernel marks a pending signal");
	return diag_fix(diag, -EOPNOTSUPP, MACHINE_KERNEL_ADVICE);
}
