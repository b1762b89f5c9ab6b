/*
 * Borrows the terminal from a session that is frozen, and gives it back as it was. Nothing about
 * its state is taken on trust. A mode that cannot be read back is left as it is, and is drawn
 * around.
 */
#pragma once

#include <sys/ioctl.h>
#include <termios.h>

#include "base/strv.h"
#include "cli/prompt/keys.h"

/* A probe has the terminal report so many random positions, and then its size. */
#define PROBE_POSITIONS 6
/* So many come before those, if the terminal does not say which screen the session uses. */
#define TRIAL_POSITIONS 2

struct cell {
	unsigned int row, column;
};

struct terminal {
	int fd;
	unsigned int device;

	/* These hold while it is taken. */
	struct termios settings;
	struct winsize window;
	pid_t foreground;
	enum {
		SCREEN_UNKNOWN,
		SCREEN_MAIN,
		SCREEN_ALTERNATE,
	} screen; /* The session uses this one. */
	bool is_covered;
	bool is_on_trial;
	struct cell size;
	struct cell asked[PROBE_POSITIONS];
	struct cell heard[TRIAL_POSITIONS + PROBE_POSITIONS];
};

/* Fails unless a standard stream is the controlling terminal, and that is no dumb one. */
int terminal_open(struct terminal *ret);
/* Gives up on what does not fit within a second. */
void terminal_write(const struct terminal *terminal, const char *text);
/* Whether a program reads it key by key, and so may be drawing on it. */
bool terminal_is_raw(const struct terminal *terminal);
struct winsize terminal_window(const struct terminal *terminal);

/* Sends the first probe. */
void terminal_take(struct terminal *terminal);
/*
 * Takes a reply. Returns true for the end of the latest probe: the terminal has then shown all
 * that came before it, and has answered every earlier query. The size is up to date.
 */
bool terminal_hear(struct terminal *terminal, struct input input);
/* Replaces the screen with the last lines that fit above the status, and sends a probe. */
void terminal_show(struct terminal *terminal, const char *text);
void terminal_show_status(const struct terminal *terminal, const char *text, const char *status);
/* Returns whether the session has to draw its screen again. */
bool terminal_give_back(struct terminal *terminal);
