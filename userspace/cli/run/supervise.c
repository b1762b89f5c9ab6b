/*
 * The launcher stays between the caller and the command, in the same process group, and makes
 * itself invisible: what is sent to it reaches the command, and it stops when the command does.
 */
#include "cli/run/run.h"

#include <sys/wait.h>

#include "base/timestamp.h"
#include "vet/vet.h"

struct supervisor {
	pid_t child;
	bool child_stopped;
	bool saw_interrupt;
};

static sigset_t only(int signal)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, signal);
	return set;
}

void run_supervise_begin(struct run_signals *inherited)
{
	sigset_t all;

	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &inherited->mask);
	/* If it stayed ignored, the kernel would discard the command's status. */
	sigaction(SIGCHLD, &(struct sigaction){ .sa_handler = SIG_DFL }, &inherited->on_child);
}

void run_supervise_end(const struct run_signals *inherited)
{
	sigset_t all, mask = inherited->mask;

	sigfillset(&all);
	while (sigtimedwait(&all, NULL, &(struct timespec){ 0 }) > 0)
		;
	/* Printing the summary must not replace the command's status, or stop the launcher. */
	sigaddset(&mask, SIGPIPE);
	sigaddset(&mask, SIGXFSZ);
	sigaddset(&mask, SIGTTOU);
	sigprocmask(SIG_SETMASK, &mask, NULL);
}

/* Whether the terminal sent this to the launcher's whole process group. */
static bool sent_by_terminal(const siginfo_t *info)
{
	if (info->si_code != SI_KERNEL)
		return false;

	switch (info->si_signo) {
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

static void forward(struct supervisor *supervisor, const siginfo_t *info)
{
	bool from_terminal = sent_by_terminal(info);
	pid_t child = supervisor->child, group = getpgid(child);
	siginfo_t change;

	if (from_terminal && info->si_signo == SIGINT)
		supervisor->saw_interrupt = true;
	if (from_terminal && group == getpgrp())
		return;

	if (info->si_signo == SIGCONT && supervisor->child_stopped) {
		supervisor->child_stopped = false;
		/* A shell's fg resumes the whole group. */
		if (child_changed(child, WCONTINUED, &change))
			return;
	}

	/* A command that has made a group of its own, as timeout(1) does, gets these for all of it.
	 */
	if (group == child && (from_terminal || info->si_signo == SIGCONT))
		killpg(group, info->si_signo);
	else
		kill(child, info->si_signo);
}

/* Takes the default action of a signal, whatever was inherited for it. */
static void suffer(int signal)
{
	sigset_t set = only(signal);

	sigaction(signal, &(struct sigaction){ .sa_handler = SIG_DFL }, NULL);
	raise(signal);
	sigprocmask(SIG_UNBLOCK, &set, NULL);
	sigprocmask(SIG_BLOCK, &set, NULL);
}

static void stop_too(struct supervisor *supervisor, int signal)
{
	sigset_t pending;

	supervisor->child_stopped = true;
	/* Stopping would discard a SIGCONT that has come already. */
	if (sigpending(&pending) < 0 || !sigismember(&pending, SIGCONT))
		suffer(signal);
}

bool run_supervise_take_signal(uint64_t due, siginfo_t *ret)
{
	uint64_t now = timestamp_monotonic(), left = due > now ? due - now : 0;
	struct timespec timeout = { (time_t)(left / USEC_PER_SEC),
				    (long)(left % USEC_PER_SEC * 1000) };
	sigset_t all;

	sigfillset(&all);
	return sigtimedwait(&all, ret, due == UINT64_MAX ? NULL : &timeout) > 0;
}

struct run_outcome run_supervise_wait(pid_t child, struct vet *vet)
{
	struct supervisor supervisor = { .child = child };
	siginfo_t info;

	for (;;) {
		/* Lower numbers come first, so a Ctrl-C is seen before the death that it causes. */
		if (!run_supervise_take_signal(vet_advance(vet), &info))
			continue;
		if (info.si_signo != SIGCHLD) {
			forward(&supervisor, &info);
			continue;
		}
		if (!child_changed(child, WEXITED | WSTOPPED, &info)) {
			vet_fetch(vet);
			continue;
		}

		if (info.si_code == CLD_EXITED)
			return (struct run_outcome){ .status = info.si_status };
		if (info.si_code == CLD_KILLED || info.si_code == CLD_DUMPED)
			return (struct run_outcome){
				.status = 128 + info.si_status,
				.interrupted = info.si_status == SIGINT && supervisor.saw_interrupt,
			};
		/* The other case is a command that made the launcher its tracer. */
		if (info.si_code == CLD_STOPPED)
			stop_too(&supervisor, info.si_status);
		/* Two of these signals can arrive as one. */
		vet_fetch(vet);
	}
}

int run_supervise_exit(struct run_outcome outcome)
{
	/* A shell abandons a script or a loop only if its child died of the signal. */
	if (outcome.interrupted)
		suffer(SIGINT);
	return outcome.status;
}
