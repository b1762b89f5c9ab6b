/* Writes the records of sessions. Every refusal is recorded, or counted as lost. */
#pragma once

#include "daemon/audit/target.h"
#include "daemon/audit/tool_calls.h"
#include "daemon/kernel/ring.h"
#include "daemon/log/log.h"
#include "daemon/session/session.h"

/* What the daemon knows about one word of a session's tally. */
struct repeat {
	struct record *first; /* The word counts this refusal. It is NULL if unknown. */
	__u32 hash;
	__u32 seen;	  /* This was the count at the last sweep. */
	unsigned int age; /* So many sweeps have passed since the last record. */
	unsigned int interval;
};

#define RELAYED_BURST 500

/* A flood of one kind of request must not hide those of another. */
enum relayed_budget {
	BUDGET_REFUSALS,
	BUDGET_READS,
	BUDGET_CHANGES,
	BUDGETS,
};

/* Relayed requests that the log does not have yet. */
struct relayed_counts {
	struct records recent;	 /* The count of each is that of its repeats. */
	uint64_t spent[BUDGETS]; /* At this boot time, the budget is full again. */
	uint64_t omitted[2];	 /* The refused and the allowed that were beyond their budgets. */
};

struct session_audit {
	struct relayed_counts relayed;
	struct tool_calls tools;
	struct repeat repeats[TALLY_REPEATS];
	bool has_overflowed; /* Its share of the ring was full at some time since the last sweep. */
};

struct audit {
	struct log *log;
	struct sessions *sessions;
	const struct mounts *mounts;
	/* A call waits for an answer, or for a launcher's verdict. */
	void (*on_ask)(struct daemon *daemon, struct session *session,
		       const struct ask_event *event);
	void (*on_cut)(struct daemon *daemon, struct session *session,
		       const struct cut_event *event);
	/* The kernel has stopped holding the session's calls, because the daemon was too slow. */
	void (*on_stall)(struct daemon *daemon, struct session *session);
	struct daemon *daemon;

	uint64_t started; /* This is a boot time. */
	struct ring ring;
	struct timer sweep;
	struct timer relayed_sweep;
	struct session_audit by_slot[SESSION_SLOTS];
};

static inline struct session_audit *audit_of(struct audit *audit, const struct session *session)
{
	return &audit->by_slot[session->entry.slot];
}

/* Logs a record of the session, with the tool calls that may have caused it. Returns its seq. */
uint64_t audit_record(struct audit *audit, struct session *session, const struct record *record);
uint64_t audit_session_start(struct audit *audit, struct session *session);
/* Fills an empty label with the open tool calls of the session, or of the nearest around it. */
void audit_label(struct audit *audit, const struct session *session, struct tool_label *ret);
/* Frees what is kept for a session that has gone. */
void audit_forget(struct audit *audit, const struct session *session);

/* Describes an event by the layer that it names. On success the caller clears both results. */
bool audit_describe(const struct audit *audit, const struct session *session,
		    const struct event *event, size_t size, struct record *ret,
		    struct target *target);
/* Gives the members of a request that an ask supplies. The caller clears both results. */
bool audit_describe_ask(struct audit *audit, const struct session *session,
			const struct ask_event *event, struct request *ret, struct target *target);
