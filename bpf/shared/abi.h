/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the kernel programs and cordond exchange through maps. The maps outlive the daemon, so a
 * change to anything here, or in a header that it includes, needs a new ABI_VERSION. An upgrade
 * carries fields over by their names (daemon/kernel/inherit.c), so rename one whose meaning
 * changes.
 */
#pragma once

#include "shared/access.h"
#include "shared/channel.h"
#include "shared/layers.h"
#include "shared/mark.h"
#include "shared/placeholder.h"
#include "shared/relay.h"
#include "shared/role.h"

#define ABI_VERSION 10

/* All sessions lie below one cgroup, which is a child of the root. */
#define TREE_LEVEL 1

/* A session's slot is its index in the envelopes and tallies maps. Slot 0 is empty and denies. */
#define SESSION_SLOTS 4096
/* The slot and the id of the pseudo-session that applies `require` outside all sessions. */
#define OUTSIDE_SLOT (SESSION_SLOTS - 2)
#define SESSION_OUTSIDE (~1ULL)
/* Table slot 0 stays empty too. */
#define TABLE_SLOTS 16384
#define MOUNT_TABLE_SLOT TABLE_SLOTS

/* Every proc or sysfs is judged as the host's, under a number that no real device has. */
#define DEVICE_PROC 0xffffffffU
#define DEVICE_SYSFS 0xfffffffeU

#define FILESYSTEM_FOLDS (1U << 0)    /* every directory ignores case */
#define FILESYSTEM_ANY_ROOT (1U << 1) /* its only mount shows a dentry other than s_root */

/* A standard stream. Inode addresses get reused, so the number and generation count too. */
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

/* Flags a signal_owners entry of a standard stream. Such an entry must outlive the session. */
#define OWNER_ON_STREAM (1ULL << 63)
#define SIGNAL_OWNER_ENTRIES 8192

struct session_entry {
	__u64 id; /* the id of its cgroup, which the kernel never reuses */
	__u32 slot;
	__u32 uid;
	struct launch launch;
	__u32 depth; /* 1 for an outermost session */
	__u16 has_agent;
	__u16 role;		       /* of the process that is being judged */
	__u64 line[SESSION_MAX_DEPTH]; /* the ids from the outermost session to this one */
};

/* The map holds an entry once for each role, so that one pointer tells a program both. */
struct session_roles {
	struct session_entry as[ROLES];
};

/* A table never changes. It is named by its slot and by a serial that no later table gets. */
#define TABLE_NAME(serial, slot) ((__u64)(serial) << 24 | (slot))
#define TABLE_SERIAL(name) ((name) >> 24)
#define TABLE_SLOT(name) ((__u16)(name))
_Static_assert(MOUNT_TABLE_SLOT <= 0xffff, "a name has 16 bits for the slot");

/* The last page of a table. Tables that differ only there share one map for their other pages. */
struct own_page {
	struct table_page page;
	__u64 index;
};

/* The sets of tables: with every grant, without the next to expire, and without any that expire. */
enum envelope_row {
	ROW_ALL,
	ROW_LATER,
	ROW_LASTING,
	ENVELOPE_ROWS,
};

/*
 * The state of a session that cordond changes while it runs. Each word is written atomically, and
 * layer_at() says in which order. The id, the key and the words for undo are set before any process
 * enters the cgroup, and 'thaws' and 'has_answers' before a thaw, so the kernel's locks order
 * those.
 */
struct envelope {
	__u64 tables[ENVELOPE_ROWS][ENVELOPE_TABLES]; /* a TABLE_NAME() for each layer */
	__u64 deadline;	      /* the boot time from which ROW_LATER applies, or 0 */
	__u64 later_deadline; /* the same for ROW_LASTING, once the first deadline has passed */
	__u64 session;	      /* the session's id */
	__u64 digest_key[2];
	__u32 layers;	   /* a bit for each layer that is in force */
	__u32 asking;	   /* whether a call that meets an ask may wait for an answer */
	__u32 has_answers; /* whether the answers map has entries for this session */
	__u32 thaws;	   /* rises whenever cordond thaws a thread */
	__u64 vetter;	   /* the session whose launcher vets for this one, or 0 */
	__u32 stalled;	   /* cordond did not respond in time, so vetted changes fail at once */
	__u32 has_temporary_watched; /* the session has made a watched file in a TMPDIR */
	/* Undo is on if 'saver' names the outermost session, whose launcher has this channel. */
	__u64 saver;
	__u32 channel;
	__u32 saver_parent; /* the pid of that launcher */
	struct relay_ports relay;
	/* Only cordond reads these, after a restart. */
	__u64 revision;
	__u64 oldest_request;
};

