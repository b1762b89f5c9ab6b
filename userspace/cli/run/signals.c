#include "cli/run/signals.h"

/*
 * Lower numbers come first, so a Ctrl-C is seen before the death that it causes. It reads one at a
 * time, so that a service can tell which others are pending.
 */
static void take_input(void *context)
{
	struct run_signals *signals = context;
	struct signalfd_siginfo signal;

	if (read(signals->service.fd, &signal, sizeof(signal)) == sizeof(signal))
		run_loop_pass_signal(signals->loop, &signal);
}

int run_signals_start(struct run_signals *signals, struct run_loop *loop, struct diag *diag)
{
	sigset_t all;

	sigfillset(&all);
	signals->loop = loop;
	signals->service = (struct run_service){ signals, .take_input = take_input };
	signals->service.fd = signalfd(-1, &all, SFD_CLOEXEC | SFD_NONBLOCK);
	if (signals->service.fd < 0)
		return diag_set_errno(diag, -errno, "cannot catch signals");
	sigprocmask(SIG_SETMASK, &all, &signals->mask);
	/* If SIGCHLD stayed ignored, the kernel would discard the command's status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &signals->on_child);
	run_loop_add(loop, &signals->service);
	return 0;
}

void run_signals_end(struct run_signals *signals)
{
	struct signalfd_siginfo dropped;
	sigset_t mask = signals->mask;

	while (read(signals->service.fd, &dropped, sizeof(dropped)) > 0)
		;
	closep(&signals->service.fd);
	/* Printing the summary must not replace the command's status, or stop the launcher. */
	sigaddset(&mask, SIGPIPE);
	sigaddset(&mask, SIGXFSZ);
	sigaddset(&mask, SIGTTOU);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

void run_signals_suffer(int signal)
{
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, signal);
	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	raise(signal);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	sigprocmask(SIG_BLOCK, &only, NULL);
}
