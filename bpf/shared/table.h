/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The format of a compiled table: a deterministic automaton over bytes, cut into pages.
 *
 * A state is the index of a cell, and owns cells in the window that starts there:
 *
 *   state + 0      where any byte without a cell of its own leads (no name holds a NUL)
 *   state + byte   where that byte leads, if the cell's label is that byte
 *   state + 256    the index of the state's record, and STATE_SKIPS
 *
 * Windows interleave but never cross a page. Records are 32 bytes and have pages of their own. Most
 * states precede the records. Those that differ by session (table/template.h) follow them.
 */
#pragma once

#include <linux/types.h>
#include <stdbool.h>

/* For the code that both the kernel and user space compile. */
#define MATCH_INLINE static inline __attribute__((always_inline, unused))

#define TABLE_MAGIC 0x31424443 /* "CDB1" */
#define TABLE_PAGE_CELLS 4096
#define TABLE_PAGE_RECORDS 512
#define TABLE_MAX_PAGES 4096
#define TABLE_RECORD_SLOT 256

#define CELL(label, value) ((__u32)(value) << 8 | (label))
#define CELL_LABEL(cell) ((cell)&0xff)
#define CELL_VALUE(cell) ((cell) >> 8)

/* Every byte but '/' leads back to the state, so the rest of a name need not be read. */
#define STATE_SKIPS (1U << 23)
#define STATE_LIMIT (TABLE_MAX_PAGES * TABLE_PAGE_CELLS)

/* The state from which nothing matches, just past the header. Its record holds the defaults. */
#define STATE_DEAD 8

/* One automaton holds several kinds of target, told apart by their first byte. Paths have '/'. */
#define KEY_FOLDED '~'	 /* then a path in lower case */
#define KEY_ABSTRACT '@' /* then the name of an abstract unix socket */
#define KEY_ADDRESS '#'	 /* then '4' or '6', the address, ':', 't' or 'u', and the port */
#define KEY_NAME '$'	 /* then a host name, ':', 't' or 'u', and the port */
#define KEY_LISTEN '%'	 /* then ':', 't' or 'u', and the port */
#define KEY_COMMAND '!'	 /* then the text of shared/command.h */
#define NAME_MAX_BYTES 253
#define KEY_NIBBLE(value) ('a' + ((value)&0xf))

enum access_class {
	CLASS_READ,
	CLASS_WRITE,
	CLASS_EXEC,
	CLASS_CONNECT,
	/* Only the classes above can name a path. */
	PATH_CLASSES,
	CLASS_LISTEN = PATH_CLASSES,
	CLASS_COMMAND,
	TABLE_CLASSES,
	/* The launcher applies this class, so it is in no table. */
	CLASS_ENV = TABLE_CLASSES,
	CLASS_COUNT,
	/* No rule can name this class. Records use it for what is closed to every session. */
	CLASS_SYSTEM = CLASS_COUNT,
	/* The relay judges this class: an HTTP request that would carry a credential. */
	CLASS_CREDENTIAL,
};

/* The policies of one session. A nested session is also judged by those of each enclosing one. */
enum layer_kind {
	LAYER_OWN,
	LAYER_PROJECT,
	LAYER_MODE,
	LAYER_KINDS,
	/* Nested sessions share these with the outermost one. The last two only record. */
	LAYER_MANAGED = LAYER_KINDS,
	LAYER_VET,
	LAYER_UNDO,
	LAYER_AGENT,
	LAYER_MONITOR,
	LAYER_LEARNING,
	ALL_LAYER_KINDS,
};

/* The order is from strictest to loosest, so that zeroed memory denies. */
enum verdict {
	VERDICT_DENY,
	VERDICT_ASK,
	VERDICT_ALLOW,
};

/* When a file has several names, the decision with the highest rank wins. */
enum rank {
	RANK_DEFAULT,
	RANK_PRIVATE,
	RANK_ALLOW,
	RANK_ASK,
	RANK_GRANT_OVER_ASK,
	RANK_SHIPPED_DENY,
	RANK_GRANT_OVER_DENY,
	RANK_DENY,
	RANK_FREE,
	RANK_CLOSED,
};

