/*
 * What a session's journal says, as a tree of the files and names that the session has touched.
 *
 * A name is one entry of one directory, so it follows that directory through a rename. For each
 * checkpoint, the tree has what a name held, and what a file was like, before their first change.
 * An entry is written before the call that it describes, and that call may still fail. So a name
 * has the file that it should hold now, and the one that it holds if the latest call failed.
 *
 * Each function that changes the tree also adds an entry to the journal, without flushing it.
 */
#pragma once

#include "base/timestamp.h"
#include "config/resolve/watchlist.h"
#include "undo/store/buckets.h"
#include "undo/store/journal.h"

enum kept_part {
	KEEPS_TIME, /* Only 'modified' is known. It is a directory's, before an entry changed. */
	KEEPS_ATTRIBUTES,
	KEEPS_NOTHING, /* The file could not be kept, or its copy has been pruned. */
	KEEPS_INLINE,  /* The contents follow the extended attributes in the entry. */
	KEEPS_COPY,    /* They are in a file of the store, whose name is the number 'copy'. */
	KEEPS_LINK,    /* The same, but that file began as a hard link. */
};

/* The start of the body of an ENTRY_STATE. The extended attributes follow. */
struct file_state {
	struct timespec accessed;
	struct timespec modified;
	struct timespec changed;
	uint64_t size;
	uint64_t copy;
	uint32_t mode;
	uint32_t uid;
	uint32_t gid;
	uint32_t attribute_bytes;
	uint64_t keeping;
};

/* What lstat() says about a name. It is the body of an ENTRY_LEFT. */
struct look {
	struct timespec modified;
	struct timespec changed;
	uint64_t inode;
	uint64_t size;
	uint64_t digest; /* of what git's index says, or 0 */
	uint32_t mode;	 /* 0 if there is no such name */
	uint32_t links;
};

/* As the mode of a look, this says that an undo has begun to rewrite the file. */
#define LEFT_HALF_WRITTEN S_IFMT

_Static_assert(sizeof(struct file_state) == 88 && sizeof(struct look) == 64, "journals have these");

/* These two lists have the latest first. */
struct version {
	struct version *earlier;
	uint32_t checkpoint;
	uint64_t offset; /* of the extended attributes in the journal */
	struct file_state state;
};

struct before {
	struct before *earlier;
	uint32_t checkpoint;
	uint64_t order;		/* its place among all entries */
	struct undo_file *file; /* NULL if the name was free */
};

struct name_list {
	struct name_list *next;
	struct undo_name *name;
};

struct undo_file {
	uint32_t number;
	mode_t type;
	uint32_t born;	  /* the checkpoint at which the session made it plus 1, or 0 */
	bool is_imported; /* It came from a place that is left out, with all that is in it. */
	bool is_left_out;
	uint32_t left_out_at; /* the latest checkpoint at which it, or a file in it, changed */
	uint64_t inode;	      /* 0 until it is known */
	char *anchor;	      /* A directory with no parent in the tree has this path. */
	struct version *versions;
	struct name_list *names; /* all that it has had */
	struct undo_name *entries;

	/* Only the saver sets these. */
	uint64_t id;
	bool holds_old; /* Something that was there before has been moved into the directory. */
	bool has_marker;
	bool is_probed; /* The saver has looked for markers in the directory. */
	bool is_written;

	/* A survey sets these. */
	struct undo_name *at;
	char *path; /* of a directory that it has found */
};

struct undo_name {
	const char *text;
	struct undo_file *directory;
	uint32_t number;
	struct undo_name *next;
	struct before *befores;
	struct undo_file *holder;
	struct undo_file *former;
	int64_t former_modified;
	uint64_t others_at; /* the order at which someone else last changed it, or 0 */
	struct look *left;  /* how the session or an undo has left it, or NULL */

	/* Only the saver sets this. An open() is about to make the file, unless there is one. */
	bool is_awaited;

	/* A survey sets these. */
	struct look now;
	struct undo_file *actual;
	bool is_surveyed;
	bool is_unexpected;
};

/* A numbered file of the store. Several versions of its file may share it. */
struct copy {
	uint64_t number;
	uint64_t size;
	struct undo_file *file;
};

enum checkpoint_kind {
	CHECKPOINT_START,
	CHECKPOINT_PROMPT,
	CHECKPOINT_MANUAL,
	CHECKPOINT_UNDO,
	CHECKPOINT_REDO,
	CHECKPOINT_RESUME, /* The session goes on after one of those two. */
	CHECKPOINT_KINDS,
};

struct checkpoint {
	uint32_t number;
	enum checkpoint_kind kind;
	uint64_t time;
	char *label;
	bool is_done; /* The undo or the redo has run to its end. */
	bool is_idle; /* It could change nothing. */
};

struct undo_session {
	char *id;
	char *name; /* or NULL */
	char *workspace;
	uint64_t started;
	struct watchlist watched;
};

