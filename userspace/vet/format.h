/*
 * Compares two versions of a file, for each format of config/parse/vet_section.h. Each
 * format_compare function adds a line for each part that could run, and none for a harmless change.
 */
#pragma once

#include "config/parse/git_config.h"
#include "config/resolve/watchlist.h"
#include "config/workspace/workspace.h"
#include "vet/file.h"

/* Longer texts match no glob, since an extended glob can take quadratic time. */
#define FORMAT_GLOB_MAX_BYTES 4096

struct revision {
	const struct watchlist *watchlist;
	const struct workspace *workspace;
	const char *path;
	const struct contents *old;
	const struct contents *new;
};

/* The lines that were added and removed. */
void format_compare_text(const struct revision *revision, struct strv *out);
void format_compare_lines(const struct revision *revision, const struct vet_entry *entry,
			  struct strv *out);
/* The new contents, without the lines that are neither harmless nor old. */
void format_keep_harmless_lines(const struct revision *revision, const struct vet_entry *entry,
				struct contents *ret);
/* Keeps only the harmless settings of a git configuration that had no old version. */
void format_keep_harmless_settings(const struct revision *revision, struct contents *ret);
void format_compare_json(const struct revision *revision, const struct vet_entry *entry,
			 struct strv *out);
/* The settings that get a line are also added to settings. */
void format_compare_git_config(const struct revision *revision, const struct vet_entry *entry,
			       struct strv *out, struct git_config *settings);
void format_compare_git_pointer(const struct revision *revision, struct strv *out);

bool format_setting_is_harmless(const struct watchlist *watchlist, const char *key,
				const char *value);
/* True if the file is only a ref or a reflog. A branch can have the name of a watched file. */
bool format_is_ref(const struct revision *revision);
/* Cuts a path after its first "*.git" directory, ignoring those above the workspace. Or NULL. */
char *format_git_directory_of(const struct workspace *workspace, const char *path);
/* Whether one of the globs matches all of the text. */
bool format_globs_match(const struct texts *globs, const char *text);
