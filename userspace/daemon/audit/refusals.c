#include "daemon/audit/refusals.h"

#include <bpf/libbpf.h>
#include <sys/param.h>

#include "base/timestamp.h"
#include "daemon/ask/requests.h"
#include "daemon/audit/audit.h"
#include "daemon/vet/change.h"

/* How much of the ring is read before clients get a turn. */
#define TURN_BYTES (8U << 10)
/* How much a session may send between two sweeps, for as long as it keeps overflowing its share. */
#define FLOOD_BYTES (32U << 10)
/* In sweeps, which are a second apart. */
#define MAX_REPEAT_INTERVAL 64

static struct tally *tally_of(const struct hosted *hosted)
{
	return &hosted->daemon->maps.tallies[hosted->kernel.slot];
}

/* Sweeps run only while there is something to count or to write, so an idle daemon sleeps. */
static void sweep_schedule(struct daemon *daemon)
{
	if (sd_event_source_get_enabled(daemon->sweep, NULL) > 0)
		return;
	sd_event_source_set_time_relative(daemon->sweep, USEC_PER_SEC);
	sd_event_source_set_enabled(daemon->sweep, SD_EVENT_ONESHOT);
}

uint64_t audit_record(struct hosted *hosted, const char *event, json_t *members)
{
	struct daemon *daemon = hosted->daemon;
	json_auto_t *record = json_pack("{ss}", "event", event);
	uint64_t seq;

	json_object_update_new(record, hosted_identity(hosted));
	json_object_update_new(record, members);
	tool_observe(hosted, record);
	seq = logstore_append(daemon->log, json_integer_value(json_object_get(record, "uid")),
			      record);
	if (!logstore_healthy(daemon->log))
		sweep_schedule(daemon);
	sd_event_source_set_enabled(daemon->log_grew, SD_EVENT_ONESHOT);
	return seq;
}

static void audit_access(struct hosted *hosted, json_t *members, __u32 count)
{
	if (!json_object_get(members, "would"))
		hosted->refusals += count;
	json_object_set_new(members, "count", json_integer(count));
	audit_record(hosted, "access", json_incref(members));
}

static void audit_lost(struct hosted *hosted, uint64_t count, const char *reason)
{
	hosted->refusals += count;
	if (count)
		audit_record(hosted, "lost",
			     json_pack("{sI ss}", "count", (json_int_t)count, "reason", reason));
}

static void audit_overflow(struct hosted *hosted)
{
	uint64_t count = __atomic_exchange_n(&tally_of(hosted)->lost, 0, __ATOMIC_SEQ_CST);

	hosted->has_overflowed |= count > 0;
	audit_lost(hosted, count, "overflow");
}

/*
 * A session that outruns the daemon loses records anyway. If its share of the ring were given back
 * as it is read, every other session's ask would queue behind all of that share.
 */
static void flood_withhold(struct hosted *hosted, const struct event *event, size_t size)
{
	struct tally *tally = tally_of(hosted);

	if ((tally->bytes_withheld || tally->lost) && event->repeat_index != EVENT_ASKS &&
	    event->boot_time / 1000 > hosted->daemon->started && !hosted_learner(hosted))
		__atomic_fetch_add(&tally->bytes_withheld, size, __ATOMIC_RELAXED);
}

/* Returns whether some is still withheld. */
static bool flood_release(struct hosted *hosted)
{
	struct tally *tally = tally_of(hosted);
	__u64 left =
		hosted->has_overflowed ? MAX(tally->bytes_withheld, FLOOD_BYTES) - FLOOD_BYTES : 0;

	hosted->has_overflowed = false;
	__atomic_store_n(&tally->bytes_withheld, left, __ATOMIC_RELAXED);
	return left;
}

static void repeat_reset(struct repeat *repeat, json_t *record, __u32 hash)
{
	json_decref(repeat->record);
	*repeat = (struct repeat){ .record = record, .hash = hash, .interval = 1 };
}

/* Takes the count out of a word that still has this hash. */
static __u32 word_take(__u64 *word, __u32 hash)
{
	__u64 seen = __atomic_load_n(word, __ATOMIC_RELAXED);

	while (REPEAT_HASH(seen) == hash)
		if (__atomic_compare_exchange_n(word, &seen, seen - REPEAT_COUNT(seen), false,
						__ATOMIC_SEQ_CST, __ATOMIC_RELAXED))
			return REPEAT_COUNT(seen);
	return 0;
}

