/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A mark is on a watched name whose contents nobody has vetted yet. Only the session that changes
 * those contents, and its launcher, can read what has that name or lies below it.
 *
 * cordond sets a mark before a change, and settles it when the launcher says so. So a mark stays
 * even if both of them die, and no watched file is ever changed without one.
 */
#pragma once

#include <linux/types.h>

#define MARK_SLOTS 16384
#define MARK_NAME_WORDS 4

/* The name of a session's TMPDIR starts with this. Nothing below such a name is vetted. */
#define SESSION_TMP_PREFIX "cordon-session."

/* A key names its directory by inode, and so follows renames. Similar names share a key. */
struct mark_key {
	__u64 directory; /* the number of its inode */
	__u32 device;
	__u32 generation;
	__u64 length;
	__u64 name[MARK_NAME_WORDS]; /* the first bytes, each with the bit of lower case set */
};

/* What a call does to a watched name. A mark's pass permits one such change. */
enum pass {
	PASS_NONE,
	PASS_CREATE, /* makes a regular file, after which the pass becomes PASS_FILL */
	PASS_FILL,   /* opens the file that the call has just made */
	PASS_WRITE,  /* opens or truncates a file that exists */
	PASS_MAKE,   /* makes a symbolic link or a FIFO */
	PASS_REMOVE,
	PASS_ARRIVE, /* renames or links a file to the name */
	PASS_LEAVE,
	PASS_DIRECTORY_ARRIVES,
	PASS_DIRECTORY_LEAVES,
	PASS_NEVER, /* makes a change that no pass can permit */
	PASS_AGAIN, /* changes a mode, owner or time, and must start again after any copy */
};

/* Flags an open whose descriptor can be mapped. On an overlay, no lease reveals a mapping. */
#define PASS_MAPPABLE 0x100

struct mark {
	__u64 session;
	__u64 launcher;	  /* its token in the launchers map */
	__u64 wait_until; /* until this boot time a reader waits, and later it is refused */
	/* One thread may make one change to one exact name. cordond sets the pass last. */
	__u64 task;
	__u64 name;
	__u32 pass;
	__u8 is_mappable; /* set by the kernel */
	__u8 is_directory;
	/*
	 * If this is 0, the name is settled. The mark then lingers for a reader that found the file
	 * before it was replaced, and makes that reader look the name up again.
	 */
	__u8 is_active;
	/* cordond sets this when it closes the mark, and clears it when it answers a PASS_AGAIN. */
	__u8 may_be_copied;
};

/*
 * The summary lets most opens skip the lookup of a mark. Every open on the machine reads it, so it
 * is a global variable, in a section whose map is pinned like the others.
 */
#define MARK_SUMMARY_SECTION ".data.marks"
struct mark_summary {
	union {
		__u64 any;
		struct {
			__u32 lengths; /* a bit for the length of each marked name, modulo 32 */
			/* Raised whenever a session makes a watched file in a TMPDIR. */
			__u32 temporary;
		};
	};
	__u32 directories;
	/* FMODE_WRITE once any session has had a file of its own (verdict/own.h), and 0 before. */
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
		__u64 name; /* d_name.hash_len, which tells apart the names that share a key */
		__u32 pass; /* PASS_NONE if this side is not watched */
		__u32 is_mappable;
	} names[CHANGE_SIDES];
};
