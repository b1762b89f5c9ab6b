#include "config/workspace/git_directories.h"

#include "base/concat.h"
#include "base/directory.h"
#include "base/path.h"
#include "config/workspace/git_settings.h"
#include "config/workspace/packed.h"

/* A session can make any number of directories here. */
#define MAX_DIRECTORIES 2048

/* What a git directory holds besides other git directories. */
static const char *const own_parts[] = {
	"branches", "hooks", "info", "lfs", "logs", "objects", "refs", "reftable", "rr-cache",
};

enum kind {
	KIND_UNLISTED,
	KIND_DIRECTORY,	 /* it is no repository */
	KIND_SUBMODULE,	 /* a repository whose config tells all about it */
	KIND_REPOSITORY, /* any other, which is read at each launch */
	KIND_SETTINGS,	 /* the config of one of the workspace's own git directories */
};

/* What one directory held. In the note, its name comes first. */
struct listing {
	uint8_t kind;
	struct stamp directory, config, git_file;
	const char *tree; /* as path_below() gives it for the root, or "" for none */
	struct packed subdirectories;
	struct packed settings; /* keys and values in turn */
};

struct search {
	struct workspace *workspace;
	struct stamper root;
	struct packed_note note;
	struct packed_list listings;
	struct strv fresh; /* the memory of the listings that are not the note's */
	bool has_news;
};

/* A directory that the search has reached. */
struct place {
	const struct stamper *top;
	const char *path;
	const char *inside; /* the path from the top */
	const char *name;   /* in the note */
};

/* Returns 0 for what is not there. It does not follow a link. */
static mode_t type_at(int directory, const char *name)
{
	struct stat st;

	return fstatat(directory, name, &st, AT_SYMLINK_NOFOLLOW) < 0 ? 0 : st.st_mode & S_IFMT;
}

static bool has_entry(const char *directory, const char *name, mode_t type)
{
	_cleanup_free_ char *path = path_extend(directory, name);

	return type_at(AT_FDCWD, path) == type;
}

static struct stamp config_stamp(const struct place *place)
{
	return stamp_take(place->top, place->inside, "config");
}

static struct stamp git_file_stamp(const struct search *search, const char *tree)
{
	return stamp_take(&search->root, tree + 1, ".git");
}

/* Each stamp must be there, and a missing file is covered by the stamp of its directory. */
static bool listing_is_kept(const struct listing *listing)
{
	if (listing->kind == KIND_SUBMODULE)
		return listing->directory.changed && listing->config.changed &&
		       (!*listing->tree || listing->git_file.changed);
	return listing->kind == KIND_SETTINGS ? listing->config.changed :
						listing->directory.changed;
}

static bool listing_holds(const struct search *search, const struct place *place,
			  const struct listing *listing)
{
	if (listing->kind == KIND_SETTINGS)
		return stamp_equals(listing->config, config_stamp(place));
	if (!stamp_equals(listing->directory, stamp_take(place->top, place->inside, "")))
		return false;
	return listing->kind != KIND_SUBMODULE ||
	       (stamp_equals(listing->config, config_stamp(place)) &&
		(!*listing->tree ||
		 stamp_equals(listing->git_file, git_file_stamp(search, listing->tree))));
}

static struct listing listing_unpack(struct packed packed)
{
	struct listing listing;

	packed_take_text(&packed);
	packed_take(&packed, listing.kind);
	packed_take(&packed, listing.directory);
	packed_take(&packed, listing.config);
	packed_take(&packed, listing.git_file);
	listing.tree = packed_take_text(&packed);
	listing.subdirectories = packed_take_part(&packed);
	listing.settings = packed;
	return listing;
}

/* Adds a listing that has just been read. Returns a copy that lasts as long as the search. */
static struct listing search_add(struct search *search, const struct place *place,
				 const struct listing *listing)
{
	struct buf bytes = { 0 };

	packed_add_text(&bytes, place->name);
	packed_add(&bytes, listing->kind);
	packed_add(&bytes, listing->directory);
	packed_add(&bytes, listing->config);
	packed_add(&bytes, listing->git_file);
	packed_add_text(&bytes, listing->tree);
	packed_add_part(&bytes, listing->subdirectories);
	buf_add(&bytes, listing->settings.at, packed_size(listing->settings));
	vec_push(&search->fresh, bytes.at);
	if (listing_is_kept(listing)) {
		vec_push(&search->listings, packed_of(&bytes));
		search->has_news = true;
	}
	return listing_unpack(packed_of(&bytes));
}

/* Returns whether the note has a listing that still holds. */
static bool search_recall(struct search *search, const struct place *place, struct listing *ret)
{
	struct packed packed = packed_note_find(&search->note, place->name);

	*ret = listing_unpack(packed);
	if (!packed.at || !listing_holds(search, place, ret))
		return false;
	vec_push(&search->listings, packed);
	return true;
}