static void word_release(__u64 *word, __u32 hash)
{
	__atomic_compare_exchange_n(word, &(__u64){ (__u64)hash << 32 }, 0, false, __ATOMIC_SEQ_CST,
				    __ATOMIC_RELAXED);
}

/* Returns whether the word is still in use. */
static bool repeat_sweep(struct hosted *hosted, size_t index, bool final)
{
	__u64 *word = &tally_of(hosted)->repeats[index];
	__u64 seen = __atomic_load_n(word, __ATOMIC_RELAXED);
	struct repeat *repeat = &hosted->repeats[index];
	bool paused = REPEAT_COUNT(seen) == repeat->seen;
	__u32 count;

	/* The event for a word that is new to the daemon gets until the next sweep to arrive. */
	if (REPEAT_HASH(seen) != repeat->hash) {
		repeat_reset(repeat, NULL, REPEAT_HASH(seen));
		if (!final)
			return seen;
	}
	if (!seen)
		return false;

	repeat->seen = REPEAT_COUNT(seen);
	if (repeat->record && !final && !paused && ++repeat->age < repeat->interval)
		return true;
	count = word_take(word, repeat->hash);
	if (!repeat->record)
		audit_lost(hosted, count, hosted->adopted ? "restart" : "overflow");
	else if (count)
		audit_access(hosted, repeat->record, count);

	/* Once the word is empty, the next such refusal is sent in full again. */
	if (!count || !repeat->record)
		word_release(word, repeat->hash);
	repeat->seen = repeat->age = 0;
	if (repeat->interval < MAX_REPEAT_INTERVAL)
		repeat->interval *= 2;
	return true;
}

static bool audit_sweep(struct hosted *hosted, bool final)
{
	bool busy = false;

	for (size_t i = 0; i < TALLY_REPEATS; i++)
		busy |= repeat_sweep(hosted, i, final);
	audit_overflow(hosted);
	return flood_release(hosted) || busy;
}

static int on_sweep(sd_event_source *source, uint64_t now, void *context)
{
	struct daemon *daemon = context;
	bool busy = logstore_retry(daemon->log);

	audit_drain(daemon);
	busy |= audit_sweep(daemon->outside, false);
	vec_foreach(hosted, &daemon->sessions)
		if ((*hosted)->kernel.id)
			busy |= audit_sweep(*hosted, false);
	if (busy)
		sweep_schedule(daemon);
	return 0;
}

/* When the refusal happened, if that was well before now. */
static json_t *event_occurred(const struct event *event)
{
	uint64_t age = timestamp_boot() - event->boot_time / 1000;

	return age > USEC_PER_SEC ? json_string(timestamp_format(timestamp_now() - age).text) :
				    NULL;
}

void audit_event(struct hosted *hosted, const struct event *event, size_t size)
{
	json_t *members = hosted_describe(hosted, event, size);
	json_t *occurred = members ? event_occurred(event) : NULL;

	if (!members) {
		audit_lost(hosted, 1, "overflow");
		return;
	}
	if (occurred)
		json_object_set_new(members, "occurred", occurred);
	if (DECISION_VERDICT(event->refusal.decision) == VERDICT_ASK &&
	    event->boot_time / 1000 < hosted->daemon->started && !json_object_get(members, "would"))
		json_object_set_new(members, "daemon_down", json_true());
	audit_access(hosted, members, 1);
	json_object_del(members, "occurred");
	json_object_del(members, "daemon_down");

	if (event->repeat_index < TALLY_REPEATS)
		repeat_reset(&hosted->repeats[event->repeat_index], members, event->repeat_hash);
	else
		json_decref(members);
}

/* The ring moves on only after this, so a crash can repeat a record but never lose one. */
static int on_event(void *context, void *data, size_t size)
{
	struct daemon *daemon = context;
	const struct event *event = data;
	struct hosted *hosted =
		size >= sizeof(*event) ? hosted_find_by_cgroup(daemon, event->session) : NULL;

	if (size >= sizeof(*event) && event->session == SESSION_OUTSIDE)
		hosted = daemon->outside;
	/* No tally counts an event of a session that has gone, and so no budget does. */
	if (!hosted)
		return 0;
	flood_withhold(hosted, event, size);
	__atomic_fetch_add(&tally_of(hosted)->bytes_taken, size, __ATOMIC_RELAXED);
	if (event->repeat_index == EVENT_ASKS && size == sizeof(struct ask_event)) {
		if (event->refusal.layer == VET_LAYER)
			change_take(hosted, data);
		else
			desk_take_ask(hosted, data);
	} else {
		audit_event(hosted, event, size);
		sweep_schedule(daemon);
		/* The kernel stops asking when the daemon is too slow to hold a call. */
		if (event->refusal.reason == REASON_CANNOT_WAIT)
			desk_review(hosted);
	}
	if (daemon->ring_budget <= size)
		return -EAGAIN;
	daemon->ring_budget -= size;
	return 0;
}

