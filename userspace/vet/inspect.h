/* Finds the parts of a change to a watched file that need the user's approval. */
#pragma once

#include "vet/format.h"
#include "vet/history.h"
#include "vet/leads.h"

struct inspector {
	const struct watchlist *watchlist;
	const struct workspace *workspace;
	struct history *history; /* may be NULL */
	struct timespec started;
	/* The stamps of contents that the user had at a path, or has approved there. */
	struct strv accepted;
	struct strv approved; /* the stamps that the store has */
	bool has_read_approvals;
	/* Returns a file's contents before a change that is still being vetted, or NULL. */
	const struct contents *(*find_settled)(void *context, const char *path);
	void *context;
};

/* When a change that nobody approves is taken back. */
enum timing {
	/* For files of a work tree, so that git does not see a file vanish that it just wrote. */
	TIMING_AT_END,
	/* For files that programs outside the session cannot do without. */
	TIMING_AT_ONCE,
	/* For the state of a running git command, about which nobody is asked. */
	TIMING_UNASKED,
};

struct findings {
	struct strv lines;	/* about the file */
	struct strv lead_lines; /* about those that it leads to */
	/* What an approval covers: the whole change, even where the lines show only a part. */
	struct buf subject;
	size_t own_subject_bytes; /* without the leads */
	uint64_t digest;	  /* of the subject, which approval_rule() sets */
	struct leads leads;
	enum timing timing;
	size_t rule; /* the last one that found something, or SIZE_MAX */
	const struct vet_entry *entry;
};

/* The caller clears ret. */
void inspect_change(struct inspector *inspector, const char *path, const struct contents *old,
		    const struct contents *new, struct findings *ret);
void findings_add_lines(const struct findings *findings, struct strv *out);
void findings_clear(struct findings *findings);

char *inspect_stamp(const char *path, const struct contents *contents) _allocates_;
void inspector_accept(struct inspector *inspector, const char *path,
		      const struct contents *contents);
/* Accepts the contents for later sessions too. */
void inspector_approve(struct inspector *inspector, const char *path,
		       const struct contents *contents);
void inspector_clear(struct inspector *inspector);
