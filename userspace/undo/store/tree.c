#include "undo/store/tree.h"

#include "base/timestamp.h"
#include "undo/store/opener.h"
#include "undo/store/replay.h"

/* Failed renames can make the expected names of directories form a circle. */
#define MAX_DEPTH 1024
/* The C library maps so large a chunk afresh, and so need not zero it. */
#define CHUNK_SIZE ((size_t)256 << 10)

void *tree_allocate(struct undo_tree *tree, size_t size)
{
	size = roundup(size, sizeof(uint64_t));
	if (size > tree->room) {
		tree->room = MAX(size, CHUNK_SIZE);
		vec_push(&tree->chunks, xcalloc(tree->room, 1));
	}
	tree->room -= size;
	return vec_last(&tree->chunks) + tree->room;
}

static void tree_forget(struct undo_tree *tree)
{
	vec_foreach(file, &tree->files) {
		free((*file)->anchor);
		free((*file)->path);
	}
	buckets_clear(&tree->names_by_text);
	vec_foreach(chunk, &tree->chunks)
		free(*chunk);
	vec_clear(&tree->chunks);
	vec_foreach(checkpoint, &tree->checkpoints)
		free(checkpoint->label);
	vec_clear(&tree->files);
	vec_clear(&tree->names);
	vec_clear(&tree->anchors);
	vec_clear(&tree->copies);
	vec_clear(&tree->checkpoints);
	free(tree->session.id);
	free(tree->session.name);
	free(tree->session.workspace);
	watchlist_clear(&tree->session.watched);
	*tree = (struct undo_tree){ .journal = tree->journal };
}

int tree_read(struct undo_tree *tree, size_t limit)
{
	tree_forget(tree);
	return undo_journal_read(&tree->journal, limit, tree_replay, tree) ?:
		       tree->session.id && tree->session.workspace	   ? 0 :
									     -EBADMSG;
}

void undo_tree_clear(struct undo_tree *tree)
{
	tree_forget(tree);
	undo_journal_close(&tree->journal);
}

static void tree_add(struct undo_tree *tree, struct entry_head head, const void *body)
{
	tree_replay(tree, &head, body, undo_journal_add(&tree->journal, head, body));
}

static void body_add_field(struct buf *body, char field, const char *text)
{
	buf_add_char(body, field);
	buf_add(body, text, strlen(text) + 1);
}

void tree_begin(struct undo_tree *tree, const struct undo_session *session,
		const struct policy *watched)
{
	_cleanup_(buf_clear) struct buf body = { 0 };

	buf_add(&body, &session->started, sizeof(session->started));
	body_add_field(&body, FIELD_ID, session->id);
	body_add_field(&body, FIELD_WORKSPACE, session->workspace);
	if (session->name)
		body_add_field(&body, FIELD_NAME, session->name);
	vec_foreach(rule, &watched->rules) {
		body_add_field(&body, FIELD_RULE, "");
		vec_foreach(pattern, &rule->match)
			body_add_field(&body, FIELD_MATCH, *pattern);
		vec_foreach(pattern, &rule->except)
			body_add_field(&body, FIELD_EXCEPT, *pattern);
	}
	tree_add(tree, (struct entry_head){ .kind = ENTRY_SESSION, .length = body.count }, body.at);
}

void tree_add_checkpoint(struct undo_tree *tree, const struct checkpoint *checkpoint)
{
	_cleanup_(buf_clear) struct buf body = { 0 };

	buf_add(&body, &checkpoint->time, sizeof(checkpoint->time));
	buf_add_str(&body, checkpoint->label ?: "");
	tree_add(tree,
		 (struct entry_head){ 0, body.count, ENTRY_CHECKPOINT, checkpoint->number,
				      .other = checkpoint->kind },
		 body.at);
}

void tree_finish_undo(struct undo_tree *tree, bool is_idle)
{
	tree_add(tree, (struct entry_head){ .kind = ENTRY_UNDONE, .other = is_idle }, NULL);
}

void tree_end(struct undo_tree *tree, bool is_incomplete)
{
	uint64_t now = timestamp_now();

	tree_add(tree, (struct entry_head){ 0, sizeof(now), ENTRY_END, .other = is_incomplete },
		 &now);
}

struct undo_file *tree_add_file(struct undo_tree *tree, mode_t type, uint64_t inode, uint32_t born,
				bool is_imported)
{
	const struct file_body body = { inode, type & S_IFMT, is_imported };

	tree_add(tree, (struct entry_head){ 0, sizeof(body), ENTRY_FILE, .checkpoint = born },
		 &body);
	return vec_last(&tree->files);
}

struct undo_file *tree_anchor(struct undo_tree *tree, const char *path)
{
	vec_foreach(anchor, &tree->anchors)
		if (streq((*anchor)->anchor, path))
			return *anchor;
	tree_add(tree, (struct entry_head){ 0, strlen(path), .kind = ENTRY_ANCHOR }, path);
	return vec_last(&tree->files);
}

struct undo_name *tree_find_name(const struct undo_tree *tree, const struct undo_file *directory,
				 const char *text)
{
	struct name_key key;

	if (!directory || !directory->entries)
		return NULL;
	/* A new file is usually the subject of several calls in a row. */
	if (streq(directory->entries->text, text))
		return directory->entries;
	key = (struct name_key){ text, directory };
	return buckets_find(&tree->names_by_text, name_key_hash(&key), &key, name_key_compare);
}

struct undo_name *tree_name(struct undo_tree *tree, struct undo_file *directory, const char *text)
{
	struct undo_name *name = tree_find_name(tree, directory, text);

	if (name)
		return name;
	tree_add(tree,
		 (struct entry_head){ 0, strlen(text), ENTRY_NAME, .subject = directory->number },
		 text);
	return directory->entries;
}

