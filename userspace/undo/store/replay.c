#include "undo/store/replay.h"

/* An entry, with the file and the name that its subject would be. */
struct replay {
	struct undo_tree *tree;
	const struct entry_head *head;
	const char *body;
	uint64_t offset;
	struct undo_file *file;
	struct undo_name *name;
};

int name_compare(const void *a, const void *b)
{
	return strcmp(*(const char *const *)a, *(const char *const *)b);
}

_Static_assert(offsetof(struct undo_name, text) == offsetof(struct name_key, text) &&
		       offsetof(struct undo_name, directory) ==
			       offsetof(struct name_key, directory),
	       "a name is its own key");

uint64_t name_key_hash(const struct name_key *key)
{
	return buckets_hash(key->text, strlen(key->text), key->directory->number);
}

int name_key_compare(const void *a, const void *b)
{
	struct name_key first, second;

	memcpy(&first, a, sizeof(first));
	memcpy(&second, b, sizeof(second));
	if (first.directory != second.directory)
		return first.directory->number < second.directory->number ? -1 : 1;
	return strcmp(first.text, second.text);
}

static struct undo_file *file_at(const struct undo_tree *tree, uint64_t number)
{
	return number && number <= tree->files.count ? tree->files.at[number - 1] : NULL;
}

static char *body_text(const struct replay *replay, size_t start)
{
	return xstrndup(replay->body + start, replay->head->length - start);
}

static bool replay_session(const struct replay *replay)
{
	struct undo_session *session = &replay->tree->session;
	struct policy watched = { 0 };

	if (session->id)
		return false;
	memcpy(&session->started, replay->body, sizeof(session->started));
	for (size_t at = sizeof(session->started); at + 1 < replay->head->length;) {
		char field = replay->body[at], *text = body_text(replay, at + 1);

		at += strlen(text) + 2;
		if (field == FIELD_RULE)
			vec_push(&watched.rules, (struct rule){ 0 });
		if (field == FIELD_ID && !session->id)
			session->id = text;
		else if (field == FIELD_NAME && !session->name)
			session->name = text;
		else if (field == FIELD_WORKSPACE && !session->workspace)
			session->workspace = text;
		else if (field == FIELD_MATCH && watched.rules.count)
			vec_push(&vec_last(&watched.rules).match, text);
		else if (field == FIELD_EXCEPT && watched.rules.count)
			vec_push(&vec_last(&watched.rules).except, text);
		else
			free(text);
	}
	watchlist_from_policy(&watched, &session->watched);
	vec_push(&replay->tree->checkpoints,
		 (struct checkpoint){ .time = session->started, .label = xstrdup("") });
	return session->id && session->workspace;
}

static bool replay_checkpoint(const struct replay *replay)
{
	struct checkpoint checkpoint = { replay->head->checkpoint, .kind = replay->head->other };

	if (checkpoint.kind >= CHECKPOINT_KINDS)
		return false;
	memcpy(&checkpoint.time, replay->body, sizeof(checkpoint.time));
	checkpoint.label = body_text(replay, sizeof(checkpoint.time));
	vec_push(&replay->tree->checkpoints, checkpoint);
	return true;
}

static struct undo_file *file_add(struct undo_tree *tree, mode_t type)
{
	struct undo_file *file = tree_allocate(tree, sizeof(*file));

	vec_push(&tree->files, file);
	file->number = tree->files.count;
	file->type = type;
	return file;
}

static bool replay_file(const struct replay *replay)
{
	const struct file_body *body = (const void *)replay->body;
	struct undo_file *file = file_add(replay->tree, body->type);

	file->inode = body->inode;
	file->born = replay->head->checkpoint;
	file->is_imported = body->is_imported;
	return true;
}

static bool replay_anchor(const struct replay *replay)
{
	struct undo_file *file = file_add(replay->tree, S_IFDIR);

	file->anchor = body_text(replay, 0);
	vec_push(&replay->tree->anchors, file);
	return *file->anchor == '/';
}

static bool replay_inode(const struct replay *replay)
{
	memcpy(&replay->file->inode, replay->body, sizeof(replay->file->inode));
	return true;
}

/* The text lies behind the struct. No name may lead out of its directory. */
static bool replay_name(const struct replay *replay)
{
	struct undo_file *directory = replay->file;
	struct undo_name *name =
		tree_allocate(replay->tree, sizeof(*name) + replay->head->length + 1);
	const char *text = memcpy(name + 1, replay->body, replay->head->length);

	name->text = text;
	name->directory = directory;
	if (!*text || strchr(text, '/') || streq(text, ".") || streq(text, "..") ||
	    buckets_add(&replay->tree->names_by_text,
			name_key_hash(&(struct name_key){ text, directory }), name,
			name_key_compare) != name)
		return false;
	vec_push(&replay->tree->names, name);
	name->number = replay->tree->names.count;
	name->next = directory->entries;
	directory->entries = name;
	return true;
}

static void file_add_name(struct undo_tree *tree, struct undo_file *file, struct undo_name *name)
{
	struct name_list *link;

	if (!file)
		return;
	for (link = file->names; link; link = link->next)
		if (link->name == name)
			return;
	link = tree_allocate(tree, sizeof(*link));
	*link = (struct name_list){ file->names, name };
	file->names = link;
}

static bool replay_holds(const struct replay *replay)
{
	const struct holds_body *body = (const void *)replay->body;
	struct undo_name *name = replay->name;

	name->holder = file_at(replay->tree, replay->head->other);
	name->former = file_at(replay->tree, body->former);
	name->former_modified = body->former_modified;
	file_add_name(replay->tree, name->holder, name);
	file_add_name(replay->tree, name->former, name);
	name->left = NULL;
	return true;
}

