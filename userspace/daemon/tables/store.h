/*
 * The compiled tables that are in the kernel. A table never changes, and all sessions of one user
 * that need the same rules share it.
 */
#pragma once

#include "daemon/tables/compiler.h"
#include "rules/policy.h"

#define TABLES_PER_USER 4096

struct stored_table {
	struct daemon *daemon;
	uid_t uid;
	uint64_t queue;
	unsigned char hash[BUILD_HASH_BYTES]; /* of the rules. Zero if it was adopted, or failed. */
	char digits[BLANKS + 1];	      /* that were blanked out of those */
	__u64 name;			      /* 0 until it is in the kernel */
	int error;
	struct diag diag;

	size_t users;
	uint64_t busy_until;
	struct build *build; /* until it has a name or an error */
	struct table view;
};

void table_store_start(struct daemon *daemon);
/*
 * Starts compiling if need be. daemon_advance_soon() follows, with a name or an error. tmp is the
 * TMPDIR that the rules may name, or NULL.
 */
struct stored_table *table_store_want(struct daemon *daemon, uid_t uid, enum job_lane lane,
				      const struct policy *policy, const char *tmp);
/* Has the loop install the tables whose builds are done. */
void table_store_advance(struct daemon *daemon);
/* For a table that an earlier daemon left. NULL if the kernel does not have it. */
struct stored_table *table_store_adopt(struct daemon *daemon, uid_t uid, __u64 name);
/* Removes those that were not adopted. */
void table_store_drop_strays(struct daemon *daemon);
/* These two take NULL. A table that was replaced stays a moment, for the calls that are in it. */
struct stored_table *table_store_share(struct stored_table *table);
void table_store_release(struct stored_table *table, bool replaced);
/* Has a table outlast its last user, until a few others have been kept. It may be NULL. */
void table_store_keep(struct stored_table *table);
size_t table_store_bytes(const struct daemon *daemon, uid_t uid);

static inline size_t stored_table_bytes(const struct stored_table *table)
{
	return table->view.page_count * sizeof(struct table_page);
}
