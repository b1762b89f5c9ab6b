/* What the parts of vet.h share. */
#pragma once

#include "base/timestamp.h"
#include "vet/vet.h"

/* A session that keeps proposing changes must not fill the store. */
#define VET_MAX_HELD 1000

enum pending_state {
	PENDING_OPEN,	   /* a call may still use its pass */
	PENDING_CLOSED,	   /* no call can change it, but a descriptor may */
	PENDING_UNDECIDED, /* it waits to be asked about together with other files */
	PENDING_ASKED,
	PENDING_KEPT,	 /* nobody has approved it, and it stays marked until the session ends */
	PENDING_SETTLED, /* it is done, but the daemon has yet to be told */
};

/* A watched name that the kernel has marked, because a change to it is not vetted yet. */
struct pending {
	struct mark_key mark;
	struct vet_file file;
	struct store_record record; /* the old contents, and what has passed already */
	unsigned int number;	    /* in the journal, or 0 */
	ino_t old_inode;	    /* a reader outside may have this inode open; 0 for none */
	bool is_directory;
	enum pass last_pass;
	bool is_exposed; /* it needs a copy, and none can be made */
	bool needs_copy; /* a descriptor, mapping or name that no lease shows may reach the file */

	enum pending_state state;
	uint64_t due;
	uint64_t pause;
	uint64_t undecided_since;
	bool is_refusal_logged;
	bool may_ask; /* nobody has been asked about it yet */
	struct stat judged;
	struct findings findings;
	uint64_t request; /* the subject of the request that asks about it */
};

enum vet_verdict {
	VETTED_PASSES,
	VETTED_NEEDS_APPROVAL,
	VETTED_DENIED,
	VETTED_LATER,
};

/* calls.c */
int vet_act(struct vet *vet, struct vet_action action);
/* Returns an action that names the file and the rule behind the findings. It borrows both. */
struct vet_action vet_action_about(const struct vet *vet, char *path,
				   const struct findings *findings);
int vet_send_watchlist(struct vet *vet);

/* admit.c */
void admit_change(struct vet *vet, const struct vet_change *change);

/* pending.c */
/* Returns -EAGAIN if the name's directory has moved since the call. */
int pending_ensure(struct vet *vet, const struct vet_change_name *name, struct pending **ret);
struct pending *pending_find(const struct vet *vet, const struct vet_file *file);
int pending_save(struct vet *vet, struct pending *pending, bool is_durable);
/* Must be called before a call is let through. */
void pending_reopen(struct vet *vet, struct pending *pending, enum pass pass);
/* Takes the next step, which may free the pending. */
void pending_advance(struct vet *vet, struct pending *pending);
void pending_await_answer(struct vet *vet, struct pending *pending, uint64_t request);
/* Takes the change back, or keeps it marked, because nobody has approved it so far. */
void pending_decline(struct vet *vet, struct pending *pending);
/* Settles the mark, unless a name that looks alike still needs it. */
int pending_settle_mark(struct vet *vet, const struct mark_key *mark);

/* approval.c */
bool subjects_have(const struct subjects *subjects, uint64_t subject);
/* The caller clears findings. */
enum vet_verdict approval_rule(struct vet *vet, const char *path, const struct contents *old,
			       const struct contents *new, struct findings *findings);
/* Asks about a call that waits, or has it refused. It takes the proposal over. */
void approval_ask_change(struct vet *vet, uint64_t change, struct store_record *proposal,
			 const struct findings *findings, bool may_ask);
/* Makes one request for all written files that are undecided. Returns when to call again. */
uint64_t approval_ask_written(struct vet *vet);
void approval_withdraw(struct vet *vet, uint64_t request);
void approval_take_outcome(struct vet *vet, const struct vet_outcome *outcome);

/* move.c */
/* Whether all that a directory would bring to watched names is harmless. */
bool move_prepare(struct vet *vet, const struct vet_file *from, const char *to);
/* Takes back what has come into the directory since. */
void move_finish(struct vet *vet, const struct vet_file *moved);
