/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the kernel programs and cordond exchange through maps. The maps outlive the daemon, so a
 * change to anything here, or in a header that it includes, needs a new ABI_VERSION.
 */
#pragma once

#include "shared/access.h"
#include "shared/layers.h"
#include "shared/mark.h"
#include "shared/placeholder.h"

#define ABI_VERSION 6

/* All sessions lie below one cgroup, which is a child of the root. */
#define TREE_LEVEL 1

/* A session's slot indexes the envelopes and the tallies. Slot 0 stays empty, and so denies. */
#define SESSION_SLOTS 4096
/* The slot and the id under which processes outside any session are refused a program. */
#define OUTSIDE_SLOT (SESSION_SLOTS - 2)
#define SESSION_OUTSIDE (~1ULL)
/* Table slot 0 stays empty too. */
#define TABLE_SLOTS 16384
#define MOUNT_TABLE_SLOT TABLE_SLOTS

/* Every proc and every sysfs is judged as the host's, under a device number that none has. */
#define DEVICE_PROC 0xffffffffU
#define DEVICE_SYSFS 0xfffffffeU

#define FILESYSTEM_FOLDS (1U << 0)    /* every directory ignores case */
#define FILESYSTEM_ANY_ROOT (1U << 1) /* the root of its only mount is not the superblock's */

/* The address alone would be reused once the inode is freed. */
struct stream {
	__u64 file;
	__u64 inode;
	__u64 number;
	__u32 generation;
	__u32 mode; /* FMODE_READ and FMODE_WRITE */
};

/* What a process had when it asked to enter a session. */
struct launch {
	struct stream streams[3];
	__u64 user_namespace_level;
};

/* Marks a signal owner on a standard stream. That file outlives the session, so its entry must. */
#define OWNER_ON_STREAM (1ULL << 63)
#define SIGNAL_OWNER_ENTRIES 8192

struct session_entry {
	__u64 id; /* that of the cgroup that holds its processes, which the kernel never reuses */
	__u32 slot;
	__u32 uid;
	struct launch launch;
	__u64 depth;		       /* 1 for an outermost one */
	__u64 line[SESSION_MAX_DEPTH]; /* the ids from the outermost session to this one */
};

/* A table never changes. Its name is a slot and a serial, which no later table has. */
#define TABLE_NAME(serial, slot) ((__u64)(serial) << 24 | (slot))
#define TABLE_SLOT(name) ((__u16)(name))
_Static_assert(MOUNT_TABLE_SLOT <= 0xffff, "a name has 16 bits for the slot");

/* Tables that differ only in their last page share one map of the others, and each has one of
 * these. */
struct own_page {
	struct table_page page;
	__u64 index;
};

/* Grants that expire are in the first row, and all but the first to go in the second. */
enum envelope_row {
	ROW_ALL,
	ROW_LATER,
	ROW_LASTING,
	ENVELOPE_ROWS,
};

/* What cordond can change while a session runs. It writes each word atomically. */
struct envelope {
	__u64 tables[ENVELOPE_ROWS][ENVELOPE_TABLES]; /* a table's name for each layer */
	__u64 deadline;	      /* boot time from which the second row is in force, or 0 */
	__u64 later_deadline; /* the same for the third. It counts once the first has passed. */
	__u64 session;	      /* its id */
	__u64 digest_key[2];
	__u32 layers;	   /* a bit for each that is in force */
	__u32 asking;	   /* a call that meets an ask waits */
	__u32 has_answers; /* in the answers map */
	__u32 thaws;	   /* rises whenever a thread is let go */
	__u64 vetter;	   /* the session whose launcher vets for this one, or 0 */
	__u32 stalled;	   /* cordond has left a change waiting, so the next ones fail at once */
	__u32 has_temporary_watched; /* it has made a watched file in a TMPDIR */
	/* For the next cordond. */
	__u64 revision;
	__u64 oldest_request;
};

#define CACHE_BITS 14
#define CACHE_CURSORS 6
#define BIRTH_BITS 13

/* Where the path of one directory leads in one table (cache.h). */
struct cache_entry {
	__u32 version; /* odd while it is being written */
	__u32 mount_state;
	__u64 directory;
	__u64 table;
	__u64 stamp;
	/* Unless 0: the state after the '/', and what most names there may have (shortcut.h). */
	__u32 inside;
	__u32 usual;
	__u32 cursors[CACHE_CURSORS];
};

enum socket_role {
	SOCKET_CONTROL = 1,
	SOCKET_SESSION,
	SOCKET_ACCEPTED,
};

/* cordond marks its listeners. The kernel marks each connection to them with who made it. */
struct socket_mark {
	__u64 role;
	__u64 session; /* 0 for a process outside */
	struct launch launch;
};

/*
 * A repeat word holds a hash of a refusal above a count. The kernel claims an idle word when it
 * sends an event, and only counts further refusals with that hash. cordond takes the counts and
 * empties idle words. Both use compare-and-swap, so that no refusal is missed or counted twice.
 */
#define TALLY_REPEATS 32
#define REPEAT_HASH(word) ((__u32)((word) >> 32))
#define REPEAT_COUNT(word) ((__u32)(word))

struct tally {
	__u64 repeats[TALLY_REPEATS];
	__u64 bytes_sent;     /* to the ring, by the kernel */
	__u64 bytes_taken;    /* from the ring, by cordond */
	__u64 bytes_withheld; /* by cordond, from the quota of a session that floods it */
	__u64 lost;
	__u64 signal_owners;
	__u64 made_ipc;
	__u32 dns_window;
	__u32 dns_queries;
};

