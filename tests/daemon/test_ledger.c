/* The state machine of requests, against a model that knows only what must hold. */
#include "daemon/ask/queue.h"
#include <string.h>

#include "support/rows.h"

#define ALICE 1000
#define BOB 1001
#define SESSIONS 3
#define TARGETS 4
#define THREADS 5
#define SEEDS 300
#define STEPS 400
#define TIMEOUT 100

/* By id. */
static struct {
	bool raised;
	uid_t uid;
	uint64_t expires;
	unsigned int ends;
	enum outcome outcome;
} model[STEPS + TICKETS_PER_USER + 2];

static struct ledger ledger;
static char sessions[TICKETS_PER_USER];
static uint64_t now, last_id;
static unsigned int seed, seen[OUTCOME_COUNT];

static unsigned int pick(size_t choices)
{
	return rand_r(&seed) % choices;
}

static void on_end(struct ticket *ticket)
{
	assert_int_equal(model[ticket->claim.id].ends++, 0);
	assert_int_not_equal(ticket->outcome, OUTCOME_PENDING);
	assert_int_equal(ticket->ended, now);
	assert_true(ticket->outcome != OUTCOME_EXPIRED || now >= model[ticket->claim.id].expires);
	model[ticket->claim.id].outcome = ticket->outcome;
	seen[ticket->outcome]++;
}

static void reset(void)
{
	while (ledger.tickets.count)
		ledger_release(&ledger, ledger.tickets.at[0]);
	vec_clear(&ledger.tickets);
	ledger = (struct ledger){ .on_end = on_end };
	memset(model, 0, sizeof(model));
	now = last_id = 0;
}

static int raise_claim(size_t session, uid_t uid, uint64_t digest, const struct waiter *waiter,
		       struct ticket **ticket)
{
	struct claim claim = {
		&sessions[session], &sessions[session], digest, uid, last_id + 1, TIMEOUT
	};
	int r = ledger_raise(&ledger, now, &claim, waiter, ticket);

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
	struct ticket *ticket;

	assert_in_range(raise_claim(session, session ? ALICE : BOB, digest,
				    pick(8) ? &waiter : NULL, &ticket),
			0, 1);
	assert_ptr_equal(ticket->claim.session, &sessions[session]);
	assert_int_equal(ticket->claim.digest, digest);
	assert_int_equal(ticket->expires, model[ticket->claim.id].expires);
	vec_foreach(other, &ledger.tickets)
		same += (*other)->claim.session == ticket->claim.session &&
			(*other)->claim.digest == digest;
	assert_int_equal(same, 1);
	same = 0;
	vec_foreach(other, &ticket->waiters)
		same += other->task == waiter.task;
	assert_in_range(same, 0, 1);
}

static void step_answer(void)
{
	static const uid_t users[] = { 0, ALICE, ALICE, BOB };
	enum outcome outcome, answer = pick(2) ? OUTCOME_APPROVED : OUTCOME_DENIED;
	uint64_t id = last_id + 1 - pick(last_id < 8 ? last_id + 1 : 8);
	uid_t uid = users[pick(ARRAY_SIZE(users))];
	struct ticket *ticket;
	int r = ledger_find(&ledger, now, uid, id, &ticket, &outcome);

	if (!model[id].raised || (uid && uid != model[id].uid)) {
		assert_int_equal(r, -ESRCH);
	} else if (model[id].ends) {
		assert_int_equal(r, -EALREADY);
		assert_int_equal(outcome, model[id].outcome);
	} else {
		assert_int_equal(r, 0);
		assert_true(now < model[id].expires);
		assert_true(ledger_end(&ledger, now, ticket, answer, "answer"));
		assert_false(ledger_end(&ledger, now, ticket, OUTCOME_APPROVED, "answer"));
		assert_int_equal(model[id].outcome, answer);
	}
}

static void step_leave_or_release(void)
{
	struct ticket *ticket;

	if (!ledger.tickets.count)
		return;
	ticket = ledger.tickets.at[pick(ledger.tickets.count)];
	if (ticket->outcome) {
		ledger_release(&ledger, ticket);
	} else if (ticket->waiters.count) {
		ledger_leave(&ledger, now, ticket, pick(ticket->waiters.count), "caller-gone");
		assert_int_equal(ticket->outcome, ticket->waiters.count || ticket->unheld ?
							  OUTCOME_PENDING :
							  OUTCOME_CANCELLED);
	}
}

static void step_expire(void)
{
	uint64_t next = ledger_expire(&ledger, now), first = UINT64_MAX;

	for (uint64_t id = 1; id <= last_id; id++)
		if (!model[id].ends && model[id].expires < first)
			first = model[id].expires;
	assert_int_equal(next, first);
	assert_true(next > now);
}

static void step_cancel(void)
{
	const char *session = &sessions[pick(SESSIONS)];
	size_t others = 0;

	vec_foreach(ticket, &ledger.tickets)
		others += (*ticket)->claim.session != session && !(*ticket)->outcome;
	ledger_cancel(&ledger, now, session, "session-end");
	vec_foreach(ticket, &ledger.tickets)
		others -= !(*ticket)->outcome;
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
		assert_true(ledger_expire(&ledger, now) == UINT64_MAX);
		for (uint64_t id = 1; id <= last_id; id++)
			assert_int_equal(model[id].ends, 1);
	}
	for (int outcome = OUTCOME_APPROVED; outcome < OUTCOME_COUNT; outcome++)
		assert_true(seen[outcome] > SEEDS);
	reset();
}

static void test_quotas(void **state)
{
	struct ticket *ticket;

	reset();
	for (uint64_t i = 0; i < TICKETS_PER_USER; i++) {
		assert_int_equal(raise_claim(i / TICKETS_PER_SESSION, ALICE, i, NULL, &ticket), 1);
		if (i == TICKETS_PER_SESSION - 1)
			assert_int_equal(raise_claim(0, ALICE, i + 1, NULL, &ticket), -EDQUOT);
	}
	assert_int_equal(raise_claim(100, ALICE, 0, NULL, &ticket), -EDQUOT);
	assert_int_equal(raise_claim(0, ALICE, 0, NULL, &ticket), 0);
	assert_int_equal(ticket->count, 2);
	assert_int_equal(raise_claim(101, BOB, 0, NULL, &ticket), 1);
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