void tree_set_inode(struct undo_tree *tree, struct undo_file *file, uint64_t inode)
{
	if (file->inode != inode)
		tree_add(tree,
			 (struct entry_head){ 0, sizeof(inode), ENTRY_INODE,
					      .subject = file->number },
			 &inode);
}

void tree_leave_out(struct undo_tree *tree, struct undo_file *file, uint32_t checkpoint)
{
	if (!file->is_left_out || file->left_out_at < checkpoint)
		tree_add(tree,
			 (struct entry_head){ 0, 0, ENTRY_LEFT_OUT, checkpoint,
					      .subject = file->number },
			 NULL);
}

static uint32_t file_number(const struct undo_file *file)
{
	return file ? file->number : 0;
}

void tree_touch(struct undo_tree *tree, struct undo_name *name, struct undo_file *file,
		uint32_t checkpoint)
{
	if (!name->befores || name->befores->checkpoint < checkpoint)
		tree_add(tree,
			 (struct entry_head){ 0, 0, ENTRY_BEFORE, checkpoint, name->number,
					      file_number(file) },
			 NULL);
}

void tree_touch_file(struct undo_tree *tree, struct undo_file *file, uint32_t checkpoint)
{
	for (const struct name_list *link = file->names; link; link = link->next)
		if (link->name->holder == file)
			tree_touch(tree, link->name, file, checkpoint);
}

void tree_expect(struct undo_tree *tree, struct undo_name *name, struct undo_file *holder,
		 struct undo_file *former, int64_t former_modified)
{
	const struct holds_body body = { file_number(former), former_modified };

	if (name->holder != holder || name->former != former ||
	    (former != holder && name->former_modified != former_modified))
		tree_add(tree,
			 (struct entry_head){ 0, sizeof(body), ENTRY_HOLDS, 0, name->number,
					      file_number(holder) },
			 &body);
}

void tree_note_others(struct undo_tree *tree, struct undo_name *name)
{
	if (name->others_at <= (name->befores ? name->befores->order : 0))
		tree_add(tree, (struct entry_head){ .kind = ENTRY_OTHERS, .subject = name->number },
			 NULL);
}

void tree_leave(struct undo_tree *tree, struct undo_name *name, const struct look *look)
{
	tree_add(tree, (struct entry_head){ 0, sizeof(*look), ENTRY_LEFT, .subject = name->number },
		 look);
}

void tree_forget_left(struct undo_tree *tree, struct undo_name *name)
{
	const struct holds_body body = { file_number(name->former), name->former_modified };

	tree_add(tree,
		 (struct entry_head){ 0, sizeof(body), ENTRY_HOLDS, 0, name->number,
				      file_number(name->holder) },
		 &body);
}

void tree_add_bare_state(struct undo_tree *tree, struct undo_file *file, uint32_t checkpoint,
			 const struct file_state *state)
{
	tree_add(tree,
		 (struct entry_head){ 0, sizeof(*state), ENTRY_STATE, checkpoint,
				      .subject = file->number },
		 state);
}

int tree_add_state(struct undo_tree *tree, struct undo_file *file, uint32_t checkpoint,
		   const struct buf *body)
{
	const struct entry_head head = { 0, body->count, ENTRY_STATE, checkpoint,
					 .subject = file->number };
	uint64_t offset = undo_journal_add(&tree->journal, head, body->at);
	int r = undo_journal_flush(&tree->journal);

	if (r < 0)
		undo_journal_retract(&tree->journal, offset);
	else
		tree_replay(tree, &head, body->at, offset);
	return r;
}

void tree_prune_copy(struct undo_tree *tree, const struct copy *copy)
{
	tree_add(tree, (struct entry_head){ 0, sizeof(copy->number), .kind = ENTRY_PRUNED },
		 &copy->number);
}

static char *name_path_within(const struct undo_name *name, int depth)
{
	const struct undo_file *directory = name->directory;
	const struct name_list *link = directory->names;
	_cleanup_free_ char *path = NULL;

	while (link && link->next && link->name->holder != directory)
		link = link->next;
	if (link && depth)
		path = name_path_within(link->name, depth - 1);
	return path_join(path ?: directory->anchor ?: "/", name->text);
}

char *name_expected_path(const struct undo_name *name)
{
	return name_path_within(name, MAX_DEPTH);
}

bool tree_is_vetted(const struct undo_tree *tree, const struct undo_name *name)
{
	_cleanup_free_ char *path = name_expected_path(name);

	return watchlist_covers(&tree->session.watched, path, WATCH_LINK);
}

const struct version *file_version_since(const struct undo_file *file, uint32_t checkpoint,
					 enum kept_part least)
{
	const struct version *found = NULL;

	for (const struct version *at = file ? file->versions : NULL;
	     at && at->checkpoint >= checkpoint; at = at->earlier)
		if (at->state.keeping >= least)
			found = at;
	return found;
}

const struct before *name_before_since(const struct undo_name *name, uint32_t checkpoint)
{
	const struct before *found = NULL;

	for (const struct before *at = name ? name->befores : NULL;
	     at && at->checkpoint >= checkpoint; at = at->earlier)
		found = at;
	return found;
}

const struct checkpoint *tree_find_checkpoint(const struct undo_tree *tree, uint32_t number)
{
	vec_foreach(checkpoint, &tree->checkpoints)
		if (checkpoint->number == number)
			return checkpoint;
	return NULL;
}

bool tree_checkpoint_is_undo(const struct undo_tree *tree, uint32_t number)
{
	const struct checkpoint *checkpoint = tree_find_checkpoint(tree, number);

	return checkpoint &&
	       (checkpoint->kind == CHECKPOINT_UNDO || checkpoint->kind == CHECKPOINT_REDO);
}
