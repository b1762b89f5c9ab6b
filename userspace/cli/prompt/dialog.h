/*
 * The prompt in the launcher's terminal, from the freeze to the thaw.
 *
 * A key answers only if the terminal has shown the prompt for a moment in which no session has run,
 * nothing has passed on what one wrote, and no other key has come, and if no further key follows it
 * at once.
 */
#pragma once

#include "cli/prompt/freezer.h"
#include "cli/prompt/job.h"
#include "cli/prompt/series.h"
#include "cli/prompt/terminal.h"
#include "explain/prompt.h"

enum dialog_end {
	DIALOG_GOES_ON,
	DIALOG_DONE,
	DIALOG_INTERRUPTED, /* The session should get to handle a signal before it is asked again.
			     */
	DIALOG_UNHEARD,	    /* The terminal does not reply. */
};

struct dialog {
	struct terminal *terminal;
	struct request_list *pending;
	struct series *series;
	const char *session;
	bool is_piped; /* Another program may carry bytes between the session and the terminal. */

	struct freezer freezer;
	struct processes relays;
	struct keys keys;
	enum dialog_end end;
	int signal; /* A key has asked for it, and it is sent when the dialog closes. */

	struct prompt prompt;
	bool is_one_by_one;
	char *complaint; /* This says why the last answer was refused. */
	char *status;
	struct cell size;      /* The prompt was made for this. */
	struct winsize window; /* The kernel had this size then. */
	uint64_t activity;
	bool was_ignored;
	const struct choice *chosen;

	/* These are monotonic times. */
	uint64_t probed; /* It is 0 once the terminal has replied. */
	uint64_t heard;
	uint64_t settles;
	uint64_t confirms;
	uint64_t prolonged;
	uint64_t lingers;
};

/* The caller fills in the first five members, and zeroes the rest. */
int dialog_open(struct dialog *dialog, struct diag *diag);
void dialog_read(struct dialog *dialog);
/* Returns when to call it again. */
uint64_t dialog_advance(struct dialog *dialog);
/* Draws all anew, since something else may have written on the terminal. */
void dialog_refresh(struct dialog *dialog);
/* Returns whether the session has to draw its screen again. */
bool dialog_close(struct dialog *dialog);
