/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "verdict/report.h"

#include "verdict/hold.h"
#include "path/walk.h"

/* Most events fit in this payload. */
#define SMALL_PAYLOAD 256
#define EVENT_BYTES(payload) (sizeof(struct event) + (payload) + NAME_BYTES)

/* The bytes that one session may have in the ring: normally, and once the ring is half full. */
#define SESSION_QUOTA (RING_BYTES / 8)
#define CROWDED_QUOTA 2048

struct copy_loop {
	struct copy *copy;
	char *payload;
	__u64 limit;
};

static long copy_callback(__u32 index, struct copy_loop *loop)
{
	__u64 used = loop->copy->used;

	if (used > loop->limit)
		return 1;
	return loop_result(copy_step(loop->copy, (struct name_buffer *)(loop->payload + used)));
}

static __always_inline void copy_name(struct copy_loop *loop, struct event_name *name)
{
	__u32 start = loop->copy->used;

	bpf_loop(LARGE_PAYLOAD, copy_callback, loop, 0);
	name->length = loop->copy->used - start;
	name->truncated = loop->copy->dentry || loop->copy->words_left;
}

static __always_inline struct dentry *program_of(const struct refusal *refusal)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();

	if (refusal->flags & REFUSAL_NO_ACTOR)
		return NULL;
	return BPF_CORE_READ(task, mm, exe_file, f_path.dentry);
}

/* Returns the dentry's device. This is global so that the verifier forgets the copy's values. */
__noinline __u32 copy_turn_to(struct copy *copy, __u64 address)
{
	struct dentry *dentry = (struct dentry *)address;

	if (!copy)
		return 0;
	copy->dentry = address;
	copy->words_left = 0;
	return filesystem_device(BPF_CORE_READ(dentry, d_sb));
}

static __always_inline void event_fill(struct event *event, const struct session_entry *session,
				       const struct refusal *refusal, const __u64 payload)
{
	struct copy copy = { 0 };
	struct copy_loop loop = { &copy, (char *)(event + 1), payload / 2 };

	event->session = session->id;
	event->boot_time = bpf_ktime_get_boot_ns();
	event->refusal = *refusal;
	event->refusal.object = 0;
	event->refusal.flags |= session_uses_agent_table(session) * REFUSAL_AS_AGENT;
	event->pid = 0;
	if (!(refusal->flags & REFUSAL_NO_ACTOR))
		event->pid = BPF_CORE_READ((struct task_struct *)bpf_get_current_task(), tgid);

	event->target.device = copy_begin(&copy, refusal);
	copy_name(&loop, &event->target);
	loop.limit = payload;
	event->program.device = copy_turn_to(&copy, (__u64)program_of(refusal));
	copy_name(&loop, &event->program);
}

/* Returns the bytes sent, 0 if the ring is full, or -1 if the payload is too small. */
static __always_inline int event_send(const struct session_entry *session,
				      const struct refusal *refusal, __u32 repeat_index, __u32 hash,
				      const __u64 payload)
{
	struct event *event = bpf_ringbuf_reserve(&events, EVENT_BYTES(payload), 0);

	if (!event)
		return 0;
	event->repeat_index = repeat_index;
	event->repeat_hash = hash;
	event_fill(event, session, refusal, payload);
	if (payload < LARGE_PAYLOAD && (event->target.truncated || event->program.truncated)) {
		bpf_ringbuf_discard(event, BPF_RB_NO_WAKEUP);
		return -1;
	}
	/* A discarded record may lie ahead, and the ring only wakes a reader that has caught up. */
	bpf_ringbuf_submit(event, payload < LARGE_PAYLOAD ? 0 : BPF_RB_FORCE_WAKEUP);
	return EVENT_BYTES(payload);
}

/* Never returns 0. A file counts by its name's hash and its parent, as a dentry may be remade. */
__noinline __u32 refusal_hash(const struct refusal *refusal)
{
	const __u64 *words = (const __u64 *)refusal;
	struct dentry *dentry;
	__u64 hash, object;

	if (!refusal)
		return 1;
	object = refusal->object;
	dentry = (struct dentry *)object;
	hash = hash_mix(hash_seed, (__u64)program_of(refusal));
	if (refusal->kind == TARGET_FILE) {
		hash = hash_mix(hash, BPF_CORE_READ(dentry, d_name.hash_len));
		hash = hash_mix(hash, BPF_CORE_READ(dentry, d_parent, d_name.hash_len));
		object = (__u64)BPF_CORE_READ(dentry, d_parent);
	}
	/* A command's address differs on each try, and all visitors to one port count as one. */
	if (refusal->kind == TARGET_COMMAND) {
		hash = hash_mix(hash, refusal->command.hash);
		hash = hash_mix(hash, (__u64)refusal->decision << 32 | refusal->layer << 16 |
					      refusal->reason << 8 | refusal->operation);
		return (__u32)hash ?: 1;
	}
	if (refusal->kind == TARGET_PORT)
		return (__u32)hash_mix(hash, refusal->numbers[4]) ?: 1;
	/* Such a name lies in memory that the next one reuses. */
	if (!(refusal->flags & REFUSAL_SENT_NAME))
		hash = hash_mix(hash, object);
	for (__u32 i = 1; i < sizeof(*refusal) / sizeof(*words); i++)
		hash = hash_mix(hash, words[i]);
	return (__u32)hash ?: 1;
}

