/* Grants count against their user's memory, and against nobody else's. */
#include "daemon/session/grants.h"
#include "daemon/session/quota.h"
#include "daemon/tables/store.h"
#include "support/rows.h"

#define ROOM_BYTES (1U << 20)
#define TARGET_BYTES 4000

static struct daemon host;

static void test_grants_are_charged_until_they_go(void **state)
{
	struct hosted full = { .daemon = &host,
			       .kernel.uid = 1000,
			       .weight = ((size_t)MEMORY_PER_USER_MIB << 20) - ROOM_BYTES };
	struct hosted sibling = { .daemon = &host, .kernel.uid = 1000 };
	struct hosted stranger = { .daemon = &host, .kernel.uid = 1001 };
	_cleanup_free_ char *target = xasprintf("/%0*d", TARGET_BYTES, 0);
	struct rule rule = { .class = CLASS_READ,
			     .effect = EFFECT_GRANT,
			     .text = target,
			     .source = "grant",
			     .match = { &target, 1, 1 } };
	const struct policy rules = { .rules = { &rule, 1, 1 } };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	size_t given = 0;

	assert_true(sd_event_new(&host.loop) >= 0);
	table_store_start(&host);
	vec_push(&host.sessions, &full);
	vec_push(&host.sessions, &sibling);
	vec_push(&host.sessions, &stranger);

	while (grant_give(&full, &rules, 0, NULL, &diag) == 0)
		given++;
	assert_in_range(given, 1, ROOM_BYTES / TARGET_BYTES);
	assert_contains(diag.message, "more than 512 MiB");
	assert_int_equal(grant_give(&sibling, &rules, 0, NULL, &diag), -EDQUOT);
	assert_int_equal(grant_give(&stranger, &rules, 0, NULL, &diag), 0);

	grant_clear_all(&full);
	assert_int_equal(full.grants.given.bytes, 0);
	assert_int_equal(grant_give(&sibling, &rules, 0, NULL, &diag), 0);
	grant_clear_all(&sibling);
	grant_clear_all(&stranger);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(
		test_grants_are_charged_until_they_go) };

	return cmocka_run_group_tests(tests, NULL, NULL);
}
