/*
 * What the compiler has made or is making, by user and input. Results that nobody needs are kept
 * within a limit, so that the next launch with the same rules starts no worker.
 */
#pragma once

#include "daemon/loop/job.h"
#include "table/template.h"

#define BUILD_HASH_BYTES 32
/* Large results have a limit of their own, so that one of them does not push out all the others. */
#define BUILD_LARGE_BYTES (4U << 20)
#define BUILDS_KEPT_BYTES (16U << 20)
#define LARGE_BUILDS_KEPT_BYTES (64U << 20)

struct build {
	struct daemon *daemon;
	uint64_t queue;
	unsigned char hash[BUILD_HASH_BYTES];
	struct buf input; /* only if it has blanks */
	size_t rule_count;
	size_t users;

	struct job *job; /* NULL once there is a template or an error */
	struct template template;
	int shared; /* a map of the pages that its tables have in common, or -1 */
	int error;
	struct diag diag;
};

/* A packed policy, to be compiled. */
struct build_order {
	uint64_t queue;
	struct buf input;
	size_t rule_count;
	bool has_blanks;
	unsigned char hash[BUILD_HASH_BYTES];
};

void build_order_seal(struct build_order *order);
/* May take the input over. If the build has a job, table_store_advance() follows. */
struct build *build_want(struct daemon *daemon, struct build_order *order);
/* Gives the kernel the table for digits that fit. */
int build_install(struct build *build, __u32 slot, const char *digits);
void build_release(struct build *build);
