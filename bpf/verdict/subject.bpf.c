/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "verdict/subject.h"

#define DECISION_CLOSED DECISION(RANK_CLOSED, VERDICT_DENY, 0)

__noinline __u32 subject_kind_of_proc(const struct session_entry *session, __u64 inode)
{
	struct pid *pid = BPF_CORE_READ(container_from(inode, struct proc_inode, vfs_inode), pid);

	if (!session || !inode || !pid)
		return SUBJECT_PATH;
	return session_distance(session, session_of_pid((__u64)pid)) ? SUBJECT_KERNEL : SUBJECT_OWN;
}

/* The address of a namespace's ns_common, which is what its nsfs inode points at. */
#define NAMESPACE_OF(holder, field)                                            \
	({                                                                     \
		typeof((holder)->field) found_ = BPF_CORE_READ(holder, field); \
		(__u64) found_ + bpf_core_field_offset(found_->ns);            \
	})

/*
 * Nothing tells who made a namespace, and a user may enter any that they own, such as a rootless
 * container's. File handles and ioctls reach those with no ptrace check. So only the namespaces
 * that the task is in can be opened.
 */
__noinline __u32 subject_kind_of_namespace(__u64 inode)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	__u64 ns = (__u64)BPF_CORE_READ((struct inode *)inode, i_private);
	const struct cred *cred = BPF_CORE_READ(task, real_cred);
	struct nsproxy *proxy = BPF_CORE_READ(task, nsproxy);

	if (ns == NAMESPACE_OF(cred, user_ns) || ns == NAMESPACE_OF(proxy, mnt_ns) ||
	    ns == NAMESPACE_OF(proxy, net_ns) || ns == NAMESPACE_OF(proxy, pid_ns_for_children) ||
	    ns == NAMESPACE_OF(proxy, uts_ns) || ns == NAMESPACE_OF(proxy, ipc_ns) ||
	    ns == NAMESPACE_OF(proxy, cgroup_ns) ||
	    (bpf_core_type_exists(struct time_namespace) && ns == NAMESPACE_OF(proxy, time_ns)))
		return SUBJECT_OWN;
	return SUBJECT_CLOSED;
}

__noinline int subject_judge(const struct subject *subject, __u32 type, struct judgement *judgement)
{
	if (!subject || !judgement)
		return 0;
	if (subject->kind >= SUBJECT_OWN) {
		matcher_judge(subject->slot, STATE_DEAD, FILE_ORDINARY, judgement);
		judgement->decisions[CLASS_READ] = DECISION_FREE;
		judgement->decisions[CLASS_WRITE] = DECISION_FREE;
		return 0;
	}
	if (subject->kind == SUBJECT_CLOSED) {
		judgement->decisions[CLASS_READ] = DECISION_CLOSED;
		return 0;
	}
	if (subject->location.fault)
		return 0;

	for_rolled(int i = 0; i < PLACE_CURSORS && subject->location.place.cursors[i]; i++) {
		if (!matcher_judge(subject->slot, subject->location.place.cursors[i],
				   type == S_IFDIR ? FILE_DIRECTORY : subject->file_kind,
				   judgement)) {
			*judgement = (struct judgement){ 0 };
			return 0;
		}
	}
	if (subject->kind == SUBJECT_KERNEL)
		judgement->decisions[CLASS_WRITE] = DECISION_CLOSED;
	return 0;
}

__noinline int subject_object(struct subject *subject, __u32 class, __u32 reason, __u32 decision)
{
	__u8 weight = DECISION_VERDICT(decision) == VERDICT_ASK ? WEIGHT_ASK : WEIGHT_DENY;
	struct objection *known;

	if (!subject)
		return 0;
	known = &subject->objection;
	if (weight > known->weight ||
	    (weight == known->weight && decision_is_stricter(decision, known->decision)))
		*known = (struct objection){ decision, weight, class,
					     decision == DECISION_CLOSED ? REASON_CLOSED : reason,
					     subject->layer };
	return 0;
}

static __always_inline struct refusal subject_refusal(const struct subject *subject)
{
	return (struct refusal){
		.object = subject->location.dentry,
		.decision = subject->objection.decision,
		.class = subject->objection.class,
		.operation = subject->operation,
		.reason = subject->objection.reason,
		.kind = TARGET_FILE,
		.flags = subject->type == S_IFDIR	    ? REFUSAL_DIRECTORY :
			 subject->file_kind == FILE_PRIVATE ? REFUSAL_PRIVATE :
			 subject->file_kind == FILE_OWN	    ? REFUSAL_OWN :
							      0,
		.layer = subject->objection.layer,
	};
}

__noinline int subject_settle(const struct session_entry *session, const struct subject *subject,
			      __u32 site)
{
	struct refusal refusal;

	if (!subject)
		return -EACCES;
	if (!subject->objection.weight)
		return 0;
	refusal = subject_refusal(subject);
	return hold_or_refuse(session, &refusal, site);
}

__noinline int subject_note(const struct session_entry *session, struct subject *subject)
{
	struct refusal refusal;

	if (!subject || !subject->objection.weight)
		return 0;
	refusal = subject_refusal(subject);
	report_watched(session, &refusal);
	subject->objection = (struct objection){ 0 };
	return 0;
}

static __always_inline bool inode_is_anothers(const struct session_entry *session,
					      struct dentry *dentry)
{
	struct inode *inode = BPF_CORE_READ(dentry, d_inode);

	return BPF_CORE_READ(inode, i_uid.val) != session->uid &&
	       !(BPF_CORE_READ(inode, i_mode) & 022);
}

