/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * The shortcut is the quick way to allow a file. It starts from the cached states of the file's
 * directory, and reads only the last name. It never refuses: whatever it does not allow, for any
 * reason, is judged in full by verdict/subject.h.
 *
 * In most directories, no rule can match a name unless it starts with one of a few bytes, such as
 * the '.' of ".env". A name is "usual" if it ends in the same state as one that no rule has heard
 * of. An entry holds the accesses that such a name gets, and a bit for each low nibble of a first
 * byte with which every name is usual by the first cursor.
 */
#pragma once

#include "path/cache.h"
#include "core/layer.h"

/* The depth limits for using a directory's cache entry, and for filling one without a walk. */
#define SHORTCUT_DEPTH 48
#define ROUTE_NAMES 14

#define NAME_HEAD_BYTES 7
/* A query holds a name of up to this many words, and every dentry one of up to that many. */
#define NAME_WORDS 5
#define DENTRY_NAME_WORDS 4

enum access {
	ACCESS_READ,
	ACCESS_WRITE,
	ACCESS_NAME, /* a write that makes or removes the name */
	ACCESS_EXEC,
	ACCESS_LOAD, /* opened by execve(), perhaps only as the ELF interpreter */
	ACCESS_MAP,
	ACCESS_CONNECT,
	ACCESS_MOVE, /* ACCESS_NAME and ACCESS_EXEC at once, and no mount pins the name */
};

/* The low byte has a bit for each access to a file, and the next byte the same for a directory. */
#define ACCESS_BIT(access, is_directory) (1U << (access) << 8 * (is_directory))

#define FILE_ACCESSES (ACCESS_BIT(0, true) - 1)
#define DIRECTORY_ACCESSES (FILE_ACCESSES << 8)

/* The bits that an entry's 'usual' needs, to give a name with this first byte the access. */
#define USUAL_BYTE(byte) (1U << 16 << (byte) % 16)
#define USUAL_BITS(wanted, first) ((wanted) | USUAL_BYTE((__u8)(first)))

/* The accesses that VET_LAYER must allow too. It is not asked about directories here. */
#define VETTED_ACCESSES                                                     \
	(ACCESS_BIT(ACCESS_WRITE, false) | ACCESS_BIT(ACCESS_NAME, false) | \
	 ACCESS_BIT(ACCESS_MOVE, false))

/* The layers besides the first that an access has to pass. */
static __always_inline __u32 other_layers(const struct envelope *envelope, __u32 wanted)
{
	return (envelope->layers & ~1U) | (wanted & VETTED_ACCESSES ? vet_layer_bit(envelope) : 0);
}

struct name {
	__u64 words[NAME_WORDS]; /* its first bytes. Those past its end are garbage */
	__u64 address;
	__u64 length; /* 0 until the name is filled in */
};

struct query {
	struct name name;
	__u64 directory;
	__u64 stamp;
	__u32 usual;  /* the USUAL_BITS() */
	__u16 wanted; /* an ACCESS_BIT() */
	__u16 kind;   /* FILE_PRIVATE or FILE_ORDINARY */
};

/* The path from the root of a filesystem to a directory, from which to fill its cache entries. */
struct route {
	__u64 directory;
	__u64 stamp;
	__u64 parent;
	__u64 parent_stamp;
	__u64 root;
	__u64 mount_serial;
	__u32 device;
	__u32 depth;
	/* Deepest first: the head of a short name, or a long one's address above its length. */
	__u64 names[ROUTE_NAMES];
};

/*
 * Feeds the query's name, once it is filled in, from a state that has read the '/'. Returns the new
 * state, with CURSOR_USUAL if the name is usual. Returns 0 for a long name, and in a table's own
 * page.
 */
#define CURSOR_USUAL 0x80000000U
__u32 query_feed(const struct query *query, __u32 slot, __u32 state);
/* These are state_allows() and state_is_silent() for a table's slot. */
__u32 slot_state_allows(__u32 slot, __u32 state);
int slot_state_is_silent(__u32 slot, __u32 state);
/* Whether the entry's layer allows the query, judging by the whole name. */
int shortcut_judge_name(const struct query *query, const struct cache_entry *entry, __u32 slot);
/* Returns the layers that are left, from the first whose entry does not allow the query. */
__u32 shortcut_judge_layers(const struct envelope *envelope, const struct query *query,
			    __u32 layers);
