/* A record of the audit log, as docs/reference/audit-log.md describes it. */
#pragma once

#include "model/managed.h"
#include "model/request.h"

enum record_event {
	RECORD_UNKNOWN, /* A later release has written it. */
	RECORD_SESSION_START,
	RECORD_SESSION_END,
	RECORD_ACCESS,
	RECORD_MANAGED,
	RECORD_REQUEST,
	RECORD_GRANT,
	RECORD_REVOKE,
	RECORD_MODE,
	RECORD_LIMIT,
	RECORD_LOOKUP,
	RECORD_LOST,
	RECORD_RELAYED,
	RECORD_EVENTS,
};

enum end_reason {
	END_UNKNOWN,
	END_EXITED,
	END_KILLED,
	END_LAUNCHER_DIED,
	END_PARENT_ENDED,
	END_POLICY_FAILED,
	END_REASONS,
};

enum loss {
	LOSS_OVERFLOW,
	LOSS_RESTART,
	LOSS_LOG_FULL,
	LOSS_LOG_REMOVED,
	LOSSES,
};

/* The verdict that a layer which only watches would have given. */
enum would {
	WOULD_NOTHING,
	WOULD_DENY,
	WOULD_ASK,
};

/* A refusal, or with the verdict 'allow' what would have been one. */
struct access_record {
	struct caller caller;
	struct access access;
	enum verdict verdict;
	enum reason reason;
	struct cause cause;
	bool quiet;
	enum would would;
	uint64_t occurred; /* or 0 */
	bool daemon_down;
	bool earlier; /* Only 'cordon hook' sees this: it happened in the previous tool call. */
};

enum revocation {
	REVOKED_BY_USER,
	REVOKED_ON_EXPIRY,
};

struct record {
	uint64_t time;
	uint64_t seq;
	enum record_event event;
	struct identity session;
	struct tool_label tools;
	uint64_t count; /* An access, a limit, a loss and a relayed request have one. */
	union {
		char *unknown_event;
		struct {
			struct description description;
			enum session_mode mode;
			enum verdict defaults[TABLE_CLASSES];
		} start;
		struct {
			enum end_reason end_reason;
			/* It had rules for the agent alone, and no process became that. */
			bool lacked_agent;
		};
		struct access_record refusal;
		struct managed_status managed;
		struct request request;
		struct {
			struct grant grant; /* Its time is 0, since the record has one. */
			enum revocation revocation;
		};
		enum session_mode mode;
		struct {
			enum limit_kind kind;
			uint64_t value;
		} limit;
		char *looked_up;
		enum loss loss;
		struct access relayed;
	};
};

struct records {
	struct record *at;
	size_t count;
	size_t capacity;
};

extern const char *const record_event_names[RECORD_EVENTS];
extern const char *const end_reason_names[END_REASONS];
extern const char *const loss_names[LOSSES];

DECLARE_CODEC(record)
DECLARE_CODEC(records)

/* Of a record that this release cannot read, only the time, session and event name are kept. */
void record_from_json(const json_t *json, struct record *ret);
/* The record as the log has it. The time and the seq are left out until the log has set them. */
json_t *record_to_json(const struct record *record);
/* Appends a copy, and returns it. */
struct record *records_add(struct records *records, const struct record *record);

/* Clears a record on the heap and frees it. It may be NULL. */
static inline void record_free(struct record *record)
{
	if (record)
		record_clear(record);
	free(record);
}

static inline bool record_is_refusal(const struct record *record)
{
	return record->event == RECORD_ACCESS && record->refusal.verdict == VERDICT_DENY;
}
