/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Keyrings and System V objects, which the kernel shares among all processes of one user. */
#include "verdict/report.h"

/* Libraries search the keyrings on their own, so the refusal is quiet. */
static __always_inline int key_check(void)
{
	const struct session_entry *session = session_acting();

	if (!session)
		return 0;
	report_closed(session, OP_KEYRING, &(struct refusal){ .flags = REFUSAL_QUIET });
	return -EACCES;
}

SEC("lsm/key_permission")
int BPF_PROG(cordon_key_permission)
{
	return key_check();
}

/* request_key() makes a key and then starts a helper for it, outside the session. */
SEC("lsm/key_alloc")
int BPF_PROG(cordon_key_alloc)
{
	return key_check();
}

/* Returns the current session, unless it has its own IPC namespace, where all is its own. */
static __always_inline const struct session_entry *session_sharing_ipc(void)
{
	const struct session_entry *session = session_current();
	struct task_struct *task = bpf_get_current_task_btf();

	return session && !session_made_ipc(session, address_of(task->nsproxy->ipc_ns)) ? session :
											  NULL;
}

/* Every new object passes through here, so no stale entry survives the reuse of an address. */
static __always_inline int ipc_mark(void *object)
{
	const struct session_entry *session = session_sharing_ipc();
	__u64 key = address_of(object), id;
	struct tally *tally;

	if (!session) {
		bpf_map_delete_elem(&ipc_makers, &key);
		return 0;
	}
	id = session->id;
	tally = tally_of(session);
	if (tally)
		tally->made_ipc = true;
	return bpf_map_update_elem(&ipc_makers, &key, &id, BPF_ANY) ? -ENOSPC : 0;
}

/* Commands about the whole system, such as IPC_INFO, have no object. */
static __always_inline int ipc_check(void *object)
{
	const struct session_entry *session = session_sharing_ipc();
	__u64 key = address_of(object);
	const __u64 *maker;

	if (!session || !key)
		return 0;
	maker = bpf_map_lookup_elem(&ipc_makers, &key);
	if (maker && *maker == session->id)
		return 0;
	report_closed(session, OP_IPC, &(struct refusal){ 0 });
	return -EACCES;
}

SEC("lsm/shm_alloc_security")
int BPF_PROG(cordon_shm_alloc_security, void *object)
{
	return ipc_mark(object);
}

SEC("lsm/sem_alloc_security")
int BPF_PROG(cordon_sem_alloc_security, void *object)
{
	return ipc_mark(object);
}

SEC("lsm/msg_queue_alloc_security")
int BPF_PROG(cordon_msg_queue_alloc_security, void *object)
{
	return ipc_mark(object);
}

SEC("lsm/ipc_permission")
int BPF_PROG(cordon_ipc_permission, void *object)
{
	return ipc_check(object);
}

/* IPC_RMID and IPC_SET ask only who owns the object, and skip ipc_permission. */
SEC("lsm/shm_shmctl")
int BPF_PROG(cordon_shm_shmctl, void *object)
{
	return ipc_check(object);
}

SEC("lsm/sem_semctl")
int BPF_PROG(cordon_sem_semctl, void *object)
{
	return ipc_check(object);
}

SEC("lsm/msg_queue_msgctl")
int BPF_PROG(cordon_msg_queue_msgctl, void *object)
{
	return ipc_check(object);
}