#define CACHE_BITS 14
#define CACHE_CURSORS 6
#define BIRTH_BITS 13

/* The states that the path of one directory leads to in one table (path/cache.h). */
struct cache_entry {
	__u32 version; /* odd while it is being written */
	__u32 mount_state;
	__u64 directory;
	__u64 table;
	__u64 stamp;
	/* The state after the '/', and the accesses that most names get, or 0 (shortcut.h). */
	__u32 inside;
	__u32 usual;
	__u32 cursors[CACHE_CURSORS];
};

enum socket_role {
	SOCKET_CONTROL = 1,
	SOCKET_SESSION,
	SOCKET_ACCEPTED,
	SOCKET_INSIDERS, /* Only sessions may connect. */
};

/* cordond tags its listeners with this. The kernel tags each connection with who made it. */
struct socket_mark {
	__u64 role;
	__u64 session; /* 0 for a process outside all sessions */
	struct launch launch;
};

/*
 * Each word of tally.repeats holds the hash of a refusal above a count. The kernel takes an idle
 * word when it sends an event, and only counts further refusals with that hash. cordond collects
 * the counts and empties idle words. Both use compare-and-swap, so that no refusal is missed or
 * counted twice. No word of a tally vouches for another, so they need no order among them. The swap
 * does keep the taking of a word ahead of the event that names it.
 */
#define TALLY_REPEATS 32
#define REPEAT_HASH(word) ((__u32)((word) >> 32))
#define REPEAT_COUNT(word) ((__u32)(word))

struct tally {
	__u64 repeats[TALLY_REPEATS];
	__u64 bytes_sent;     /* to the ring, by the kernel */
	__u64 bytes_taken;    /* from the ring, by cordond */
	__u64 bytes_withheld; /* taken off the quota by cordond if the session floods the ring */
	__u64 lost;	      /* refusals that did not fit in the ring */
	__u64 signal_owners;
	__u64 made_ipc;	    /* whether ipc_makers may have entries for the session */
	__u64 owns_stream;  /* whether signal_owners may have some with OWNER_ON_STREAM */
	__u64 has_launched; /* whether the launcher's child has made its exec */
	/* Hashes of how the agent was started (hooks/agent.bpf.c), or 0 until it is. */
	__u64 agent_surroundings;
	__u64 agent_variables;
	__u64 agent_script;
	__u32 dns_window;
	__u32 dns_queries;
};

/* Cordon's DNS resolver, to which a session's traffic for port 53 is redirected. */
struct resolver {
	__u64 network_namespace; /* a cookie */
	__u32 port;		 /* on both loopback addresses, for UDP and TCP */
	__u32 unused;
};

/* The session that last sent to the resolver from one address and port. */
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

/* The host names that resolved to one address for one session, latest first. */
struct host {
	struct host_key key; /* lets a reader notice that the element's memory was reused */
	struct {
		__u8 length; /* 0 for none */
		/* A search domain gives a second spelling. In a longer one, its dot is a NUL. */
		__u8 other_length;
		char text[254];
	} names[HOST_NAMES];
	/* The IPv4 and the IPv6 address behind a placeholder whose name is approved, or zero. */
	__u32 real[2][4];
};

#define RING_BYTES (4U << 20)

#define REFUSAL_DIRECTORY (1U << 0)
#define REFUSAL_QUIET (1U << 1)
#define REFUSAL_NO_ACTOR (1U << 2) /* the current task did not cause the refusal */
#define REFUSAL_PRIVATE (1U << 3)
#define REFUSAL_OWN (1U << 4)
#define REFUSAL_BY_NAME (1U << 5) /* some layer does not allow the destination's address alone */
/* The name is the one that the connection's own bytes gave, and numbers[5] is its hash. */
#define REFUSAL_SENT_NAME (1U << 6)
#define REFUSAL_AS_AGENT (1U << 7) /* the table of AGENT_LAYER stood in for layer 0 */

