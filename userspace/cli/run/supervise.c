#include "cli/run/supervise.h"

#include <sys/wait.h>

#include "cli/run/signals.h"

/* Whether the terminal sent this to the launcher's whole process group, or the prompt for it. */
static bool sent_by_terminal(const struct signalfd_siginfo *info)
{
	if (info->ssi_code != SI_KERNEL && (pid_t)info->ssi_pid != getpid())
		return false;

	switch (info->ssi_signo) {
	case SIGHUP:
	case SIGCONT:
		/* A hang-up tells the leader of the terminal's session alone. */
		return getsid(0) != getpid();
	case SIGINT:
	case SIGQUIT:
	case SIGTSTP:
	case SIGTTIN:
	case SIGTTOU:
	case SIGWINCH:
		return true;
	default:
		return false;
	}
}

static bool child_changed(pid_t child, int changes, siginfo_t *info)
{
	info->si_pid = 0;
	return waitid(P_PID, child, info, changes | WNOHANG) == 0 && info->si_pid == child;
}

static void forward(struct run_supervisor *supervisor, const struct signalfd_siginfo *info)
{
	bool from_terminal = sent_by_terminal(info);
	pid_t child = supervisor->child, group = getpgid(child);
	siginfo_t change;

	if (from_terminal && info->ssi_signo == SIGINT)
		supervisor->saw_interrupt = true;
	if (from_terminal && group == getpgrp())
		return;

	if (info->ssi_signo == SIGCONT && supervisor->child_stopped) {
		supervisor->child_stopped = false;
		/* A shell's fg resumes the whole group. */
		if (child_changed(child, WCONTINUED, &change))
			return;
	}

	/* If the command has made its own group, as timeout(1) does, all of that gets these. */
	if (group == child && (from_terminal || info->ssi_signo == SIGCONT))
		killpg(group, (int)info->ssi_signo);
	else
		kill(child, (int)info->ssi_signo);
}

static void stop_too(struct run_supervisor *supervisor, int signal)
{
	sigset_t pending;

	supervisor->child_stopped = true;
	/* Stopping would discard a SIGCONT that has come already. */
	if (sigpending(&pending) < 0 || !sigismember(&pending, SIGCONT))
		run_signals_suffer(signal);
}

static bool take_signal(void *context, const struct signalfd_siginfo *signal)
{
	struct run_supervisor *supervisor = context;
	siginfo_t change;

	if (!supervisor->service.is_busy)
		return false;
	if (signal->ssi_signo != SIGCHLD) {
		forward(supervisor, signal);
		return true;
	}
	/* cordond sends this signal too, and two of them can arrive as one. */
	if (!child_changed(supervisor->child, WEXITED | WSTOPPED, &change))
		return false;
	if (change.si_code == CLD_STOPPED)
		stop_too(supervisor, change.si_status);
	/* A command that has made the launcher its tracer is reported as trapped. */
	if (change.si_code == CLD_STOPPED || change.si_code == CLD_TRAPPED)
		return false;

	supervisor->service.is_busy = false;
	supervisor->status =
		change.si_code == CLD_EXITED ? change.si_status : 128 + change.si_status;
	supervisor->interrupted = change.si_code != CLD_EXITED && change.si_status == SIGINT &&
				  supervisor->saw_interrupt;
	return true;
}

void run_supervise_start(struct run_supervisor *supervisor, struct run_loop *loop, pid_t child)
{
	*supervisor = (struct run_supervisor){
		{ supervisor, .take_signal = take_signal, .is_busy = true }, .child = child
	};
	run_loop_add(loop, &supervisor->service);
}

int run_supervise_exit(const struct run_supervisor *supervisor)
{
	/* A shell abandons a script or a loop only if its child died of the signal. */
	if (supervisor->interrupted)
		run_signals_suffer(SIGINT);
	return supervisor->status;
}
