#include "daemon/log/log.h"

#include "base/timestamp.h"
#include "daemon/log/journal.h"
#include "daemon/managed/files.h"
#include "proto/counters.h"

#define RETRY_USEC 20000

struct user_counters {
	uid_t uid;
	json_t *counters;
};

struct relay {
	struct journal *journal;
	sd_event_source *retry;
	uint64_t started;
	VEC(struct user_counters) users;
};

static json_t *counters_of(struct relay *relay, uid_t uid)
{
	vec_foreach(user, &relay->users)
		if (user->uid == uid)
			return user->counters;
	vec_push(&relay->users, (struct user_counters){ uid, json_object() });
	return relay->users.at[relay->users.count - 1].counters;
}

static int on_retry(sd_event_source *source, uint64_t now, void *context)
{
	struct daemon *daemon = context;

	if (journal_flush(daemon->relay->journal))
		daemon_set_timer(daemon, &daemon->relay->retry, timestamp_boot() + RETRY_USEC,
				 on_retry, daemon);
	return 0;
}

static void on_record(void *context, uid_t uid, json_t *record)
{
	struct daemon *daemon = context;
	struct relay *relay = daemon->relay;
	const json_t *bundle = managed_bundle(daemon);

	counters_add(counters_of(relay, uid), record);
	if (uid != 0)
		counters_add(counters_of(relay, 0), record);
	journal_send(relay->journal, record,
		     json_pack("{sO* sO*}", "bundle_name", json_object_get(bundle, "name"),
			       "bundle_serial", json_object_get(bundle, "serial")));
	on_retry(NULL, 0, daemon);
}

void relay_start(struct daemon *daemon)
{
	daemon->relay = xcalloc(1, sizeof(*daemon->relay));
	daemon->relay->journal = journal_new(JOURNAL_SOCKET);
	daemon->relay->started = timestamp_now();
	logstore_set_tap(daemon->log, on_record, daemon);
}

json_t *relay_counters(const struct daemon *daemon, uid_t uid)
{
	struct relay *relay = daemon->relay;
	json_t *counters = json_deep_copy(counters_of(relay, uid));

	json_object_update_new(counters,
			       json_pack("{ss sI}", "since", timestamp_format(relay->started).text,
					 "journal_dropped",
					 (json_int_t)journal_dropped(relay->journal)));
	return counters;
}

void relay_stop(struct daemon *daemon)
{
	journal_flush(daemon->relay->journal);
}
