/*
 * A table that lacks only the name of a session's TMPDIR, and so serves many launches.
 *
 * That name ends in digits. The policy is compiled with a blank, a byte of its own, in place of
 * each. A state that reads a blank gets a cell for every digit, and filling in points one of them
 * to where the blank would have led. This equals compiling the real name, unless another rule looks
 * for that digit in that state, which the compiler notes.
 */
#pragma once

#include "base/buf.h"
#include "image/image.h"
#include "shared/blank.h"

#define ALL_DIGITS 0x3ff

/* Few enough to take less than a page. */
#define STENCIL_MAX_GAPS 1024

struct gap {
	__u32 state;
	__u32 target;
	__u16 blank; /* from 0 */
	__u16 taken; /* a bit for each digit that means something else here */
};

struct stencil {
	struct image image;
	VEC(struct gap) gaps;
};

/* The pages, then the gaps. */
int stencil_write(const struct stencil *stencil, int fd);
/* Takes the bytes over, and verifies every table that they can give. The caller clears ret. */
int stencil_read(struct buf *bytes, size_t rule_count, struct stencil *ret, struct diag *diag);

/* Whether it has gaps, and all of them in its last page. */
bool stencil_is_shareable(const struct stencil *stencil);
/* Whether these digits can be filled in. They may be NULL if it has no gaps. */
bool stencil_fits(const struct stencil *stencil, const char *digits);
/* Makes the image the table for digits that fit, until it is wiped. */
void stencil_fill(struct stencil *stencil, const char *digits);
void stencil_wipe(struct stencil *stencil, const char *digits);
void stencil_clear(struct stencil *stencil);
