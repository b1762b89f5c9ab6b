/*
 * What cordon sends to cordon-patch for each file, and what it gets back. The helper is a program
 * of its own, because loading libgit2 would slow every launch.
 */
#pragma once

#include <stdint.h>

#define PATCH_PROGRAM "cordon-patch"

enum patch_form {
	PATCH_TEXT,	 /* A binary file gets no lines. */
	PATCH_ANY,	 /* A binary file gets a binary patch. */
	PATCH_AS_BINARY, /* Every file does. */
};

/* The old contents follow, and then the new. */
struct patch_job {
	uint64_t sizes[2];
	uint64_t form;
};

/* The hunks follow. */
struct patch_result {
	uint64_t length;
	uint64_t added;
	uint64_t removed;
	uint64_t is_binary;
	char objects[2][48]; /* the names that git gives the two contents */
};
