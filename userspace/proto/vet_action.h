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
	VET_AGAIN, /* the call starts again, and makes a new change */
	VET_REFUSE,
	VET_ASK,      /* with no change, it is about files that have been written */
	VET_WITHDRAW, /* the request about a subject */
	/* These are about a mark. */
	VET_CLOSE,  /* takes back its pass. It is busy while a thread may still use that. */
	VET_KEEP,   /* readers stop waiting, and the log has a refusal */
	VET_SETTLE, /* readers may go on */
	VET_DONE,   /* the session is over, and every mark is settled */
	VET_VERBS,
};

struct vet_action {
	enum vet_verb verb;
	uint64_t change;
	struct mark_key mark;
	uint64_t subject; /* equal for equal changes */
	char *target;
	char *rule; /* with its source and its reason. Each may be NULL. */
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
		char *path; /* NULL for the source of what is no move */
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
	bool is_busy;	  /* for VET_CLOSE. For VET_ASK it means that nobody can be asked. */
	bool is_mappable; /* for VET_CLOSE: the file was opened so that it can be mapped */
	bool has_grants;  /* the session has been given some since its launch */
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
