/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A symbolic link that a command could have made must not lead the agent to its own files, as an
 * AGENTS.md that points at the login would. An open that has followed one is judged as a command's.
 */
#pragma once

#include "core/session.h"

/* Notes whether a command could have made the link that the agent is about to follow. */
int link_note(const struct session_entry *session, __u64 dentry);
/* Whether the lookup that is under way has followed such a link. */
int link_was_planted(void);
