/*
 * The directories of which the kernel has told the saver. Each gets its path on the host, its
 * file in the tree, and the verdict on whether it is left out.
 */
#pragma once

#include "config/resolve/undo_settings.h"
#include "host/mounts.h"
#include "shared/channel.h"
#include "undo/store/tree.h"

/* A file's times lag behind the clock by up to so much. */
#define TICK_USEC 10000

struct undo_place {
	uint64_t id;
	uint64_t parent; /* an id, or 0 */
	uint64_t inode;
	dev_t device;
	char *name;
	struct undo_file
		*bound; /* It stays so when the directory moves, and the name is out of date. */

	/* The rest holds while this is the serial of all places. */
	uint64_t serial;
	char *inside;	   /* the path from the root of its filesystem */
	char *path;	   /* NULL if the host does not show it */
	bool is_tentative; /* Those above it have not been searched for markers. */
	bool is_excluded;
	bool is_left_out; /* So is all that can be below it. */
	bool needs_names; /* Some pattern may tell its files apart. */
	struct undo_file
		*file; /* If it is left out, that of the topmost such directory, or NULL. */
};

struct places {
	struct undo_tree *tree;
	const char *workspace;
	const struct undo_settings *settings;
	const struct channel *channel;
	uint32_t checkpoint;
	uint64_t locked[3]; /* The call that waits has locked the directories with these ids. */
	bool locks_all;	    /* It is unknown which those are. */

	struct strv excluded_inside; /* the patterns that count in the workspace */
	struct mounts mounts;
	void *by_id;
	size_t count;
	struct undo_place *latest; /* Most notices are about the same directory as the last. */
	struct buckets files_by_id;
	uint64_t serial;
};

void places_init(struct places *places);
/* Forgets the directories. The kernel has to tell of them again. */
void places_forget(struct places *places);
/* Forgets which file of the tree has which id, because the tree is about to be read anew. */
void places_reset(struct places *places);
void places_clear(struct places *places);

void places_introduce(struct places *places, const struct notice *notice);
/* Returns NULL if some directory on the way is unknown. */
struct undo_place *places_resolve(struct places *places, uint64_t id);
/* Says that the directory of a notice is about to go, and that another may then get its id. */
void places_remove(struct places *places, const struct notice_facts *facts, const char *name);
/* Says that the directory with this id is about to move, as that file of the tree or as none. */
void places_move(struct places *places, uint64_t id, struct undo_file *file);
/* For a file that is mounted by itself, returns a new place with no id and with the file's name. */
struct undo_place *places_find_mounted(struct places *places, const struct undo_place *place,
				       const char *name);
void place_free(void *place);

bool places_leave_out(const struct places *places, const struct undo_place *place, const char *name,
		      bool is_directory);
/* Whether the user would want to hear that something in this place was left out. */
bool places_report(const struct places *places, const struct undo_place *place);
/* Leaves a directory out for a marker in it, unless that would lose what it holds. */
void places_mark(struct places *places, struct undo_place *place);
/* Says that the directory, and each above it, now holds something that was elsewhere before. */
void places_receive_old(struct places *places, const struct undo_place *place);

/* Whether the notice is about this file, which may be NULL. */
bool file_is(const struct undo_file *file, const struct notice_facts *facts);
/* The file that the kernel has found under a name. It is added to the tree if it is unknown. */
struct undo_file *places_bind(struct places *places, struct undo_name *name,
			      const struct notice_facts *facts);
void places_identify(struct places *places, struct undo_file *file,
		     const struct notice_facts *facts);
struct undo_file *places_find_file(const struct places *places, uint64_t id);
