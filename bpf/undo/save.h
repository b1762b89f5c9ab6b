/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Has the session's saver keep what a call is about to change. These functions come last in a
 * hook, when the call has been allowed. Each returns 0 or the hook's error.
 *
 * A call waits only if something would be lost. It spins in the hook, because to park a thread
 * takes longer than to save a file. All else is told to the saver without waiting.
 *
 * A file that is kept or new is entered in changed_files. Further changes then cost one lookup,
 * and the same entry reveals a change by someone else.
 */
#pragma once

#include "core/thread.h"
#include "undo/facts.h"
#include "verdict/subject.h"

/* Deeper directories get their place from notice_introduce(). */
#define PLACE_DEPTH 16
/* Each round is one bpf_loop(), which takes a few seconds. */
#define SAVING_ROUNDS 4

/* The session has made the file, and nobody else has given it a name. */
#define CHANGED_FILE_IS_NEW 1ULL

/* One call on its way through the saver. */
struct saving {
	struct news news;
	__u64 saver;
	__u64 keys[2]; /* in changed_files, or 0 if the name has no regular file */
	__u64 since;
	__u64 thread_flags;
	int result; /* an enum saver_reply, or a negative errno */
	__u8 site;
	__u8 needs_reply;
	__u8 takes_spare;
	__u8 has_sent; /* since the call was last restarted */
};

/* Like channel_reserve(), but returns 0 if the call has to wait, or to introduce a directory. */
__u64 saving_reserve(struct saving *saving);
int saving_start(struct saving *saving);
/* Each of these two leaves the result in the saving. The first may sleep. */
int saving_wait_step(struct saving *saving);
int saving_try_step(struct saving *saving);
/* Notes the files as changed, if the result lets the call go on. Returns the result. */
int saving_finish(struct saving *saving);
/* Tells the file's session that the current task, which is not in it, changes the file. */
int saving_report_other(__u64 key, __u64 successor_key);
/* Whether the file's entry has CHANGED_FILE_IS_NEW, and the call that clears it. */
int changed_file_is_new(__u64 key);
int changed_file_share(__u64 key);

static __always_inline __u64 changed_file_key(const struct inode *inode)
{
	if (!inode || inode_type(inode) != S_IFREG)
		return 0;
	return inode_hash(inode->i_sb->s_dev, inode->i_ino, inode->i_generation) | 1;
}

/* Returns NULL unless the current task is in a session that has undo on. */
static __always_inline const struct envelope *envelope_saving(void)
{
	const struct envelope *envelope;

	if (bpf_get_current_ancestor_cgroup_id(TREE_LEVEL) != tree_id)
		return NULL;
	envelope = envelope_current();
	return envelope && envelope->saver ? envelope : NULL;
}

/* Returns the checkpoint plus 1 at which the session has made or kept the file, or 0. */
static __always_inline __u32 changed_file_check(const struct envelope *envelope,
						const struct inode *inode, __u64 key,
						__u64 successor_key)
{
	const struct changed_file *file = key ? bpf_map_lookup_elem(&changed_files, &key) : NULL;

	if (!file)
		return 0;
	if (envelope && file->saver == envelope->saver)
		return (file->inode & ~CHANGED_FILE_IS_NEW) == address_of(inode) ?
			       file->checkpoint :
			       0;
	saving_report_other(key, successor_key);
	return 0;
}

static __always_inline bool filesystem_has_files(const struct super_block *sb)
{
	unsigned long magic = sb->s_magic;

	return !(sb->s_flags & SB_NOUSER) && magic != PROC_SUPER_MAGIC && magic != SYSFS_MAGIC &&
	       magic != DEVPTS_SUPER_MAGIC && magic != MQUEUE_MAGIC;
}

/* Fills in a name, and returns the word of its place or 0. */
static __noinline __attribute__((unused)) __u64 changed_name_begin(struct changed_name *name,
								   const struct channel *channel,
								   const struct dentry *dentry,
								   const struct dentry *at)
{
	__u64 place = place_base(at->d_sb->s_dev, (__u32)channel->checkpoint), word;

	name->dentry = address_of(dentry);
	name->directory = address_of(at);
	for_rolled(int i = 0;; i++) {
		const struct dentry *parent = at->d_parent;
		const struct inode *inode = dentry_inode(at);

		if (i == PLACE_DEPTH || !inode)
			return 0;
		place += place_term(at->d_name.hash, inode->i_ino, inode->i_generation);
		if (parent == at)
			break;
		at = parent;
	}
	word = place_word(channel, place);
	name->place = place;
	name->is_introduced = word != 0;
	return word;
}

static __always_inline void saving_begin(struct saving *saving, const struct envelope *envelope,
					 const struct channel *channel, enum notice_kind kind,
					 enum site site)
{
	saving->news.channel = envelope->channel;
	saving->news.checkpoint = channel->checkpoint;
	saving->news.kind = kind;
	saving->saver = envelope->saver;
	saving->site = site;
}

static __always_inline bool site_can_sleep(enum site site)
{
	return site < SITE_BUSY || site == SITE_RECEIVE;
}

