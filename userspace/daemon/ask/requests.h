/* Requests: from a thread's ask to its release, with the approvers and the log in between. */
#pragma once

#include "daemon/session/session.h"

/* Comes after sessions are adopted. Ends what an earlier daemon left pending. */
void desk_start(struct daemon *daemon);
void desk_stop(struct daemon *daemon);

void desk_take_ask(struct hosted *hosted, const struct ask_event *event);

/* A request about a change to watched files. What it shows is for approvers, and is not logged. */
struct change_request {
	json_t *members;
	json_t *lines;
	uint64_t subject; /* equal for equal changes */
	uint64_t digest;  /* under which a waiting thread looks for a refusal */
	void (*on_end)(struct hosted *hosted, uint64_t subject, enum outcome outcome);
};

bool desk_may_ask(const struct hosted *hosted);
/* The waiter is parked, or is NULL. After an approval its call starts again. */
int desk_raise_change(struct hosted *hosted, const struct change_request *request,
		      const struct waiter *waiter);
void desk_withdraw_change(struct hosted *hosted, uint64_t subject);
/* Lets the daemon preempt threads that wait in a hook, for a moment. */
void desk_hurry(struct daemon *daemon);

/* The pending requests of one user, or of all for root. */
json_t *desk_list(struct daemon *daemon, uid_t uid);
/* Gives the ended request, and the session that must change before that holds, if one must. */
int desk_answer(struct daemon *daemon, const struct peer *peer, const struct request *request,
		json_t **ended, struct hosted **changing, struct diag *diag);

/* Tells the kernel whether the session's calls may wait, and cancels its requests if not. */
void desk_review(struct hosted *hosted);
/* Ends the requests that the session's new tables decide. */
void desk_judge_again(struct hosted *hosted);
/* Lets the threads go whose outcome is in force. */
void desk_advance(struct daemon *daemon);
void desk_end_session(struct hosted *hosted);
