#include "base/timestamp.h"

#include "base/cleanup.h"

/* The end of the year 9999. */
#define LAST_USEC (253402300800 * USEC_PER_SEC - 1)

static uint64_t read_clock(clockid_t clock)
{
	struct timespec now;

	clock_gettime(clock, &now);
	return now.tv_sec * USEC_PER_SEC + now.tv_nsec / 1000;
}

uint64_t timestamp_now(void)
{
	return read_clock(CLOCK_REALTIME);
}

uint64_t timestamp_monotonic(void)
{
	return read_clock(CLOCK_MONOTONIC);
}

uint64_t timestamp_boot(void)
{
	return read_clock(CLOCK_BOOTTIME);
}

struct timestamp timestamp_format(uint64_t usec)
{
	uint64_t bounded = usec < LAST_USEC ? usec : LAST_USEC;
	time_t seconds = (time_t)(bounded / USEC_PER_SEC);
	struct timestamp stamp;
	struct tm fields;
	size_t length;

	length = strftime(stamp.text, sizeof(stamp.text), "%FT%T", gmtime_r(&seconds, &fields));
	snprintf(stamp.text + length, sizeof(stamp.text) - length, ".%06uZ",
		 (unsigned int)(bounded % USEC_PER_SEC));
	return stamp;
}

int timestamp_parse_span(const char *text, uint64_t *ret)
{
	static const struct {
		const char *name;
		uint64_t msec;
	} units[] = {
		{ "ms", 1 },	  { "", 1000 },	     { "s", 1000 },	 { "m", 60000 },
		{ "h", 3600000 }, { "d", 86400000 }, { "w", 604800000 },
	};
	char *end;
	uint64_t count = strtoull(text, &end, 10);

	for (size_t i = 0; i < ARRAY_SIZE(units) && isdigit((unsigned char)*text); i++) {
		if (strcmp(end, units[i].name) != 0)
			continue;
		if (__builtin_mul_overflow(count, units[i].msec * 1000, ret))
			*ret = UINT64_MAX;
		return 0;
	}
	return -EINVAL;
}

/* Reads "HH:MM[:SS[.FRACTION]]", and returns what follows or NULL. */
static const char *parse_time_of_day(const char *text, struct tm *fields, uint64_t *usec)
{
	text = strptime(text, "%H:%M", fields);
	if (!text || *text != ':')
		return text;
	text = strptime(text, ":%S", fields);
	if (!text || *text != '.' || !isdigit((unsigned char)text[1]))
		return text;
	for (uint64_t scale = USEC_PER_SEC / 10; isdigit((unsigned char)*++text); scale /= 10)
		*usec += (*text - '0') * scale;
	return text;
}

/* strptime() accepts the 31st of any month. */
static bool day_exists(const struct tm *date)
{
	struct tm normalised = *date;

	timegm(&normalised);
	return normalised.tm_mday == date->tm_mday;
}

static int parse_date(const char *text, uint64_t *ret)
{
	struct tm fields = { .tm_isdst = -1 }, zone = { 0 };
	uint64_t usec = 0;
	time_t seconds;

	if (strspn(text, "0123456789") != 4)
		return -EINVAL;
	text = strptime(text, "%Y-%m-%d", &fields);
	if (!text || !day_exists(&fields))
		return -EINVAL;
	if (*text == 'T' || *text == ' ')
		text = parse_time_of_day(text + 1, &fields, &usec);
	if (!text)
		return -EINVAL;

	if (*text) {
		text = strptime(text, "%z", &zone);
		if (!text || *text)
			return -EINVAL;
		seconds = timegm(&fields) - zone.tm_gmtoff;
	} else {
		seconds = mktime(&fields);
	}
	*ret = seconds < 0 ? 0 : seconds * USEC_PER_SEC + usec;
	return 0;
}

int timestamp_parse(const char *text, uint64_t now, uint64_t *ret)
{
	uint64_t span;

	if (strchr(text, '-'))
		return parse_date(text, ret);
	/* A bare number is refused, because it could be a year. */
	if (!text[strspn(text, "0123456789")] || timestamp_parse_span(text, &span) < 0)
		return -EINVAL;
	*ret = span > now ? 0 : now - span;
	return 0;
}
