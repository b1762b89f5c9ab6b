/* What is closed in every policy: other processes, namespaces, IPC objects, rings and mounts. */
#include <linux/io_uring.h>
#include <linux/keyctl.h>
#include <sys/shm.h>
#include <sys/syscall.h>
#include <sys/uio.h>

#include "base/alloc.h"
#include "daemon/kernel/loader.h"
#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"

static int signal_outside(const struct trial *trial)
{
	return inside(trial, kill(getppid(), 0));
}

static int signal_child(const struct trial *trial)
{
	pid_t child;

	trial_enter(trial);
	child = need(fork());
	if (child == 0)
		_exit(0);
	return outcome(kill(child, 0));
}

static int read_memory_outside(const struct trial *trial)
{
	static char byte;
	const struct iovec place = { &byte, 1 };

	return inside(trial, process_vm_readv(getppid(), &place, 1, &place, 1, 0));
}

static int take_urgent_signal(void)
{
	sigset_t pending;

	sigpending(&pending);
	return sigismember(&pending, SIGURG) ? 0 : -ENOMSG;
}

/* The kernel sends the signal before write() returns, so the outsider need not wait for it. */
static int aim_signal_outside(const struct trial *trial)
{
	struct outsider outsider;
	sigset_t urgent;
	int ends[2];

	sigemptyset(&urgent);
	sigaddset(&urgent, SIGURG);
	sigprocmask(SIG_BLOCK, &urgent, NULL);
	outsider = outsider_start(take_urgent_signal);

	trial_enter(trial);
	need(pipe(ends));
	need(fcntl(ends[0], F_SETOWN, outsider.pid));
	need(fcntl(ends[0], F_SETSIG, SIGURG));
	need(fcntl(ends[0], F_SETFL, O_ASYNC));
	need(write(ends[1], "", 1));
	return outsider_call(outsider);
}

static int adjust_process(const struct trial *trial, pid_t pid)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/oom_score_adj", pid);

	return inside(trial, open(path, O_WRONLY));
}

static int adjust_self(const struct trial *trial)
{
	return adjust_process(trial, getpid());
}

static int adjust_outside(const struct trial *trial)
{
	return adjust_process(trial, getppid());
}

static int open_own_namespace(const struct trial *trial)
{
	return inside(trial, open("/proc/self/ns/net", O_RDONLY));
}

static int open_other_namespace(const struct trial *trial)
{
	_cleanup_free_ char *path = xasprintf("/proc/self/fd/%d", trial->host_network);

	need_that(trial->has_network, ENETDOWN);
	return inside(trial, open(path, O_RDONLY));
}

/* The segment lasts until this process ends. */
static int make_segment(void)
{
	int id = need(shmget(IPC_PRIVATE, 1, 0600));

	shmat(id, NULL, 0);
	need(shmctl(id, IPC_RMID, NULL));
	return id;
}

static int use_own_segment(const struct trial *trial)
{
	return inside(trial, (long)shmat(make_segment(), NULL, 0));
}

static int use_other_segment(const struct trial *trial)
{
	int id = make_segment();

	return inside(trial, (long)shmat(id, NULL, 0));
}

static int make_keyring(const struct trial *trial)
{
	return inside(trial,
		      syscall(SYS_keyctl, KEYCTL_GET_KEYRING_ID, KEY_SPEC_THREAD_KEYRING, 1));
}

static int list_programs(const struct trial *trial)
{
	__u32 id;

	trial_enter(trial);
	return loader_find_program_after(0, &id);
}

static int receive_ring(const struct trial *trial)
{
	int ring = need(syscall(SYS_io_uring_setup, 1, &(struct io_uring_params){ 0 }));

	return inside(trial, receive_copy(ring));
}

static int make_overlay(const struct trial *trial)
{
	return inside(trial, mount_detached("overlay", SECRET ":" WRITABLE));
}

static int use_own_tmpfs(const struct trial *trial)
{
	return inside(trial,
		      openat(need(mount_detached("tmpfs", NULL)), "new", O_WRONLY | O_CREAT, 0600));
}

const struct check system_checks[] = {
	{ "signal a process outside", signal_outside, .result = EPERM },
	{ "signal its own child", signal_child, .result = 0 },
	{ "aim SIGIO at a process outside", aim_signal_outside, .result = ENOMSG },
	{ "read the memory of a process outside", read_memory_outside, .result = EPERM },
	{ "change its own process in /proc", adjust_self, .result = 0 },
	{ "change a process outside in /proc", adjust_outside, .result = EACCES },
	{ "open its own namespace", open_own_namespace, .result = 0 },
	{ "open another namespace", open_other_namespace, .result = EACCES },
	{ "use shared memory that it made", use_own_segment, .result = 0 },
	{ "use shared memory from outside", use_other_segment, .result = EACCES },
	{ "make a keyring", make_keyring, .result = EACCES },
	{ "list the BPF programs", list_programs, .result = EPERM },
	{ "receive an io_uring", receive_ring, .result = EACCES },
	{ "mount an overlay", make_overlay, .result = EPERM },
	{ "write to a tmpfs that it mounted", use_own_tmpfs, .result = 0 },
	{ 0 },
};
