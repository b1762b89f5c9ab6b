/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "undo/save.h"

#include "core/thread.h"

/* These notices stay free for calls that can neither wait nor be restarted. */
#define SPARE_NOTICES (CHANNEL_NOTICES / 4)

/*
 * The saver may be blocked by a lock that a waiting call holds. So the call starts again after a
 * while, and after a longer one if its program would notice.
 */
#define RESTART_NS 5000000ULL
#define NOTICED_RESTART_NS 500000000ULL

/* A wait that begins this soon after the thread's ESTALE may be that of the same system call. */
#define RETRY_NS 10000000000ULL

enum progress {
	PROGRESS_DONE,
	PROGRESS_MADE,
	PROGRESS_WAITS,
};

/* The key stays the same when the call is restarted, and is not the same for a later call. */
static __always_inline __u64 saving_key(const struct saving *saving)
{
	const struct news *news = &saving->news;
	__u64 key = hash_mix(bpf_get_current_pid_tgid(), (__u64)news->checkpoint << 8 | news->kind);

	for (int i = 0; i < 2; i++) {
		struct dentry *dentry = (struct dentry *)news->names[i].dentry;

		if (!dentry)
			break;
		key = hash_mix(key, BPF_CORE_READ(dentry, d_name.hash_len));
		key = hash_mix(key, saving->keys[i] ?: BPF_CORE_READ(dentry, d_inode, i_ino));
	}
	return (key | (REPLY_MASK + 1)) & ~REPLY_MASK;
}

/* A restart would use up the approvals and the passes that a thread with a hold may have. */
__noinline int saving_assess(struct saving *saving)
{
	__u32 site;

	if (!saving)
		return 0;
	site = saving->site;
	if (site != SITE_OPEN && site != SITE_RECEIVE && site != SITE_CREATE &&
	    site != SITE_SYMLINK)
		saving->news.flags |= NOTICE_LOCKS_FILE;
	if (saving->news.kind != NOTICE_CREATED && saving->news.kind != NOTICE_WRITE &&
	    saving->news.kind != NOTICE_ATTRIBUTES)
		saving->news.flags |= NOTICE_LOCKS_DIRECTORY;
	if (saving->news.kind != NOTICE_CREATED && call_can_restart(site) &&
	    (site == SITE_BUSY || !hold_current()))
		saving->news.flags |= NOTICE_CAN_RESTART;
	return 0;
}

/* Whether a restart would run a signal handler, or could make the user answer twice. */
static __always_inline bool restart_is_costly(void)
{
	return hold_current() || thread_notices_interrupt();
}

/* Even `git status` makes a file like .git/index.lock. Nothing is lost if no saver hears of it. */
__noinline int dentry_is_lock(__u64 address)
{
	struct dentry *dentry = (struct dentry *)address;
	__u32 length = BPF_CORE_READ(dentry, d_name.len);
	__u64 end = (__u64)BPF_CORE_READ(dentry, d_name.name) + length;

	return length > 5 && kernel_read(char, end - 5) == '.' &&
	       kernel_read(__be32, end - 4) == bpf_htonl('l' << 24 | 'o' << 16 | 'c' << 8 | 'k') &&
	       kernel_read(char, (__u64)BPF_CORE_READ(dentry, d_parent, d_name.name)) == '.';
}

__noinline __u64 saving_reserve(struct saving *saving)
{
	const struct channel *channel = saving ? channel_at(saving->news.channel) : NULL;
	const struct changed_name *names;

	if (!channel || saving->needs_reply || !channel->has_started || channel->failure)
		return 0;
	names = saving->news.names;
	if (!names[0].is_introduced || (names[1].dentry && !names[1].is_introduced))
		return 0;
	return channel_reserve(saving->news.channel, names[1].dentry ? 2 : 1, SPARE_NOTICES);
}

__noinline int saving_start(struct saving *saving)
{
	const struct channel *channel = saving ? channel_at(saving->news.channel) : NULL;

	if (!channel)
		return 0;
	saving->thread_flags = thread_flags();
	/* Waiting for the saver's start is not worth such a restart. */
	if (!saving->needs_reply &&
	    (channel->has_started || dentry_is_lock(saving->news.names[0].dentry) ||
	     (saving->site == SITE_BUSY && restart_is_costly())))
		return 0;
	saving->news.call = saving_key(saving);
	return saving_assess(saving);
}

static __always_inline int saving_end(struct saving *saving, int result)
{
	if (result >= SAVER_FIRST_FAILURE && !saving->needs_reply)
		result = SAVER_KEPT;
	saving->result = result;
	return PROGRESS_DONE;
}

__noinline int saving_stall(struct saving *saving)
{
	volatile struct channel *channel = saving ? channel_at(saving->news.channel) : NULL;
	__u64 now = bpf_ktime_get_ns(), progress;
	bool has_progressed;

	if (!channel)
		return PROGRESS_DONE;
	progress = channel->progress;
	if (!saving->since && !saving->news.call)
		saving_assess(saving);
	if (!saving->since)
		saving->since = now;
	/* The fences keep a thread from seeing new progress with the time of the old. */
	has_progressed = channel->seen_progress != progress;
	fence();
	if (has_progressed) {
		channel->seen_at = now;
		fence();
		channel->seen_progress = progress;
	} else if ((__s64)(now - channel->seen_at) > (__s64)SAVER_PATIENCE_NS) {
		return saving_end(saving, SAVER_GONE);
	}
	channel_ring(saving->news.channel, SAVER_DOZES);
	return PROGRESS_WAITS;
}

