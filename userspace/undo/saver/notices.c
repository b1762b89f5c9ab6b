#include "undo/saver/notices.h"

#include "undo/store/keep.h"

/* Other threads may rename the directories of a file again and again. */
#define MAX_RETRIES 200
/* An open() that counts as a writer gets as far as its notice in this time. */
#define RIVAL_MSEC 50

/* One name of a notice. */
struct side {
	const struct notice_facts *facts;
	const char *text;
	struct undo_place *place;
	bool is_out;
	struct undo_name *name; /* NULL if it is left out */
	struct undo_file *file; /* NULL also if the name is free */
};

/* The notice that is being served. */
struct serving {
	struct notices *notices;
	struct undo_tree *tree;
	uint32_t checkpoint;
	bool waits;
	struct side source, target;
	struct undo_place *mounted; /* the place of a file that is mounted by itself, or NULL */
};

static void serving_clear(struct serving *serving)
{
	if (serving->mounted)
		place_free(serving->mounted);
}

enum saver_reply saver_reply_of(int error)
{
	switch (error) {
	case 0:
		return SAVER_KEPT;
	case -ESTALE:
		return SAVER_AGAIN;
	case -EFBIG:
		return SAVER_FILE_LIMIT;
	case -EDQUOT:
		return SAVER_SESSION_LIMIT;
	case -ENOSPC:
		return SAVER_DISK_FULL;
	case -ENOKEY:
		return SAVER_UNREADABLE;
	default:
		return SAVER_NO_STORE;
	}
}

static bool side_is_directory_itself(const struct side *side)
{
	return side->facts->file == side->facts->directory;
}

