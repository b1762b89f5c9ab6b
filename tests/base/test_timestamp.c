#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#include <time.h>

#include <cmocka.h>

#include "base/cleanup.h"
#include "base/timestamp.h"

/* 2026-01-31T12:00:00Z */
#define NOW (1769860800 * USEC_PER_SEC)

static const struct {
	const char *text;
	const char *expected; /* NULL if it is refused */
} cases[] = {
	{ "90s", "2026-01-31T11:58:30.000000Z" },
	{ "10m", "2026-01-31T11:50:00.000000Z" },
	{ "2h", "2026-01-31T10:00:00.000000Z" },
	{ "1d", "2026-01-30T12:00:00.000000Z" },
	{ "1w", "2026-01-24T12:00:00.000000Z" },
	{ "99999999999999999999999w", "1970-01-01T00:00:00.000000Z" },
	{ "2026-01-31", "2026-01-30T23:00:00.000000Z" },
	{ "2026-07-31 12:00", "2026-07-31T10:00:00.000000Z" },
	{ "2026-01-31T12:00:05", "2026-01-31T11:00:05.000000Z" },
	{ "2026-01-31T12:00:05.25Z", "2026-01-31T12:00:05.250000Z" },
	{ "2026-01-31T12:00:05.123456789Z", "2026-01-31T12:00:05.123456Z" },
	{ "2026-01-31T12:00-05:30", "2026-01-31T17:30:00.000000Z" },
	{ "1900-01-01", "1970-01-01T00:00:00.000000Z" },
	{ "", NULL },
	{ "10", NULL },
	{ "-10m", NULL },
	{ "10mm", NULL },
	{ "1y", NULL },
	{ "26-01-31", NULL },
	{ "2026-02-30", NULL },
	{ "2026-01-31T", NULL },
	{ "2026-01-31T25:00", NULL },
	{ "2026-01-31T12:00Zulu", NULL },
};

static void test_parse(void **state)
{
	(void)state;
	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		uint64_t usec = 0;
		int r = timestamp_parse(cases[i].text, NOW, &usec);
		struct timestamp got = timestamp_format(usec);

		if (cases[i].expected ? r < 0 || strcmp(got.text, cases[i].expected) != 0 : r == 0)
			fail_msg("'%s' gave %s", cases[i].text, r < 0 ? "an error" : got.text);
	}
}

static void test_parse_span(void **state)
{
	static const struct {
		const char *text;
		uint64_t usec; /* 0 if it is refused */
	} spans[] = {
		{ "500ms", 500000 },
		{ "30", 30000000 },
		{ "30s", 30000000 },
		{ "5m", 300000000 },
		{ "99999999999999999w", UINT64_MAX },
		{ "", 0 },
		{ "s", 0 },
		{ "-1s", 0 },
		{ " 1s", 0 },
		{ "1.5s", 0 },
		{ "1m30s", 0 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(spans); i++) {
		uint64_t usec = 0;

		assert_int_equal(timestamp_parse_span(spans[i].text, &usec),
				 spans[i].usec ? 0 : -EINVAL);
		assert_int_equal(usec, spans[i].usec);
	}
}

static void test_format_keeps_its_width(void **state)
{
	(void)state;
	assert_string_equal(timestamp_format(UINT64_MAX).text, "9999-12-31T23:59:59.999999Z");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_parse),
		cmocka_unit_test(test_parse_span),
		cmocka_unit_test(test_format_keeps_its_width),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
