/*
 * A problem with its cause and its fix. Library code fills one, and the command prints it once. A
 * function that only fills one also takes NULL, from a caller that will not report the problem.
 */
#pragma once

#include "base/cleanup.h"

/* A place in a file. Lines and columns count from 1, and 0 means unknown. */
struct position {
	const char *file;
	unsigned int line;
	unsigned int column;
};

struct diag {
	char *file;
	unsigned int line;
	unsigned int column;
	char *message;
	char *fix;
};

/* Sets the message, drops any earlier place and fix, and returns error, which is 0 for a note. */
#define diag_set(diag, error, ...) DIAG_RETURN(__COUNTER__, error, diag_write(diag, __VA_ARGS__))
/* The same with a place. Returns -EINVAL. */
#define diag_set_at(diag, ...) DIAG_RETURN(__COUNTER__, -EINVAL, diag_write_at(diag, __VA_ARGS__))
/* The same with ": " and the text of the negative errno appended. Never returns 0. */
#define diag_set_errno(...) diag_failure(diag_write_errno(__VA_ARGS__))
/* Adds the fix and returns error: return diag_fix(diag, diag_set(diag, -EINVAL, ...), ...). */
#define diag_fix(diag, error, ...) \
	DIAG_RETURN(__COUNTER__, error, diag_write_fix(diag, __VA_ARGS__))

/* Sets a fixed message and a formatted fix, without or with a place. Both return -EINVAL. */
#define diag_refuse(diag, message, ...) \
	diag_refuse_at(diag, (struct position){ 0 }, message, __VA_ARGS__)
#define diag_refuse_at(diag, at, message, ...) \
	diag_fix(diag, diag_set_at(diag, at, "%s", message), __VA_ARGS__)

/* The above are macros because an analyser does not see what a variadic function returns. */
#define DIAG_RETURN(unique, error, call) DIAG_RETURN_AS(unique, error, call)
#define DIAG_RETURN_AS(unique, error, call)        \
	({                                         \
		int diag_error_##unique = (error); \
		(call);                            \
		diag_error_##unique;               \
	})

static inline int diag_failure(int error)
{
	return error < 0 ? error : -EIO;
}

void diag_write(struct diag *diag, const char *format, ...) _printf_(2, 3);
void diag_write_at(struct diag *diag, struct position at, const char *format, ...) _printf_(3, 4);
int diag_write_errno(struct diag *diag, int error, const char *format, ...) _printf_(3, 4);
void diag_write_fix(struct diag *diag, const char *format, ...) _printf_(2, 3);

/* Prints "FILE:LINE:COLUMN: LEVEL: message" or "PROGRAM: LEVEL: message", then the fix. */
void diag_print(const struct diag *diag, const char *level, FILE *stream);
void diag_clear(struct diag *diag);
