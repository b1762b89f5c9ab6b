/*
 * Logs refusals. The kernel sends the first of a kind, and counts its repeats in the session's
 * tally (shared/abi.h). A sweep turns those counts into records, at intervals that grow.
 */
#pragma once

#include "daemon/audit/audit.h"

static inline struct tally *tally_of(const struct session *session)
{
	return &session->sessions->maps->tallies[session->entry.slot];
}

/* Logs a refusal as the kernel reports one. */
void repeats_take_event(struct audit *audit, struct session *session, const struct event *event,
			size_t size);
/* A last sweep logs every count. Returns whether another sweep will have something to do. */
bool repeats_sweep(struct audit *audit, struct session *session, bool is_last);
/* Logs all counts so far. The next repeat is then sent in full. */
void repeats_flush(struct audit *audit, struct session *session);
/* Logs as lost the events that an upgrade has left in the old programs' ring. */
void repeats_count_old_events(struct audit *audit, int old_ring);
