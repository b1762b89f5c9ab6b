/*
 * What the workers have compiled or are compiling, by user and input. Results that nobody needs are
 * kept within a limit, so that the next launch with the same rules starts no worker, and one with
 * similar rules needs only an extension (table/extension.h).
 */
#pragma once

#include "daemon/kernel/table_maps.h"
#include "daemon/loop/job.h"
#include "table/template.h"

#define POLICY_HASH_BYTES 16

struct compiler {
	struct workers *workers;
	const struct maps *maps;
	void (*on_done)(void *context);
	void *context;

	VEC(struct compilation *) all; /* Those that were wanted last are at the end. */
};

/* A table is extended only for a layer of its own kind, and never if a session chose its rules. */
struct lineage {
	enum layer_kind kind;
	bool is_from_session;
};

struct compilation {
	struct compiler *compiler;
	struct job_queue queue;
	struct lineage lineage;
	unsigned char hash[POLICY_HASH_BYTES];
	struct buf input; /* It is kept only if it has blanks. */
	size_t rule_count;
	size_t input_bytes;
	struct compilation *base; /* The job may extend this one, and is among its users. */
	size_t index_bytes;	  /* Unless this is 0, it can be a base. */
	int index;		  /* This is a sealed file in memory, or -1. */
	size_t users;
	struct job *job; /* This is NULL once there is a template or an error. */
	struct template template;
	bool is_view; /* The template's pages are the kernel's, but for one that has gaps. */
	int shared;   /* This is a map of the pages that its tables have in common, or -1. */
	int error;
	struct diag diag;
};

/* A packed policy that is to be compiled. */
struct compile_order {
	struct job_queue queue;
	struct lineage lineage;
	struct buf input;
	size_t rule_count;
	bool has_blanks;
	unsigned char hash[POLICY_HASH_BYTES];
};

void compiler_hash(const struct compiler *compiler, struct compile_order *order);
/* May take the input over. If the result has a job, the compiler's on_done() follows. */
struct compilation *compiler_want(struct compiler *compiler, struct compile_order *order);
/* Gives the kernel the table for digits that fit. */
int compilation_install(struct compilation *compilation, __u32 slot, const char *digits);
/* The same in a slot that has the shared pages already. Its view changes too. */
int compilation_refill(struct compilation *compilation, __u32 slot, struct table *view,
		       const char *digits);
void compilation_release(struct compilation *compilation);
