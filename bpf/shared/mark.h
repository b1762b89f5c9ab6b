/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A mark is on a watched name whose contents nobody has vetted yet. Only the session that changes
 * them, and its launcher, can read what has that name or lies below it.
 *
 * cordond sets a mark before a change, and settles it when the launcher says so. So a mark outlasts
 * both of them, and no file is ever changed without one.
 */
#pragma once

#include <linux/types.h>

#define MARK_SLOTS 16384
#define MARK_NAME_WORDS 4

/* A session's TMPDIR has a name that starts so. Nothing below such a name is vetted. */
#define SESSION_TMP_PREFIX "cordon-session."

/* It follows its directory through renames. Names that look alike share one. */
struct mark_key {
	__u64 directory; /* the number of its inode */
	__u32 device;
	__u32 generation;
	__u64 length;
	__u64 name[MARK_NAME_WORDS]; /* the first bytes, each with the bit of lower case set */
};

/* What a call does to a watched name. */
enum pass {
	PASS_NONE,
	PASS_CREATE, /* makes a regular file, after which the pass turns into the next */
	PASS_FILL,   /* opens the file that it has just made */
	PASS_WRITE,  /* opens or truncates a file that exists */
	PASS_MAKE,   /* makes a symbolic link or a FIFO */
	PASS_REMOVE,
	PASS_ARRIVE, /* renames or links a file to it */
	PASS_LEAVE,
	PASS_DIRECTORY_ARRIVES,
	PASS_DIRECTORY_LEAVES,
	PASS_NEVER,
	PASS_KINDS,
};

/* With an open: the descriptor can be mapped, and on an overlay no lease tells of that. */
#define PASS_MAPPABLE 0x100

struct mark {
	__u64 session;
	__u64 launcher;	  /* its token */
	__u64 wait_until; /* the boot time up to which a reader waits, and is not refused */
	/* One thread may make one change to one exact name. cordond sets the pass last. */
	__u64 task;
	__u64 name;
	__u32 pass;
	__u8 is_mappable; /* set by the kernel */
	__u8 is_directory;
	/*
	 * Otherwise the name is settled, and the mark lingers for a reader that had found the file
	 * before it was replaced. That one is sent to look the name up again.
	 */
	__u8 is_active;
	__u8 unused;
};

/*
 * It lets most opens do without a lookup. Every open on the machine reads it, so it is a variable,
 * in a section whose map is pinned like the others.
 */
#define MARK_SUMMARY_SECTION ".data.marks"
struct mark_summary {
	union {
		__u64 any;
		struct {
			__u32 lengths; /* a bit for each marked name's, modulo 32 */
			/* Raised whenever a session makes a watched file in a TMPDIR. */
			__u32 temporary;
		};
	};
	__u32 directories;
	/* The opens that end a file's being a session's own: none until there has been such a file.
	 */
	__u32 own_modes;
};

enum change_side {
	CHANGE_TARGET,
	CHANGE_SOURCE,
	CHANGE_SIDES,
};

/* The watched names of one call. */
struct change_names {
	struct change_name {
		struct mark_key key;
		__u64 name; /* the kernel's hash of it, which tells it from those that look alike */
		__u32 pass; /* PASS_NONE if this side is not watched */
		__u32 is_mappable;
	} names[CHANGE_SIDES];
};
