#include "daemon/ask/hold.h"

#include <fcntl.h>
#include <signal.h>

#include "base/io.h"
#include "base/timestamp.h"
#include "daemon/session/session.h"

/* How long an answer lies ready: for a thread that was thawed, and for a retry. */
#define THAWED_USEC (10 * USEC_PER_SEC)
#define RETRY_USEC (600 * USEC_PER_SEC)
#define ANSWERS_PER_SESSION 4096
#define ANSWERS_PER_USER 8192

#define SIGNAL_BIT(signal) (1ULL << ((signal)-1))
#define INTERRUPTS \
	(SIGNAL_BIT(SIGINT) | SIGNAL_BIT(SIGTERM) | SIGNAL_BIT(SIGHUP) | SIGNAL_BIT(SIGQUIT))

int holding_prepare(struct hosted *hosted)
{
	_cleanup_free_ char *name = xasprintf("%s/" CGROUP_HELD, hosted->cgroup);
	struct daemon *daemon = hosted->daemon;
	__u64 id;
	int r;

	if (hosted->holding.cgroup)
		return 0;
	r = cgroup_create(&daemon->tree, name);
	if (r < 0 && r != -EEXIST)
		return r;
	id = cgroup_id(&daemon->tree, name);
	r = cgroup_write(&daemon->tree, name, "cgroup.type", "threaded");
	r = r ?: cgroup_write(&daemon->tree, name, "cgroup.freeze", "1");
	/* Replacing an entry could show a running program the memory of another. */
	if (r == 0 &&
	    bpf_map_lookup_elem(daemon->maps.sessions, &id, &(struct session_entry){ 0 }) < 0)
		r = maps_put_session(&daemon->maps, id, &hosted->kernel);
	if (r == 0)
		hosted->holding.cgroup = id;
	return r;
}

/* The kernel moves a thread only within its own session's cgroups, so a reused id is harmless. */
static int thread_move(const struct daemon *daemon, const char *cgroup, const char *file, pid_t tid)
{
	char text[16];

	snprintf(text, sizeof(text), "%d", tid);
	return cgroup_write(&daemon->tree, cgroup, file, text);
}

static void answer_remove(struct hosted *hosted, size_t index)
{
	struct holding *holding = &hosted->holding;
	struct left_answer *at = &holding->answers.at[index];

	bpf_map_delete_elem(hosted->daemon->maps.answers, &at->key);
	memmove(at, at + 1, (--holding->answers.count - index) * sizeof(*at));
}

static void answer_put(struct hosted *hosted, const struct left_answer *left)
{
	int r = bpf_map_update_elem(hosted->daemon->maps.answers, &left->key, &left->answer,
				    BPF_ANY);

	if (r < 0)
		daemon_warn(r, "cannot leave an answer for session %s", hosted->id);
	__atomic_store_n(&hosted_envelope(hosted)->has_answers, true, __ATOMIC_SEQ_CST);
}

/* Whether an approval was for an earlier part of the call that now asks for something else. */
static bool answer_belongs_to_call(const struct left_answer *left, const struct ask_event *event)
{
	enum operation operation = event->event.refusal.operation;
	const struct ask *ask = &event->ask;

	if (left->answer.call != ask->call || left->tid != (pid_t)ask->tid ||
	    left->key.digest == digest_with_operation(ask->digest, operation))
		return false;
	/* Vetting comes after all that a call asks for. */
	if (event->event.refusal.layer == VET_LAYER)
		return true;
	/* An exec asks for a program, its interpreter and its arguments, and does not return. */
	return operation == OP_EXEC || ((operation == OP_RENAME || operation == OP_LINK) &&
					left->key.digest == ask->follows);
}

/* The kernel prolongs a refusal that is in use. */
static void answers_prune(struct hosted *hosted)
{
	uint64_t now = timestamp_boot() * 1000;

	for (size_t i = hosted->holding.answers.count; i--;) {
		struct left_answer *left = &hosted->holding.answers.at[i];

		if (left->answer.expires <= now && left->answer.reason != REASON_POLICY)
			bpf_map_lookup_elem(hosted->daemon->maps.answers, &left->key,
					    &left->answer);
		if (left->answer.expires <= now)
			answer_remove(hosted, i);
	}
}

/* Each restart needs the call's earlier approvals again, so the thaw renews those. */
int holding_park(struct hosted *hosted, const struct ask_event *event)
{
	answers_prune(hosted);
	for (size_t i = hosted->holding.answers.count; i--;) {
		struct left_answer *left = &hosted->holding.answers.at[i];

		if (left->key.task != event->ask.task || left->time >= event->ask.since / 1000)
			continue;
		if (answer_belongs_to_call(left, event))
			left->answer.expires = UINT64_MAX;
		else if (left->answer.call)
			answer_remove(hosted, i);
	}
	return holding_prepare(hosted) ?:
		       thread_move(hosted->daemon, hosted->cgroup, CGROUP_HELD "/cgroup.threads",
				   (pid_t)event->ask.tid);
}

