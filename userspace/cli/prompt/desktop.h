/* A notification that says that a prompt waits in a terminal. It has no buttons. */
#pragma once

#include <sys/types.h>

struct desktop_note {
	pid_t child; /* It talks to the bus, which may be slow. It is 0 if there has been none. */
	int link;    /* The note stays until this is closed, which makes it -1. */
};

/* This does nothing without a desktop, or while the note shows. The session is valid as markup. */
void desktop_note_show(struct desktop_note *note, const char *session);
void desktop_note_close(struct desktop_note *note);
