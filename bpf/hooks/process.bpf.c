/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Reaching the agent or a process outside the session, and the interfaces that see into all. */
#include "core/role.h"
#include "verdict/report.h"

#define PTRACE_MODE_ATTACH 0x02
#define PTRACE_MODE_NOAUDIT 0x04

#define SIGNAL_OWNERS_PER_SESSION 8

/*
 * A bit for each signal that makes a program give its memory away. SIGUSR1 opens Node's inspector,
 * SIGUSR2 may ask for a heap snapshot, and the others dump core: 3 to 8, 11, 24, 25 and 31.
 */
#define REVEALING_SIGNALS 0x83001df8ULL

static __always_inline bool task_is_outside(const struct session_entry *session,
					    struct task_struct *task)
{
	return session && session_distance(session, session_of_task(address_of(task)));
}

static __always_inline bool task_is_closed(const struct session_entry *session,
					   struct task_struct *task)
{
	return task_is_outside(session, task) ||
	       (session && role_guards(session, address_of(task)));
}

static __always_inline bool signal_reveals(int signal)
{
	return (__u32)signal < 32 && (REVEALING_SIGNALS >> signal & 1);
}

static __always_inline int task_refuse(const struct session_entry *session,
				       struct task_struct *task, enum operation operation,
				       __u32 flags)
{
	report_closed(session, operation,
		      &(struct refusal){
			      .kind = TARGET_PROCESS, .numbers = { task->tgid }, .flags = flags });
	return -EPERM;
}

static __always_inline int task_check(struct task_struct *task, enum operation operation)
{
	const struct session_entry *session = session_current();

	return task_is_closed(session, task) ? task_refuse(session, task, operation, 0) : 0;
}

/* Read access is refused too, or the launcher's environment would reveal what env rules hide. */
SEC("lsm/ptrace_access_check")
int BPF_PROG(cordon_ptrace_access_check, struct task_struct *task, unsigned int mode)
{
	const struct session_entry *session = session_current();

	if (!task_is_closed(session, task))
		return 0;
	if (mode & PTRACE_MODE_NOAUDIT)
		return -EPERM;
	/* ps and the like look at every process, so this refusal is quiet. */
	if (!(mode & PTRACE_MODE_ATTACH))
		return task_refuse(session, task, OP_INSPECT, REFUSAL_QUIET);
	return task_refuse(session, task, OP_TRACE, 0);
}

SEC("lsm/ptrace_traceme")
int BPF_PROG(cordon_ptrace_traceme, struct task_struct *parent)
{
	const struct session_entry *session = session_current();

	return task_is_outside(session, parent) ? task_refuse(session, parent, OP_TRACE, 0) : 0;
}

/* If cred is set, the kernel sends on behalf of someone who need not be the current task. */
SEC("lsm/task_kill")
int BPF_PROG(cordon_task_kill, struct task_struct *task, void *info, int signal,
	     const struct cred *cred)
{
	const struct session_entry *session = session_current();
	struct task_struct *self = bpf_get_current_task_btf();

	if (address_of(cred) || !(signal_reveals(signal) ? task_is_closed(session, task) :
							   task_is_outside(session, task)))
		return 0;
	/* These are quiet: signal 0 only probes, and the caller's group includes the launcher. */
	if (!signal || task->signal->pids[PIDTYPE_PGID] == self->signal->pids[PIDTYPE_PGID])
		return task_refuse(session, task, OP_SIGNAL, REFUSAL_QUIET);
	return task_refuse(session, task, OP_SIGNAL, 0);
}

SEC("lsm/task_setrlimit")
int BPF_PROG(cordon_task_setrlimit, struct task_struct *task)
{
	return task_check(task, OP_RLIMIT);
}

SEC("lsm/task_setnice")
int BPF_PROG(cordon_task_setnice, struct task_struct *task)
{
	return task_check(task, OP_SCHEDULE);
}

SEC("lsm/task_setscheduler")
int BPF_PROG(cordon_task_setscheduler, struct task_struct *task)
{
	return task_check(task, OP_SCHEDULE);
}

SEC("lsm/task_setioprio")
int BPF_PROG(cordon_task_setioprio, struct task_struct *task)
{
	return task_check(task, OP_SCHEDULE);
}

static __always_inline struct fown_struct *file_owner(struct file *file)
{
	struct file___embedded_owner *embedded = (void *)address_of(file);

	if (bpf_core_field_exists(embedded->f_owner))
		return (void *)embedded + field_offset(struct file___embedded_owner, f_owner);
	return BPF_CORE_READ(file, f_owner);
}

/* A task never leaves its session, but a process group may take in an outsider later. */
static __always_inline bool owner_is_inside(const struct session_entry *session,
					    struct fown_struct *owner)
{
	return BPF_CORE_READ((struct fown_struct___typed *)owner, pid_type) <= PIDTYPE_TGID &&
	       !session_distance(session, session_of_pid((__u64)BPF_CORE_READ(owner, pid)));
}

