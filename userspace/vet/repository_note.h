/*
 * The repositories of a workspace whose tips were all on record when its last session ended.
 *
 * The note is sealed with the time of that end, so it says nothing once another session has ended
 * or has been killed. For a submodule it also has the stamps that show that its log needs no
 * update.
 */
#pragma once

#include "vet/tips.h"

/* A path below the workspace lacks the root and its '/'. Any other is absolute. */
struct noted_repository {
	const char *tree; /* "" if it is unknown */
	const char *common;
	struct digest log;
	/* The rest is zero unless it is a submodule, and all its files had stamps. */
	struct stamp git_stamp, file_stamp; /* as in struct git_tree */
	uint64_t index_lacks;		    /* as in struct repository */
	struct digest tips;
	struct packed directories, files; /* as in struct tips */
};

/* Each entry has the name of its work tree. */
struct packed_note repository_note_read(const char *home, const char *workspace);
/* Whether the note has that repository, and was sealed at that time. */
bool repository_note_covers(const struct packed_note *note, const char *common, struct digest log,
			    uint64_t ended);
void repository_note_write(const char *home, const char *workspace,
			   const struct packed_list *entries, uint64_t ended,
			   const struct packed_note *old);

/* Returns an entry whose bytes the caller frees. */
struct buf noted_repository_pack(const struct noted_repository *repository);
struct noted_repository noted_repository_unpack(struct packed entry);