struct undo_tree {
	struct undo_journal journal;
	struct undo_session session;
	VEC(struct checkpoint) checkpoints;
	VEC(struct undo_file *) files;
	VEC(struct undo_name *) names;
	VEC(struct undo_file *) anchors;
	VEC(char *) chunks; /* the memory of the files and names, and of all their lists */
	size_t room;	    /* the bytes that are free at the start of the last chunk */
	struct buckets names_by_text;
	uint64_t order;
	VEC(struct copy) copies; /* the oldest first */
	uint64_t last_copy;	 /* the highest number that one has had */
	uint64_t copy_bytes;	 /* in all of them */
	bool has_changes;
	uint64_t ended;	    /* the time, or 0 if no saver has seen the session end */
	bool is_incomplete; /* Some notices never reached the journal. */
};

/* As the time of a former file, this says that the session may have moved that time since. */
#define ANY_TIME INT64_MIN

#define UNDO_TREE_EMPTY ((struct undo_tree){ UNDO_JOURNAL_CLOSED, .order = 0 })

/* Forgets all but the journal's descriptors, and reads its first 'limit' entries. */
int tree_read(struct undo_tree *tree, size_t limit);
void undo_tree_clear(struct undo_tree *tree);
/* Returns zeroed memory, which lasts until one of those two is called. */
void *tree_allocate(struct undo_tree *tree, size_t size) _allocates_;

/* This is the first entry. The watched patterns are those of the kernel's policy. */
void tree_begin(struct undo_tree *tree, const struct undo_session *session,
		const struct policy *watched);
void tree_add_checkpoint(struct undo_tree *tree, const struct checkpoint *checkpoint);
/* Says that the undo or the redo of the latest checkpoint is complete. */
void tree_finish_undo(struct undo_tree *tree, bool is_idle);
void tree_end(struct undo_tree *tree, bool is_incomplete);

struct undo_file *tree_add_file(struct undo_tree *tree, mode_t type, uint64_t inode, uint32_t born,
				bool is_imported);
/* These two return what there is already. */
struct undo_file *tree_anchor(struct undo_tree *tree, const char *path);
struct undo_name *tree_name(struct undo_tree *tree, struct undo_file *directory, const char *text);
void tree_set_inode(struct undo_tree *tree, struct undo_file *file, uint64_t inode);
void tree_leave_out(struct undo_tree *tree, struct undo_file *file, uint32_t checkpoint);

/* Notes what the name holds as a change begins, unless it has changed since the checkpoint. */
void tree_touch(struct undo_tree *tree, struct undo_name *name, struct undo_file *file,
		uint32_t checkpoint);
/* The same for each name of a file that is changed in place. */
void tree_touch_file(struct undo_tree *tree, struct undo_file *file, uint32_t checkpoint);
/* The time is that of the former file, which tells it from a later one with its inode. */
void tree_expect(struct undo_tree *tree, struct undo_name *name, struct undo_file *holder,
		 struct undo_file *former, int64_t former_modified);
void tree_note_others(struct undo_tree *tree, struct undo_name *name);
void tree_leave(struct undo_tree *tree, struct undo_name *name, const struct look *look);
void tree_forget_left(struct undo_tree *tree, struct undo_name *name);
/* Adds a state that has nothing after it. */
void tree_add_bare_state(struct undo_tree *tree, struct undo_file *file, uint32_t checkpoint,
			 const struct file_state *state);
/* Adds the body of an ENTRY_STATE, and flushes. If that fails, the tree does not get it. */
int tree_add_state(struct undo_tree *tree, struct undo_file *file, uint32_t checkpoint,
		   const struct buf *body);
/* The versions that have this copy keep nothing from now on. */
void tree_prune_copy(struct undo_tree *tree, const struct copy *copy);

/* The path that the name has if no call has failed. */
char *name_expected_path(const struct undo_name *name) _allocates_;
/* Whether the launcher may have put another file under the name, while it vetted. */
bool tree_is_vetted(const struct undo_tree *tree, const struct undo_name *name);

/* The directory may be NULL. */
struct undo_name *tree_find_name(const struct undo_tree *tree, const struct undo_file *directory,
				 const char *text);
/* The earliest since the checkpoint that keeps at least so much, or NULL. */
const struct version *file_version_since(const struct undo_file *file, uint32_t checkpoint,
					 enum kept_part least);
const struct before *name_before_since(const struct undo_name *name, uint32_t checkpoint);
const struct checkpoint *tree_find_checkpoint(const struct undo_tree *tree, uint32_t number);
/* Whether an undo or a redo began the checkpoint. */
bool tree_checkpoint_is_undo(const struct undo_tree *tree, uint32_t number);

static inline bool version_has_copy(const struct version *version, uint64_t number)
{
	return version->state.keeping >= KEEPS_COPY && version->state.copy == number;
}

static inline struct timespec timespec_of(int64_t nanoseconds)
{
	int64_t rest = nanoseconds % 1000000000;

	return (struct timespec){ nanoseconds / 1000000000 - (rest < 0),
				  rest < 0 ? rest + 1000000000 : rest };
}

static inline bool timespec_equal(struct timespec a, struct timespec b)
{
	return a.tv_sec == b.tv_sec && a.tv_nsec == b.tv_nsec;
}
