/* The state machine of requests, against a model that knows only what must hold. */
#include "daemon/ask/queue.h"

#include "daemon/session/session.h"
#include "support/rows.h"

#define ALICE 1000
#define BOB 1001
#define SESSIONS 3
#define TARGETS 4
#define THREADS 5
#define SEEDS 300
#define STEPS 400
#define TIMEOUT 100

/* The index is the id of a request. */
static struct {
	bool raised;
	uid_t uid;
	uint64_t expires;
	unsigned int ends;
	enum outcome outcome;
} model[STEPS + REQUESTS_PER_USER + 2];

static struct queue queue;
static struct session sessions[REQUESTS_PER_USER];
static uint64_t now, last_id;
static unsigned int seed, seen[OUTCOME_COUNT];

static unsigned int pick(size_t choices)
{
	return rand_r(&seed) % choices;
}

static void on_end(void *context, struct queue_entry *entry)
{
	assert_int_equal(model[entry->id].ends++, 0);
	assert_int_not_equal(entry->outcome, OUTCOME_PENDING);
	assert_int_equal(entry->ended, now);
	assert_true(entry->outcome != OUTCOME_EXPIRED || now >= model[entry->id].expires);
	model[entry->id].outcome = entry->outcome;
	seen[entry->outcome]++;
}

static void reset(void)
{
	while (queue.entries.count)
		queue_release(&queue, queue.entries.at[0]);
	vec_clear(&queue.entries);
	queue = (struct queue){ .on_end = on_end };
	memset(model, 0, sizeof(model));
	now = last_id = 0;
}

static int raise_request(size_t session, uid_t uid, uint64_t digest, const struct waiter *waiter,
			 struct queue_entry **entry)
{
	struct queue_entry like = { &sessions[session], digest,
				    &sessions[session], uid,
				    last_id + 1,	.timeout = TIMEOUT };
	int r = queue_raise(&queue, now, &like, waiter, entry);

	if (r == 1) {
		model[++last_id].raised = true;
		model[last_id].uid = uid;
		model[last_id].expires = now + TIMEOUT;
	}
	return r;
}

static void step_raise(void)
{
	struct waiter waiter = { .task = 1 + pick(THREADS) };
	size_t session = pick(SESSIONS), same = 0;
	uint64_t digest = pick(TARGETS);
	struct queue_entry *entry;

	assert_in_range(raise_request(session, session ? ALICE : BOB, digest,
				      pick(8) ? &waiter : NULL, &entry),
			0, 1);
	assert_ptr_equal(entry->session, &sessions[session]);
	assert_int_equal(entry->digest, digest);
	assert_int_equal(entry->expires, model[entry->id].expires);
	vec_foreach(other, &queue.entries)
		same += (*other)->session == entry->session && (*other)->digest == digest;
	assert_int_equal(same, 1);
	same = 0;
	vec_foreach(other, &entry->waiters)
		same += other->task == waiter.task;
	assert_in_range(same, 0, 1);
}

static void step_answer(void)
{
	static const uid_t users[] = { 0, ALICE, ALICE, BOB };
	enum outcome outcome, answer = pick(2) ? OUTCOME_APPROVED : OUTCOME_DENIED;
	uint64_t id = last_id + 1 - pick(last_id < 8 ? last_id + 1 : 8);
	uid_t uid = users[pick(ARRAY_SIZE(users))];
	struct queue_entry *entry;
	int r = queue_find(&queue, now, uid, id, &entry, &outcome);

	if (!model[id].raised || (uid && uid != model[id].uid)) {
		assert_int_equal(r, -ESRCH);
	} else if (model[id].ends) {
		assert_int_equal(r, -EALREADY);
		assert_int_equal(outcome, model[id].outcome);
	} else {
		assert_int_equal(r, 0);
		assert_true(now < model[id].expires);
		assert_true(queue_end(&queue, now, entry, answer, ENDING_ANSWER));
		assert_false(queue_end(&queue, now, entry, OUTCOME_APPROVED, ENDING_ANSWER));
		assert_int_equal(model[id].outcome, answer);
	}
}

static void step_leave_or_release(void)
{
	struct queue_entry *entry;

	if (!queue.entries.count)
		return;
	entry = queue.entries.at[pick(queue.entries.count)];
	if (entry->outcome) {
		queue_release(&queue, entry);
	} else if (entry->waiters.count) {
		queue_leave(&queue, now, entry, pick(entry->waiters.count), ENDING_CALLER_GONE);
		assert_int_equal(entry->outcome, entry->waiters.count || entry->unheld ?
							 OUTCOME_PENDING :
							 OUTCOME_CANCELLED);
	}
}

static void step_expire(void)
{
	uint64_t next = queue_expire(&queue, now), first = UINT64_MAX;

	for (uint64_t id = 1; id <= last_id; id++)
		if (!model[id].ends && model[id].expires < first)
			first = model[id].expires;
	assert_int_equal(next, first);
	assert_true(next > now);
}

static void step_cancel(void)
{
	const struct session *session = &sessions[pick(SESSIONS)];
	size_t others = 0;

	vec_foreach(entry, &queue.entries)
		others += (*entry)->session != session && !(*entry)->outcome;
	queue_cancel(&queue, now, session, ENDING_SESSION_END);
	vec_foreach(entry, &queue.entries)
		others -= !(*entry)->outcome;
	assert_int_equal(others, 0);
}

static void test_every_request_ends_exactly_once(void **state)
{
	static void (*const steps[])(void) = {
		step_raise,
		step_raise,
		step_raise,
		step_raise,
		step_answer,
		step_answer,
		step_leave_or_release,
		step_leave_or_release,
		step_expire,
		step_leave_or_release,
		step_cancel,
	};

	for (unsigned int run = 1; run <= SEEDS; run++) {
		reset();
		seed = run;
		for (int i = 0; i < STEPS; i++) {
			now += pick(TIMEOUT / 8);
			steps[pick(ARRAY_SIZE(steps))]();
		}
		now += TIMEOUT;
		assert_true(queue_expire(&queue, now) == UINT64_MAX);
		for (uint64_t id = 1; id <= last_id; id++)
			assert_int_equal(model[id].ends, 1);
	}
	for (int outcome = OUTCOME_APPROVED; outcome < OUTCOME_COUNT; outcome++)
		assert_true(seen[outcome] > SEEDS);
	reset();
}

static void test_quotas(void **state)
{
	struct queue_entry *entry;

	reset();
	for (uint64_t i = 0; i < REQUESTS_PER_USER; i++) {
		assert_int_equal(raise_request(i / REQUESTS_PER_SESSION, ALICE, i, NULL, &entry),
				 1);
		if (i == REQUESTS_PER_SESSION - 1)
			assert_int_equal(raise_request(0, ALICE, i + 1, NULL, &entry), -EDQUOT);
	}
	assert_int_equal(raise_request(100, ALICE, 0, NULL, &entry), -EDQUOT);
	assert_int_equal(raise_request(0, ALICE, 0, NULL, &entry), 0);
	assert_int_equal(entry->count, 2);
	assert_int_equal(raise_request(101, BOB, 0, NULL, &entry), 1);
	reset();
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_every_request_ends_exactly_once),
		cmocka_unit_test(test_quotas),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
