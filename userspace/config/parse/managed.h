/* An administrator's file: a policy with three more keys, and with less to refer to. */
#pragma once

#include "config/parse/document.h"

struct managed_bundle {
	const char *name; /* NULL if the file is no bundle */
	uint64_t serial;
	uint64_t expires; /* microseconds since 1970 */
};

struct managed {
	const char *file;
	struct document document;
	bool monitor;
	const struct node *require;
	size_t require_count;
	struct managed_bundle bundle;
};

/*
 * Checks the form alone; managed_layer_try() checks the rules. It borrows the file's name. The
 * caller clears ret, also on failure.
 */
int managed_parse(const char *file, const char *bytes, size_t length, struct managed *ret,
		  struct diag *diag);
/* Whether the text has a key that only a managed file may have. */
bool managed_is_meant(const char *bytes, size_t length);
void managed_clear(struct managed *managed);
