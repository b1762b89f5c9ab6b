#include "undo/saver/places.h"

#include <search.h>
#include <sys/sysmacros.h>

#include "base/path.h"
#include "config/patterns/path_trial.h"
#include "undo/changes/repository.h"
#include "undo/store/opener.h"

/* The layers refuse a deeper path, so only stale notices can make a longer chain. */
#define MAX_DEPTH 300

struct file_id {
	uint64_t id;
	struct undo_file *file;
};

/* Both kinds of key start with their id. */
static int id_compare(const void *a, const void *b)
{
	uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;

	return (first > second) - (first < second);
}

static void *id_find(void *const *root, uint64_t id)
{
	void **found = tfind(&id, root, id_compare);

	return found ? *found : NULL;
}

void place_free(void *memory)
{
	struct undo_place *place = memory;

	free(place->name);
	free(place->inside);
	free(place->path);
	free(place);
}

void places_init(struct places *places)
{
	places->serial = 1;
	vec_foreach(pattern, &places->settings->lists[UNDO_EXCLUDE])
		pattern_add_anchored(places->workspace, *pattern, &places->excluded_inside);
}

void places_forget(struct places *places)
{
	tdestroy(TAKE_PTR(places->by_id), place_free);
	places->count = 0;
	places->latest = NULL;
}

static void place_unbind(const void *node, VISIT visit, int depth)
{
	struct undo_place *place = *(struct undo_place *const *)node;

	place->bound = place->file = NULL;
}

void places_reset(struct places *places)
{
	twalk(places->by_id, place_unbind);
	places->serial++;
	buckets_clear(&places->files_by_id);
}

void places_clear(struct places *places)
{
	places_forget(places);
	places_reset(places);
	strv_clear(&places->excluded_inside);
	mounts_clear(&places->mounts);
}

static void place_name(struct undo_place *place, uint64_t parent, const char *name)
{
	free(place->name);
	place->name = xstrdup(name);
	place->parent = parent;
	place->bound = NULL;
	place->serial = 0;
}

void places_remove(struct places *places, const struct notice_facts *facts, const char *name)
{
	struct undo_place *place = id_find(&places->by_id, facts->file);

	if (place)
		place_name(place, facts->directory, name);
}

void places_move(struct places *places, uint64_t id, struct undo_file *file)
{
	struct undo_place *place = id_find(&places->by_id, id);

	if (place)
		place->bound = file;
	places->serial++;
}

/* A filesystem may have been mounted since the last one was met. */
static void places_meet_root(struct places *places)
{
	mounts_clear(&places->mounts);
	mounts_load(MOUNTS_SELF, &places->mounts);
}

void places_introduce(struct places *places, const struct notice *notice)
{
	const struct notice_facts *facts = &notice->facts;
	struct undo_place *place = id_find(&places->by_id, facts->file);

	if (place && place->parent == facts->directory && streq(place->name, notice->name))
		return;
	if (place) {
		places->serial++;
	} else {
		place = xcalloc(1, sizeof(*place));
		place->id = facts->file;
		tsearch(place, &places->by_id, id_compare);
		places->count++;
	}
	place_name(place, facts->directory, notice->name);
	place->inode = facts->number;
	place->device = makedev(facts->device >> 20, facts->device & 0xfffff);
	if (!place->parent)
		places_meet_root(places);
	/* Only now is it certain that the name has this directory. */
	places->locks_all = true;
	places_resolve(places, place->id);
	places->locks_all = false;
}

struct undo_file *places_find_file(const struct places *places, uint64_t id)
{
	const struct file_id *found = buckets_find(&places->files_by_id, id, &id, id_compare);

	return found ? found->file : NULL;
}

void places_identify(struct places *places, struct undo_file *file,
		     const struct notice_facts *facts)
{
	struct file_id *entry;

	tree_set_inode(places->tree, file, facts->number);
	if (file->id == facts->file)
		return;
	entry = tree_allocate(places->tree, sizeof(*entry));
	entry->id = file->id = facts->file;
	entry = buckets_add(&places->files_by_id, entry->id, entry, id_compare);
	entry->file = file;
}

