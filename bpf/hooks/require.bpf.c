/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Programs that an administrator lets ordinary users run only inside a session. */
#include "verdict/subject.h"

#define TYPED_MAX_BYTES 4096

/* Stands for all processes outside sessions. Its managed layers deny the listed programs. */
struct session_entry outsiders = { .id = SESSION_OUTSIDE, .slot = OUTSIDE_SLOT };

struct typed_path {
	struct place place;
	__u64 at;
	__u32 slot;
	__u32 decision;
};

__noinline int typed_path_step(struct typed_path *path)
{
	__u8 byte;

	if (!path)
		return true;
	byte = kernel_read(__u8, path->at++);
	/* If no cursor is free for a fork, the rules that the others follow still count. */
	if (byte == '/' && matcher_has_forks(path->slot))
		matcher_fork(path->slot, &path->place);
	for_rolled(int i = 0; i < PLACE_CURSORS && path->place.cursors[i]; i++) {
		__u32 *cursor = &path->place.cursors[i];

		if (byte)
			*cursor = matcher_feed_word(path->slot, *cursor, byte) & ~CURSOR_SKIPS;
		else
			path->decision = decision_merge(
				path->decision, matcher_decide(path->slot, *cursor, CLASS_EXEC));
	}
	return !byte || (path->place.cursors[0] == STATE_DEAD && !path->place.cursors[1]);
}

static long typed_callback(__u32 index, struct typed_path *path)
{
	return loop_result(typed_path_step(path));
}

/* Judges the path as it was typed, which an installer may point at a new file at any time. */
__noinline __u32 require_decide_typed(__u32 slot, __u64 text)
{
	struct typed_path path = { .place = { { matcher_start(slot, false) } },
				   .at = text,
				   .slot = slot };

	if (!typed_path_step(&path))
		bpf_loop(TYPED_MAX_BYTES, typed_callback, &path, 0);
	return path.decision;
}

/* A file that has no name on the host, as in a container, matches no listed program. */
__noinline __u32 require_decide_real(__u64 layer, __u64 dentry)
{
	struct judgement judgement = { 0 };

	program_judge(layer, dentry, &judgement);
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