static void settings_pack(const struct git_config *settings, struct buf *out)
{
	vec_foreach(setting, settings) {
		if (!git_settings_may_lead(setting))
			continue;
		packed_add_text(out, setting->key);
		packed_add_text(out, setting->value);
	}
}

static void settings_take(struct workspace *workspace, struct packed settings, const char *git,
			  const char *tree)
{
	_cleanup_free_ char *file = packed_size(settings) ? path_extend(git, "/config") : NULL;

	while (packed_size(settings)) {
		struct git_setting setting;

		setting.key = (char *)packed_take_text(&settings);
		setting.value = (char *)packed_take_text(&settings);
		git_settings_take(workspace, tree, file, &setting);
	}
}

/* It goes by protected files, and HEAD is not one. */
static enum kind kind_of(int directory)
{
	mode_t common = type_at(directory, "commondir");

	if (type_at(directory, "config") != S_IFREG)
		return common == S_IFREG ? KIND_REPOSITORY : KIND_DIRECTORY;
	if (common || type_at(directory, "gitdir") || type_at(directory, "config.worktree"))
		return KIND_REPOSITORY;
	return KIND_SUBMODULE;
}

static void subdirectories_pack(DIR *directory, bool is_git, struct buf *out)
{
	const struct dirent *entry;

	for (size_t count = 0; count <= MAX_DIRECTORIES && (entry = readdir(directory));) {
		if (directory_entry_type(directory, entry) != DT_DIR || streq(entry->d_name, ".") ||
		    streq(entry->d_name, "..") ||
		    (is_git && name_index(own_parts, entry->d_name) >= 0))
			continue;
		packed_add_text(out, entry->d_name);
		count++;
	}
}

/* Returns false unless the config is readable, and names no work tree or one in the workspace. */
static bool submodule_read(const struct search *search, const struct place *place,
			   struct listing *listing, char **tree, struct buf *settings)
{
	_cleanup_(git_config_clear) struct git_config config = { 0 };
	_cleanup_close_ int fd = git_settings_read(place->path, &config, tree);
	const char *inside = *tree ? path_below(*tree, search->workspace->root) : "";

	if (fd < 0 || !inside || (*tree && (!*inside || !has_entry(*tree, "/.git", S_IFREG))))
		return false;
	settings_pack(&config, settings);
	listing->config = stamp_of(place->top, fd);
	listing->tree = inside;
	if (*tree)
		listing->git_file = git_file_stamp(search, inside);
	return true;
}

/* The stamps are of the descriptors that were read, as another session may be renaming things. */
static struct listing search_read(struct search *search, const struct place *place)
{
	_cleanup_(closedirp) DIR *directory = opendir(place->path);
	_cleanup_(buf_clear) struct buf subdirectories = { 0 }, settings = { 0 };
	_cleanup_free_ char *tree = NULL;
	struct listing listing = { KIND_UNLISTED, .tree = "" };

	if (!directory)
		return listing;
	listing.kind = kind_of(dirfd(directory));
	subdirectories_pack(directory, listing.kind != KIND_DIRECTORY, &subdirectories);
	if (listing.kind != KIND_SUBMODULE ||
	    submodule_read(search, place, &listing, &tree, &settings))
		listing.directory = stamp_of(place->top, dirfd(directory));
	else
		listing.kind = KIND_REPOSITORY;
	listing.subdirectories = packed_of(&subdirectories);
	listing.settings = packed_of(&settings);
	return search_add(search, place, &listing);
}

/* A search for repeats would be quadratic, and the rare one does no harm. */
static void add_submodule(struct workspace *workspace, const char *git,
			  const struct listing *listing)
{
	char *tree = *listing->tree ? path_extend(workspace->root, listing->tree) : NULL;

	strv_add(&workspace->git_others, git);
	if (tree) {
		vec_push(&workspace->git_files, path_extend(tree, "/.git"));
		vec_push(&workspace->git_trees,
			 (struct git_tree){ tree, vec_last(&workspace->git_others),
					    listing->directory, listing->git_file });
	}
	settings_take(workspace, listing->settings, git, tree ?: git);
}

static void add_repository(struct workspace *workspace, const char *git)
{
	_cleanup_free_ char *tree = git_settings_work_tree(git), *common = NULL;

	/* git prunes a worktree that is gone, also unprompted. */
	if (!tree && !has_entry(git, "/config", S_IFREG) && !has_entry(git, "/locked", S_IFREG))
		return;
	strv_add(&workspace->git_others, git);
	if (tree && has_entry(tree, "/.git", S_IFREG)) {
		vec_push(&workspace->git_files, path_extend(tree, "/.git"));
		vec_push(&workspace->git_trees,
			 (struct git_tree){ xstrdup(tree),
					    .git = vec_last(&workspace->git_others) });
	}
	common = git_settings_follow(git, "/commondir", "");
	git_settings_add(workspace, git, tree ?: git);
	if (common)
		git_settings_add(workspace, common, tree ?: git);
}