static __always_inline bool word_answers(__u64 word, __u64 call)
{
	return (word & ~REPLY_MASK) == call && (word & REPLY_MASK) != SAVER_PENDING;
}

static __always_inline int saving_repeat(struct news *news)
{
	news->names[0].is_introduced = news->names[1].is_introduced = false;
	return PROGRESS_MADE;
}

/* Does the next thing that needs no waiting. */
static __always_inline int saving_advance(struct saving *saving, __u32 spare)
{
	struct channel *channel = saving ? channel_at(saving->news.channel) : NULL;
	struct news *news;
	volatile __u64 *word;
	__u64 seen;

	if (!channel)
		return PROGRESS_DONE;
	news = &saving->news;
	word = &channel->replies[REPLY_INDEX(news->call)];
	seen = news->call ? *word : 0;
	if (seen && word_answers(seen, news->call)) {
		/* The saver released the reply when it had read the file and updated 'places'. */
		fence();
		*word = 0;
		/* Other calls may have come between, while this one had let go of its locks. */
		if ((seen & REPLY_MASK) == SAVER_KEPT && !saving->has_sent &&
		    (news->flags & NOTICE_LOCKS_DIRECTORY)) {
			news->call = 0;
			return PROGRESS_MADE;
		}
		if ((seen & REPLY_MASK) != SAVER_AGAIN)
			return saving_end(saving, seen & REPLY_MASK);
		return saving_repeat(news);
	}
	if (channel->failure)
		return saving_end(saving, channel->failure == SAVER_SESSION_LIMIT ?
						  SAVER_SESSION_LIMIT :
						  SAVER_GONE);
	/* The word may also be that of another call, which has come first. */
	if (seen && (seen & REPLY_MASK) == SAVER_PENDING)
		return saving_stall(saving);

	if (!news->names[0].is_introduced)
		return notice_introduce(news, &news->names[0], spare) ? PROGRESS_MADE :
									saving_stall(saving);
	if (news->names[1].dentry && !news->names[1].is_introduced)
		return notice_introduce(news, &news->names[1], spare) ? PROGRESS_MADE :
									saving_stall(saving);
	if (!notice_send(news, spare))
		return saving_stall(saving);
	saving->has_sent = true;
	if (news->call)
		return PROGRESS_MADE;
	return news->is_void ? saving_repeat(news) : saving_end(saving, SAVER_KEPT);
}

/* Whether the call should leave the kernel now, and come back. */
__noinline int saving_should_restart(const struct saving *saving)
{
	const struct channel *channel = saving ? channel_at(saving->news.channel) : NULL;
	__u64 waited, flags = thread_flags();

	if (!channel)
		return false;
	waited = bpf_ktime_get_ns() - saving->since;
	if ((flags & signal_pending_flag) || waited > NOTICED_RESTART_NS ||
	    (channel->needs_locks && (saving->news.flags & NOTICE_LOCKS_FILE)))
		return true;
	/*
	 * A flag that yielding has not cleared asks for lazy preemption. The saver then waits for
	 * this CPU, and would get it only at the next tick.
	 */
	return (waited > RESTART_NS || (flags & ~saving->thread_flags)) &&
	       !thread_notices_interrupt();
}

/* The saver may need the directory's lock several times. That is worth a pass, or an approval. */
__noinline int saving_must_yield(const struct saving *saving)
{
	return saving && (saving->news.flags & NOTICE_LOCKS_DIRECTORY) &&
	       bpf_ktime_get_ns() - saving->since > NOTICED_RESTART_NS &&
	       call_can_restart(saving->site);
}

static __always_inline __u64 *thread_retried_at(struct channel *channel)
{
	return &channel->retried_at[bpf_get_current_pid_tgid() % CHANNEL_RETRIES];
}

/* On ESTALE, a call lets go of its locks and tries again. A second one would reach the program. */
__noinline int saving_should_retry(const struct saving *saving)
{
	struct channel *channel = saving ? channel_at(saving->news.channel) : NULL;
	__u64 now = bpf_ktime_get_ns(), *retried_at;

	if (!channel || !(saving->news.flags & NOTICE_LOCKS_DIRECTORY) ||
	    saving->site == SITE_CREATE || now - saving->since <= NOTICED_RESTART_NS)
		return false;
	retried_at = thread_retried_at(channel);
	if (*retried_at && (__s64)(saving->since - *retried_at) < (__s64)RETRY_NS)
		return false;
	*retried_at = now;
	return true;
}

