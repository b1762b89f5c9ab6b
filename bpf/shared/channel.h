/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A channel is the memory through which the kernel tells a session's saver what the session is
 * about to change, and through which the saver lets the call go on. cordond hands it to the
 * launcher, and takes no part afterwards.
 *
 * The user can write all of it. The kernel therefore uses it for nothing but that user's own undo,
 * and puts no address in it.
 */
#pragma once

#include <linux/types.h>

#define CHANNEL_SLOTS 4096
#define CHANNEL_NOTICES 128
#define CHANNEL_REPLIES 128
#define CHANNEL_PLACES 1024
#define CHANNEL_LABELS 8
#define CHANNEL_RETRIES 16
#define LABEL_BYTES 104

/*
 * The doorbell is a ring buffer whose records mean nothing. It is there to be polled. Where a page
 * is larger than this, it has one page.
 */
#define DOORBELL_BYTES 4096

/* A saver that shows no progress for this long counts as gone. */
#define SAVER_PATIENCE_NS 20000000000ULL

enum notice_kind {
	NOTICE_DIRECTORY, /* says where a directory is, before another notice refers to it */
	NOTICE_CREATE,
	NOTICE_CREATED, /* is the only one to come after the change: open() has made the file */
	NOTICE_WRITE,
	NOTICE_ATTRIBUTES,
	NOTICE_REMOVE,
	/* Each of these two has the old name, and a NOTICE_TARGET with the new one follows it. */
	NOTICE_MOVE,
	NOTICE_LINK,
	NOTICE_TARGET,
	NOTICE_OTHERS, /* someone outside the session changes a file that the session has changed */
	NOTICE_VOID,   /* the name moved while the notice was being written */
};

#define NOTICE_IS_UNSURE (1U << 0)  /* the name has not been looked up, and so may exist */
#define NOTICE_IS_UNNAMED (1U << 1) /* the file was reached by a name that has been removed */
#define NOTICE_HAS_LINKS (1U << 2)
#define NOTICE_HAS_WRITER (1U << 3) /* some other descriptor can write the file */
#define NOTICE_IS_WAIVED (1U << 4)  /* the user lets the call go on with nothing kept */
#define NOTICE_CAN_RESTART (1U << 5)
/* While it waits, the call holds the lock of the directory, or of the file. */
#define NOTICE_LOCKS_DIRECTORY (1U << 6)
#define NOTICE_LOCKS_FILE (1U << 7)

/* An id is a hash of what tells a file from all others, and is 0 where the name is free. */
struct notice_facts {
	__u64 file;
	__u64 directory; /* 0 for the root of a filesystem. A directory's attributes name itself. */
	__u64 place;	 /* a hash of the directory's path */
	__u64 number;	 /* of the file's inode */
	__u64 size;
	__s64 modified; /* nanoseconds */
	__s64 directory_modified;
	__u32 device;
	__u16 mode;
	__u8 kind;
	__u8 flags;
};

struct notice {
	__u64 sequence; /* its number plus 1, written last */
	__u64 call;	/* the key of the reply for which the call waits, or 0 */
	__u64 checkpoint;
	struct notice_facts facts;
	char name[256];
};

enum saver_reply {
	SAVER_PENDING,
	SAVER_KEPT,
	SAVER_LEFT_OUT,
	SAVER_AGAIN, /* the path has changed since the notice was written */
	SAVER_COPY,  /* the rename fails with EXDEV, so that the caller copies and removes */
	/* With each of these, the call becomes an ask. */
	SAVER_FILE_LIMIT,
	SAVER_SESSION_LIMIT,
	SAVER_DISK_FULL,
	SAVER_UNREADABLE,
	SAVER_NO_STORE,
	SAVER_GONE,
	SAVER_REPLIES,
};

#define SAVER_FIRST_FAILURE SAVER_FILE_LIMIT

/* A word of 'replies' has the call's key above an enum saver_reply. */
#define REPLY_MASK 15ULL
#define REPLY_INDEX(call) (((call) >> 32) % CHANNEL_REPLIES)
_Static_assert(SAVER_REPLIES <= REPLY_MASK + 1, "a reply has four bits");

/* A word of 'places' has a place that the saver has been told of, and perhaps this bit. */
#define PLACE_IS_LEFT_OUT 1ULL
#define PLACE_MASK PLACE_IS_LEFT_OUT
#define PLACE_INDEX(place) (((place) >> 32) % CHANNEL_PLACES)

enum saver_sleep {
	SAVER_AWAKE,
	SAVER_DOZES, /* it will look again soon, so only a call that waits has to ring */
	SAVER_SLEEPS,
};

/* What cordond says about a checkpoint. */
struct checkpoint_label {
	__u64 number;
	__u64 time;	 /* microseconds since 1970 */
	__u64 is_prompt; /* otherwise the user made it by hand */
	char text[LABEL_BYTES];
};

struct channel {
	/* The kernel writes these. */
	__u64 head; /* counts the notices that have been begun */
	__u64 lost; /* counts those that found no room, of calls that could not wait for it */
	__u64 seen_progress;
	__u64 seen_at;
	__u64 retried_at[CHANNEL_RETRIES]; /* when a thread that hashes here last got ESTALE */
	__u32 cpu;			   /* on which the latest call waits */
	/* The saver writes these. The kernel resets 'sleep' when it rings. */
	__u32 sleep;
	__u64 tail;
	__u64 progress;
	__u32 has_started; /* until then every call waits, as the launcher might die first */
	__u32 needs_locks; /* calls that wait let go of their locks meanwhile */
	__u32 failure;	   /* unless 0, nobody reads the notices, and this says why */
	/* cordond gives the channel to another session once neither process needs it. */
	__u32 launcher;
	__u32 saver;
	/* cordond writes these. */
	__u32 is_waived;
	__u64 session;
	__u64 checkpoint;
	struct checkpoint_label labels[CHANNEL_LABELS];

	__u64 replies[CHANNEL_REPLIES];
	__u64 places[CHANNEL_PLACES];
	struct notice notices[CHANNEL_NOTICES];
};

/* Only cordond reads this. A channel stays with its user, who may still have it mapped. */
struct channel_owner {
	__u32 channel_id; /* 0 while the slot is empty */
	__u32 doorbell_id;
	__u32 uid;
	__u32 unused;
};
