/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "verdict/mark.h"

#include "core/moves.h"

#define CLIMB_MAX_STEPS 65536
#define LOWER_CASE 0x2020202020202020ULL

volatile struct mark_summary mark_summary SEC(MARK_SUMMARY_SECTION);

struct climb {
	__u64 at;
	__u8 found; /* PATH_* */
	__u8 bar;
	__u8 is_done;
	__u8 wants_bar;
	__u8 wants_ancestors;
};

__noinline int mark_key_fill(struct mark_key *key, __u64 address)
{
	struct dentry *dentry = (struct dentry *)address;
	struct inode *directory = BPF_CORE_READ(dentry, d_parent, d_inode);

	if (!key)
		return 0;
	*key = (struct mark_key){ 0 };
	key->directory = BPF_CORE_READ(directory, i_ino);
	key->device = BPF_CORE_READ(directory, i_sb, s_dev);
	key->generation = BPF_CORE_READ(directory, i_generation);
	key->length = BPF_CORE_READ(dentry, d_name.hash_len) >> 32;
	bpf_probe_read_kernel_str(key->name, sizeof(key->name), BPF_CORE_READ(dentry, d_name.name));
	for (int i = 0; i < MARK_NAME_WORDS; i++)
		key->name[i] |= LOWER_CASE;
	return 0;
}

__noinline int mark_name_is_temporary(__u64 address)
{
	struct dentry *dentry = (struct dentry *)address;
	char start[sizeof(SESSION_TMP_PREFIX)] = "";

	bpf_probe_read_kernel_str(start, sizeof(start), BPF_CORE_READ(dentry, d_name.name));
	return bpf_strncmp(start, sizeof(start), SESSION_TMP_PREFIX) == 0;
}

/* The saver is a child of the outermost launcher, and has to read what a call will change. */
static __always_inline bool task_saves_for(__u64 session)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	__u32 slot = session_find(session)->slot;
	const struct envelope *envelope = bpf_map_lookup_elem(&envelopes, &slot);

	return envelope && envelope->saver &&
	       envelope->saver_parent == (__u32)BPF_CORE_READ(task, real_parent, tgid);
}

/* Linux 6.1 may fail to find the token. The launcher then waits one turn, and tries again. */
__noinline int mark_bars_current(const struct mark *mark)
{
	const struct session_entry *session = session_without_role();
	const struct envelope *envelope;
	const __u64 *token;
	bool is_active;
	__u32 slot;

	if (!mark)
		return MARK_ABSENT;
	if (session) {
		slot = session->slot;
		envelope = bpf_map_lookup_elem(&envelopes, &slot);
		if (envelope && envelope->vetter == mark->session)
			return MARK_ABSENT;
	}
	token = bpf_task_storage_get(&launchers, bpf_get_current_task_btf(), NULL, 0);
	if ((token && *token == mark->launcher) || (!session && task_saves_for(mark->session)))
		return MARK_ABSENT;
	/*
	 * A mark becomes active after its time is set, and is settled after the file has been
	 * replaced. So both the time and the dentry are read behind a fence.
	 */
	is_active = mark->is_active;
	fence();
	if (!is_active)
		return MARK_SETTLED;
	return bpf_ktime_get_boot_ns() < mark->wait_until ? MARK_WAITS : MARK_REFUSES;
}

/* Looks at one name on the path, and stays there if its dentry moved meanwhile. */
__noinline int mark_climb_step(struct climb *climb)
{
	struct dentry *at, *parent;
	struct mark_key key = { 0 };
	const struct mark *mark;
	__u32 sequence, bar;

	if (!climb)
		return true;
	at = (struct dentry *)climb->at;
	sequence = dentry_moves_begin(climb->at) & ~1U;
	parent = BPF_CORE_READ(at, d_parent);
	mark_key_fill(&key, climb->at);
	mark = mark_find(&key);
	bar = mark && climb->wants_bar ? mark_bars_current(mark) : MARK_ABSENT;
	if (bar > climb->bar)
		climb->bar = bar;
	if (mark && mark->is_directory && mark->is_active)
		climb->found |= PATH_IS_MOVING;
	if (mark_name_is_temporary((__u64)parent))
		climb->found |= PATH_IS_TEMPORARY;
	if (dentry_moves_end(climb->at) != sequence)
		return false;
	climb->at = (__u64)parent;
	climb->is_done = parent == at || !climb->wants_ancestors;
	return climb->is_done;
}

static long climb_callback(__u32 index, struct climb *climb)
{
	return loop_result(mark_climb_step(climb));
}

/* The first step runs outside bpf_loop(), so that the verifier forgets the initial values. */
static __always_inline void mark_climb(struct climb *climb)
{
	if (!mark_climb_step(climb))
		bpf_loop(CLIMB_MAX_STEPS, climb_callback, climb, 0);
}

__noinline __u32 mark_survey(__u64 dentry)
{
	struct climb climb = { .at = dentry, .wants_ancestors = true };

	mark_climb(&climb);
	return climb.is_done ? climb.found : PATH_IS_MOVING;
}

/*
 * A session's tests make repositories with hooks in its TMPDIR, and a link or a remote could lead
 * the user's git there. So outside the sessions, git reads nothing in a TMPDIR.
 */
__noinline int mark_bars(__u64 dentry)
{
	bool shuns_temporary = mark_summary.temporary && task_is_git() && !session_without_role();
	struct climb climb = { .at = dentry, .wants_bar = true };

	climb.wants_ancestors = shuns_temporary || mark_summary.directories;
	mark_climb(&climb);
	if (!climb.is_done || (shuns_temporary && (climb.found & PATH_IS_TEMPORARY)))
		return MARK_REFUSES;
	return climb.bar == MARK_SETTLED && !dentry_is_unnamed(dentry) ? MARK_ABSENT : climb.bar;
}
