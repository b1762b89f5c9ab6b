/* What of a change to a watched file a person has to agree to. */
#pragma once

#include "vet/format.h"
#include "vet/history.h"
#include "vet/leads.h"

struct inspector {
	const struct watchlist *watchlist;
	const struct workspace *workspace;
	struct history *history; /* may be NULL */
	struct timespec started;
	/* Contents that the user had at a path, or has approved there, as inspect_stamp() gives
	 * them. */
	struct strv accepted;
	struct strv approved; /* the same, from the store */
	bool has_read_approvals;
	/* For a file with a change that is vetted by itself, its contents without that. Else NULL.
	 */
	const struct contents *(*find_settled)(void *context, const char *path);
	void *context;
};

/* When a change that nobody approves is taken back. */
enum timing {
	/* In a work tree. The session's git would otherwise see a file vanish that it had just
	 * written. */
	TIMING_AT_END,
	/* Programs outside cannot do without the file. */
	TIMING_AT_ONCE,
	/* It is the state of a running command, and nobody is asked. */
	TIMING_UNASKED,
};

struct findings {
	struct strv lines;	/* about the file */
	struct strv lead_lines; /* about those that it leads to */
	/* What an approval covers: all that the lines stand for, also where they leave something
	 * out. */
	struct buf subject;
	size_t own_subject_bytes; /* without the leads */
	struct leads leads;
	enum timing timing;
	size_t rule; /* the last one that found something, or SIZE_MAX */
	const struct vet_entry *entry;
};

/* The caller clears ret. */
void inspect_change(struct inspector *inspector, const char *path, const struct contents *old,
		    const struct contents *new, struct findings *ret);
void findings_clear(struct findings *findings);

char *inspect_stamp(const char *path, const struct contents *contents) _allocates_;
void inspector_accept(struct inspector *inspector, const char *path,
		      const struct contents *contents);
/* The same for later sessions too. */
void inspector_approve(struct inspector *inspector, const char *path,
		       const struct contents *contents);
void inspector_clear(struct inspector *inspector);