bool file_is(const struct undo_file *file, const struct notice_facts *facts)
{
	return file && file->type == (facts->mode & S_IFMT) &&
	       (file->id ? file->id == facts->file : file->inode == facts->number);
}

/* An id alone is trusted only for a file with several names, as an overlay reuses ids at once. */
struct undo_file *places_bind(struct places *places, struct undo_name *name,
			      const struct notice_facts *facts)
{
	struct undo_file *holder = name->holder, *file = NULL;

	if (file_is(holder, facts))
		file = holder;
	else if (file_is(name->former, facts))
		file = name->former;
	else if (holder && holder->type == (facts->mode & S_IFMT) &&
		 (!holder->inode || (S_ISDIR(holder->type) && !name->befores)))
		file = holder;
	if (!file) {
		file = facts->flags & NOTICE_HAS_LINKS ? places_find_file(places, facts->file) :
							 NULL;
		if (!file || S_ISDIR(facts->mode) || !file_is(file, facts))
			file = tree_add_file(places->tree, facts->mode, facts->number, 0, false);
		if (name->befores && !tree_is_vetted(places->tree, name))
			tree_note_others(places->tree, name);
		tree_expect(places->tree, name, file, file, 0);
	}
	places_identify(places, file, facts);
	return file;
}

static const struct strv *places_exclusions(const struct places *places, const char *path)
{
	return path_below(path, places->workspace) ? &places->excluded_inside :
						     &places->settings->lists[UNDO_EXCLUDE];
}

static bool patterns_cover_path(const struct strv *patterns, const char *path, bool is_directory)
{
	_cleanup_free_ char *below = is_directory ? path_join(path, "\1") : NULL;
	struct path_trial trial = { 0 };

	/* Only a pattern for directories needs the name below, and others could match that name. */
	vec_foreach(pattern, patterns)
		path_trial_run(&trial, *pattern,
			       below && strrchr(*pattern, '/')[1] == '\0' ? below : path);
	return trial.covers;
}

static bool path_is_excluded(const struct places *places, const char *path, bool is_directory,
			     bool inherits)
{
	return !streq(path, places->workspace) &&
	       (inherits ||
		patterns_cover_path(places_exclusions(places, path), path, is_directory)) &&
	       !patterns_cover_path(&places->settings->lists[UNDO_KEEP], path, is_directory);
}

static bool patterns_name_files(const struct strv *patterns, const char *directory)
{
	vec_foreach(pattern, patterns) {
		struct path_trial trial = { 0 };

		if (strrchr(*pattern, '/')[1])
			path_trial_run(&trial, *pattern, directory[1] ? directory : "");
		if (trial.guards)
			return true;
	}
	return false;
}

static bool path_has_kept_below(const struct places *places, const char *path)
{
	return path_below(places->workspace, path) ||
	       patterns_try(&places->settings->lists[UNDO_KEEP], path[1] ? path : "", 0).guards;
}

bool places_leave_out(const struct places *places, const struct undo_place *place, const char *name,
		      bool is_directory)
{
	_cleanup_free_ char *path = NULL;

	if (place->is_left_out || !(is_directory || place->needs_names))
		return place->is_excluded;
	path = path_join(place->path, name);
	return path_is_excluded(places, path, is_directory, place->is_excluded) &&
	       !(is_directory && path_has_kept_below(places, path));
}

bool places_report(const struct places *places, const struct undo_place *place)
{
	return !place->is_left_out &&
	       (path_below(place->path, places->workspace) || place->file->born);
}