/* Fills the missing entries, if the directory has only one path. True if it filled any. */
int shortcut_fill(const struct envelope *envelope, const struct route *route, __u32 wanted);

/*
 * Finishes a locked entry that has its cursors and the mount table's state. The first cursor's
 * state after the '/' goes to 'inside', and each later cursor is replaced by that state.
 */
int shortcut_complete(struct cache_entry *entry, __u32 may_fold);

__u32 name_feed_bytes(__u32 slot, __u32 state, __u64 bytes, __u64 length);

/* Returns the mount table's record for a state. The chunks of its mount points follow *index. */
static __always_inline const struct mount_record *mount_record_at(table_t table, __u32 state,
								  __u32 *index)
{
	const union table_record *record;

	*index = state_record_index(table, state);
	record = table_record(table, *index);
	return record ? &record->mount : NULL;
}

/* This must allow no more than subject_check(), which also asks who owns a mapped file. */
static __always_inline __u32 accesses_allowed(__u32 read, __u32 write, __u32 exec)
{
	__u32 bits = 1U << ACCESS_READ;

	if (!decision_allows(read))
		return 0;
	if (decision_allows(write))
		bits |= 1U << ACCESS_WRITE | 1U << ACCESS_NAME;
	if (decision_allows(write) && decision_allows(exec))
		bits |= 1U << ACCESS_MOVE;
	if (decision_allows(exec))
		return bits | 1U << ACCESS_EXEC | 1U << ACCESS_LOAD | 1U << ACCESS_MAP;
	if (DECISION_RANK(exec) == RANK_DEFAULT)
		bits |= 1U << ACCESS_LOAD | (decision_allows(write) ? 0 : 1U << ACCESS_MAP);
	return bits;
}

static __always_inline __u32 record_allows(const struct policy_record *record, enum file_kind kind)
{
	return accesses_allowed(record_read(record, kind), record->decisions[CLASS_WRITE],
				record->decisions[CLASS_EXEC]);
}

/* The accesses that a state gives even to a private file. */
static __always_inline __u32 state_allows(table_t table, __u32 state)
{
	const union table_record *record = table_record(table, state_record_index(table, state));

	return record ? record_allows(&record->policy, FILE_PRIVATE) : 0;
}

/* Whether no rule decides. Then any other cursor's decisions win, or equal these. */
static __always_inline bool state_is_silent(table_t table, __u32 state)
{
	const union table_record *record = table_record(table, state_record_index(table, state));
	const struct policy_record *policy;

	if (!record)
		return false;
	policy = &record->policy;
	return DECISION_RANK(policy->decisions[CLASS_READ] | record_read(policy, FILE_PRIVATE) |
			     policy->decisions[CLASS_WRITE] | policy->decisions[CLASS_EXEC]) ==
	       RANK_DEFAULT;
}

static __always_inline bool entry_has_usual(const struct cache_entry *entry, __u32 usual)
{
	return (entry->usual & usual) == usual;
}

static __always_inline bool entry_allows_usual(const struct cache_entry *entry, __u32 usual)
{
	return entry_has_usual(entry, usual) && !entry->cursors[1];
}

/*
 * Like entry_allows_usual(), but reads the whole name. A table that forks mostly has one later
 * cursor, which says nothing about most files.
 */
static __always_inline bool entry_allows_plain(const struct cache_entry *entry, __u64 table,
					       const struct query *query)
{
	__u32 end;

	if (!(entry->usual & query->wanted))
		return false;
	if (!entry_has_usual(entry, query->usual)) {
		end = query_feed(query, TABLE_SLOT(table), entry->inside);
		if (!(end & CURSOR_USUAL) &&
		    !(end && (slot_state_allows(TABLE_SLOT(table), end) & query->wanted)))
			return false;
	}
	if (!entry->cursors[1])
		return true;
	end = query_feed(query, TABLE_SLOT(table), entry->cursors[1]);
	return (end & CURSOR_USUAL) || (end && slot_state_is_silent(TABLE_SLOT(table), end));
}

