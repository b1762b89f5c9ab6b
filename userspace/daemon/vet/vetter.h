/*
 * A launcher that vets, from its session's first change until it has settled every mark. It
 * outlives the session. If it dies first, cordon-worker takes back what its journal lists, even
 * after a reboot.
 */
#pragma once

#include "daemon/ask/requests.h"
#include "daemon/vet/marks.h"

#define VETTER_DIRECTORIES 2

struct vetter {
	struct vetting *vetting;
	char id[SESSION_ID_LENGTH + 1];
	__u64 session;
	uid_t uid;
	struct launcher launcher; /* Its pidfd is negative once it has died. */
	char *journal;		  /* This is NULL until it may have passed a change. */
	bool is_nested;		  /* Its launcher is in a session, so no worker acts on its word. */
	bool is_recovering;
	uint64_t retry_at;
	struct vet_news news; /* The launcher has yet to fetch these. */
};

struct vetting {
	struct sessions *sessions;
	struct audit *audit;
	struct holds *holds;
	struct requests *requests;
	/* Vetters are saved in the first, which outlasts a reboot, or if that is full in the
	 * second. */
	const char *directories[VETTER_DIRECTORIES];

	struct marks marks;
	VEC(struct vetter *) vetters;
	VEC(struct change *) changes; /* The oldest comes first. */
	uint64_t last_change;
	struct timer patrol;
	struct timer sweep;
	struct timer temporary_review;
	struct timer retry;
};

/* Comes after sessions are adopted. */
void vetting_start(struct vetting *vetting);
/* Starts the recovery for each vetter whose launcher and session have both gone. */
void vetting_advance(struct vetting *vetting);
/* Has the marks that have lingered long enough removed. */
void vetting_sweep_soon(struct vetting *vetting);
/* Follows the end of a session, whose TMPDIR is then removed. */
void vetting_review_temporary_later(struct vetting *vetting);
/* Passes the outcome of a request about a change on to the launcher. */
void vetting_take_outcome(struct vetting *vetting, const struct session *session, uint64_t subject,
			  enum outcome outcome);

struct vetter *vetter_find(const struct vetting *vetting, const char *id);
/* The session must have a session_vetter(). Returns NULL if that one's launcher has gone. */
struct vetter *vetter_ensure(struct vetting *vetting, const struct session *session);
/* Returns NULL once the vetter's session has gone. */
struct session *vetter_session(const struct vetter *vetter);
bool vetter_owns(const struct vetter *vetter, const struct placed_mark *mark);
/* Tells the launcher that there is news. */
void vetter_wake(const struct vetter *vetter);
/* Keeps the path where the next daemon finds it. */
int vetter_set_journal(struct vetter *vetter, const char *journal, struct diag *diag);
/* Settles all marks of a vetter, and frees it. */
void vetter_finish(struct vetter *vetter);