static __always_inline bool session_inherited(const struct session_entry *session,
					      struct file *file)
{
	const struct stream *streams = session->launch.streams;

	return streams[0].file == (__u64)file || streams[1].file == (__u64)file ||
	       streams[2].file == (__u64)file;
}

static __always_inline __u64 *signal_flood_of(__u32 uid)
{
	__u32 slot = uid % SIGNAL_FLOOD_SLOTS;

	return bpf_map_lookup_elem(&signal_floods, &slot);
}

/*
 * SIGIO and SIGURG are sent later, from any context, so this notes which session set the owner. The
 * hook cannot refuse. A session that sets more owners than fit therefore blocks these signals for
 * every process of its user outside it, until it ends.
 */
SEC("lsm/file_set_fowner")
int BPF_PROG(cordon_file_set_fowner, struct file *file)
{
	const struct session_entry *session = session_current();
	__u64 owner = (__u64)file_owner(file), id, *known, *flood;
	struct tally *tally;

	if (session && session_inherited(session, file)) {
		id = session->id | OWNER_ON_STREAM;
		tally = tally_of(session);
		if (tally)
			tally->owns_stream = true;
		if (bpf_map_update_elem(&signal_owners, &owner, &id, BPF_ANY) == 0)
			return 0;
	}
	/* A session's entry stays, as older kernels call this before storing the new owner. */
	known = bpf_map_lookup_elem(&signal_owners, &owner);
	if (session && known && *known == session->id)
		return 0;
	if (!session || owner_is_inside(session, (struct fown_struct *)owner)) {
		bpf_map_delete_elem(&signal_owners, &owner);
		return 0;
	}
	id = session->id;
	tally = tally_of(session);
	if (!tally)
		return 0;
	if (__sync_fetch_and_add(&tally->signal_owners, 1) < SIGNAL_OWNERS_PER_SESSION &&
	    bpf_map_update_elem(&signal_owners, &owner, &id, BPF_ANY) == 0)
		return 0;

	/* An earlier file at this address may have left another session's entry. */
	bpf_map_delete_elem(&signal_owners, &owner);
	__sync_fetch_and_add(&tally->signal_owners, SIGNAL_OWNERS_PER_SESSION);
	flood = signal_flood_of(session->uid);
	if (flood)
		*flood = true;
	return 0;
}

/* A search for a session that has set too many owners, and is not that of a signal's target. */
struct flood_search {
	__u64 target; /* the target's session */
	__u64 found;
	__u32 uid;
};

__noinline int flood_step(const struct session_entry *session, struct flood_search *search)
{
	const struct tally *tally;

	if (!session || !search || session->uid != search->uid || session->id == search->target)
		return false;
	tally = tally_of(session);
	if (!tally || tally->signal_owners <= SIGNAL_OWNERS_PER_SESSION)
		return false;
	search->found = session->id;
	return true;
}

static long flood_callback(void *map, __u64 *id, struct session_entry *session,
			   struct flood_search *search)
{
	return loop_result(flood_step(session, search));
}

/* A signal with no entry may stem from any session of the user that has set too many owners. */
static __always_inline __u64 flood_find(__u32 uid, struct task_struct *task)
{
	const __u64 *flood = signal_flood_of(uid);
	struct flood_search search = { .uid = uid };

	if (!flood || !*flood)
		return 0;
	search.target = session_of_task(address_of(task));
	if (!flood_step(NULL, &search))
		bpf_for_each_map_elem(&sessions, flood_callback, &search, 0);
	return search.found;
}

SEC("lsm/file_send_sigiotask")
int BPF_PROG(cordon_file_send_sigiotask, struct task_struct *task, struct fown_struct *owner,
	     int signal)
{
	__u64 leader = task_leader(address_of(task));
	__u64 key = address_of(owner);
	const __u64 *known = bpf_map_lookup_elem(&signal_owners, &key);
	__u64 id = known ? *known & ~OWNER_ON_STREAM : flood_find(owner->euid.val, task);
	const struct session_entry *session = bpf_map_lookup_elem(&sessions, &id);

	/* F_SETSIG can choose any signal, and nothing tells who chose it for an owner inside. */
	if ((known && !session) || (signal_reveals(signal) && bpf_map_lookup_elem(&roles, &leader)))
		return -EPERM;
	if (!task_is_outside(session, task) || session->uid != owner->euid.val)
		return 0;
	return task_refuse(session, task, OP_SIGNAL, REFUSAL_NO_ACTOR);
}

static __always_inline int interface_check(enum operation operation)
{
	const struct session_entry *session = session_current();

	if (!session)
		return 0;
	report_closed(session, operation, &(struct refusal){ 0 });
	return -EPERM;
}

SEC("lsm/bpf")
int BPF_PROG(cordon_bpf)
{
	return interface_check(OP_BPF);
}

SEC("lsm/perf_event_open")
int BPF_PROG(cordon_perf_event_open)
{
	return interface_check(OP_PERF);
}
