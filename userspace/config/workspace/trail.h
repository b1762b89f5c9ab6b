/* Follows the symbolic links in a path that need not exist, and remembers each of them. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "base/strv.h"

struct hop {
	/* Where the link is, through real directories only. */
	char *link;
	/* The link and the rest of the path, which would count if a directory replaced the link. */
	char *path;
};

struct trail {
	VEC(struct hop) hops;
	/* The real path. In a loop of links, the place where the walk gave up. */
	char *end;
	bool hidden; /* the mode of one of the caller's own directories stopped a lookup */
	bool loops;
	bool is_missing;  /* the end does not exist */
	bool climbs_proc; /* a ".." in /proc may have followed a link, so the end is a guess */
};

enum trail_kind {
	TRAIL_UNCLEAR, /* It has a link, or a lookup has failed. Following it tells more. */
	TRAIL_DIRECT,  /* It has no link, and exists. */
	TRAIL_MISSING, /* It has no link, and does not exist. */
};

/* What each lookup has found. A zeroed one is empty. */
struct trail_memo {
	struct link_answer *root;
	struct link_answer *newest; /* Each answer names the one before. */
	/* The last path that turned out to hold no link. The next one usually shares most of it. */
	const struct link_answer *last;
};

/*
 * The path is absolute. Only its own components and those of the links' targets are looked up.
 * Links in /proc, which mean something else to each process, are left as they are.
 */
int trail_follow(const char *path, struct trail *ret, struct diag *diag);
/* The same, but it looks up nothing that the memo answers. */
int trail_follow_from(struct trail_memo *memo, const char *path, struct trail *ret,
		      struct diag *diag);
void trail_clear(struct trail *trail);
/*
 * Tells in fewer steps whether so many bytes of a path lead anywhere else. They are whole names,
 * each after one '/', and none is "." or "..".
 */
enum trail_kind trail_classify(struct trail_memo *memo, const char *path, size_t length);
void trail_memo_clear(struct trail_memo *memo);