/* Of several paths, one in the workspace comes first, and then one that is kept. */
static char *places_choose_path(const struct places *places, dev_t device, const char *inside)
{
	_cleanup_(strv_clear) struct strv names = { 0 };
	const char *best = NULL;
	int most = 0;

	mounts_names_inside(&places->mounts, device, inside, &names);
	vec_foreach(name, &names) {
		const struct mount *mount =
			names.count > 1 ? mounts_find(&places->mounts, *name) : NULL;
		int merit = 1;

		if (mount && mount->device == device)
			merit = 2 + 2 * (path_below(*name, places->workspace) != NULL) +
				!path_is_excluded(places, *name, true, false);
		if (merit > most) {
			best = *name;
			most = merit;
		}
	}
	return best ? xstrdup(best) : NULL;
}

/* A directory that has neither a path nor a mount below it is of no use to the user. */
static bool places_have_mount_below(const struct places *places, const struct undo_place *place)
{
	vec_foreach(mount, &places->mounts)
		if (mount->device == place->device && path_below(mount->root, place->inside))
			return true;
	return false;
}

static bool place_may_be_marked(const struct places *places, const struct undo_place *place)
{
	return !place->is_excluded && !place->file->holds_old && !repository_length(place->path) &&
	       !path_below(places->workspace, place->path);
}

/* A call that cannot be restarted keeps its directory locked until the saver has served it. */
static bool places_may_look(const struct places *places)
{
	const struct channel *channel = places->channel;

	for (size_t i = 0; i < CHANNEL_NOTICES; i++) {
		const struct notice *notice = &channel->notices[i];

		if (__atomic_load_n(&notice->sequence, __ATOMIC_ACQUIRE) > channel->tail + 1 &&
		    notice->call &&
		    (notice->facts.flags & (NOTICE_LOCKS_DIRECTORY | NOTICE_CAN_RESTART)) ==
			    NOTICE_LOCKS_DIRECTORY)
			return false;
	}
	return true;
}

/* A marker that the session has put there counts only in a directory that it has just made. */
static bool place_has_marker(const struct places *places, const struct undo_place *place)
{
	vec_foreach(marker, &places->settings->lists[UNDO_MARKERS]) {
		_cleanup_free_ char *path = path_join(place->path, *marker);
		struct stat st;

		place->file->is_probed = places_may_look(places);
		if (!place->file->is_probed)
			break;
		if (lstat(path, &st) == 0 && S_ISREG(st.st_mode) &&
		    (place->file->is_imported ||
		     (uint64_t)timespec_nanoseconds(st.st_ctim) / 1000 + TICK_USEC <
			     places->tree->session.started))
			return true;
	}
	return false;
}

void places_mark(struct places *places, struct undo_place *place)
{
	if (!place_may_be_marked(places, place))
		return;
	place->file->has_marker = true;
	places->serial++;
}

void places_receive_old(struct places *places, const struct undo_place *place)
{
	for (int i = 0; place && i < MAX_DEPTH; i++, place = id_find(&places->by_id, place->parent))
		if (place->file)
			place->file->holds_old = true;
}

static bool file_has_been_in(const struct undo_file *file, const struct undo_file *directory)
{
	for (const struct name_list *link = file ? file->names : NULL; link; link = link->next)
		if (link->name->directory == directory)
			return true;
	return false;
}

static void place_bind(struct places *places, struct undo_place *place,
		       const struct undo_place *parent)
{
	const struct notice_facts facts = { place->id, .number = place->inode, .mode = S_IFDIR };

	if (!parent)
		place->bound = tree_anchor(places->tree, place->path);
	else if (!file_has_been_in(place->bound, parent->file))
		place->bound = places_bind(
			places, tree_name(places->tree, parent->file, place->name), &facts);
	place->file = place->bound;
}

