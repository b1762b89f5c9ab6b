/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Programs that an administrator lets ordinary users run only inside a session. */
#include "subject.h"

#define TYPED_CHUNKS 16

/* All who are in no session. Its envelope has managed layers only, with the programs as denies. */
struct session outsiders = { .id = SESSION_OUTSIDE, .slot = OUTSIDE_SLOT };

/* By the path as the caller gave it, which an installer may point at a new file at any time. */
__noinline __u32 require_decide_typed(__u32 slot, __u64 text)
{
	__u32 cursor = matcher_start(slot, false);
	struct chunk chunk = { 0 };

	for (int i = 0; i < TYPED_CHUNKS; i++) {
		long size = bpf_probe_read_kernel_str(chunk.bytes, CHUNK_BYTES,
						      (const char *)text + i * (CHUNK_BYTES - 1L));

		chunk.length = size > 0 ? size - 1 : 0;
		cursor = matcher_feed(slot, cursor, &chunk);
		if (size < CHUNK_BYTES)
			return matcher_decide(slot, cursor, CLASS_EXEC);
	}
	return 0;
}

/* A file that has no name on the host, as in a container, is none of those that are listed. */
__noinline __u32 require_decide_real(__u64 layer, __u64 dentry)
{
	struct judgement judgement = { 0 };
	struct subject subject = { 0 };

	subject_begin_at(&subject, dentry, S_IFREG, OP_EXEC);
	subject_locate(&subject, layer);
	subject_judge(&subject, S_IFREG, &judgement);
	return judgement.decisions[CLASS_EXEC];
}

/* Reports the program if this layer lists it. Returns whether that refuses it. */
__noinline int require_check(struct refusal *refusal, __u64 layer, __u64 typed)
{
	if (!refusal)
		return true;
	refusal->decision = require_decide_real(layer, refusal->object);
	if (DECISION_RANK(refusal->decision) != RANK_DENY && kernel_read(char, typed) == '/')
		refusal->decision = require_decide_typed(TABLE_SLOT(layer), typed);
	if (DECISION_RANK(refusal->decision) != RANK_DENY)
		return false;
	refusal->layer = LAYER_NUMBER(layer);
	report(&outsiders, refusal);
	return !layer_watches(layer);
}

SEC("lsm/bprm_check_security")
int BPF_PROG(cordon_require, struct linux_binprm *bprm)
{
	struct refusal refusal = { .kind = TARGET_FILE, .class = CLASS_EXEC, .operation = OP_EXEC };
	const struct envelope *envelope = envelope_of(&outsiders);

	if (!envelope || !envelope->layers || session_current())
		return 0;
	refusal.numbers[0] = bpf_get_current_uid_gid();
	if (!refusal.numbers[0])
		return 0;
	refusal.object = address_of(bprm->file->f_path.dentry);
	for_each_layer_from(layer, &outsiders, FIRST_MANAGED_LAYER, REACH_WATCHERS)
		if (require_check(&refusal, layer, address_of(bprm->interp)))
			return -EACCES;
	return 0;
}
