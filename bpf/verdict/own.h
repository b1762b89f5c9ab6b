/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A rule may spare the files that a session has made. Such a file is noted when it gets a name that
 * the rule covers. It stops being the session's own once anyone else opens it for writing, as the
 * user may then put a secret in it. A note that is lost only closes the file.
 */
#pragma once

#include "verdict/mark.h"

/* An enum file_kind, for an inode that exists. */
__u32 own_kind_of(const struct session_entry *session, __u64 inode);
int own_note(const struct session_entry *session, __u64 inode);
/* For each open for writing on the machine. */
int own_check_writer(__u64 inode);
/* For a rename outside all sessions. Vetting replaces a file by a copy, which takes its place. */
int own_hand_over(__u64 copy, __u64 replaced);

/* Any second name would be a way to read what the user writes later. */
static __always_inline __u32 inode_links(__u64 inode)
{
	return BPF_CORE_READ((struct inode *)inode, i_nlink);
}
