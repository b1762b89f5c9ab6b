/* The marks of shared/mark.h, as the daemon keeps them in the kernel's maps. */
#pragma once

#include "daemon/kernel/maps.h"
#include "model/request.h"

/* This counts the marks that linger too. */
#define MARKS_PER_USER 4096

struct placed_mark {
	struct mark_key key;
	struct mark *state; /* The kernel shares this. */
	uid_t uid;
	size_t changes;	    /* So many were offered to its launcher, and wait for a verdict. */
	uint64_t passed_at; /* This and the next are boot times. */
	uint64_t settled_at;
	struct request about; /* This describes the latest change. A restart loses it. */
};

struct marks {
	const struct maps *maps;
	VEC(struct placed_mark *) all;
	bool taken[MARK_SLOTS];
};

/* Takes over what an earlier daemon left, and takes back its passes. */
void marks_adopt(struct marks *marks, const struct maps *maps);
struct placed_mark *marks_find(const struct marks *marks, const struct mark_key *key);
/* A new mark is not active. Returns NULL if there is no room for one. */
struct placed_mark *marks_ensure(struct marks *marks, const struct mark_key *key, uid_t uid);
/* From now on readers wait, for a while. */
void marks_activate(struct marks *marks, struct placed_mark *mark, bool is_directory);
void marks_give_pass(struct placed_mark *mark, const struct change_name *name, uint64_t task);
void marks_settle(struct placed_mark *mark);
/* Removes those that have lingered long enough. Returns when to come again, or UINT64_MAX. */
uint64_t marks_sweep(struct marks *marks);
/* Lets git outside into every TMPDIR again, unless one of them still has a watched file. */
void marks_review_temporary(struct marks *marks);
