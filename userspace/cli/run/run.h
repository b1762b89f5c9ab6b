/* The parts of cordon run. run.c holds the order in which they are used. */
#pragma once

#include <fcntl.h>
#include <signal.h>

#include "base/json.h"
#include "cli/common/policy_options.h"
#include "config/layers/launch.h"
#include "explain/remedy.h"
#include "proto/call.h"
#include "proto/managed_policy.h"

/* As in env(1). */
#define EXIT_LAUNCH_FAILED 125
#define EXIT_CANNOT_RUN 126
#define EXIT_NOT_FOUND 127

struct run_options {
	struct policy_options policy;
	const char *name;
	const char *user;
	const char *ask;      /* or NULL */
	uint64_t ask_timeout; /* or 0 */
	bool allow_root;
	bool learn;
	bool quiet;
	bool json;
	VEC(int) kept_fds; /* ascending */
	/* All that follows "run", and the command among it. Both end with NULL. */
	char **arguments;
	char **command;
};

/* The signal state that the launcher inherited and changes, for the command to inherit. */
struct run_signals {
	sigset_t mask;
	struct sigaction on_child;
};

struct run_session {
	char *id;
	char *cgroup;
	char *tmp;
	bool nested;
	bool vets; /* this launcher does, for it and those nested in it */
	/* Of the session-start record. */
	json_int_t seq;
	struct mandate managed;
};

/* run_options.c */

/* Returns false, with the exit status, after printing help or a mistake. */
bool run_options_parse(int argc, char **argv, struct run_options *ret, int *status);
void run_options_clear(struct run_options *options);

/* run_identity.c */

/* Becomes the user of --user, and refuses to go on as root without --allow-root. */
int run_identity_assume(const struct run_options *options, struct diag *diag);
/* Gives up every privilege, and every way to gain one. */
int run_identity_confine(bool nested, struct diag *diag);

/* run_child.c */

/* In the launcher's child: one enters the session, and one executes the command. Each may exit. */
void run_child_enter(const struct run_options *options, const struct run_session *session,
		     const struct run_signals *signals, pid_t launcher);
_Noreturn void run_child_exec(char **command, char **environment);

/* run_supervise.c */

struct run_outcome {
	int status;
	/* The command died of a Ctrl-C. */
	bool interrupted;
};

/* Blocks all signals, from before the fork until run_supervise_end(). */
void run_supervise_begin(struct run_signals *inherited);
/* Stands in for the command towards signals and job control, and vets, until it ends. */
struct vet;
struct run_outcome run_supervise_wait(pid_t child, struct vet *vet);
/* Waits for a signal up to a monotonic time, or with UINT64_MAX for ever. */
bool run_supervise_take_signal(uint64_t due, siginfo_t *ret);
/* Lets signals end the launcher again. Those that came for the command are dropped. */
void run_supervise_end(const struct run_signals *inherited);
/* Returns the launcher's exit status, unless it has to die as the command did. */
int run_supervise_exit(struct run_outcome outcome);

/* run_streams.c */

/* Where each standard stream sends SIGIO. The session shares this state with the caller. */
struct run_streams {
	struct run_stream {
		int flags;
		int signal;
		struct f_owner_ex owner;
	} at[STDERR_FILENO + 1];
};

/* Closes all but the standard streams and those of --keep-fd. */
int run_streams_close_others(const struct run_options *options, struct diag *diag);
void run_streams_save(struct run_streams *ret);
/* Lets go of all but standard error and terminals, so that the command alone holds pipes open. */
void run_streams_release(struct run_streams *streams, const struct run_options *options);
void run_streams_restore(const struct run_streams *streams);

/* run_session.c */

int run_session_open(const struct run_options *options, const struct plan *plan, const char *tmp,
		     struct run_session *ret, struct diag *diag);
/* Adds the kernel's form of the watchlist to a attached, and returns the member that names it. */
json_t *run_session_pack_watched(const struct plan *plan, struct buf *attached);
/* Kills what is left. If it fails, it has done so without the daemon, as far as it could. */
int run_session_end(const struct run_session *session, struct diag *diag);
void run_session_clear(struct run_session *session);

/* run_parent.c */

struct run_parent {
	char *tmp; /* NULL outside a session */
	/* The most that a session launched here can have. */
	enum ask_mode ask;
	struct policy own;
};

void run_parent_find(struct run_parent *ret);
void run_parent_clear(struct run_parent *parent);
/* Appends the layers that the enclosing sessions now impose, if there are any. */
int run_parent_layers(const struct run_session *session, struct layers *out, struct diag *diag);
/* Prints a note on what those layers void of the session's own. */
void run_parent_note_void(const struct policy *own, const struct run_session *session);

/* run_remedy.c */

/* For an access record. The layers are those that another launch would have. */
void run_remedy_find(const struct layers *layers, const struct run_session *session,
		     const json_t *record, struct remedy *ret);
/* What helps besides a grant, or NULL. */
const char *run_remedy_hint(const json_t *record);
/* The launch again with these flags, or NULL if that is too long to repeat. The caller frees it. */
char *run_remedy_command(const struct run_options *options, const json_t *record,
			 const char *flags);
/* The same for a launch that completes a checkout, or NULL if the record cannot be from one. */
char *run_remedy_checkout(const struct run_options *options, const char *workspace,
			  const json_t *record, const struct remedy *remedy);

/* run_summary.c */

/* Prints the refusals of an ended session, with their remedies, on standard error. */
int run_summary_print(const struct run_options *options, const struct plan *plan,
		      const struct run_session *session, struct diag *diag);