static void add_listed(struct workspace *workspace, const char *path, const struct listing *listing)
{
	if (listing->kind == KIND_DIRECTORY || strv_contains(&workspace->git_claimed, path))
		return;
	if (listing->kind == KIND_SUBMODULE)
		add_submodule(workspace, path, listing);
	else if (has_entry(path, "/config", S_IFREG) || has_entry(path, "/commondir", S_IFREG))
		add_repository(workspace, path);
}

/* What cannot be listed may hold hooks. */
static void add_unsearched(struct workspace *workspace, const char *path)
{
	strv_take_unique(&workspace->git_hooks, xstrdup(path));
	strv_add(&workspace->git_unsearched, path);
}

/* Names in the workspace lose its path and the first '/', which keeps the note small. */
static const char *name_in_note(const struct search *search, const char *path)
{
	const char *inside = path_below(path, search->workspace->root);

	return inside && *inside ? inside + 1 : path;
}

/* A submodule's name may hold slashes, so its git directory lies at any depth. */
static void search_below(struct search *search, const char *top)
{
	_cleanup_(stamper_close) struct stamper stamper = { .fd = -1 };
	_cleanup_(strv_clear) struct strv queue = { 0 };
	size_t length = strlen(top), dropped = name_in_note(search, top) - top;

	if (search->root.fd >= 0)
		stamper = stamper_open(top);
	strv_add(&queue, top);
	for (size_t i = 0; i < queue.count; i++) {
		const char *path = queue.at[i];
		const struct place place = { &stamper, path, path + length + (i > 0),
					     path + dropped };
		struct listing listing;

		if (!search_recall(search, &place, &listing))
			listing = search_read(search, &place);
		add_listed(search->workspace, path, &listing);
		if (listing.kind == KIND_UNLISTED)
			add_unsearched(search->workspace, path);
		while (packed_size(listing.subdirectories) && queue.count <= MAX_DIRECTORIES)
			vec_push(&queue,
				 xconcat(path, "/", packed_take_text(&listing.subdirectories)));
		if (queue.count > MAX_DIRECTORIES)
			return add_unsearched(search->workspace, top);
	}
}

/* The config of a repository with many submodules is long, as it lists each of them. */
static void search_settings(struct search *search, const char *git)
{
	_cleanup_(stamper_close) struct stamper stamper = { .fd = -1 };
	_cleanup_(git_config_clear) struct git_config config = { 0 };
	_cleanup_(buf_clear) struct buf settings = { 0 };
	_cleanup_free_ char *file = path_extend(git, "/config");
	const struct place place = { &stamper, git, "", name_in_note(search, file) };
	struct workspace *workspace = search->workspace;
	struct listing listing;

	if (search->root.fd >= 0)
		stamper = stamper_open(git);
	if (!search_recall(search, &place, &listing) || listing.kind != KIND_SETTINGS) {
		_cleanup_close_ int fd = git_settings_read(git, &config, NULL);

		listing = (struct listing){ KIND_SETTINGS, .config = stamp_of(&stamper, fd),
					    .tree = "" };
		settings_pack(&config, &settings);
		listing.settings = packed_of(&settings);
		listing = search_add(search, &place, &listing);
	}
	settings_take(workspace, listing.settings, git, workspace->root);
	git_settings_add_own(workspace, git, workspace->root);
}

static void search_end(struct search *search, const char *notes)
{
	if (search->has_news)
		packed_note_write(notes, search->workspace->root, &search->listings, 0,
				  &search->note);
	stamper_close(&search->root);
	packed_note_clear(&search->note);
	vec_clear(&search->listings);
	strv_clear(&search->fresh);
}

void git_directories_find(struct workspace *workspace, const char *notes)
{
	struct search search = { .workspace = workspace, .root.fd = -1 };
	_cleanup_(strv_clear) struct strv tops = { 0 };
	bool has_modules = false;

	vec_foreach(git, &workspace->git_claimed) {
		if (has_entry(*git, "/modules", S_IFDIR)) {
			vec_push(&tops, path_extend(*git, "/modules"));
			has_modules = true;
		}
		if (has_entry(*git, "/worktrees", S_IFDIR))
			vec_push(&tops, path_extend(*git, "/worktrees"));
	}
	/* Without a stamper for the root nothing gets a stamp, and so nothing is kept. */
	if (notes && has_modules)
		search.root = stamper_open(workspace->root);
	if (search.root.fd >= 0)
		search.note = packed_note_read(notes, workspace->root);
	vec_foreach(git, &workspace->git_claimed)
		search_settings(&search, *git);
	vec_foreach(top, &tops)
		search_below(&search, *top);
	search_end(&search, notes);
}