/* Returns true if the refusal was counted as the repeat of one that was sent. */
__noinline int tally_count(struct tally *tally, __u32 hash)
{
	for (int i = 0; tally && i < TALLY_REPEATS; i++) {
		__u64 *word = &tally->repeats[i], seen = *word;

		if (REPEAT_HASH(seen) != hash)
			continue;
		for (int tries = 0; tries < 4; tries++) {
			__u64 found;

			if (REPEAT_HASH(seen) != hash || REPEAT_COUNT(seen) == ~0U)
				break;
			found = __sync_val_compare_and_swap(word, seen, seen + 1);
			if (found == seen)
				return true;
			seen = found;
		}
		break;
	}
	return false;
}

/* Takes an empty repeat word or, if greedy, any whose count is 0. Returns its index. */
__noinline __u32 tally_take_word(struct tally *tally, __u32 hash, __u32 greedy)
{
	for (__u32 i = 0; tally && i < TALLY_REPEATS; i++) {
		__u32 index = (hash + i) % TALLY_REPEATS;
		__u64 *word = &tally->repeats[index], seen = *word;

		if (!(greedy ? REPEAT_COUNT(seen) : seen) &&
		    __sync_val_compare_and_swap(word, seen, (__u64)hash << 32) == seen)
			return index;
	}
	return EVENT_UNCOUNTED;
}

static __always_inline bool tally_has_room(const struct tally *tally, __u64 withheld)
{
	bool crowded = bpf_ringbuf_query(&events, BPF_RB_AVAIL_DATA) > RING_BYTES / 2;

	return (__s64)(tally->bytes_sent - tally->bytes_taken + withheld) <=
	       (crowded ? CROWDED_QUOTA : SESSION_QUOTA);
}

__noinline int report(const struct session_entry *session, struct refusal *refusal)
{
	struct tally *tally;
	__u32 hash, index;
	int sent;

	if (!session || !refusal)
		return false;
	tally = tally_of(session);
	hash = refusal_hash(refusal);
	if (!tally || tally_count(tally, hash))
		return false;
	if (!tally_has_room(tally, tally->bytes_withheld)) {
		__sync_fetch_and_add(&tally->lost, 1);
		return false;
	}

	index = tally_take_word(tally, hash, false);
	if (index == EVENT_UNCOUNTED)
		index = tally_take_word(tally, hash, true);
	sent = event_send(session, refusal, index, hash, SMALL_PAYLOAD);
	if (sent < 0)
		sent = event_send(session, refusal, index, hash, LARGE_PAYLOAD);
	if (sent > 0)
		__sync_fetch_and_add(&tally->bytes_sent, sent);
	else
		__sync_fetch_and_add(&tally->lost, 1);
	return sent > 0;
}

__noinline int report_cut(const struct session_entry *session, const struct destination *source,
			  const struct destination *target, __u64 cookie, __u32 interface)
{
	struct tally *tally = session ? tally_of(session) : NULL;
	struct cut_event *record;

	if (!tally || !source || !target || !tally_has_room(tally, 0))
		return false;
	record = bpf_ringbuf_reserve(&events, sizeof(*record), 0);
	if (!record)
		return false;
	*record = (struct cut_event){ { .session = session->id, .repeat_index = EVENT_CUTS },
				      *source,
				      *target,
				      cookie,
				      .interface = interface };
	bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
	__sync_fetch_and_add(&tally->bytes_sent, sizeof(*record));
	return true;
}

static __always_inline void event_fill_change(struct ask_event *record, const struct hold *hold)
{
	struct copy copy = { 0 };
	struct copy_loop loop = { &copy, record->source_bytes, LARGE_PAYLOAD / 2 };

	record->change = hold->change;
	record->source.device =
		copy_turn_to(&copy, record->event.refusal.layer == VET_LAYER ? hold->source : 0);
	copy_name(&loop, &record->source);
}

__noinline int report_ask(const struct session_entry *session, const struct refusal *refusal,
			  const struct hold *hold)
{
	struct task_struct *task = (struct task_struct *)bpf_get_current_task();
	__u64 start = BPF_CORE_READ(task, mm, arg_start);
	__u64 length = BPF_CORE_READ(task, mm, arg_end) - start;
	struct tally *tally = session ? tally_of(session) : NULL;
	struct ask_event *record;

	if (!tally || !refusal || !hold || !tally_has_room(tally, 0))
		return false;
	record = bpf_ringbuf_reserve(&events, sizeof(*record), 0);
	if (!record)
		return false;
	record->ask = hold->ask;
	record->ask.argument_bytes = length;
	barrier_var(length);
	if (length > ARGUMENT_BYTES)
		length = ARGUMENT_BYTES;
	barrier_var(length);
	if (bpf_probe_read_user(record->arguments, length, (const void *)start))
		record->ask.argument_bytes = 0;
	record->event.repeat_index = EVENT_ASKS;
	event_fill(&record->event, session, refusal, LARGE_PAYLOAD);
	event_fill_change(record, hold);
	bpf_ringbuf_submit(record, BPF_RB_FORCE_WAKEUP);
	__sync_fetch_and_add(&tally->bytes_sent, sizeof(*record));
	return true;
}
