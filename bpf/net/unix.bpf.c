/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Unix sockets. These hooks see the peer itself, where socket_connect sees an unresolved name. */
#include "net/net.h"
#include "verdict/subject.h"

#define UNIX_PATH_MAX 108

/* The unix hooks run under a spin lock, so no sleepable program can follow them. */
static __always_inline enum site unix_site(__u32 operation)
{
	return operation == OP_RECEIVE ? SITE_LATE : SITE_BUSY;
}

/* The name's leading NUL reads as KEY_ABSTRACT. */
__noinline __u32 abstract_decide(__u32 slot, __u64 name, __u32 length)
{
	__u32 cursor = matcher_start(slot, false);

	for (__u32 at = 0; at < UNIX_PATH_MAX && at < length; at += CHUNK_BYTES)
		cursor = matcher_feed_text(slot, cursor, name + at, length - at);
	return decision_for_unix(matcher_decide(slot, cursor, CLASS_CONNECT));
}

__noinline int abstract_check(const struct session_entry *session, __u64 address, __u32 operation,
			      __u32 reach)
{
	struct refusal refusal = { .kind = TARGET_ABSTRACT,
				   .class = CLASS_CONNECT,
				   .operation = operation,
				   .decision = DECISION_FREE };
	int r = 0;

	refusal.object = address + field_offset(struct unix_address, name) + sizeof(__u16);
	if (address)
		refusal.text_length =
			BPF_CORE_READ((struct unix_address *)address, len) - sizeof(__u16);
	for_each_layer_within(layer, session, reach)
		layer_merge(
			&refusal, layer,
			abstract_decide(TABLE_SLOT(layer), refusal.object, refusal.text_length));
	if (!decision_allows(refusal.decision))
		r = hold_or_refuse(session, &refusal, unix_site(operation));
	if (r || reach < SESSION_MAX_DEPTH)
		return r;
	for_each_watcher(layer, session) {
		refusal.layer = LAYER_NUMBER(layer);
		refusal.decision =
			abstract_decide(TABLE_SLOT(layer), refusal.object, refusal.text_length);
		report_watched(session, &refusal);
	}
	return 0;
}

__noinline int socket_file_check(const struct session_entry *session, __u64 dentry, __u32 operation,
				 __u32 reach)
{
	struct subject subject = { 0 };

	subject_begin_at(&subject, dentry, S_IFSOCK, operation);
	subject_ask_layers(session, &subject, ACCESS_CONNECT,
			   reach < SESSION_MAX_DEPTH ? reach : REACH_WATCHERS);
	return subject_settle(session, &subject, unix_site(operation));
}

__noinline int control_refuse(const struct session_entry *session, __u64 listener)
{
	struct unix_sock *control = (struct unix_sock *)listener;

	report(session, &(struct refusal){ .kind = TARGET_FILE,
					   .object = (__u64)BPF_CORE_READ(control, path.dentry),
					   .class = CLASS_CONNECT,
					   .operation = OP_CONNECT,
					   .reason = REASON_CLOSED });
	return -EACCES;
}

/* The kernel connects to the socket that root has named in core_pattern, as the dying task. */
static __always_inline bool socket_carries_core(struct sock *sk)
{
	return (bpf_get_current_task_btf()->flags & PF_DUMPCORE) &&
	       BPF_CORE_READ_BITFIELD_PROBED(sk, sk_kern_sock);
}

/*
 * This hook also tells cordond who its clients are. A pid could be reused before the daemon looked
 * at it, but the socket_mark is made in the caller's own context, and stays with the connection.
 */
SEC("lsm/unix_stream_connect")
int BPF_PROG(cordon_unix_stream_connect, struct sock *sk, struct sock *other, struct sock *accepted)
{
	const struct socket_mark *listener = bpf_sk_storage_get(&socket_marks, other, NULL, 0);
	const struct session_entry *session = session_acting();
	struct socket_mark *mark;

	if (!listener && (!session || socket_carries_core(sk)))
		return 0;
	if (!listener)
		return hook_result(unix_check_peer(session, address_of(other), OP_CONNECT));
	/* All programs try that socket. Outside a session, none may come to wait for cordond. */
	if (!session && listener->role == SOCKET_INSIDERS)
		return -ECONNREFUSED;
	if (session && listener->role != SOCKET_SESSION && listener->role != SOCKET_INSIDERS)
		return hook_result(control_refuse(session, address_of(other)));

	mark = bpf_sk_storage_get(&socket_marks, accepted, NULL, BPF_SK_STORAGE_GET_F_CREATE);
	if (!mark)
		return -ENOMEM;
	session = session_current();
	mark->role = SOCKET_ACCEPTED;
	mark->session = session ? session->id : 0;
	launch_capture(&mark->launch);
	return 0;
}

/* A connected peer was judged at connect(), or when its descriptor was received. */
SEC("lsm/unix_may_send")
int BPF_PROG(cordon_unix_may_send, struct socket *socket, struct socket *other)
{
	const struct session_entry *session = session_acting();
	__u64 peer;

	if (!session)
		return 0;
	peer = address_of(other->sk);
	if ((__u64)BPF_CORE_READ((struct unix_sock *)address_of(socket->sk), peer) == peer)
		return 0;
	return hook_result(unix_check_peer(session, peer, OP_SEND));
}
