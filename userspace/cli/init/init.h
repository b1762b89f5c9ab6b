/* What the parts of 'cordon init' share. */
#pragma once

#include "config/workspace/workspace.h"

/* Starts the key of a setting that is indented in a YAML file. */
#define INIT_NESTED "."

/* What a first policy holds. */
struct draft {
	const struct workspace *workspace;
	struct strv profiles;
	struct strv hosts; /* HOST:PORT */
	struct strv env;   /* NAME, VALUE, NAME, VALUE... */
	/* Settings that were passed over. No note repeats a setting's value. */
	VEC(struct diag) notes;
};

/* Finds the toolchains by the names at the workspace's root, and then their registries. */
void init_detect(struct draft *draft);

/* The path in a variable, followed by rest, or else the fallback below home. */
char *init_locate(const struct draft *draft, const char *variable, const char *rest,
		  const char *fallback) _allocates_;
/*
 * Appends each setting of one of the user's files as KEY, VALUE. It reads the "key = value" lines
 * that INI and TOML share, and those of Yarn. A file in the workspace is not the user's.
 */
void init_read_settings(struct draft *draft, const char *path, struct strv *out);
/* Adds the host of each URL in a list. Returns whether the list has an entry. */
bool init_add_hosts(struct draft *draft, const char *list, const char *origin);
/* Passes a URL on in a variable, unless its path could hold a credential. */
void init_add_variable(struct draft *draft, const char *name, const char *url, const char *origin);
