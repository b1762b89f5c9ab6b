/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The vocabulary of a record: what was tried, on what, and why it was refused. */
#pragma once

#include "shared/table.h"

#define OPERATIONS(X)                        \
	X(OP_OPEN, "open")                   \
	X(OP_CREATE, "create")               \
	X(OP_MKDIR, "mkdir")                 \
	X(OP_SYMLINK, "symlink")             \
	X(OP_UNLINK, "unlink")               \
	X(OP_RMDIR, "rmdir")                 \
	X(OP_LINK, "link")                   \
	X(OP_RENAME, "rename")               \
	X(OP_SETATTR, "setattr")             \
	X(OP_XATTR, "xattr")                 \
	X(OP_IOCTL, "ioctl")                 \
	X(OP_WATCH, "watch")                 \
	X(OP_RECEIVE, "receive")             \
	X(OP_EXEC, "exec")                   \
	X(OP_EXEC_KILL, "exec-kill")         \
	X(OP_INHERIT, "inherit")             \
	X(OP_ACCEPT, "accept")               \
	X(OP_MAP, "map")                     \
	X(OP_CONNECT, "connect")             \
	X(OP_SEND, "send")                   \
	X(OP_NAME, "name")                   \
	X(OP_SOCKET, "socket")               \
	X(OP_SOCKET_OPTION, "socket-option") \
	X(OP_SIGNAL, "signal")               \
	X(OP_TRACE, "trace")                 \
	X(OP_INSPECT, "inspect")             \
	X(OP_SCHEDULE, "schedule")           \
	X(OP_RLIMIT, "rlimit")               \
	X(OP_TERMINAL, "terminal")           \
	X(OP_MOUNT, "mount")                 \
	X(OP_KEYRING, "keyring")             \
	X(OP_IPC, "ipc")                     \
	X(OP_BPF, "bpf")                     \
	X(OP_PERF, "perf")                   \
	X(OP_HTTP, "http")

/*
 * Why an access was refused. The kernel reports REASON_POLICY for all that a table decides, and the
 * daemon may refine that into REASON_NO_APPROVER or a later one. The reasons from REASON_DENIED to
 * REASON_NO_APPROVER say what became of an ask.
 */
#define REASONS(X)                                       \
	X(REASON_POLICY, "rule")                         \
	X(REASON_CLOSED, "closed")                       \
	X(REASON_GAINS_ACCESS, "gains-access")           \
	X(REASON_REDIRECTS_NAME, "redirects-name")       \
	X(REASON_MOVES_MOUNT, "moves-mount")             \
	X(REASON_UNKNOWN_MOUNT, "unknown-mount")         \
	X(REASON_TOO_DEEP, "too-deep")                   \
	X(REASON_TOO_LONG, "too-long")                   \
	X(REASON_TOO_MANY_NAMES, "too-many-names")       \
	X(REASON_UNFOLDABLE_NAME, "unfoldable-name")     \
	X(REASON_UNSTABLE_PATH, "unstable-path")         \
	X(REASON_NO_NAME, "no-name")                     \
	X(REASON_QUIC, "quic")                           \
	X(REASON_DENIED, "denied")                       \
	X(REASON_EXPIRED, "expired")                     \
	X(REASON_CANCELLED, "cancelled")                 \
	X(REASON_CANNOT_WAIT, "cannot-wait")             \
	X(REASON_HELD_BACK, "held-back")                 \
	X(REASON_TOO_MANY_REQUESTS, "too-many-requests") \
	X(REASON_NO_APPROVER, "no-approver")             \
	X(REASON_DEFAULT, "default")                     \
	X(REASON_QUIET, "quiet")                         \
	X(REASON_MONITOR, "monitor")                     \
	X(REASON_LEARN, "learn")                         \
	X(REASON_REQUIRE, "require")                     \
	X(REASON_FILE_TOOL, "file-tool")                 \
	X(REASON_FAULT, "fault")                         \
	X(REASON_FREE, "free")

#define AS_ENUMERATOR(enumerator, name) enumerator,
enum operation {
	OPERATIONS(AS_ENUMERATOR) OP_COUNT
};
enum reason {
	REASONS(AS_ENUMERATOR) REASON_COUNT
};

enum target_kind {
	TARGET_NONE,
	TARGET_FILE,
	TARGET_DESTINATION, /* with a host name as its text, if it has one */
	TARGET_PORT,	    /* a destination with the local port and the peer's address */
	TARGET_COMMAND,	    /* the program's name and the arguments, each ended by a NUL */
	TARGET_ABSTRACT,
	TARGET_TEXT,
	TARGET_PROCESS, /* numbers[0] */
	TARGET_NUMBERS,
};