__noinline int saving_wait_step(struct saving *saving)
{
	int progress = saving_advance(saving, SPARE_NOTICES);
	struct channel *channel;

	if (!saving || progress != PROGRESS_WAITS)
		return progress == PROGRESS_DONE;
	thread_yield();
	channel = channel_at(saving->news.channel);
	if (!channel)
		return true;
	/* The next step may find the reply, or room for its notice. */
	if (saving->news.call ?
		    word_answers(
			    *(volatile __u64 *)&channel->replies[REPLY_INDEX(saving->news.call)],
			    saving->news.call) :
		    channel->head - channel->tail < CHANNEL_NOTICES / 2)
		return false;
	if (saving->news.flags & NOTICE_CAN_RESTART) {
		if (saving_should_restart(saving) && thread_interrupt())
			saving->result = -ERESTARTNOINTR;
	} else if (saving_must_yield(saving) && thread_interrupt()) {
		saving->result = -ERESTARTNOINTR;
	} else if (saving_should_retry(saving)) {
		saving->result = -ESTALE;
	}
	return saving->result != 0;
}

/* A call that cannot be restarted takes the spare notices, and goes on without a reply. */
__noinline int saving_try_step(struct saving *saving)
{
	struct channel *channel;
	int progress;

	if (!saving)
		return true;
	progress = saving_advance(saving, saving->takes_spare ? 0 : SPARE_NOTICES);
	channel = channel_at(saving->news.channel);
	if (!channel || progress != PROGRESS_WAITS)
		return progress != PROGRESS_MADE;
	if ((saving->needs_reply || saving->takes_spare || !restart_is_costly()) &&
	    call_can_restart(SITE_BUSY) && thread_interrupt()) {
		saving->result = -ERESTARTNOINTR;
		return true;
	}
	if (saving->needs_reply)
		return !saving_end(saving, SAVER_GONE);
	if (!saving->takes_spare) {
		saving->takes_spare = true;
		return false;
	}
	if (!saving->news.file)
		__sync_fetch_and_add(&channel->lost, 1);
	return !saving_end(saving, SAVER_KEPT);
}

/* A loop that has run out leaves no result, which counts as a saver that is gone. */
__noinline int saving_finish(struct saving *saving)
{
	struct changed_file file = { 0 };
	struct dentry *dentry;
	__u64 key;
	__u8 kind;

	if (!saving)
		return SAVER_GONE;
	if (!saving->result)
		saving->result = saving->needs_reply ? SAVER_GONE : SAVER_LEFT_OUT;
	kind = saving->news.kind;
	if (saving->result != SAVER_KEPT || kind == NOTICE_LINK)
		return saving->result;
	key = saving->keys[kind == NOTICE_MOVE];
	if (key && (kind == NOTICE_MOVE || kind == NOTICE_REMOVE))
		bpf_map_delete_elem(&changed_files, &key);
	key = saving->keys[0];
	if (!key || kind == NOTICE_REMOVE || (kind == NOTICE_MOVE && !saving->needs_reply))
		return saving->result;

	dentry = (struct dentry *)saving->news.names[0].dentry;
	file.saver = saving->saver;
	file.file = saving->news.file ?: notice_file_id((__u64)dentry);
	file.inode = (__u64)BPF_CORE_READ(dentry, d_inode);
	if (kind == NOTICE_CREATED)
		file.inode |= CHANGED_FILE_IS_NEW;
	file.channel = saving->news.channel;
	if (kind == NOTICE_CREATED || kind == NOTICE_WRITE)
		file.checkpoint = saving->news.checkpoint + 1;
	/* A file that has only moved keeps the entry that it has. */
	bpf_map_update_elem(&changed_files, &key, &file,
			    kind == NOTICE_MOVE ? BPF_NOEXIST : BPF_ANY);
	return saving->result;
}

/* When it vets, the launcher replaces a file by a copy. That takes over the entry. */
__noinline int saving_report_other(__u64 key, __u64 successor_key)
{
	const struct changed_file *found = bpf_map_lookup_elem(&changed_files, &key);
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	const struct envelope *envelope;
	struct changed_file file;

	if (!found)
		return 0;
	file = *found;
	envelope = envelope_of(session_find(file.saver));
	if (envelope && envelope->saver == file.saver && envelope->saver_parent) {
		if (envelope->saver_parent == bpf_get_current_pid_tgid() >> 32) {
			file.checkpoint = 0;
			if (successor_key)
				bpf_map_update_elem(&changed_files, &successor_key, &file, BPF_ANY);
			return 0;
		}
		if (!session_without_role() &&
		    envelope->saver_parent == (__u32)BPF_CORE_READ(task, real_parent, tgid))
			return 0;
		if (!notice_send_others(file.channel, file.file))
			return 0;
	}
	bpf_map_delete_elem(&changed_files, &key);
	return 0;
}

__noinline int changed_file_is_new(__u64 key)
{
	const struct changed_file *file = bpf_map_lookup_elem(&changed_files, &key);

	return file && (file->inode & CHANGED_FILE_IS_NEW);
}

/* The map may give the entry to another file at any time, so only the one bit is touched. */
__noinline int changed_file_share(__u64 key)
{
	struct changed_file *file = bpf_map_lookup_elem(&changed_files, &key);

	if (file)
		__sync_fetch_and_and(&file->inode, ~CHANGED_FILE_IS_NEW);
	return 0;
}