/* If writes are allowed by default, only ownership keeps the session from writing libc. */
static __always_inline bool subject_writable(const struct session_entry *session,
					     const struct subject *subject,
					     const struct judgement *judgement)
{
	struct dentry *dentry = (struct dentry *)subject->location.dentry;

	return decision_allows(judgement_decide(judgement, CLASS_WRITE)) &&
	       !(inode_is_anothers(session, dentry) &&
		 inode_is_anothers(session, BPF_CORE_READ(dentry, d_parent)));
}

/*
 * Libraries and the ELF interpreter need no allow rule, or no allowlist could be written. So the
 * exec default applies to a mapping only if the session could have put its own code there.
 */
static __always_inline __u32 subject_decide_code(const struct session_entry *session,
						 const struct subject *subject,
						 const struct judgement *judgement, __u32 access)
{
	__u32 exec = judgement->decisions[CLASS_EXEC];

	if (access == ACCESS_MAP && subject->kind == SUBJECT_FREE)
		return DECISION_FREE;
	if (access == ACCESS_EXEC || decision_allows(exec) || DECISION_RANK(exec) != RANK_DEFAULT ||
	    (access == ACCESS_MAP && subject_writable(session, subject, judgement)))
		return judgement_decide(judgement, CLASS_EXEC);
	return judgement->decisions[CLASS_READ];
}

__noinline int subject_check(const struct session_entry *session, struct subject *subject,
			     __u32 access)
{
	struct judgement judgement = { 0 };
	__u32 class, decision;

	if (!session || !subject)
		return subject_object(subject, CLASS_SYSTEM, REASON_CLOSED, 0);
	subject_judge(subject, subject->type, &judgement);
	subject->is_spared |= (judgement.flags & STATE_SPARES_OWN) != 0;

	if (access == ACCESS_READ) {
		class = CLASS_READ;
		decision = judgement_decide(&judgement, CLASS_READ);
	} else if (access == ACCESS_WRITE || access == ACCESS_NAME) {
		class = CLASS_WRITE;
		decision = judgement_decide(&judgement, CLASS_WRITE);
	} else if (access == ACCESS_CONNECT) {
		class = CLASS_CONNECT;
		decision = judgement_decide(&judgement, CLASS_CONNECT);
	} else {
		class = CLASS_EXEC;
		decision = subject_decide_code(session, subject, &judgement, access);
	}
	if (!decision_allows(decision))
		subject_object(subject, class, subject->location.fault,
			       decision_in_layer(decision, subject->layer));
	if (access == ACCESS_NAME && subject->type == S_IFLNK)
		return subject_check_symlink(subject);
	return 0;
}

__noinline int subject_ask_layers(const struct session_entry *session, struct subject *subject,
				  __u32 access, __u32 reach)
{
	struct objection objection;
	bool watched = false;

	if (!subject)
		return 0;
	for_each_layer_within(layer, session, reach) {
		watched = layer_watches(layer);
		if (watched)
			break;
		subject_locate(subject, layer);
		subject_check(session, subject, access);
	}
	/* Watchers skip ACCESS_LOAD, because they see the same file when it is run or mapped. */
	if (!watched || subject->objection.weight == WEIGHT_DENY || access == ACCESS_LOAD)
		return 0;

	objection = subject->objection;
	subject->objection = (struct objection){ 0 };
	for_each_watcher(layer, session) {
		subject_locate(subject, layer);
		subject_check(session, subject, access);
		subject_note(session, subject);
	}
	subject->objection = objection;
	return 0;
}

__noinline int subject_check_symlink(struct subject *subject)
{
	struct judgement judgement = { 0 };

	subject_judge(subject, S_IFLNK, &judgement);
	if (judgement.flags & STATE_GUARDS_NAMES)
		subject_refuse(subject, REASON_REDIRECTS_NAME);
	return 0;
}

__noinline int subject_keeps_below(const struct subject *from, const struct subject *to)
{
	struct move move = { 0 };

	if (!from || !to)
		return false;
	for_rolled(int i = 0; i < PLACE_CURSORS; i++) {
		__u32 old = from->location.place.cursors[i], new = to->location.place.cursors[i];

		if (!(old | new))
			break;
		if (!matcher_compare(from->slot, old, new, &move))
			return false;
	}
	return move_keeps(&move);
}

/* An approval makes a name writable for one call only, so a move must not gain read or write. */
__noinline int subject_keeps(const struct subject *from, const struct subject *to)
{
	struct judgement before = { 0 }, after = { 0 };

	if (!from)
		return false;
	subject_judge(from, from->type, &before);
	subject_judge(to, from->type, &after);
	return judgement_keeps(&before, &after, CLASS_READ) &&
	       judgement_keeps(&before, &after, CLASS_EXEC) &&
	       (from->operation != OP_LINK || judgement_keeps(&before, &after, CLASS_WRITE)) &&
	       (from->type != S_IFSOCK || judgement_keeps(&before, &after, CLASS_CONNECT));
}

__noinline int subject_check_move(const struct session_entry *session, struct subject *from,
				  struct subject *to)
{
	if (!from || !to)
		return 0;
	subject_check(session, from, ACCESS_WRITE);
	subject_check(session, to, ACCESS_WRITE);
	if (from->type == S_IFLNK)
		return subject_check_symlink(to);
	/* A gain is kept apart from the objection, because an answer may lift the objection. */
	to->gains |=
		!(from->type == S_IFDIR ? subject_keeps_below(from, to) : subject_keeps(from, to));
	return 0;
}
