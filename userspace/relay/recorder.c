#include "relay/recorder.h"

#include <pthread.h>

#include "base/timestamp.h"
#include "client/relayed.h"
#include "proto/relay_setup.h"

/* A daemon that takes longer over one record counts as stopped. */
#define PATIENCE_USEC (2 * USEC_PER_SEC)
/* With more than this in the queue, requests slow down to the daemon's pace. */
#define BACKLOG_MAX 64
#define QUEUE_MAX 4096

static struct {
	const char *session;
	pthread_mutex_t lock;
	pthread_cond_t has_more, has_logged;
	/* The two counts only grow, and index this ring. */
	struct relayed queue[QUEUE_MAX];
	uint64_t added, logged;
	uint64_t deadline; /* The daemon should have answered by then. */
} recorder;

/* As with the kernel's records, a failure to log changes no verdict. */
static void *thread_run(void *unused)
{
	pthread_mutex_lock(&recorder.lock);
	for (;;) {
		_cleanup_(diag_clear) struct diag ignored = { 0 };
		struct relayed *next = &recorder.queue[recorder.logged % QUEUE_MAX];
		int r;

		while (recorder.logged == recorder.added)
			pthread_cond_wait(&recorder.has_more, &recorder.lock);
		pthread_mutex_unlock(&recorder.lock);
		r = client_record_relayed(recorder.session, next, &ignored);
		codec_clear(&relayed_codec, next);
		pthread_mutex_lock(&recorder.lock);
		recorder.logged++;
		if (r != -ETIMEDOUT)
			recorder.deadline = timestamp_monotonic() + PATIENCE_USEC;
		pthread_cond_broadcast(&recorder.has_logged);
	}
	return NULL;
}

int recorder_start(const char *session, struct diag *diag)
{
	pthread_t thread;
	int r;

	recorder.session = session;
	pthread_mutex_init(&recorder.lock, NULL);
	pthread_cond_init(&recorder.has_more, NULL);
	pthread_cond_init(&recorder.has_logged, NULL);
	r = pthread_create(&thread, NULL, thread_run, NULL);
	return r ? diag_set_errno(diag, -r, "it cannot start a thread") : 0;
}

/* The caller holds the lock. Of the records that are queued now, this many may be left. */
static void wait_for_daemon(uint64_t left, const uint64_t *deadline)
{
	for (uint64_t added = recorder.added;
	     recorder.logged + left < added && timestamp_monotonic() < *deadline;) {
		const struct timespec until = { (time_t)(*deadline / USEC_PER_SEC),
						(long)(*deadline % USEC_PER_SEC) * 1000 };

		pthread_cond_clockwait(&recorder.has_logged, &recorder.lock, CLOCK_MONOTONIC,
				       &until);
	}
}

void recorder_add(const struct relayed *relayed)
{
	_cleanup_free_ char *path = relayed_cut_path(relayed);
	struct relayed cut = *relayed;

	cut.path = path;
	pthread_mutex_lock(&recorder.lock);
	if (recorder.logged == recorder.added)
		recorder.deadline = timestamp_monotonic() + PATIENCE_USEC;
	if (recorder.added - recorder.logged < QUEUE_MAX)
		codec_copy(&relayed_codec, &cut, &recorder.queue[recorder.added++ % QUEUE_MAX]);
	pthread_cond_signal(&recorder.has_more);
	wait_for_daemon(relayed->is_allowed ? BACKLOG_MAX : 0, &recorder.deadline);
	pthread_mutex_unlock(&recorder.lock);
}

void recorder_flush(void)
{
	pthread_mutex_lock(&recorder.lock);
	wait_for_daemon(0, &(uint64_t){ timestamp_monotonic() + RELAY_END_SECONDS * USEC_PER_SEC });
	pthread_mutex_unlock(&recorder.lock);
}
