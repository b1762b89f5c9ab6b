/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* Finds the marks (shared/mark.h) on a file's path, and says what they mean to a reader. */
#pragma once

#include "core/session.h"

enum mark_bar {
	MARK_ABSENT,  /* no mark is in the way of this reader */
	MARK_SETTLED, /* it must look the name up again */
	MARK_WAITS,   /* it may wait for the mark to go */
	MARK_REFUSES,
};

/* The flags that mark_survey() returns for a path. */
#define PATH_IS_TEMPORARY (1U << 0) /* a directory above it is a TMPDIR */
#define PATH_IS_MOVING (1U << 1)    /* it or a directory above it has a directory's mark */

extern volatile struct mark_summary mark_summary SEC(MARK_SUMMARY_SECTION);

int mark_key_fill(struct mark_key *key, __u64 dentry);
__u32 mark_survey(__u64 dentry);
int mark_name_is_temporary(__u64 dentry);
/* Returns an enum mark_bar for the current task. MARK_SETTLED means the file lost its name. */
int mark_bars(__u64 dentry);

static __always_inline struct mark *mark_find(const struct mark_key *key)
{
	__u32 *slot = bpf_map_lookup_elem(&mark_slots, key);

	return slot ? bpf_map_lookup_elem(&marks, slot) : NULL;
}

/* Only tasks outside all sessions are tested, so comm can be trusted. */
static __always_inline bool task_is_git(void)
{
	struct task_struct *task = bpf_get_current_task_btf();

	return task->comm[0] == 'g' && task->comm[1] == 'i' && task->comm[2] == 't';
}

static __always_inline bool dentry_is_unnamed(__u64 address)
{
	struct dentry *dentry = (struct dentry *)address;

	return !BPF_CORE_READ(dentry, d_hash.pprev);
}

/* The kernel answers ESTALE by looking the whole path up once more. */
static __always_inline int mark_result(int bar)
{
	return bar == MARK_ABSENT ? 0 : bar == MARK_SETTLED ? -ESTALE : -EACCES;
}

/*
 * A cheap test that spares most callers mark_bars(). It needs no fence: the summary is set before
 * the pass that lets a new file appear, and the lookup that found the file ended with a barrier.
 */
static __always_inline bool mark_may_bar(const struct dentry *dentry)
{
	return mark_summary.any &&
	       (mark_summary.directories || (mark_summary.lengths >> dentry->d_name.len % 32 & 1) ||
		(mark_summary.temporary && task_is_git()));
}