/* Returns 0 if the user has waived the undo of this call, and otherwise as hold_arm(). */
static __always_inline int saving_ask(__u64 dentry, __u32 failure, enum operation operation,
				      enum site site)
{
	const struct session_entry *session = session_without_role();
	const struct envelope *envelope = session ? envelope_of(session) : NULL;
	const struct channel *channel = envelope ? channel_at(envelope->channel) : NULL;
	struct refusal refusal = {
		.object = dentry,
		.decision = DECISION(RANK_ASK, VERDICT_ASK, failure - SAVER_FIRST_FAILURE + 1),
		.class = CLASS_WRITE,
		.operation = operation,
		.kind = TARGET_FILE,
		.layer = UNDO_LAYER,
	};

	if (!channel)
		return -EACCES;
	return channel->is_waived ? 0 : hold_arm(session, &refusal, site);
}

/*
 * The judge of a call and its ask each need most of the stack. So the struct saving lives in a
 * function of its own, which runs once, and again with the waiver if an ask has given one.
 */
#define SAVING_PART static __noinline __attribute__((unused))

#define DEFINE_SAVING(name, step)                                                               \
	static __attribute__((unused)) long name##_callback(__u32 index, struct saving *saving) \
	{                                                                                       \
		return loop_result(step(saving));                                               \
	}                                                                                       \
                                                                                                \
	SAVING_PART int name(__u32 how, const struct dentry *dentry, const struct inode *inode, \
			     const struct dentry *target)                                       \
	{                                                                                       \
		struct saving saving = { 0 };                                                   \
                                                                                                \
		if (!saving_prepare(&saving, how, dentry, inode, target))                       \
			return SAVER_KEPT;                                                      \
		if (saving_tell_at_once(&saving, dentry, target))                               \
			return saving_finish(&saving);                                          \
		saving_start(&saving);                                                          \
		for_rolled(int i = 0; i < SAVING_ROUNDS; i++)                                   \
			if (bpf_loop(MAX_TURNS, name##_callback, &saving, 0) != MAX_TURNS)      \
				break;                                                          \
		return saving_finish(&saving);                                                  \
	}

/* One word has the kind of notice, its flags, the site, and the type of a file to be made. */
#define SAVING_HOW(kind, flags, site, type) ((kind) | (site) << 4 | (type) | (flags) << 16)

/* Returns whether the saver has to hear of the call. */
SAVING_PART bool saving_prepare(struct saving *saving, __u32 how, const struct dentry *dentry,
				const struct inode *inode, const struct dentry *target)
{
	const struct envelope *envelope = envelope_saving();
	const struct inode *replaced = target ? dentry_inode(target) : NULL;
	struct changed_name *names = saving->news.names;
	__u32 kind = how & 15, source_at, target_at, now;
	const struct channel *channel;
	bool is_in_place = kind == NOTICE_WRITE || kind == NOTICE_ATTRIBUTES;
	__u64 word;

	if (!envelope && kind == NOTICE_LINK)
		changed_file_share(changed_file_key(inode));
	if (!envelope && (kind == NOTICE_CREATE || kind == NOTICE_LINK))
		return false;
	if (task_acts_for_filesystem())
		return false;
	saving->keys[0] = changed_file_key(inode);
	saving->keys[1] = changed_file_key(replaced);
	source_at = changed_file_check(envelope, inode, saving->keys[0], 0);
	target_at = changed_file_check(envelope, replaced, saving->keys[1], saving->keys[0]);
	channel = envelope ? channel_at(envelope->channel) : NULL;
	if (!channel)
		return false;
	now = channel->checkpoint + 1;
	if (is_in_place && (source_at == now || !inode || !inode->i_nlink))
		return false;
	if (!filesystem_has_files(dentry->d_sb))
		return false;

	word = changed_name_begin(&names[0], channel, dentry,
				  is_in_place && inode_type(inode) == S_IFDIR ? dentry :
										dentry->d_parent);
	if (target && address_of(target->d_parent) == names[0].directory) {
		names[1] = names[0];
		names[1].dentry = address_of(target);
	} else if (target) {
		word &= changed_name_begin(&names[1], channel, target, target->d_parent);
	}
	/* A file with several names may have another that is not left out. */
	if ((word & PLACE_IS_LEFT_OUT) && !(is_in_place && saving->keys[0] && inode->i_nlink > 1))
		return false;

	saving_begin(saving, envelope, channel, kind, how >> 4 & 31);
	saving->news.flags = how >> 16;
	names[0].mode = how & S_IFMT;
	names[0].own_writers = kind == NOTICE_WRITE;
	if (kind >= NOTICE_WRITE && kind <= NOTICE_MOVE && !(saving->news.flags & NOTICE_IS_WAIVED))
		saving->needs_reply = source_at != now || (replaced && target_at != now);
	/* The saver knows each name of a new file, so the entry can stay for those left. */
	if (kind == NOTICE_REMOVE && source_at == now && inode && inode->i_nlink > 1 &&
	    changed_file_is_new(saving->keys[0]))
		saving->keys[0] = 0;
	return true;
}

/* Fills in what notice_write() does, but for the kind. Returns the directory that it has read. */
SAVING_PART __u64 notice_fill(struct notice *notice, const struct news *news,
			      const struct changed_name *name, struct dentry *dentry)
{
	struct dentry *directory = name->directory == name->dentry ? dentry : dentry->d_parent;

	notice->call = 0;
	notice->checkpoint = news->checkpoint;
	notice->facts.place = name->place;
	facts_read_directory(&notice->facts, directory, true);
	notice_read_file(notice, news, name, dentry, true);
	return address_of(directory);
}

/*
 * Most notices need no reply, and are about a directory that the saver knows. They are written here
 * from the hook's own dentries. Returns false if the call has to take the general way.
 */
SAVING_PART bool saving_tell_at_once(struct saving *saving, const struct dentry *dentry,
				     const struct dentry *target)
{
	struct news *news = &saving->news;
	struct channel *channel = channel_at(news->channel);
	struct notice *notice;
	__u64 sequence;
	bool is_whole;

	/* As in notice_send(), the name must stay put from before the notice gets its place. */
	news->moves = dentry_sequence_begin(dentry) & ~1U;
	sequence = channel ? saving_reserve(saving) : 0;
	if (!sequence)
		return false;
	if (target) {
		notice = &channel->notices[sequence % CHANNEL_NOTICES];
		notice_fill(notice, news, &news->names[1], (struct dentry *)target);
		notice->facts.kind = NOTICE_TARGET;
		notice_publish(news->channel, channel, notice, sequence + 1);
	}
	notice = &channel->notices[(sequence - 1) % CHANNEL_NOTICES];
	is_whole = notice_fill(notice, news, &news->names[0], (struct dentry *)dentry) ==
			   news->names[0].directory &&
		   dentry_sequence_end(dentry) == news->moves;
	news->file = notice->facts.file;
	notice->facts.kind = is_whole ? news->kind : NOTICE_VOID;
	notice_publish(news->channel, channel, notice, sequence);
	if (is_whole)
		saving->result = SAVER_KEPT;
	else
		news->names[0].is_introduced = news->names[1].is_introduced = false;
	return is_whole;
}

DEFINE_SAVING(saving_sleep, saving_wait_step)
DEFINE_SAVING(saving_hurry, saving_try_step)

static __always_inline int saving_tell(enum notice_kind kind, __u32 flags, __u16 type,
				       const struct dentry *dentry, const struct inode *inode,
				       const struct dentry *target, enum site site)
{
	__u32 how = SAVING_HOW(kind, flags, site, type);

	return site_can_sleep(site) ? saving_sleep(how, dentry, inode, target) :
				      saving_hurry(how, dentry, inode, target);
}

/* These two are not inline, for the same reason. */
SAVING_PART int saving_ask_and_sleep(__u64 dentry, __u32 failure, __u32 operation, __u32 site)
{
	int r = saving_ask(dentry, failure, operation, site);

	return r == HOLD_ARMED ? hold_sleep(session_without_role(), hold_current()) : r;
}

SAVING_PART int saving_ask_and_restart(__u64 dentry, __u32 failure, __u32 operation, __u32 site)
{
	int r = saving_ask(dentry, failure, operation, site);

	return r == HOLD_ARMED ? hold_signal_self(session_without_role(), hold_current()) : r;
}

static __always_inline int saving_conclude(enum notice_kind kind, const struct dentry *dentry,
					   const struct inode *inode, const struct dentry *target,
					   enum operation operation, enum site site)
{
	__u64 asked;
	int r = 0;

	for_rolled(__u32 flags = 0; flags <= NOTICE_IS_WAIVED; flags += NOTICE_IS_WAIVED) {
		r = saving_tell(kind, flags, 0, dentry, inode, target, site);
		if (r < SAVER_FIRST_FAILURE || flags)
			break;
		asked = address_of(target && dentry_inode(target) ? target : dentry);
		r = site_can_sleep(site) ? saving_ask_and_sleep(asked, r, operation, site) :
					   saving_ask_and_restart(asked, r, operation, site);
		if (r)
			break;
	}
	return r < 0 ? r : r == SAVER_COPY ? -EXDEV : 0;
}

static __always_inline int save_change(enum notice_kind kind, const struct dentry *dentry,
				       const struct inode *inode, enum operation operation,
				       enum site site)
{
	return saving_conclude(kind, dentry, inode, NULL, operation, site);
}

/* The kind is NOTICE_MOVE or NOTICE_LINK. */
static __always_inline int save_move(enum notice_kind kind, const struct dentry *old,
				     const struct dentry *new, enum site site)
{
	int r;

	if (kind == NOTICE_MOVE)
		return saving_conclude(kind, old, old->d_inode, new, OP_RENAME, site);
	r = saving_tell(kind, 0, 0, old, old->d_inode, new, site);
	return r < 0 ? r : 0;
}

static __always_inline int save_creation(const struct dentry *dentry, __u16 type, enum site site)
{
	int r = saving_tell(NOTICE_CREATE, 0, type, dentry, NULL, NULL, site);

	return r < 0 ? r : 0;
}