void holding_thaw(struct hosted *hosted, const struct waiter *waiter)
{
	vec_foreach(left, &hosted->holding.answers) {
		if (left->key.task == waiter->task && left->answer.expires == UINT64_MAX) {
			left->answer.expires = (timestamp_boot() + THAWED_USEC) * 1000;
			answer_put(hosted, left);
		}
	}
	__atomic_fetch_add(&hosted_envelope(hosted)->thaws, 1, __ATOMIC_SEQ_CST);
	thread_move(hosted->daemon, hosted->cgroup, CGROUP_RUN "/cgroup.threads", waiter->tid);
}

void holding_thaw_others(struct daemon *daemon, const char *cgroup, const pid_t *keep, size_t count)
{
	_cleanup_close_ int fd = cgroup_open(&daemon->tree, cgroup, CGROUP_HELD "/cgroup.threads");
	_cleanup_(buf_clear) struct buf threads = { 0 };
	char *next;
	pid_t tid;

	if (fd < 0 || io_read_fd(fd, SIZE_MAX / 2, &threads) < 0 || !threads.count)
		return;
	for (next = threads.at; (tid = (pid_t)strtol(next, &next, 10));) {
		size_t i = 0;

		while (i < count && keep[i] != tid)
			i++;
		if (i == count)
			thread_move(daemon, cgroup, CGROUP_RUN "/cgroup.threads", tid);
	}
}

static uint64_t status_mask(const char *status, const char *field)
{
	const char *line = strstr(status, field);

	return line ? strtoull(line + strlen(field), NULL, 16) : 0;
}

enum thread_state holding_inspect(const struct waiter *waiter)
{
	_cleanup_free_ char *path = xasprintf("/proc/%d/task/%d/status", waiter->pid, waiter->tid);
	_cleanup_(buf_clear) struct buf status = { 0 };
	uint64_t pending;
	int r = io_read_file(AT_FDCWD, path, 1 << 20, &status);

	if (r < 0 || !status.at)
		return r == -ENOENT || r == -ESRCH ? THREAD_GONE : THREAD_QUIET;
	if (strstr(status.at, "\nState:\tZ") || strstr(status.at, "\nState:\tX"))
		return THREAD_GONE;
	pending = (status_mask(status.at, "\nSigPnd:") | status_mask(status.at, "\nShdPnd:")) &
		  ~status_mask(status.at, "\nSigBlk:");
	/* A thread that signals itself may have been parked with its last SIGCONT undelivered. */
	pending &= ~SIGNAL_BIT(SIGCONT);
	return pending & INTERRUPTS ? THREAD_INTERRUPTED :
	       pending		    ? THREAD_SIGNALLED :
				      THREAD_QUIET;
}

void holding_answer(struct hosted *hosted, const struct waiter *waiter, uint64_t digest,
		    enum reason reason)
{
	struct holding *holding = &hosted->holding;
	uint64_t now = timestamp_boot();
	size_t of_user = 0;
	struct left_answer left = {
		.key = { hosted->kernel.id, digest, waiter ? waiter->task : 0 },
		.answer = { .call = waiter && reason == REASON_POLICY ? waiter->call : 0,
			    .expires = (now + (waiter ? THAWED_USEC : RETRY_USEC)) * 1000,
			    .reason = reason },
		.tid = waiter ? waiter->tid : 0,
	};

	vec_foreach(other, &hosted->daemon->sessions) {
		answers_prune(*other);
		if ((*other)->kernel.uid == hosted->kernel.uid)
			of_user += (*other)->holding.answers.count;
	}
	for (size_t i = holding->answers.count; i--;)
		if (memcmp(&holding->answers.at[i].key, &left.key, sizeof(left.key)) == 0)
			answer_remove(hosted, i);
	if (holding->answers.count >= ANSWERS_PER_SESSION ||
	    (holding->answers.count && of_user >= ANSWERS_PER_USER))
		answer_remove(hosted, 0);
	answer_put(hosted, &left);
	left.time = timestamp_boot();
	vec_push(&holding->answers, left);
}

bool holding_answered_since(const struct hosted *hosted, const struct ask *ask)
{
	vec_foreach(left, &hosted->holding.answers)
		if (ask->task && left->key.task == ask->task && left->time >= ask->since / 1000)
			return true;
	return false;
}

void holding_refuse_always(struct hosted *hosted, uint64_t digest)
{
	struct left_answer left = { .key = { hosted->kernel.id, digest, 0 },
				    .answer = { .expires = UINT64_MAX, .reason = REASON_DENIED } };

	answer_put(hosted, &left);
}

void holding_forget_refusal(struct hosted *hosted, uint64_t digest)
{
	bpf_map_delete_elem(hosted->daemon->maps.answers,
			    &(struct answer_key){ hosted->kernel.id, digest, 0 });
}

void holding_reset(struct daemon *daemon)
{
	struct answer_key key;

	while (bpf_map_get_next_key(daemon->maps.answers, NULL, &key) == 0 &&
	       bpf_map_delete_elem(daemon->maps.answers, &key) == 0)
		continue;
}

void holding_clear(struct hosted *hosted)
{
	struct holding *holding = &hosted->holding;

	while (holding->answers.count)
		answer_remove(hosted, holding->answers.count - 1);
	vec_clear(&holding->answers);
	vec_clear(&holding->vetted);
}