/* The kernel sends no more notices about a place that is left out, until the next checkpoint. */
static void side_silence_place(const struct serving *serving, const struct side *side)
{
	uint64_t place = side->facts->place & ~PLACE_MASK;
	__u64 *word = &serving->notices->channel->places[PLACE_INDEX(place)], seen = *word;

	if ((seen & ~PLACE_MASK) == place)
		__atomic_compare_exchange_n(word, &seen, seen | PLACE_IS_LEFT_OUT, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void side_leave_out(const struct serving *serving, const struct side *side, mode_t type)
{
	const struct undo_place *place = side->place;
	struct undo_name *name;

	if (place->is_left_out) {
		if (place->file)
			tree_leave_out(serving->tree, place->file, serving->checkpoint);
		side_silence_place(serving, side);
		return;
	}
	if (!place->path || side_is_directory_itself(side) ||
	    !places_report(&serving->notices->places, place))
		return;
	name = tree_name(serving->tree, place->file, side->text);
	if (!name->holder || name->holder->type != type) {
		struct undo_file *file = tree_add_file(serving->tree, type, 0, 0, false);

		tree_expect(serving->tree, name, file, name->holder, 0);
	}
	tree_leave_out(serving->tree, name->holder, serving->checkpoint);
}

static struct undo_file *serving_add_file(const struct serving *serving, mode_t type,
					  bool is_imported)
{
	return tree_add_file(serving->tree, type, 0, serving->checkpoint + 1, is_imported);
}

/* Another call may meet the file that an open() has made before that open() has told of it. */
static bool side_has_new_file(const struct serving *serving, const struct side *side)
{
	const struct notice_facts *facts = side->facts;
	const struct undo_name *name = side->name;

	if (facts->kind != NOTICE_CREATED)
		return name->is_awaited && S_ISREG(facts->mode) && !facts->size &&
		       facts->modified / 1000 + TICK_USEC >=
			       (int64_t)serving->tree->session.started &&
		       !(file_is(name->holder, facts) && name->holder == name->former);
	if (name->is_awaited || (name->holder && !name->holder->inode && !name->holder->born))
		return true;
	return !(name->holder && !name->holder->inode) && !file_is(name->holder, facts) &&
	       !file_is(name->former, facts);
}

static void side_bind(const struct serving *serving, struct side *side)
{
	struct places *places = &serving->notices->places;

	if (side_has_new_file(serving, side)) {
		/* The open() itself knows that it has made the file, which saves two entries. */
		bool is_certain = side->facts->kind == NOTICE_CREATED;

		side->file =
			tree_add_file(serving->tree, S_IFREG, is_certain ? side->facts->number : 0,
				      serving->checkpoint + 1, false);
		tree_touch(serving->tree, side->name, NULL, serving->checkpoint);
		tree_expect(serving->tree, side->name, side->file, is_certain ? side->file : NULL,
			    0);
	}
	side->name->is_awaited = false;
	if (serving->waits && !file_is(side->name->holder, side->facts))
		indexes_check(&serving->notices->indexes, serving->tree, &serving->notices->opener,
			      side->name);
	side->file = places_bind(places, side->name, side->facts);
}

/* The type is that of the file which the name has or gets. Returns false for an unknown place. */
static bool side_locate(struct serving *serving, const struct notice *notice, mode_t type,
			struct side *side)
{
	struct places *places = &serving->notices->places;
	const struct notice_facts *facts = &notice->facts;

	*side = (struct side){ facts, notice->name, .is_out = true };
	side->place = places_resolve(places, facts->directory);
	if (!side->place)
		return false;
	if (side->place->path)
		side->is_out =
			side_is_directory_itself(side) ?
				side->place->is_excluded :
				places_leave_out(places, side->place, side->text, S_ISDIR(type));
	else if (S_ISREG(type) && (facts->kind == NOTICE_WRITE || facts->kind == NOTICE_ATTRIBUTES))
		serving->mounted = places_find_mounted(places, side->place, side->text);
	if (serving->mounted)
		*side = (struct side){ facts, serving->mounted->name, .place = serving->mounted };

	if (side->is_out)
		side_leave_out(serving, side, type);
	else if (side_is_directory_itself(side))
		side->file = side->place->file;
	else if (!(facts->flags & NOTICE_IS_UNNAMED))
		side->name = tree_name(serving->tree, side->place->file, side->text);
	if (side->name && facts->file)
		side_bind(serving, side);
	return true;
}

static void side_keep_time(const struct serving *serving, const struct side *side)
{
	struct undo_file *directory = side->place->file;
	struct file_state state = { .modified = timespec_of(side->facts->directory_modified) };

	if (directory->born <= serving->checkpoint &&
	    !file_version_since(directory, serving->checkpoint, KEEPS_TIME))
		tree_add_bare_state(serving->tree, directory, serving->checkpoint, &state);
}

/* The name is about to hold another file, or none. If the call fails, the file may be written. */
static void side_change(const struct serving *serving, const struct side *side,
			struct undo_file *holder)
{
	bool is_written =
		side->file && side->file->is_written &&
		(side->facts->kind != NOTICE_REMOVE || (side->facts->flags & NOTICE_HAS_WRITER));

	if (!side->name)
		return;
	side_keep_time(serving, side);
	tree_touch(serving->tree, side->name, side->file, serving->checkpoint);
	tree_expect(serving->tree, side->name, holder, side->file,
		    is_written ? ANY_TIME : side->facts->modified);
}

/*
 * The file is changed in place. If the tree expects it to have left some name, then the call that
 * takes it from there has either failed or not finished.
 */
static void side_confirm(const struct serving *serving, const struct side *side)
{
	struct undo_file *file = side->file;
	bool has_others = !side->name || (side->facts->flags & NOTICE_HAS_LINKS);

	for (const struct name_list *link = file->names; link; link = link->next) {
		struct undo_name *name = link->name;
		bool is_held = name->holder == file;

		if (name != side->name && !has_others)
			continue;
		if (!S_ISDIR(file->type) && (name == side->name || is_held))
			tree_touch(serving->tree, name, file, serving->checkpoint);
		if (name == side->name && is_held)
			tree_expect(serving->tree, name, file, file, 0);
		else if (name->former == file && !is_held)
			tree_expect(serving->tree, name, name->holder, file, ANY_TIME);
	}
}

/* The file is about to lose this name. If that is its last, its inode may go to another file. */
static void side_release(const struct serving *serving, const struct side *side)
{
	if (S_ISDIR(side->facts->mode) && side->facts->file)
		places_remove(&serving->notices->places, side->facts, side->text);
	if (!side->file || (side->facts->flags & NOTICE_HAS_LINKS))
		return;
	for (const struct name_list *link = side->file->names; link; link = link->next)
		if (link->name != side->name && link->name->former == side->file &&
		    link->name->former_modified == ANY_TIME && link->name->holder != side->file)
			tree_expect(serving->tree, link->name, link->name->holder, NULL, 0);
}

static int notices_keep(struct notices *notices, struct keep_order *order, const char *path)
{
	const uint64_t *limits = notices->places.settings->limits;
	int r = notices->open_store(notices->context);

	if (r < 0)
		return r == -EDQUOT ? -ENOSPC : r;
	order->directory = opener_enter_parent(&notices->opener, path, 0, &order->name);
	if (order->directory < 0)
		return order->directory == -EACCES ? -ENOKEY : -ESTALE;
	order->max_file = limits[UNDO_MAX_FILE];
	order->max_store = limits[UNDO_MAX_SESSION];
	order->channel = notices->channel;
	notices->has_kept = true;
	return keep_file(notices->places.tree, order);
}

static char *file_expected_path(const struct undo_file *file)
{
	for (const struct name_list *link = file->names; link; link = link->next)
		if (link->name->holder == file)
			return name_expected_path(link->name);
	return NULL;
}

static char *side_path(const struct side *side)
{
	if ((side->facts->flags & NOTICE_IS_UNNAMED) || !side->place->path)
		return file_expected_path(side->file);
	return path_join(side->place->path, side_is_directory_itself(side) ? "." : side->text);
}

/* A call that does not wait may be over already, so nothing can be kept for it. */
static int side_keep(const struct serving *serving, const struct side *side, enum keep_need need)
{
	struct keep_order order = { side->file, serving->checkpoint, .need = need,
				    .facts = side->facts };
	_cleanup_free_ char *path = NULL;

	if (!side->file || side->file->is_left_out || S_ISSOCK(side->file->type) ||
	    keep_is_done(&order))
		return 0;
	if (side->facts->flags & NOTICE_IS_WAIVED) {
		if (need >= NEEDS_CONTENTS)
			tree_add_bare_state(serving->tree, side->file, serving->checkpoint,
					    &(struct file_state){ .mode = side->facts->mode,
								  .keeping = KEEPS_NOTHING });
		return 0;
	}
	if (!serving->waits ||
	    (need == NEEDS_SMALL_CONTENTS &&
	     file_version_since(side->file, serving->checkpoint, KEEPS_ATTRIBUTES)))
		return 0;
	path = side_path(side);
	return path ? notices_keep(serving->notices, &order, path) : 0;
}

static void notices_note_written(struct notices *notices, struct undo_file *file)
{
	if (!file->is_written && S_ISREG(file->type))
		vec_push(&notices->written, file);
	file->is_written = true;
}

static bool side_is_marker(const struct serving *serving, const struct side *side)
{
	return S_ISREG(side->facts->mode) &&
	       strv_contains(&serving->notices->places.settings->lists[UNDO_MARKERS], side->text);
}

/* Whether the next notice is there, and says that open() has made the file. */
static bool side_is_created_next(const struct serving *serving, const struct side *side)
{
	const struct channel *channel = serving->notices->channel;
	const struct notice *next = &channel->notices[(channel->tail + 1) % CHANNEL_NOTICES];

	return __atomic_load_n(&next->sequence, __ATOMIC_ACQUIRE) == channel->tail + 2 &&
	       next->facts.kind == NOTICE_CREATED && !next->call &&
	       next->checkpoint == serving->checkpoint &&
	       next->facts.directory == side->facts->directory &&
	       !(next->facts.flags & NOTICE_IS_UNNAMED) && streq(next->name, side->text);
}

static int take_create(struct serving *serving)
{
	const struct side *side = &serving->source;

	if (!side->name)
		return 0;
	side->name->is_awaited =
		S_ISREG(side->facts->mode) &&
		((side->facts->flags & NOTICE_IS_UNSURE) || side_is_created_next(serving, side));
	if (side->name->is_awaited)
		side_keep_time(serving, side);
	else
		side_change(serving, side, serving_add_file(serving, side->facts->mode, false));
	return 0;
}

static int take_created(struct serving *serving)
{
	const struct side *side = &serving->source;

	if (!side->name)
		return 0;
	side_confirm(serving, side);
	notices_note_written(serving->notices, side->file);
	if (side_is_marker(serving, side) && side->place->file->born == serving->checkpoint + 1)
		places_mark(&serving->notices->places, side->place);
	return 0;
}

static void file_note_others(struct undo_tree *tree, const struct undo_file *file)
{
	for (const struct name_list *link = file ? file->names : NULL; link; link = link->next)
		if (link->name->holder == file && link->name->befores &&
		    !name_is_git_index(link->name))
			tree_note_others(tree, link->name);
}

/* Whether a second call of the session is opening the file too. It waits behind the first. */
static bool notices_await_rival(const struct notices *notices, uint64_t file)
{
	const struct channel *channel = notices->channel;

	for (int waited = 0; waited < RIVAL_MSEC; waited++, usleep(1000))
		for (size_t i = 0; i < CHANNEL_NOTICES; i++) {
			const struct notice *notice = &channel->notices[i];

			if (__atomic_load_n(&notice->sequence, __ATOMIC_ACQUIRE) >
				    channel->tail + 1 &&
			    notice->facts.file == file &&
			    (notice->facts.kind == NOTICE_WRITE ||
			     notice->facts.kind == NOTICE_VOID))
				return true;
		}
	return false;
}

static int take_change(struct serving *serving)
{
	struct side *side = &serving->source;
	bool writes = side->facts->kind == NOTICE_WRITE, is_others;
	int r;

	if (!side->file && (side->facts->flags & (NOTICE_HAS_LINKS | NOTICE_IS_UNNAMED)))
		side->file = places_find_file(&serving->notices->places, side->facts->file);
	if (!side->file)
		return side->is_out || !serving->waits || (side->facts->flags & NOTICE_IS_WAIVED) ?
			       0 :
			       -ENOKEY;
	side->is_out = false;
	side_confirm(serving, side);
	r = writes ? keep_unshare(serving->tree, side->file, true, serving->notices->channel) : 0;
	r = r ?: side_keep(serving, side, writes ? NEEDS_CONTENTS : NEEDS_ATTRIBUTES);
	if (r < 0 || !writes)
		return r;
	/* Whoever else has the file open can write it with no further sign. */
	is_others = (side->facts->flags & NOTICE_HAS_WRITER) && !side->file->is_written &&
		    !side->file->born && !notices_await_rival(serving->notices, side->facts->file);
	if (is_others)
		file_note_others(serving->tree, side->file);
	notices_note_written(serving->notices, side->file);
	return 0;
}

static int take_remove(struct serving *serving)
{
	const struct side *side = &serving->source;

	side_release(serving, side);
	if (side->name && side_is_marker(serving, side) && !side->name->befores)
		places_mark(&serving->notices->places, side->place);
	side_change(serving, side, NULL);
	return side_keep(serving, side, NEEDS_LAST_CONTENTS);
}

/* Whether undo could need the file, or what is in it, for some checkpoint. */
static bool file_is_old(const struct serving *serving, const struct undo_file *file)
{
	return file && !file->is_left_out && !file->has_marker &&
	       (file->born <= serving->checkpoint || file->holds_old);
}

/* The file that gets the new name. One from a place that is left out counts as the session's. */
static struct undo_file *serving_find_arrival(struct serving *serving)
{
	struct places *places = &serving->notices->places;
	const struct notice_facts *facts = serving->source.facts;
	struct undo_file *file = serving->source.file;

	if (!file && !S_ISDIR(facts->mode) &&
	    (facts->flags & (NOTICE_HAS_LINKS | NOTICE_IS_UNNAMED)))
		file = places_find_file(places, facts->file);
	if (file || !serving->target.name)
		return file;
	file = serving_add_file(serving, facts->mode, true);
	places_identify(places, file, facts);
	if (S_ISREG(file->type))
		notices_note_written(serving->notices, file);
	return file;
}

/* The kernel has to tell of each directory again, even if it is back at an earlier path. */
static void notices_forget_paths(struct notices *notices)
{
	opener_leave(&notices->opener);
	memset(notices->channel->places, 0, sizeof(notices->channel->places));
}

static int take_link(struct serving *serving)
{
	side_change(serving, &serving->target, serving_find_arrival(serving));
	return 0;
}

static int take_move(struct serving *serving)
{
	const struct side *source = &serving->source, *target = &serving->target;
	bool is_directory = S_ISDIR(source->facts->mode), is_exchange;
	struct undo_file *file;
	int r = 0;

	/* No notice would follow what becomes of the files in there. */
	if (is_directory && target->is_out && file_is_old(serving, source->file) && serving->waits)
		return -EXDEV;
	file = serving_find_arrival(serving);
	if (target->name && file_is_old(serving, file))
		places_receive_old(&serving->notices->places, target->place);
	/* The first notice of an exchange has moved the other file to this name. */
	is_exchange = source->name && target->file && source->name->holder == target->file;
	side_change(serving, source, is_exchange ? target->file : NULL);
	side_change(serving, target, file);
	side_release(serving, target);
	if (target->name && source->place->path && name_is_git_index(target->name)) {
		_cleanup_free_ char *path = path_join(source->place->path, source->text);

		indexes_hold(&serving->notices->indexes, &serving->notices->opener, target->name,
			     path);
	}
	if (is_directory) {
		places_move(&serving->notices->places, source->facts->file, file);
		notices_forget_paths(serving->notices);
	} else {
		r = side_keep(serving, source,
			      target->is_out ? NEEDS_CONTENTS : NEEDS_SMALL_CONTENTS);
	}
	return r ?: side_keep(serving, target, NEEDS_LAST_CONTENTS);
}

static int (*const takers[NOTICE_TARGET])(struct serving *serving) = {
	[NOTICE_CREATE] = take_create, [NOTICE_CREATED] = take_created,
	[NOTICE_WRITE] = take_change,  [NOTICE_ATTRIBUTES] = take_change,
	[NOTICE_REMOVE] = take_remove, [NOTICE_MOVE] = take_move,
	[NOTICE_LINK] = take_link,
};

static enum saver_reply notices_retry(struct notices *notices, const struct notice *notice)
{
	notices->retries = notices->retried_call == notice->call ? notices->retries + 1 : 0;
	notices->retried_call = notice->call;
	notices_forget_paths(notices);
	if (!notice->call)
		__atomic_fetch_add(&notices->channel->lost, 1, __ATOMIC_RELAXED);
	return notices->retries < MAX_RETRIES ? SAVER_AGAIN : SAVER_UNREADABLE;
}

/* A rename locks two directories, and one of the places may lie below the other. */
static bool serving_locate(struct serving *serving, const struct notice *notice,
			   const struct notice *target)
{
	const struct notice_facts *facts = &notice->facts;
	struct places *places = &serving->notices->places;
	mode_t type = facts->mode & S_IFMT;
	bool locks = serving->waits && ((facts->flags & NOTICE_LOCKS_DIRECTORY) || S_ISDIR(type));

	places->locked[0] = locks ? facts->directory : 0;
	places->locked[1] = locks && target ? target->facts.directory : 0;
	places->locked[2] = locks && S_ISDIR(type) ? facts->file : 0;
	return side_locate(serving, notice, type, &serving->source) &&
	       (!target || side_locate(serving, target, type, &serving->target));
}

enum saver_reply notices_take(struct notices *notices, const struct notice *notice,
			      const struct notice *target)
{
	struct places *places = &notices->places;
	const struct notice_facts *facts = &notice->facts;
	_cleanup_(serving_clear) struct serving serving = { notices, places->tree,
							    notice->call ? places->checkpoint :
									   notice->checkpoint,
							    .waits = notice->call };
	int r;

	if (facts->kind == NOTICE_DIRECTORY)
		places_introduce(places, notice);
	if (facts->kind == NOTICE_OTHERS)
		file_note_others(places->tree, places_find_file(places, facts->file));
	if (facts->kind == NOTICE_DIRECTORY || facts->kind >= NOTICE_TARGET)
		return SAVER_AGAIN;

	r = serving_locate(&serving, notice, target) ? takers[facts->kind](&serving) : -ESTALE;
	if (r == -ESTALE)
		return notices_retry(notices, notice);
	if (r == -EXDEV)
		return SAVER_COPY;
	/* The kernel remembers a file that is kept, which is right only if it has no other name. */
	if (r == 0 && serving.source.is_out && !serving.target.name &&
	    (serving.source.place->is_left_out || (facts->flags & NOTICE_HAS_LINKS)))
		return SAVER_LEFT_OUT;
	return saver_reply_of(r);
}

static bool path_has_writer(struct opener *opener, const char *path)
{
	_cleanup_close_ int fd = opener_open(opener, path, O_RDONLY);

	return fd >= 0 && file_has_writer(fd);
}

void notices_keep_open_files(struct notices *notices)
{
	struct undo_tree *tree = notices->places.tree;
	size_t open = 0;

	vec_foreach(each, &notices->written) {
		struct keep_order order = { *each, notices->places.checkpoint,
					    .need = NEEDS_CONTENTS };
		_cleanup_free_ char *path = file_expected_path(order.file);

		__atomic_fetch_add(&notices->channel->progress, 1, __ATOMIC_RELAXED);
		order.file->is_written = path && path_has_writer(&notices->opener, path);
		if (!order.file->is_written)
			continue;
		notices->written.at[open++] = order.file;
		tree_touch_file(tree, order.file, order.checkpoint);
		if (!keep_is_done(&order) && notices_keep(notices, &order, path) < 0)
			tree_add_bare_state(
				tree, order.file, order.checkpoint,
				&(struct file_state){ .mode = S_IFREG, .keeping = KEEPS_NOTHING });
	}
	notices->written.count = open;
}

void notices_clear(struct notices *notices)
{
	places_clear(&notices->places);
	indexes_clear(&notices->indexes);
	opener_clear(&notices->opener);
	vec_clear(&notices->written);
}
