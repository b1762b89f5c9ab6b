/*
 * Splits what a terminal sends into keys and all else. The session has chosen the terminal's modes,
 * so a key may come in any encoding, among reports of the mouse and replies to its queries.
 */
#pragma once

#include "base/alloc.h"

enum input_kind {
	INPUT_NOTHING,	/* The byte ends nothing, or nothing that a hand has typed. */
	INPUT_KEY,	/* 'first' is its ASCII code, or 0 for any other key and for pasted text. */
	INPUT_POSITION, /* The cursor is at row 'first' and column 'second'. */
	INPUT_MODE,	/* The private mode 'first' has the state 'second', where 1 is set. */
};

struct input {
	enum input_kind kind;
	unsigned int first, second;
};

/* A zeroed one is at the start. */
struct keys {
	enum {
		KEYS_GROUND,
		KEYS_ESCAPE,
		KEYS_CONTROL,
		KEYS_STRING,
		KEYS_STRING_ESCAPE,
	} state;
	unsigned int skipped; /* So many further bytes belong to what has begun. */
	bool is_pasting;
	size_t length;
	char parameters[48];
};

struct input keys_feed(struct keys *keys, unsigned char byte);
