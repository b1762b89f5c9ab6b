#include "daemon/audit/reader.h"

#include <sys/epoll.h>

#include "base/timestamp.h"
#include "daemon/audit/relayed.h"
#include "daemon/audit/repeats.h"

/* So much of the ring is read before clients get a turn. */
#define TURN_BYTES (8U << 10)

/* Returns whether another sweep will have something to do. */
static bool sweep_all(struct audit *audit, bool is_last)
{
	bool is_busy = repeats_sweep(audit, &audit->sessions->outside, is_last);

	sessions_foreach(session, audit->sessions)
		if (session->entry.id)
			is_busy |= repeats_sweep(audit, session, is_last);
	return is_busy;
}

/* Sweeps run only while there is something to count, so an idle daemon sleeps. */
static void on_sweep(void *context)
{
	struct audit *audit = context;

	audit_drain(audit);
	if (sweep_all(audit, false))
		timer_within(&audit->sweep, USEC_PER_SEC, on_sweep, audit);
}

/*
 * A session that outruns the daemon loses records anyway. If its share of the ring were given back
 * as it is read, every other session's ask would queue behind all of that share.
 */
static void flood_withhold(const struct audit *audit, const struct session *session,
			   const struct event *event, size_t size)
{
	struct tally *tally = tally_of(session);

	if ((tally->bytes_withheld || tally->lost) && event->repeat_index != EVENT_ASKS &&
	    event->boot_time / 1000 > audit->started && !session_learner(session))
		__atomic_fetch_add(&tally->bytes_withheld, size, __ATOMIC_RELAXED);
}

static bool on_event(void *context, const struct event *event, size_t size)
{
	struct audit *audit = context;
	struct session *session = &audit->sessions->outside;

	if (event->session != SESSION_OUTSIDE)
		session = sessions_find_by_cgroup(audit->sessions, event->session);
	/* No tally counts an event of a session that has gone, and so no budget does. */
	if (!session)
		return false;
	flood_withhold(audit, session, event, size);
	__atomic_fetch_add(&tally_of(session)->bytes_taken, size, __ATOMIC_RELAXED);
	if (event->repeat_index == EVENT_ASKS && size == sizeof(struct ask_event)) {
		audit->on_ask(audit->daemon, session, (const struct ask_event *)event);
		return true;
	}
	if (event->repeat_index == EVENT_CUTS && size == sizeof(struct cut_event)) {
		audit->on_cut(audit->daemon, session, (const struct cut_event *)event);
		return true;
	}
	repeats_take_event(audit, session, event, size);
	timer_within(&audit->sweep, USEC_PER_SEC, on_sweep, audit);
	if (event->refusal.reason == REASON_CANNOT_WAIT)
		audit->on_stall(audit->daemon, session);
	return true;
}

static size_t tally_queued(const struct tally *tally)
{
	__s64 queued =
		(__s64)(__atomic_load_n(&tally->bytes_sent, __ATOMIC_SEQ_CST) - tally->bytes_taken);

	return MAX(queued, 0);
}

/* The ring may refill as fast as it is read, so this stops after as much as was there. */
void audit_drain(struct audit *audit)
{
	size_t queued = tally_queued(tally_of(&audit->sessions->outside));

	sessions_foreach(session, audit->sessions)
		if (session->entry.id)
			queued += tally_queued(tally_of(session));
	ring_read(&audit->ring, queued + TURN_BYTES);
}

static int on_readable(sd_event_source *source, int fd, uint32_t events, void *context)
{
	ring_read(context, TURN_BYTES);
	return 0;
}

int audit_start(struct audit *audit, struct diag *diag)
{
	const struct maps *maps = audit->sessions->maps;
	int r;

	audit->started = timestamp_boot();
	audit->ring = (struct ring){ .take = on_event, .context = audit };
	r = ring_open(&audit->ring, maps) ?:
		    sd_event_add_io(loop_get(), NULL, maps->events, EPOLLIN, on_readable,
				    &audit->ring);
	timer_set(&audit->sweep, NEXT_TURN, on_sweep, audit);
	return r < 0 ? diag_set_errno(diag, r, "cannot read the ring buffer") : 0;
}

void audit_stop(struct audit *audit)
{
	audit_drain(audit);
	sweep_all(audit, true);
	/* The second pass empties the words, so that later repeats are sent in full. */
	sweep_all(audit, true);
	relayed_flush_all(audit);
}

bool audit_catch_up(struct audit *audit, const struct session *session)
{
	const struct tally *tally = tally_of(session);
	__u64 sent = __atomic_load_n(&tally->bytes_sent, __ATOMIC_SEQ_CST);

	if (tally_queued(tally))
		audit_drain(audit);
	return (__s64)(sent - tally->bytes_taken) <= 0;
}

void audit_session_end(struct audit *audit, struct session *session)
{
	repeats_sweep(audit, session, true);
	relayed_flush(audit, session);
	audit_record(audit, session,
		     &(struct record){ .event = RECORD_SESSION_END,
				       .end_reason = session->end.reason,
				       .lacked_agent = session_has_agent(session) &&
						       !tally_of(session)->agent_surroundings });
}

struct tool_news audit_report_tool(struct audit *audit, struct session *session,
				   const struct tool_report *report)
{
	struct tool_calls *calls = &audit_of(audit, session)->tools;

	/* What has happened so far belongs to the calls that were open so far. */
	sessions_foreach(inner, audit->sessions) {
		if (inner->entry.id && session_encloses(session, inner)) {
			audit_catch_up(audit, inner);
			repeats_flush(audit, inner);
			relayed_flush(audit, inner);
		}
	}
	if (report->phase == TOOL_END)
		return tool_calls_end(calls, report->id);
	if (report->phase == TOOL_START)
		tool_calls_start(calls, report->id, report->alone);
	else
		tool_calls_clear(calls);
	if (!report->blocked)
		return (struct tool_news){ 0 };
	relayed_log_blocked(audit, session, report);
	return tool_calls_end(calls, report->id);
}