/* 'parent' is NULL unless the path is that of the parent with one more name. */
static void place_judge(struct places *places, struct undo_place *place,
			const struct undo_place *parent, bool is_locked)
{
	if (parent && parent->is_left_out) {
		place->file = parent->file;
		return;
	}
	place->is_excluded =
		path_is_excluded(places, place->path, true, parent && parent->is_excluded);
	if (place->is_excluded && !path_has_kept_below(places, place->path) &&
	    !(parent && places_report(places, parent)))
		return;

	place_bind(places, place, parent);
	/* The saver hears of each marker in a directory that the session has made. */
	place->file->is_probed |= place->file->born && !place->file->is_imported;
	/* To look up an uncached name, the saver would wait for the call that waits for it. */
	if (!place->file->is_probed && !is_locked) {
		place->file->is_probed = true;
		place->file->has_marker |=
			place_may_be_marked(places, place) && place_has_marker(places, place);
	}
	if ((place->file->has_marker || place->file->is_left_out) &&
	    !patterns_cover_path(&places->settings->lists[UNDO_KEEP], place->path, true))
		place->is_excluded = true;
	place->is_left_out = place->is_excluded && !path_has_kept_below(places, place->path);
	place->needs_names =
		patterns_name_files(place->is_excluded ? &places->settings->lists[UNDO_KEEP] :
							 places_exclusions(places, place->path),
				    place->path);
}

static bool places_have_locked(const struct places *places, uint64_t id)
{
	return places->locks_all || id == places->locked[0] || id == places->locked[1] ||
	       id == places->locked[2];
}

static bool place_is_probed(const struct undo_place *place)
{
	return place->is_left_out || !place->file || place->file->is_probed;
}

static bool place_is_current(const struct places *places, const struct undo_place *place,
			     bool is_locked)
{
	return place->serial == places->serial && (places->locks_all || !place->is_tentative) &&
	       (is_locked || place_is_probed(place));
}

static struct undo_place *resolve(struct places *places, uint64_t id, int depth)
{
	bool is_locked = places_have_locked(places, id);
	struct undo_place *place = id_find(&places->by_id, id), *parent = NULL;
	_cleanup_free_ char *plain = NULL;
	bool was_kept;

	if (!place || depth > MAX_DEPTH || place_is_current(places, place, is_locked))
		return depth > MAX_DEPTH ? NULL : place;
	if (place->parent && !(parent = resolve(places, place->parent, depth + 1)))
		return NULL;
	was_kept = place->serial == places->serial && !place->is_excluded;
	free(place->inside);
	free(place->path);
	place->inside = parent ? path_join(parent->inside, place->name) : xstrdup("/");
	place->path = places_choose_path(places, place->device, place->inside);
	place->is_excluded = place->is_left_out = true;
	place->file = NULL;
	plain = parent && parent->path ? path_join(parent->path, place->name) : NULL;
	if (place->path)
		place_judge(places, place, plain && streq(plain, place->path) ? parent : NULL,
			    is_locked);
	else
		place->is_left_out = !places_have_mount_below(places, place);
	places->serial += was_kept && place->is_excluded;
	place->serial = places->serial;
	place->is_tentative =
		places->locks_all && parent && (parent->is_tentative || !place_is_probed(parent));
	return place;
}

struct undo_place *places_resolve(struct places *places, uint64_t id)
{
	struct undo_place *latest = places->latest;

	if (!latest || latest->id != id ||
	    !place_is_current(places, latest, places_have_locked(places, id)))
		places->latest = resolve(places, id, 0);
	return places->latest;
}

struct undo_place *places_find_mounted(struct places *places, const struct undo_place *place,
				       const char *name)
{
	_cleanup_free_ char *inside = path_join(place->inside, name);
	char *path = places_choose_path(places, place->device, inside), *slash;
	struct undo_place *mounted;

	if (!path || path_is_excluded(places, path, false, false)) {
		free(path);
		return NULL;
	}
	slash = strrchr(path, '/');
	mounted = xcalloc(1, sizeof(*mounted));
	*mounted = (struct undo_place){ .name = xstrdup(slash + 1), .path = path };
	slash[slash == path] = '\0';
	mounted->file = tree_anchor(places->tree, path);
	return mounted;
}