/* The arguments after argv[0], in the caller's memory. */
struct command {
	__u64 words; /* the first pointer, or with no width the first of consecutive strings */
	__u32 count;
	__u32 width;
	__u64 hash;
};

struct refusal {
	/* The kernel address of the target's dentry or text. It is cleared in an event. */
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
/* As a repeat_index, this says that the record is a struct ask_event. */
#define EVENT_ASKS 0xfffffffeU
/* Likewise for a struct cut_event. */
#define EVENT_CUTS 0xfffffffdU

/* A refusal in the ring. The bytes of the target's name and then of the program's follow it. */
struct event {
	__u64 session;
	__u64 boot_time; /* nanoseconds */
	struct refusal refusal;
	__u32 pid;
	__u32 repeat_index; /* in the tally, or EVENT_UNCOUNTED or EVENT_ASKS */
	__u32 repeat_hash;
	__u32 unused;
	struct event_name target;
	struct event_name program;
};

/* A connection whose packets are now dropped. No program can reset one, so cordond does. */
struct cut_event {
	struct event event;
	struct destination source;
	struct destination target;
	__u64 cookie;
	__u32 interface;
	__u32 unused;
};

/* The payload holds two paths of PATH_MAX. Its last name may run past the end by NAME_BYTES. */
#define LARGE_PAYLOAD 8192
#define NAME_BYTES 256
#define ARGUMENT_BYTES 512

/* What a call asks for, and who waits for the answer. */
struct ask {
	__u64 digest;  /* SipHash-2-4 of a struct digest_head and the target's bytes */
	__u64 task;    /* 0 if the call could not wait */
	__u64 call;    /* a hash of the system call's registers, which a restart keeps */
	__u64 since;   /* boot time */
	__u64 follows; /* in a link or rename, the key of the answer that passed the first name */
	__u32 tid;
	__u32 argument_bytes; /* the full length of the process's arguments */
};

struct digest_head {
	struct destination destination; /* without the address if the target has a host name */
	__u32 device;
	__u32 process; /* for AGENT_LAYER, whose approval makes that one process the agent */
	__u32 class;
	__u16 kind;
	__u16 is_undo; /* an approval of the access itself does not waive its undo */
};

MATCH_INLINE void digest_head_fill(struct digest_head *head, const struct refusal *refusal,
				   __u32 device)
{
	*head = (struct digest_head){ .device = device,
				      .process = refusal->layer == AGENT_LAYER ?
							 refusal->numbers[5] :
							 0,
				      .class = refusal->class,
				      .kind = refusal->kind,
				      .is_undo = refusal->layer == UNDO_LAYER };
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
	/* The rest is for VET_LAYER only. The source is the old name in a rename or a link. */
	struct change_names change;
	struct event_name source;
	char source_bytes[LARGE_PAYLOAD / 2 + NAME_BYTES];
};

/* The context of cordon_measure_signal(), which finds the thread flag that a signal raises. */
struct signal_measurement {
	__u64 signal;
	__u64 flags_raised;
};

/* How long a thread waits to be parked. A daemon that takes longer is stopped or dead. */
#define PARK_DEADLINE_NS 5000000000ULL

#define ANSWER_ENTRIES 65536

/* A "no" covers a whole target, but a request and its approval cover one operation on it. */
MATCH_INLINE __u64 digest_with_operation(__u64 digest, __u32 operation)
{
	if (operation == OP_CREATE)
		operation = OP_OPEN;
	else if (operation == OP_MAP || operation == OP_EXEC_KILL)
		operation = OP_EXEC;
	else if (operation == OP_SEND || operation == OP_NAME)
		operation = OP_CONNECT;
	return digest + 1 + operation;
}

struct answer_key {
	__u64 session;
	__u64 digest;
	__u64 task; /* 0 for every thread */
};

struct answer_entry {
	__u64 call;    /* the call_hash() of the only call that it passes, or 0 for any */
	__u64 expires; /* boot time */
	__u32 reason;  /* why it refuses, or REASON_POLICY for an approval */
	__u32 used;    /* a bit for each enum site that it has passed */
	__u32 tid;     /* with a task in the key, as a later thread may get that address */
	__u32 unused;
};
