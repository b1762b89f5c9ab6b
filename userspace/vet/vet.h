/*
 * The launcher's half of vetting (docs/reference/vetting.md), which runs as the user.
 *
 * cordond holds each call that would change a watched name. The launcher keeps the old file and
 * lets the call pass, under a mark that stops every other reader. Once no descriptor can write the
 * file, the launcher judges it, and settles the mark or takes the change back.
 */
#pragma once

#include "proto/vet_action.h"
#include "vet/hold_back.h"
#include "vet/inspect.h"
#include "vet/survey.h"

/* How vetting reaches cordond. An int is 0 or a negative errno. */
struct vet_daemon {
	int (*act)(void *context, const struct vet_action *action, struct vet_news *news);
	int (*watch)(void *context); /* has the kernel take the watchlist as it is now */
	bool (*is_granted)(void *context, const char *path); /* as watchlist_is_granted() says */
	void *context;
};

struct subjects {
	uint64_t *at;
	size_t count;
	size_t capacity;
};

/* A request that has no outcome yet. */
struct vet_request {
	uint64_t subject;
	/* The change to hold back if a waiting call is refused. It is unset for written files. */
	struct store_record proposal;
};

struct vet {
	struct vet_daemon daemon;
	struct watchlist *watchlist;
	struct inspector inspector;
	struct history history;
	struct survey_of_tree survey;
	uint64_t survey_due;
	bool must_send_watchlist;

	/* These are NULL in a nested launcher, which may not write the user's state. */
	const char *home;
	char *journal;
	char *held_directory;
	bool has_journal;
	unsigned int records;

	struct vet_news news;
	bool is_known; /* whether the daemon has this launcher on record */
	bool is_ending;
	bool has_ended;
	unsigned int retries; /* of calls that were sent to start again, in a row */
	VEC(struct pending *) pending;
	VEC(struct store_record) removed; /* the files that the session has removed lately */
	VEC(struct vet_request) requests;
	unsigned char subject_key[16];
	struct subjects approved;
	struct subjects denied;
	struct subjects refused; /* the changes that are held back already */
	VEC(struct held) held;
	struct diag trouble; /* why a change was refused without being judged */
};

/* Surveys the workspace before the session opens, and takes link_names over. */
void vet_prepare(struct vet *vet, struct watchlist *watchlist, const struct workspace *workspace,
		 struct strv link_names, bool is_nested);
void vet_start(struct vet *vet, const char *session, const struct vet_daemon *daemon);
/* Fetches the daemon's news. The daemon announces news with a SIGCHLD. */
void vet_fetch(struct vet *vet);
/* Does what is due. Returns the monotonic time at which to call again, or UINT64_MAX. */
uint64_t vet_advance(struct vet *vet);
/* Says that the command has ended, so requests no longer wait to be gathered. */
void vet_begin_end(struct vet *vet);
bool vet_awaits_answer(const struct vet *vet);
/*
 * Takes back all that is not approved, once the session has no process left. is_idle says that the
 * session is known to have changed no file at all.
 */
void vet_end(struct vet *vet, bool is_idle);
void vet_clear(struct vet *vet);
