/*
 * What a change to a file brings that could run, for each format of config/vet_section.h. Each
 * function adds a line for each such part, and none if the change is harmless.
 */
#pragma once

#include "config/parse/git_config.h"
#include "config/resolve/watchlist.h"
#include "config/workspace/workspace.h"
#include "vet/file.h"

/* No longer text matches a glob, as an extended one can take time that grows with its square. */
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
/* The same for git's configuration, where there was no old file. */
void format_keep_harmless_settings(const struct revision *revision, struct contents *ret);
void format_compare_json(const struct revision *revision, const struct vet_entry *entry,
			 struct strv *out);
/* Also gives the settings that it has added lines for. */
void format_compare_git_config(const struct revision *revision, const struct vet_entry *entry,
			       struct strv *out, struct git_config *settings);
void format_compare_git_pointer(const struct revision *revision, struct strv *out);

bool format_setting_is_harmless(const struct watchlist *watchlist, const char *key,
				const char *value);
/* A branch can have the name of a watched file. Whether this is no more than a ref or its log. */
bool format_is_ref(const struct revision *revision);
/* The start of a path up to its first directory whose name ends in ".git", or NULL. For a path in
 * the workspace, those above that do not count. */
char *format_git_directory_of(const struct workspace *workspace, const char *path);
/* Whether one of the globs matches all of the text. */
bool format_globs_match(const struct texts *globs, const char *text);

/* Whether a shell would run nothing for the line, which has no blanks at its start. */
bool format_is_dotenv_line(const char *line);
