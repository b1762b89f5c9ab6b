/*
 * What a watched file leads to, and so has to be watched too: the target of a link, a directory of
 * hooks, an included file, a script that a command names.
 */
#pragma once

#include "config/parse/git_config.h"
#include "config/resolve/watchlist.h"
#include "config/workspace/workspace.h"
#include "vet/file.h"

struct lead {
	const struct vet_entry *entry; /* how it is vetted */
	char *pattern;
	char *path; /* the file or directory that the pattern names, or NULL for a wildcard */
};

struct leads {
	struct lead *at;
	size_t count;
	size_t capacity;
	const struct watchlist *watchlist;
	const struct workspace *workspace;
};

/* Adds the leads of git settings that were found, perhaps in another workspace. */
void leads_add_git(struct leads *leads, const struct workspace *found);
void leads_add_settings(struct leads *leads, const char *path, const struct git_config *settings);
/* Adds the target of a link, or the scripts that a file names if its rule says that it does. */
void leads_add_file(struct leads *leads, const char *path, const struct watch *watch,
		    const struct contents *contents);
/* Adds the leads of a git hook, whether or not the hook is watched yet. */
void leads_add_hook(struct leads *leads, const char *path);
/* Adds the files that the lead covers now, in order. Returns false if there are too many. */
bool lead_list_files(const struct lead *lead, size_t most, struct strv *out);
bool lead_is_watched(const struct watchlist *watchlist, const struct lead *lead);
/* Returns whether the list has grown. */
bool leads_watch(const struct leads *leads, struct watchlist *watchlist);
void leads_clear(struct leads *leads);
