/*
 * The "vet" method, by which a launcher vets the changes of its session.
 *
 * cordond sends the launcher a SIGCHLD when it has news, so a launch that changes no watched file
 * makes no call. Each call has one action, and each reply has the news since the last one.
 */
#pragma once

#include "base/codec.h"
#include "shared/mark.h"

enum vet_verb {
	VET_FETCH,
	/* Each change gets one of these four. */
	VET_PASS,
	VET_AGAIN, /* The call starts again, and makes a new change. */
	VET_REFUSE,
	VET_ASK,      /* Without a change, it asks about files that have been written. */
	VET_WITHDRAW, /* Ends the request about a subject. */
	/* These are about a mark. */
	VET_CLOSE,  /* Takes back its pass. The reply is busy while a thread may still use that. */
	VET_KEEP,   /* Readers stop waiting, and the log gets a refusal. */
	VET_SETTLE, /* Readers may go on. */
	VET_DONE,   /* The session is over, and every mark is settled. */
	VET_VERBS,
};

struct vet_action {
	enum vet_verb verb;
	uint64_t change;
	struct mark_key mark;
	uint64_t subject; /* Equal changes have the same subject. */
	char *target;
	char *rule; /* The rule, its source and its reason may each be NULL. */
	char *source;
	char *why;
	struct strv lines;
	/* Where cordon-worker finds what to take back if the launcher dies, or NULL. */
	char *journal;
};

/* A call that waits to change a watched name. */
struct vet_change {
	uint64_t id;
	struct vet_change_name {
		char *path; /* The source has none unless the change is a move. */
		struct mark_key mark;
		enum pass pass;
	} names[CHANGE_SIDES];
};

/* How the request about a subject has ended. */
struct vet_outcome {
	uint64_t subject;
	bool is_approved;
	bool is_denied;
};

struct vet_news {
	VEC(struct vet_change) changes;
	VEC(struct vet_outcome) outcomes;
	bool is_busy;	  /* The pass is in use (VET_CLOSE), or nobody can be asked (VET_ASK). */
	bool is_mappable; /* The file was opened so that it can be mapped (VET_CLOSE). */
	bool has_grants;  /* The session has been given grants since its launch. */
};

extern const struct codec vet_action_codec;
DECLARE_CODEC(vet_change)
DECLARE_CODEC(vet_news)

static inline bool mark_key_equal(const struct mark_key *a, const struct mark_key *b)
{
	return memcmp(a, b, sizeof(*a)) == 0;
}

static inline bool pass_is_for_directory(enum pass pass)
{
	return pass == PASS_DIRECTORY_ARRIVES || pass == PASS_DIRECTORY_LEAVES;
}
