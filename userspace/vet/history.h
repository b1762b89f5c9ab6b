/*
 * Whether history that no session wrote has some contents at a path.
 *
 * A session can write the object store, and git believes that an object is what its name says. So
 * cordon-history reads it with libgit2, which checks each one. That is a program of its own because
 * loading the library would double the cost of a launch.
 *
 * It reads a line of JSON with "tips" (lines of a tip_log, for each repository), "objects"
 * (directories), "paths" (from the root of each enclosing work tree), "link" and "size", and then
 * that many bytes. It answers with one byte, '1' or '0'.
 */
#pragma once

#include "vet/file.h"
#include "vet/repositories.h"

struct history {
	struct repositories repositories;
	pid_t reader; /* 0 until it is needed */
	int socket;
};

/* Gives the git directory and the common one, if the directory is the root of a work tree. */
bool history_find_git(const char *tree, char **git, char **common);
bool history_has(struct history *history, const char *path, const struct contents *contents);
/* As repositories_end(). */
void history_close(struct history *history, bool is_idle);
