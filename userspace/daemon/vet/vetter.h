/*
 * A launcher that vets, from its session's first change until it has settled every mark. It
 * outlives the session. If it dies first, cordon-worker takes back what its journal lists, even
 * after a reboot.
 */
#pragma once

#include "daemon/session/session.h"
#include "daemon/vet/marks.h"

struct vetter {
	struct daemon *daemon;
	char id[SESSION_ID_LENGTH + 1];
	__u64 session;
	__u64 token;
	uid_t uid;
	gid_t gid;
	pid_t launcher;
	int pidfd; /* -1 once it has died */
	sd_event_source *watch;
	char *journal;	/* NULL until it may have passed a change */
	bool is_nested; /* its launcher is in a session, and so no worker acts on its word */
	bool is_recovering;
	uint64_t retry_at;
	struct vet_news news; /* that it has not fetched */
};

struct vetting {
	struct marks marks;
	VEC(struct vetter *) vetters;
	VEC(struct change *) changes; /* oldest first */
	uint64_t last_change;
	sd_event_source *patrol;
	sd_event_source *sweep;
	sd_event_source *temporary_review;
	sd_event_source *retry;
};

/* Comes after sessions are adopted. */
void vetter_start(struct daemon *daemon);
struct vetter *vetter_find(const struct daemon *daemon, const char *id);
/* That of a session which has one (hosted_vetter()). NULL if its launcher has gone. */
struct vetter *vetter_ensure(const struct hosted *hosted);
bool vetter_owns(const struct vetter *vetter, const struct placed_mark *mark);
/* Tells the launcher that there is news. */
void vetter_wake(const struct vetter *vetter);
/* Keeps the path where the next daemon finds it. */
int vetter_set_journal(struct vetter *vetter, const char *journal, struct diag *diag);
/* Settles all of its marks, and frees it. */
void vetter_finish(struct vetter *vetter);
/* Starts the recovery of those whose launcher and session have both gone. */
void vetter_advance(struct daemon *daemon);
void vetter_sweep_soon(struct daemon *daemon);
/* Follows the end of a session, whose TMPDIR is then removed. */
void vetter_review_temporary_later(struct daemon *daemon);
