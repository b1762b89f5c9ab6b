/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A rule may spare the files that a session has made. Such a file is noted when it gets a name that
 * the rule covers. It stops being the session's own once anyone else opens it for writing, as the
 * user may then put a secret in it. If a note is lost, the file is merely denied.
 */
#pragma once

#include "verdict/mark.h"

/* Returns the enum file_kind of an existing inode. */
__u32 own_kind_of(const struct session_entry *session, __u64 inode);
int own_note(const struct session_entry *session, __u64 inode);
/* Drops the note unless the writer is in the owning session. Any open for writing may call it. */
int own_check_writer(__u64 inode);
/* When a launcher renames a vetted copy over a session's own file, the copy inherits the note. */
int own_hand_over(__u64 copy, __u64 replaced);

/* An own file must have one link. A second would be a way to read what the user writes later. */
static __always_inline __u32 inode_links(__u64 inode)
{
	return BPF_CORE_READ((struct inode *)inode, i_nlink);
}