/* A decision is one word. Its rule counts from 1, and 0 means the default. */
#define DECISION(rank, verdict, rule) ((__u32)(rank) << 28 | (__u32)(verdict) << 26 | (rule))
#define DECISION_QUIET (1U << 25)
#define DECISION_RANK(decision) ((decision) >> 28)
#define DECISION_VERDICT(decision) ((decision) >> 26 & 3)
#define DECISION_RULE(decision) ((decision)&0xffffff)

#define DECISION_FREE DECISION(RANK_FREE, VERDICT_ALLOW, 0)

MATCH_INLINE bool decision_allows(__u32 decision)
{
	return DECISION_VERDICT(decision) == VERDICT_ALLOW;
}

/* Returns the decision of higher rank. A quiet rule in either turns an ask into a deny. */
MATCH_INLINE __u32 decision_merge(__u32 one, __u32 other)
{
	__u32 quiet = (one | other) & DECISION_QUIET;

	/* The bit of VERDICT_ASK lies just above DECISION_QUIET. */
	return ((one > other ? one : other) | quiet) & ~(quiet << 1);
}

/* A symbolic link here would redirect a protected name below it. */
#define STATE_GUARDS_NAMES (1U << 0)
/* If a name ends here, a second cursor starts at the record's fork (compile/fork.h). */
#define STATE_FORKS (1U << 1)
/* A cursor that a fork started can match nothing more from here. */
#define STATE_SPENT (1U << 2)
/* The record's private_read decides on reading a private file. */
#define STATE_HAS_PRIVATE (1U << 3)
/* The rule that denies reading spares the session's own files, which get this verdict. */
#define STATE_SPARES_OWN (1U << 4)
#define STATE_OWN_SHIFT 5
#define STATE_OWN_VERDICT(flags) ((flags) >> STATE_OWN_SHIFT & 3)

/* What a rule's 'when' can ask about a file. */
enum file_kind {
	FILE_ORDINARY,
	FILE_DIRECTORY,
	FILE_PRIVATE,
	FILE_OWN,
};

/* A private file is a regular file that only its owner can use, and that is not executable. */
MATCH_INLINE bool mode_is_private(__u32 mode)
{
	return (mode & 0170177) == 0100000;
}

/* What a policy says about the target that leads to a state. */
struct policy_record {
	union {
		__u32 decisions[TABLE_CLASSES];
		/* No port forks and no command is private, so these reuse the last two words. */
		struct {
			__u32 path_decisions[PATH_CLASSES];
			__u32 fork;
			__u32 private_read;
		};
	};
	/* Directories of equal shape have the same read, write and connect verdicts below them. */
	__u32 shape : 24;
	__u32 flags : 8;
	__u32 exec_shape : 24;
	__u32 exec_strictest : 4; /* bounds on the exec verdicts below */
	__u32 exec_loosest : 4;
};

/* Renaming this directory would change what a mount shows, or where. */
#define MOUNT_PINNED (1U << 0)

/* What the mount table says about a path inside one filesystem. */
struct mount_record {
	__u32 flags;
	/* This many chunks follow. They spell the mount points of this file or directory. */
	__u32 chunk_count;
	__u32 unused[6];
};

#define CHUNK_BYTES 30

/* A piece of a name. The first includes the '/'. The BPF stack is too small for a whole name. */
struct chunk {
	__u8 length;
	__u8 last;
	__u8 bytes[CHUNK_BYTES];
};

struct table_header {
	__u32 magic;
	__u32 start;
	__u32 first_record;
	__u32 record_count;
	/* Tells successive mount tables apart. */
	__u64 serial;
	__u32 has_forks;
	__u32 unused;
};

union table_record {
	struct table_header header; /* record 0 */
	struct policy_record policy;
	struct mount_record mount;
	struct chunk chunk;
};

struct table_page {
	union {
		__u32 cells[TABLE_PAGE_CELLS];
		union table_record records[TABLE_PAGE_RECORDS];
	};
};

_Static_assert(CLASS_LISTEN == PATH_CLASSES && TABLE_CLASSES == PATH_CLASSES + 2,
	       "a fork lies over the decision on listening");
_Static_assert(sizeof(union table_record) == 32, "a record is eight cells");
_Static_assert(sizeof(struct table_header) == STATE_DEAD * sizeof(__u32), "the header comes first");

/* A connect destination. IPv4 is held as ::ffff:a.b.c.d. */
struct destination {
	__u8 address[16] __attribute__((aligned(4)));
	__u16 port; /* host order */
	__u8 udp;
	__u8 unused;
};
