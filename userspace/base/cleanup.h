/* Scope-bound clean-up, and the small macros that every module uses. */
#pragma once

#include "base/libc.h"

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define _printf_(format_at, args_at) __attribute__((format(printf, format_at, args_at)))
#define _cleanup_(function) __attribute__((cleanup(function)))

/* Defines release##p, which calls release on a pointer variable unless it is NULL. */
#define DEFINE_CLEANUP(type, release)                  \
	static inline void release##p(type(*variable)) \
	{                                              \
		if (*variable)                         \
			release(*variable);            \
	}

/* Moves a resource out of a variable that has a clean-up attribute. */
#define TAKE_PTR(variable)                            \
	({                                            \
		typeof(variable) taken_ = (variable); \
		(variable) = NULL;                    \
		taken_;                               \
	})
#define TAKE_FD(variable)                \
	({                               \
		int taken_ = (variable); \
		(variable) = -1;         \
		taken_;                  \
	})

static inline void freep(void *variable)
{
	free(*(void **)variable);
}

static inline void closep(int *fd)
{
	int saved = errno;

	if (*fd >= 0)
		close(*fd);
	*fd = -1;
	errno = saved;
}

DEFINE_CLEANUP(FILE *, fclose)
DEFINE_CLEANUP(DIR *, closedir)

#define _cleanup_free_ _cleanup_(freep)
#define _cleanup_close_ _cleanup_(closep)