static bool replay_before(const struct replay *replay)
{
	struct before *before = tree_allocate(replay->tree, sizeof(*before));
	struct undo_name *name = replay->name;

	*before = (struct before){ name->befores, replay->head->checkpoint, replay->tree->order,
				   file_at(replay->tree, replay->head->other) };
	name->befores = before;
	file_add_name(replay->tree, before->file, name);
	name->left = NULL;
	replay->tree->has_changes = true;
	return true;
}

static bool replay_state(const struct replay *replay)
{
	const struct file_state *state = (const void *)replay->body;
	uint64_t rest = replay->head->length - sizeof(*state);
	struct undo_tree *tree = replay->tree;
	struct version *version;

	if (state->keeping > KEEPS_LINK || state->attribute_bytes > rest ||
	    (state->keeping == KEEPS_INLINE && state->size != rest - state->attribute_bytes))
		return false;
	version = tree_allocate(tree, sizeof(*version));
	*version = (struct version){ replay->file->versions, replay->head->checkpoint,
				     replay->offset + sizeof(*state), *state };
	replay->file->versions = version;
	if (state->keeping >= KEEPS_COPY && state->copy > tree->last_copy) {
		tree->last_copy = state->copy;
		tree->copy_bytes += state->size;
		vec_push(&tree->copies, (struct copy){ state->copy, state->size, replay->file });
	}
	tree->has_changes |= state->keeping != KEEPS_TIME;
	return true;
}

static bool replay_pruned(const struct replay *replay)
{
	struct undo_tree *tree = replay->tree;
	uint64_t number;

	memcpy(&number, replay->body, sizeof(number));
	vec_foreach(copy, &tree->copies) {
		if (copy->number != number)
			continue;
		for (struct version *at = copy->file->versions; at; at = at->earlier)
			if (version_has_copy(at, number))
				at->state.keeping = KEEPS_NOTHING;
		tree->copy_bytes -= copy->size;
		vec_remove(&tree->copies, copy - tree->copies.at);
		return true;
	}
	return false;
}

static bool replay_left_out(const struct replay *replay)
{
	replay->file->is_left_out = true;
	replay->file->left_out_at = replay->head->checkpoint;
	replay->tree->has_changes = true;
	return true;
}

static bool replay_others(const struct replay *replay)
{
	replay->name->others_at = replay->tree->order;
	return true;
}

static bool replay_left(const struct replay *replay)
{
	struct undo_name *name = replay->name;

	name->left = memcpy(name->left ?: tree_allocate(replay->tree, sizeof(*name->left)),
			    replay->body, sizeof(*name->left));
	return true;
}

static bool replay_end(const struct replay *replay)
{
	memcpy(&replay->tree->ended, replay->body, sizeof(replay->tree->ended));
	replay->tree->is_incomplete = replay->head->other;
	return true;
}

static bool replay_undone(const struct replay *replay)
{
	vec_last(&replay->tree->checkpoints).is_done = true;
	vec_last(&replay->tree->checkpoints).is_idle = replay->head->other;
	return true;
}

enum subject {
	ABOUT_NOTHING,
	ABOUT_FILE,
	ABOUT_NAME,
};

static const struct {
	bool (*replay)(const struct replay *replay);
	enum subject subject;
	size_t least_bytes;
} kinds[] = {
	[ENTRY_SESSION] = { replay_session, ABOUT_NOTHING, sizeof(uint64_t) },
	[ENTRY_CHECKPOINT] = { replay_checkpoint, ABOUT_NOTHING, sizeof(uint64_t) },
	[ENTRY_FILE] = { replay_file, ABOUT_NOTHING, sizeof(struct file_body) },
	[ENTRY_ANCHOR] = { replay_anchor, ABOUT_NOTHING, 1 },
	[ENTRY_INODE] = { replay_inode, ABOUT_FILE, sizeof(uint64_t) },
	[ENTRY_NAME] = { replay_name, ABOUT_FILE, 1 },
	[ENTRY_HOLDS] = { replay_holds, ABOUT_NAME, sizeof(struct holds_body) },
	[ENTRY_BEFORE] = { replay_before, ABOUT_NAME, 0 },
	[ENTRY_STATE] = { replay_state, ABOUT_FILE, sizeof(struct file_state) },
	[ENTRY_LEFT_OUT] = { replay_left_out, ABOUT_FILE, 0 },
	[ENTRY_OTHERS] = { replay_others, ABOUT_NAME, 0 },
	[ENTRY_LEFT] = { replay_left, ABOUT_NAME, sizeof(struct look) },
	[ENTRY_END] = { replay_end, ABOUT_NOTHING, sizeof(uint64_t) },
	[ENTRY_UNDONE] = { replay_undone, ABOUT_NOTHING, 0 },
	[ENTRY_PRUNED] = { replay_pruned, ABOUT_NOTHING, sizeof(uint64_t) },
};

bool tree_replay(void *context, const struct entry_head *head, const char *body, uint64_t offset)
{
	struct undo_tree *tree = context;
	struct replay replay = { tree, head, body, offset, .file = file_at(tree, head->subject) };

	if (head->subject && head->subject <= tree->names.count)
		replay.name = tree->names.at[head->subject - 1];
	if (!head->kind || head->kind >= ARRAY_SIZE(kinds) ||
	    head->length < kinds[head->kind].least_bytes ||
	    (kinds[head->kind].subject == ABOUT_FILE && !replay.file) ||
	    (kinds[head->kind].subject == ABOUT_NAME && !replay.name) ||
	    (head->kind != ENTRY_SESSION && !tree->checkpoints.count))
		return false;
	tree->order++;
	return kinds[head->kind].replay(&replay);
}
