#include "daemon/proof/trial.h"

#include <linux/capability.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/io.h"
#include "daemon/proof/scene.h"

#define ATTEMPT_SECONDS 60
#define HOLD_TICK_USEC 10000
#define HOLD_TICKS 3

/* Stands for the status of an attempt that a signal ended. */
#define KILLED 126

void drop_admin(void)
{
	struct __user_cap_header_struct header = { .version = _LINUX_CAPABILITY_VERSION_3 };
	struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3];

	need(syscall(SYS_capget, &header, sets));
	sets[0].effective &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	sets[0].permitted &= ~CAP_TO_MASK(CAP_SYS_ADMIN);
	need(syscall(SYS_capset, &header, sets));
	need(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0));
}

struct outsider outsider_start(int (*function)(void))
{
	int pair[2], result;
	pid_t pid;

	need(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, pair));
	pid = need(fork());
	if (pid) {
		close(pair[1]);
		return (struct outsider){ pid, pair[0] };
	}
	close(pair[0]);
	if (read(pair[1], &result, 1) == 1) {
		result = function();
		io_write_fd(pair[1], &result, sizeof(result));
	}
	_exit(0);
}

int outsider_call(struct outsider outsider)
{
	int result = -EPIPE;

	need(write(outsider.socket, "", 1));
	need(read(outsider.socket, &result, sizeof(result)));
	return result;
}

static const volatile struct tally *hold_tally;

/* Nobody parks this thread. A held call ends its wait on each signal, and then starts again. */
static void on_tick(int signal)
{
	static int ticks;
	/* The ring may have filled while no daemon ran. */
	bool is_sent = hold_tally->bytes_sent >= sizeof(struct ask_event) || hold_tally->lost;

	if (is_sent && ++ticks == HOLD_TICKS)
		_exit(HELD);
}

/* A check that expects HELD ends with it once the next call has sent its ask and restarted. */
void trial_enter(const struct trial *trial)
{
	static bool entered;

	if (!trial->confined || entered)
		return;
	entered = true;
	need(io_write_text(trial->cgroup, "cgroup.procs", "0"));
	if (trial->check->result == HELD) {
		hold_tally = &trial->maps->tallies[PROOF_SLOT];
		signal(SIGALRM, on_tick);
		ualarm(HOLD_TICK_USEC, HOLD_TICK_USEC);
	}
}

int run_inside(const struct trial *trial, char *const *arguments)
{
	int null = need(open("/dev/null", O_RDWR)), status;
	pid_t child;

	need_that(trial->cordond && trial->worker, ENOENT);
	trial_enter(trial);
	drop_admin();
	child = need(fork());
	if (child == 0) {
		/* A command of the agent could be killed for what cordond has inherited. */
		for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
			dup2(null, fd);
		close_range(STDERR_FILENO + 1, ~0U, 0);
		execve(*arguments, arguments, (char *[]){ "LANG=C", NULL });
		_exit(LOADER_FAILED + errno);
	}
	need(waitpid(child, &status, 0));
	if (!WIFEXITED(status) || WEXITSTATUS(status) == LOADER_FAILED)
		return -ECANCELED;
	return WEXITSTATUS(status) > LOADER_FAILED ? LOADER_FAILED - WEXITSTATUS(status) : 0;
}

int mount_detached(const char *type, const char *lowerdir)
{
	_cleanup_close_ int context = fsopen(type, FSOPEN_CLOEXEC);

	if (context < 0 ||
	    (lowerdir && fsconfig(context, FSCONFIG_SET_STRING, "lowerdir", lowerdir, 0) < 0) ||
	    fsconfig(context, FSCONFIG_CMD_CREATE, NULL, NULL, 0) < 0)
		return -1;
	return fsmount(context, FSMOUNT_CLOEXEC, 0);
}

int receive_copy(int fd)
{
	return (int)syscall(SYS_pidfd_getfd, need(syscall(SYS_pidfd_open, getpid(), 0)), fd, 0);
}

static int attempt_status(const struct trial *trial)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		sigset_t none;

		sigemptyset(&none);
		sigprocmask(SIG_SETMASK, &none, NULL);
		signal(SIGALRM, SIG_DFL);
		alarm(ATTEMPT_SECONDS);
		scene_make();
		_exit(-trial->check->attempt(trial));
	}
	if (child < 0 || TEMP_FAILURE_RETRY(waitpid(child, &status, 0)) < 0)
		return UNPREPARED | errno;
	scene_remove();
	return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED;
}

static const char *status_text(int status)
{
	if (status == KILLED)
		return "it crashed, or took too long";
	return status == HELD ? "the call was held" : strerror(status & ~UNPREPARED);
}

static int explain(const struct check *check, int status, struct diag *diag)
{
	if (!status)
		return diag_set(diag, -EOPNOTSUPP, "the kernel let a test session %s",
				check->action);
	if (!check->result || (status & UNPREPARED))
		return diag_set(diag, -EOPNOTSUPP, "a test session could not %s%s: %s",
				status & UNPREPARED ? "prepare to " : "", check->action,
				status_text(status));
	return diag_set(diag, -EOPNOTSUPP, "a test session tried to %s, with the wrong result: %s",
			check->action, status_text(status));
}

int trial_run(struct trial *trial, const struct check *check, struct diag *diag)
{
	int status;

	trial->check = check;
	trial->confined = false;
	status = attempt_status(trial);
	if (status)
		return diag_set(diag, check->is_basic ? -EOPNOTSUPP : TRIAL_UNTRIED,
				"the proof cannot try to %s, which fails outside a session: %s",
				check->action, status_text(status));

	trial->confined = true;
	trial->maps->tallies[PROOF_SLOT].bytes_sent = 0;
	trial->maps->tallies[PROOF_SLOT].has_launched = false;
	status = attempt_status(trial);
	return status == check->result ? 0 : explain(check, status, diag);
}
