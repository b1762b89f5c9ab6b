#include "daemon/log/log.h"

#include "base/timestamp.h"
#include "daemon/log/journal.h"

#define ROTATE_BYTES (16U << 20)
#define JOURNAL_RETRY_USEC 20000

static struct counters *counters_of(struct log *log, uid_t uid)
{
	vec_foreach(user, &log->users)
		if (user->uid == uid)
			return &user->counters;
	vec_push(&log->users, (struct user_counters){ uid, { .since = log->opened } });
	return &log->users.at[log->users.count - 1].counters;
}

static void journal_retry(void *context)
{
	struct log *log = context;

	if (journal_flush(log->journal))
		timer_within(&log->journal_retry, JOURNAL_RETRY_USEC, journal_retry, log);
}

static void store_retry(void *context)
{
	struct log *log = context;

	if (log_store_retry(log->store))
		timer_within(&log->store_retry, USEC_PER_SEC, store_retry, log);
}

static void journal_write(struct log *log, json_t *record)
{
	const struct bundle_id *bundle = log->bundle;
	json_t *members = NULL;

	if (bundle->name)
		members = json_pack("{ss sI}", "bundle_name", bundle->name, "bundle_serial",
				    (json_int_t)bundle->serial);
	journal_send(log->journal, record, members);
	journal_retry(log);
}

int log_open(struct log *log, const char *directory, const char *journal_socket, struct diag *diag)
{
	int r = log_store_open(directory, ROTATE_BYTES, &log->store, diag);

	if (r < 0)
		return r;
	log->journal = journal_new(journal_socket);
	log->opened = timestamp_now();
	return 0;
}

uint64_t log_write(struct log *log, const struct record *record)
{
	json_auto_t *json = record_to_json(record);
	uid_t uid = record->session.uid;
	json_auto_t *stamped = log_store_append(log->store, uid, json);

	journal_write(log, stamped);
	counters_add(counters_of(log, uid), record);
	if (uid != 0)
		counters_add(counters_of(log, 0), record);
	if (!log_store_healthy(log->store))
		timer_within(&log->store_retry, USEC_PER_SEC, store_retry, log);
	if (log->on_growth)
		sd_event_source_set_enabled(log->on_growth, SD_EVENT_ONESHOT);
	return log_store_next_seq(log->store) - 1;
}

struct counters log_counters(struct log *log, uid_t uid)
{
	struct counters counters = *counters_of(log, uid);

	counters.journal_dropped = journal_dropped(log->journal);
	return counters;
}

void log_close(struct log *log)
{
	journal_free(log->journal);
	log_store_free(log->store);
}
