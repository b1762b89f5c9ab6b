/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The bytes that stand for the random digits of a session's TMPDIR while its rules are compiled. */
#pragma once

#include <stdbool.h>

#define BLANKS 10
#define FIRST_BLANK 0x10

static inline bool byte_is_blank(char byte)
{
	return byte >= FIRST_BLANK && byte < FIRST_BLANK + BLANKS;
}