/* Where a session's port 53 leads. */
struct resolver {
	__u64 network_namespace; /* a cookie */
	__u32 port;		 /* on both loopback addresses, for UDP and TCP */
	__u32 unused;
};

/* Who last sent to the resolver from one address and port. */
struct dns_client {
	__u64 session;
	__u64 time; /* monotonic nanoseconds */
};

struct host_key {
	__u64 session;
	__u8 address[16];
};

#define HOST_NAMES 7
#define HOST_ENTRIES 65536

/* The names by which one session came to an address, latest first. */
struct host {
	struct host_key key; /* again, as a replaced element's memory is reused at once */
	struct {
		__u8 length; /* 0 for none */
		char text[255];
	} names[HOST_NAMES];
	/* Where a placeholder leads once its name is approved: IPv4, then IPv6. Zero for nowhere.
	 */
	__u32 real[2][4];
};

#define RING_BYTES (4U << 20)

#define REFUSAL_DIRECTORY (1U << 0)
#define REFUSAL_QUIET (1U << 1)
#define REFUSAL_NO_ACTOR (1U << 2) /* the current task is a bystander */
#define REFUSAL_PRIVATE (1U << 3)
#define REFUSAL_OWN (1U << 4)

/* The arguments after argv[0], in the caller's memory. */
struct command {
	__u64 words; /* the first pointer, or with no width the first of consecutive strings */
	__u32 count;
	__u32 width;
	__u64 hash;
};

struct refusal {
	/* A dentry or a text in the kernel. It is cleared in an event. */
	__u64 object;
	union {
		__u32 numbers[6];
		struct command command;
		struct destination destination;
	};
	__u32 decision;
	__u8 class;
	__u8 operation;
	__u8 reason;
	__u8 kind;
	__u16 flags;
	__u16 layer;
	__u32 text_length;
};

/* A text, or a path inside a filesystem as "leaf/parent/grandparent/". */
struct event_name {
	__u32 device;
	__u16 length;
	__u16 truncated;
};

#define EVENT_UNCOUNTED 0xffffffffU
/* Not a refusal, but a struct ask_event. */
#define EVENT_ASKS 0xfffffffeU

/* The bytes of the target and then those of the program follow. */
struct event {
	__u64 session;
	__u64 boot_time; /* nanoseconds */
	struct refusal refusal;
	__u32 pid;
	__u32 repeat_index; /* or one of the above */
	__u32 repeat_hash;
	__u32 unused;
	struct event_name target;
	struct event_name program;
};

/* Holds two paths of PATH_MAX. A name may run past it by NAME_BYTES. */
#define LARGE_PAYLOAD 8192
#define NAME_BYTES 256
#define ARGUMENT_BYTES 512

/* What a call asks for, and who waits for the answer. */
struct ask {
	__u64 digest;  /* SipHash-2-4 of the head below, and then of the target's bytes */
	__u64 task;    /* 0 if the call could not wait */
	__u64 call;    /* a hash of the system call's registers, which a restart keeps */
	__u64 since;   /* boot time */
	__u64 follows; /* in a link or rename, the answer that passed the first name */
	__u32 tid;
	__u32 argument_bytes; /* of the process, in all */
};

struct digest_head {
	struct destination destination; /* with no address if it has a name */
	__u32 device;
	__u32 class;
	__u32 kind;
};

MATCH_INLINE void digest_head_fill(struct digest_head *head, const struct refusal *refusal,
				   __u32 device)
{
	*head = (struct digest_head){ .device = device,
				      .class = refusal->class,
				      .kind = refusal->kind };
	if (refusal->kind != TARGET_DESTINATION)
		return;
	if (!refusal->text_length)
		head->destination = refusal->destination;
	head->destination.port = refusal->destination.port;
	head->destination.udp = refusal->destination.udp;
}

struct ask_event {
	struct event event;
	char payload[LARGE_PAYLOAD + NAME_BYTES];
	struct ask ask;
	char arguments[ARGUMENT_BYTES];
	/* These are for VET_LAYER alone. The source is the old name in a rename or a link. */
	struct change_names change;
	struct event_name source;
	char source_bytes[LARGE_PAYLOAD / 2 + NAME_BYTES];
};

/* Which of a thread's flags a signal raises. It is the argument of a program, and in no map. */
struct signal_measurement {
	__u64 signal;
	__u64 flags_raised;
};

/* How long a thread waits to be parked. A daemon that takes longer is stopped or dead. */
#define PARK_DEADLINE_NS 5000000000ULL

#define ANSWER_ENTRIES 65536

/* A "no" is about a target, but a request and its approval are about one thing to do with it. */
MATCH_INLINE __u64 digest_with_operation(__u64 digest, __u32 operation)
{
	if (operation == OP_CREATE)
		operation = OP_OPEN;
	else if (operation == OP_MAP || operation == OP_EXEC_KILL)
		operation = OP_EXEC;
	else if (operation == OP_SEND)
		operation = OP_CONNECT;
	return digest + 1 + operation;
}

struct answer_key {
	__u64 session;
	__u64 digest;
	__u64 task; /* 0 for every thread */
};

struct answer_entry {
	__u64 call;    /* the only one that it passes, or 0 */
	__u64 expires; /* boot time */
	__u32 reason;  /* for refusing, or REASON_POLICY to pass */
	__u32 used;    /* a bit for each hook that it has passed */
};