static void ring_read(struct daemon *daemon, size_t budget)
{
	daemon->ring_budget = budget;
	ring_buffer__consume(daemon->ring);
}

static size_t tally_queued(const struct tally *tally)
{
	__s64 queued =
		(__s64)(__atomic_load_n(&tally->bytes_sent, __ATOMIC_SEQ_CST) - tally->bytes_taken);

	return MAX(queued, 0);
}

/* The ring may refill as fast as it is read, so this stops after as much as was there. */
void audit_drain(struct daemon *daemon)
{
	size_t queued = tally_queued(tally_of(daemon->outside));

	vec_foreach(hosted, &daemon->sessions)
		if ((*hosted)->kernel.id)
			queued += tally_queued(tally_of(*hosted));
	ring_read(daemon, queued + TURN_BYTES);
}

static int on_ring(sd_event_source *source, int fd, uint32_t events, void *context)
{
	ring_read(context, TURN_BYTES);
	return 0;
}

int audit_start(struct daemon *daemon, struct diag *diag)
{
	int r;

	daemon->started = timestamp_boot();
	daemon->ring = ring_buffer__new(daemon->maps.events, on_event, daemon, NULL);
	r = daemon->ring ? 0 : -errno;
	if (r >= 0)
		r = sd_event_add_io(daemon->loop, NULL, daemon->maps.events, EPOLLIN, on_ring,
				    daemon);
	if (r >= 0)
		r = sd_event_add_time_relative(daemon->loop, &daemon->sweep, CLOCK_MONOTONIC, 0, 0,
					       on_sweep, daemon);
	return r < 0 ? diag_set_errno(diag, r, "cannot read the ring buffer") : 0;
}

uint64_t audit_session_start(struct hosted *hosted)
{
	static const char *const described[] = { "command", "workspace", "tmp",	 "lost",
						 "profile", "limits",	 "learn" };
	json_t *members = json_object(), *defaults = json_object();

	for (size_t i = 0; i < ARRAY_SIZE(described); i++)
		json_object_set(members, described[i],
				json_object_get(hosted->description, described[i]));
	for (size_t i = 0; i < TABLE_CLASSES; i++)
		json_object_set_new(
			defaults, class_names[i],
			json_string(verdict_names[hosted->policies[LAYER_OWN].defaults[i]]));
	json_object_update_new(
		members, json_pack("{ss so}", "mode", hosted_mode(hosted), "defaults", defaults));
	return audit_record(hosted, "session-start", members);
}

void audit_lookup(struct hosted *hosted, const char *name)
{
	audit_record(hosted, "lookup", json_pack("{ss}", "target", name));
}

bool audit_catch_up(struct hosted *hosted)
{
	const struct tally *tally = tally_of(hosted);
	__u64 sent = __atomic_load_n(&tally->bytes_sent, __ATOMIC_SEQ_CST);

	if (tally_queued(tally))
		audit_drain(hosted->daemon);
	return (__s64)(sent - tally->bytes_taken) <= 0;
}

void audit_flush(struct hosted *hosted)
{
	audit_catch_up(hosted);
	for (size_t i = 0; i < TALLY_REPEATS; i++) {
		__u64 *word = &tally_of(hosted)->repeats[i];
		__u32 hash = REPEAT_HASH(__atomic_load_n(word, __ATOMIC_RELAXED));

		/* The event for any other word is still to come, or was lost. Sweeps see to those.
		 */
		if (!hosted->repeats[i].record || hosted->repeats[i].hash != hash)
			continue;
		repeat_sweep(hosted, i, true);
		word_release(word, hash);
	}
	audit_overflow(hosted);
}

void audit_session_end(struct hosted *hosted)
{
	audit_sweep(hosted, true);
	audit_record(hosted, "session-end", json_pack("{ss}", "reason", hosted->end_reason));
}

/* The second pass empties the words, so that later repeats are sent in full. */
static void audit_empty(struct hosted *hosted)
{
	audit_sweep(hosted, true);
	audit_sweep(hosted, true);
}

void audit_stop(struct daemon *daemon)
{
	audit_drain(daemon);
	audit_empty(daemon->outside);
	vec_foreach(hosted, &daemon->sessions)
		if ((*hosted)->kernel.id)
			audit_empty(*hosted);
}
