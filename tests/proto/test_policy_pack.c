#include "proto/policy_pack.h"
#include "proto/wire.h"
#include "shared/blank.h"
#include "support/rows.h"

static void test_reasons_survive(void **state)
{
	_cleanup_free_ char *lengthy = xasprintf("%0200d", 1);
	char *const whys[] = { "same", "same", NULL, "same", "other", lengthy, lengthy };
	_cleanup_(buf_clear) struct buf packed = { 0 }, again = { 0 };
	_cleanup_(policy_clear) struct policy unpacked = { 0 };
	struct rule rules[ARRAY_SIZE(whys)];

	for (size_t i = 0; i < ARRAY_SIZE(whys); i++)
		rules[i] = (struct rule){ .text = "text", .source = "source", .why = whys[i] };
	policy_pack(&(struct policy){ .rules = { rules, ARRAY_SIZE(rules), 0 } }, &packed);
	assert_int_equal(policy_unpack(packed.at, packed.count, &unpacked, NULL), 0);
	assert_int_equal(unpacked.rules.count, ARRAY_SIZE(whys));
	for (size_t i = 0; i < ARRAY_SIZE(whys); i++)
		assert_string_equal(unpacked.rules.at[i].why ?: "none", whys[i] ?: "none");
	assert_ptr_equal(unpacked.rules.at[0].why, unpacked.rules.at[1].why);

	/* A learning session has the same rules under other defaults. */
	unpacked.defaults[CLASS_READ] = VERDICT_ALLOW;
	packed.at[CLASS_READ] = '0' + VERDICT_ALLOW;
	policy_pack(&unpacked, &again);
	assert_int_equal(again.count, packed.count);
	assert_memory_equal(again.at, packed.at, packed.count);
}

static int unpack_sharing(int why_bytes)
{
	_cleanup_(policy_clear) struct policy policy = { 0 };
	_cleanup_(buf_clear) struct buf packed = { 0 };

	buf_addf(&packed, "0000000 R000a W%0*d R000b w ", why_bytes, 1);
	vec_foreach(byte, &packed)
		*byte = (char)(*byte == ' ' ? '\0' : *byte);
	return policy_unpack(packed.at, packed.count, &policy, NULL);
}

static void test_long_reason_is_not_shared(void **state)
{
	assert_int_equal(unpack_sharing(100), 0);
	assert_int_equal(unpack_sharing(1000), -EINVAL);
}

static void test_texts_can_be_borrowed(void **state)
{
	char *match[] = { "/a", "/b" }, *except[] = { "/a/c" };
	struct rule rules[] = {
		{ .text = "a", .source = "f:1", .why = "why", { match, 2, 0 }, { except, 1, 0 } },
		{ .text = "b", .source = "f:2", .match = { match + 1, 1, 0 } },
	};
	_cleanup_(buf_clear) struct buf packed = { 0 }, again = { 0 }, piecemeal = { 0 };
	_cleanup_(policy_clear) struct policy policy = { 0 };

	policy_pack(&(struct policy){ .rules = { rules, ARRAY_SIZE(rules), 0 } }, &packed);
	assert_int_equal(policy_unpack(packed.at, packed.count, &policy, NULL), 0);
	policy_borrow_texts(&policy, packed.at);
	assert_ptr_equal(policy.rules.at[1].match.at[0], packed.at + packed.count - sizeof("/b"));

	policy_pack(&policy, &again);
	policy_pack(&(struct policy){ .rules = policy.rules }, &piecemeal);
	assert_int_equal(again.count, packed.count);
	assert_memory_equal(again.at, packed.at, packed.count);
	assert_int_equal(piecemeal.count, packed.count);
	assert_memory_equal(piecemeal.at, packed.at, packed.count);
}

static void test_a_blank_anywhere_prevents_blanking(void **state)
{
	static const char tmp[] = "/tmp/" SESSION_TMP_PREFIX "0123456789";

	for (size_t at = 0; at < 40; at++) {
		for (int byte = 1; byte <= UCHAR_MAX; byte++) {
			_cleanup_(buf_clear) struct buf packed = { 0 };

			buf_addf(&packed, "%s/%040d", tmp, 0);
			packed.at[sizeof(tmp) + at] = (char)byte;
			assert_int_equal(!packed_blank_out(&packed, tmp),
					 byte_is_blank((char)byte));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_reasons_survive),
		cmocka_unit_test(test_long_reason_is_not_shared),
		cmocka_unit_test(test_texts_can_be_borrowed),
		cmocka_unit_test(test_a_blank_anywhere_prevents_blanking),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
