/* Installs a bundle, or leaves the last good one, and records the attempt either way. */
#pragma once

#include "bundle/source.h"
#include "bundle/store.h"

struct install {
	const char *directory;
	const char *location; /* NULL for the URL in conf_file */
	const char *conf_file;
	const struct keyring *keyring;
	bool replace; /* accept another name, or a serial that is no higher */
};

/* Whatever the result, the caller clears the store, which is as the attempt left it. */
int install_run(const struct install *install, struct bundle_store *ret, struct diag *diag);