/* These two are those of core/moves.h, for a dentry that the verifier lets a program load from. */
static __always_inline __u32 dentry_sequence_begin(const struct dentry *dentry)
{
	__u32 sequence;

	barrier_all();
	sequence = dentry->d_seq.seqcount.sequence;
	fence();
	return sequence;
}

static __always_inline __u32 dentry_sequence_end(const struct dentry *dentry)
{
	__u32 sequence;

	fence();
	sequence = dentry->d_seq.seqcount.sequence;
	barrier_all();
	return sequence;
}

/*
 * Newer verifiers take d_name.name for a pointer, and older ones for a number. A route that held a
 * pointer for each long name would be checked once for every mix of long names and short ones.
 */
static __always_inline __u64 name_address(const struct dentry *dentry)
{
	return address_of(dentry->d_name.name);
}

/* Returns the room for a short name within the dentry, if the name's address is that. */
static __always_inline const volatile __u64 *name_room(const struct dentry *dentry, __u64 address)
{
	const void *room = dentry;

	if (bpf_core_field_exists(dentry->d_iname))
		room += field_offset(struct dentry, d_iname);
	else if (bpf_core_field_exists(((struct dentry___shortname *)0)->d_shortname))
		room += field_offset(struct dentry___shortname, d_shortname);
	else
		return NULL;
	/* libbpf would refuse a load that it sees, as the field's size differs by kernel. */
	barrier_var(room);
	if (address_of(room) != address)
		return NULL;
	__builtin_assume(room != NULL);
	return room;
}

/* Returns the first eight bytes of the name. Those past its end are garbage. */
static __always_inline __u64 name_head(const struct dentry *dentry)
{
	__u64 address = name_address(dentry);
	const volatile __u64 *room = name_room(dentry, address);

	return room ? *room : kernel_read(__u64, address);
}

/* The first word is there already. */
static __always_inline bool name_fill(struct name *name, const struct dentry *dentry)
{
	__u64 length = dentry->d_name.len;
	const volatile __u64 *room;

	name->address = name_address(dentry);
	name->length = length;
	if (length <= sizeof(*room))
		return true;
	room = name_room(dentry, name->address);
	if (room && length <= DENTRY_NAME_WORDS * sizeof(*room)) {
		for (int i = 1; i < DENTRY_NAME_WORDS; i++)
			name->words[i] = room[i];
		return true;
	}
	barrier_var(length);
	if (length > sizeof(name->words))
		return length < NAME_BYTES;
	return bpf_probe_read_kernel(name->words, length, (const void *)name->address) == 0;
}

/* Checks the stamp again. d_parent is read before d_seq, so an unchanged d_seq vouches for it. */
static __always_inline bool shortcut_holds(const struct dentry *at, __u64 expected)
{
	__u64 stamp = cache_stamp_begin(address_of(at), mount_serial());

#pragma unroll 7
	for (int i = 0; i <= SHORTCUT_DEPTH; i++) {
		const struct dentry *parent = at->d_parent;

		if (parent == at)
			return stamp == expected;
		stamp = hash_mix(stamp, dentry_sequence_end(at));
		at = parent;
	}
	return false;
}

/* Asks the first layer's entry and the other layers, and fills in only what they need to know. */
static __always_inline bool shortcut_judge(const struct envelope *envelope, __u32 others,
					   const struct cache_entry *entry, __u64 table,
					   struct query *query, const struct dentry *dentry)
{
	const struct inode *inode;
	bool is_plain;

	/* The first byte seldom does for the table of vetted names. */
	if (others && !(others >> VET_LAYER)) {
		others = shortcut_judge_layers(envelope, query, others);
		if (!others && entry_allows_usual(entry, query->usual))
			return true;
	}
	if (!name_fill(&query->name, dentry))
		return false;
	is_plain = entry_allows_plain(entry, table, query);
	if (is_plain && !others)
		return true;
	inode = dentry_inode(dentry);
	if (inode && mode_is_private(inode->i_mode))
		query->kind = FILE_PRIVATE;
	/* An empty directory can turn on case folding. No name is usual where that can happen. */
	if (!is_plain && ((dentry->d_parent->d_inode->i_flags & S_CASEFOLD) ||
			  !shortcut_judge_name(query, entry, TABLE_SLOT(table))))
		return false;
	return !others || !shortcut_judge_layers(envelope, query, others);
}

