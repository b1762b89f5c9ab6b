/* Requests: from a thread's ask to its release, with the approvers and the log in between. */
#pragma once

#include "daemon/ask/hold.h"
#include "daemon/audit/audit.h"
#include "daemon/dns/queries.h"

/* The credential, the method, the host and the path of an HTTP request. */
struct relayed_subject {
	unsigned char digest[16];
};

struct relayed_outcome {
	struct relayed_subject subject;
	enum outcome outcome;
};

struct relayed_outcomes VEC_OF(struct relayed_outcome);

/* What the queue does not know about an entry. */
struct request_detail {
	struct request request; /* publish.h adds what changes with time. */
	struct target target;	/* It is zeroed for a change to a watched file. */
	uint64_t ask_digest;	/* A "no" is kept under this. */
	uint64_t answer_digest; /* A waiting thread looks for its answer under this. */
	enum verdict verdict;	/* approval_judge() gave this when the request was raised. */
	struct relayed_subject relayed;
};

struct requests {
	struct sessions *sessions;
	struct audit *audit;
	struct holds *holds;
	struct queries *queries;
	/* A request was raised or has ended, and the approvers need to know. */
	void (*on_news)(struct daemon *daemon, const struct request *request);
	/* The request about a change has ended. */
	void (*on_change_end)(struct daemon *daemon, struct session *session, uint64_t subject,
			      enum outcome outcome);
	struct daemon *daemon;

	struct queue queue;
	VEC(uid_t) approvers; /* There is one for each open watch. */
	struct timer patrol;
	size_t patrolled; /* This counts waiters, and says whose turn is next. */
	uint64_t started;
	struct relayed_outcomes relayed[SESSION_SLOTS]; /* These answers last for a session. */
};

void request_detail_clear(struct request_detail *detail);
/* What a relay is told about a request that has ended so. */
struct relayed_answer request_outcome_for_relay(enum outcome outcome);

/* Comes after sessions are adopted, and ends what an earlier daemon left pending. */
void requests_start(struct requests *requests);
void requests_stop(struct requests *requests);

bool requests_may_ask(const struct requests *requests, struct session *session);
/* Joins the identical request, or else raises a new one that takes the detail over. */
int requests_raise(struct requests *requests, struct session *session, uint64_t digest,
		   struct request_detail *detail, const struct waiter *waiter);
void requests_take_ask(struct requests *requests, struct session *session,
		       const struct ask_event *event);
/*
 * Raises a request about a change to watched files, as a copy of the given one. Equal changes have
 * an equal subject. The waiter is parked, or is NULL. After an approval its call starts again.
 */
int requests_raise_change(struct requests *requests, struct session *session,
			  const struct request *request, uint64_t subject,
			  const struct waiter *waiter, uint64_t digest);
void requests_withdraw_change(struct requests *requests, const struct session *session,
			      uint64_t subject);

void requests_add_approver(struct requests *requests, uid_t uid);
void requests_remove_approver(struct requests *requests, uid_t uid);
bool requests_are_watched(const struct requests *requests, uid_t uid);
/* Adds or removes an approver of one session, and of those that are nested in it. */
void requests_count_approver(struct requests *requests, struct session *outermost, int change);
/* Starts the time anew for the pending requests within a session, or with NULL for the user's. */
void requests_prolong(struct requests *requests, uid_t uid, const struct session *outermost);
/* Tells the kernel whether the session's calls may wait. If not, its requests are cancelled. */
void requests_review(struct requests *requests, struct session *session);
/* Ends the requests that the session's new tables decide. */
void requests_judge_again(struct requests *requests, const struct session *session);
/* Lets the threads go whose outcome is in force. */
void requests_advance(struct requests *requests);
void requests_end_session(struct requests *requests, const struct session *session);
