/* Times as microseconds, and as text. */
#pragma once

#include "base/libc.h"

#define USEC_PER_SEC UINT64_C(1000000)
#define NSEC_PER_SEC UINT64_C(1000000000)
#define TIMESTAMP_LENGTH (sizeof("2026-01-31T12:00:00.000000Z") - 1)

/* UTC at a fixed width, so that texts compare as their times do. */
struct timestamp {
	char text[TIMESTAMP_LENGTH + 1];
};

/* The time since 1970. */
uint64_t timestamp_now(void);
/* A clock for deadlines. */
uint64_t timestamp_monotonic(void);
/* The same, but it goes on during a suspend. */
uint64_t timestamp_boot(void);
struct timestamp timestamp_format(uint64_t usec);
/* Reads "500ms", "30s", "5m", "2h", "1d", "1w" or bare seconds. Returns 0 or -EINVAL. */
int timestamp_parse_span(const char *text, uint64_t *ret);
/*
 * Reads a span before now ("90s", "10m", "2h", "1d", "1w"), or an ISO 8601 date with an optional
 * time, which is local unless it has a zone. Returns 0 or -EINVAL.
 */
int timestamp_parse(const char *text, uint64_t now, uint64_t *ret);

static inline int64_t timespec_nanoseconds(struct timespec time)
{
	return (int64_t)((uint64_t)time.tv_sec * NSEC_PER_SEC + time.tv_nsec);
}

static inline bool timespec_is_before(const struct timespec *a, const struct timespec *b)
{
	return a->tv_sec != b->tv_sec ? a->tv_sec < b->tv_sec : a->tv_nsec < b->tv_nsec;
}