/* The two parts are not inline, so that their stack is free again for the full judgement. */
#define SHORTCUT_PART static __noinline __attribute__((unused))

/* This and all that it calls store only to the stack, so CPUs do not slow each other down. */
SHORTCUT_PART bool shortcut_try(const struct envelope *envelope, const struct dentry *dentry,
				__u32 wanted)
{
	__u32 sequence = dentry_sequence_begin(dentry) & ~1U, version, others, usual;
	const struct dentry *parent = dentry->d_parent;
	__u64 table = envelope_first_table(envelope), head, stamp;
	const struct cache_entry *entry = cache_entry_of(address_of(parent), table);

	if (!entry || parent == dentry)
		return false;
	version = cache_read_begin(entry);
	if (entry->directory != address_of(parent) || entry->table != table)
		return false;
	head = name_head(dentry);
	usual = USUAL_BITS(wanted, head);
	others = other_layers(envelope, wanted);
	if (__builtin_expect(others || !entry_allows_usual(entry, usual), false)) {
		struct query query = { .name.words = { head },
				       .directory = address_of(parent),
				       .stamp = entry->stamp,
				       .usual = usual,
				       .wanted = wanted };

		if (!shortcut_judge(envelope, others, entry, table, &query, dentry))
			return false;
	}
	stamp = entry->stamp;
	return cache_read_end(entry, version) && shortcut_holds(parent, stamp) &&
	       dentry_sequence_end(dentry) == sequence;
}

SHORTCUT_PART bool shortcut_prepare(const struct envelope *envelope, const struct dentry *at,
				    __u32 wanted)
{
	const struct super_block *sb = at->d_sb;
	struct route route = { 0 };
	__u32 depth;

	if (!cache_suits(sb->s_magic) || (bpf_core_field_exists(sb->s_encoding) && sb->s_encoding))
		return false;
	/* Otherwise the compiler keeps copies of the members, for which there is no stack. */
	asm volatile("" : : "r"(&route) : "memory");
	route.device = sb->s_dev;
	route.directory = address_of(at);
	route.root = address_of(sb->s_root);
	route.parent = address_of(at->d_parent);
	route.mount_serial = mount_serial();
	route.stamp = cache_stamp_begin(route.directory, route.mount_serial);
	route.parent_stamp = cache_stamp_begin(route.parent, route.mount_serial);
	for (depth = 0;; depth++) {
		/* The first of these also keeps the serial ahead of the mount table. */
		__u32 sequence = dentry_sequence_begin(at) & ~1U;
		const struct dentry *parent = at->d_parent;
		__u64 length;

		if (parent == at)
			break;
		if (depth == ROUTE_NAMES)
			return false;
		length = (__u8)at->d_name.len;
		route.stamp = hash_mix(route.stamp, sequence);
		if (depth)
			route.parent_stamp = hash_mix(route.parent_stamp, sequence);
		else if (address_of(parent) != route.parent)
			return false;
		route.names[depth] =
			(length > NAME_HEAD_BYTES ? name_address(at) : name_head(at)) << 8 | length;
		at = parent;
	}
	route.depth = depth;
	return address_of(at) == route.root && shortcut_fill(envelope, &route, wanted);
}

static __always_inline bool shortcut_allows_bit(const struct dentry *dentry, __u32 wanted)
{
	const struct envelope *envelope = envelope_current();

	return envelope && (shortcut_try(envelope, dentry, wanted) ||
			    (shortcut_prepare(envelope, dentry->d_parent, wanted) &&
			     shortcut_try(envelope, dentry, wanted)));
}

static __always_inline bool shortcut_allows(const struct dentry *dentry, enum access access,
					    __u16 type)
{
	return shortcut_allows_bit(dentry, ACCESS_BIT(access, type == S_IFDIR));
}
