#include "vet/survey.h"

#include <fnmatch.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/concat.h"
#include "base/directory.h"
#include "base/path.h"
#include "base/timestamp.h"
#include "vet/store.h"
#include "vet/visits.h"

#define MAX_DIRECTORIES 500000
/* A repository without a log of its tips would count as new at every launch. */
#define MAX_TREES REPOSITORIES_MAX
#define DIRECTORIES_PER_STEP 8
#define LAUNCH_WAITS_USEC 500000
#define NOTE_SECONDS 300
/* Every launch looks through a tree that takes no more than this. */
#define SMALL_EFFORT 500
#define REPOSITORY_EFFORT 50
/* How deep a launch enters hidden directories at once, as for .claude/hooks/check.sh. */
#define HIDDEN_LEVELS 2

struct visit {
	struct survey_of_tree *survey;
	struct history *history;
	struct leads *leads;
	bool queues; /* whether subdirectories are queued for later */
};

/* The survey enters no other mount, because that could be stalled. */
static DIR *directory_open(const struct visit *visit, const char *path)
{
	const char *root = visit->leads->workspace->root, *inside = path_below(path, root);
	struct open_how how = { .flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_NO_XDEV | RESOLVE_NO_SYMLINKS };
	_cleanup_close_ int top = inside && *inside ? open(root, O_PATH | O_CLOEXEC) : -1;
	int fd = top < 0 ? open(path, (int)how.flags) :
			   (int)syscall(SYS_openat2, top, inside + 1, &how, sizeof(how));

	return fd < 0 ? NULL : fdopendir(fd);
}

static void visit_file(struct visit *visit, const char *path, bool is_link)
{
	_cleanup_(watch_clear) struct watch watch = { 0 };
	_cleanup_(contents_clear) struct contents contents = { 0 };
	bool is_read = is_link;

	watchlist_find(visit->leads->watchlist, path, is_link ? WATCH_LINK : 0, &watch);
	vec_foreach(rule, &watch.rules)
		is_read |= visit->leads->watchlist->entries.at[*rule]->names_scripts;
	if (!is_read || !watch.rules.count)
		return;
	contents = vet_file_read_path(path);
	leads_add_file(visit->leads, path, &watch, &contents);
}

static void visit_directory(struct visit *visit, const char *path, int levels);

/* A hook need not be watched yet, as the rule for its directory may be among the leads. */
static void visit_hooks(struct visit *visit, const char *path)
{
	_cleanup_(closedirp) DIR *directory = opendir(path);
	const struct dirent *entry;

	while (directory && (entry = readdir(directory))) {
		_cleanup_free_ char *hook = NULL;

		if (*entry->d_name == '.' || entry->d_type == DT_DIR ||
		    strstr(entry->d_name, ".sample"))
			continue;
		hook = xasprintf("%s/%s", path, entry->d_name);
		leads_add_hook(visit->leads, hook);
	}
}

static void visit_git_directory(struct visit *visit, const char *git)
{
	_cleanup_free_ char *hooks = path_extend(git, "/hooks"),
			    *config = path_extend(git, "/config");
	char byte;

	if (readlink(hooks, &byte, 1) > 0)
		visit_file(visit, hooks, true);
	if (readlink(config, &byte, 1) > 0)
		visit_file(visit, config, true);
	visit_hooks(visit, hooks);
}

static void visit_git(struct visit *visit, const struct workspace *found)
{
	leads_add_git(visit->leads, found);
	vec_foreach(git, &found->git_claimed)
		visit_git_directory(visit, *git);
	vec_foreach(hooks, &found->git_hooks)
		if (!strv_contains(&found->git_unsearched, *hooks))
			visit_hooks(visit, *hooks);
}

/* Returns the slot that has the root, or else the empty one for it. */
static struct tree_slot *tree_index_find(const struct tree_index *index, const char *root)
{
	size_t at = XXH3_64bits(root, strlen(root)) % index->size;

	while (index->slots[at].tree && !streq(index->slots[at].tree->root, root))
		at = (at + 1) % index->size;
	return &index->slots[at];
}

static void tree_index_fill(struct tree_index *index, const struct workspace *workspace)
{
	index->size = 2 * workspace->git_trees.count + 1;
	index->slots = xcalloc(index->size, sizeof(*index->slots));
	vec_foreach(tree, &workspace->git_trees)
		tree_index_find(index, tree->root)->tree = tree;
}

static bool survey_has_tree(const struct survey_of_tree *survey, const char *root)
{
	vec_foreach(tree, &survey->trees)
		if (streq(tree->root, root))
			return true;
	return false;
}

/* named is what git's own files say of the tree, or NULL. */
static struct surveyed_tree tree_read(const struct visit *visit, const char *root,
				      const struct git_tree *named)
{
	const char *home = visit->leads->workspace->home;
	_cleanup_free_ char *common = NULL;
	struct surveyed_tree tree = { 0 };
	enum visited visited;

	if (!history_find_git(root, &tree.git, &common))
		return tree;
	visited = tip_log_is_absent(home, common) ? visits_judge(home, root, common) :
						    VISITED_SINCE_MADE;
	tree.is_new = visited == VISITED_NOT;
	tree.repository = repositories_add(&visit->history->repositories, root, tree.git, common,
					   visited == VISITED_WHILE_MADE);
	if (tree.repository && named && streq(named->git, tree.git) && streq(named->git, common)) {
		tree.repository->git_stamp = named->git_stamp;
		tree.repository->file_stamp = named->file_stamp;
	}
	return tree;
}

static void visit_tree(const struct visit *visit, const char *root)
{
	struct repositories *repositories = &visit->history->repositories;
	struct survey_of_tree *survey = visit->survey;
	struct surveyed_tree tree = { 0 };
	struct tree_slot *slot;

	if (survey->trees.count == MAX_TREES && !repositories_have_room(repositories))
		return;
	slot = tree_index_find(&survey->known, root);
	if (slot->tree ? slot->is_added : survey_has_tree(survey, root))
		return;
	if (slot->tree) {
		slot->is_added = true;
		tree.repository = repositories_add_unchanged(repositories, slot->tree);
	}
	if (tree.repository)
		tree.git = xstrdup(slot->tree->git);
	else
		tree = tree_read(visit, root, slot->tree);
	if (!tree.git || survey->trees.count == MAX_TREES)
		return free(tree.git);
	tree.root = xstrdup(root);
	vec_push(&survey->trees, tree);
}

static void visit_repository(struct visit *visit, const char *tree)
{
	_cleanup_(workspace_clear) struct workspace found = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	visit->survey->effort += REPOSITORY_EFFORT;
	visit_tree(visit, tree);
	if (workspace_find(tree, &found, &ignored) == 0)
		visit_git(visit, &found);
}

static bool globs_have(const struct strv *globs, const char *name)
{
	vec_foreach(glob, globs)
		if ((**glob == *name || **glob == '*' || **glob == '?' || **glob == '\\') &&
		    fnmatch(*glob, name, 0) == 0)
			return true;
	return false;
}

/* A submodule's .git is only a file, and its settings count among the workspace's own. */
static bool has_git_directory(DIR *parent, const char *name)
{
	struct open_how how = { .flags = O_PATH | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_NO_XDEV };
	char path[NAME_MAX + sizeof("/.git")];
	_cleanup_close_ int fd = -1;

	memcpy(stpcpy(path, name), "/.git", sizeof("/.git"));
	fd = (int)syscall(SYS_openat2, dirfd(parent), path, &how, sizeof(how));
	return fd >= 0;
}

/* With levels left, hidden directories are entered at once. Others wait for their turn. */
static void visit_subdirectory(struct visit *visit, DIR *parent, const char *name, const char *path,
			       int levels)
{
	if (levels > HIDDEN_LEVELS && *name != '.') {
		if (!tree_index_find(&visit->survey->known, path)->tree &&
		    has_git_directory(parent, name))
			visit_repository(visit, path);
	} else if (levels > 1 && watchlist_covers(visit->leads->watchlist, path, WATCH_LINK)) {
		struct visit early = *visit;

		early.queues = false;
		visit_directory(&early, path, levels - 1);
	}
	if (visit->queues && visit->survey->directories.count < MAX_DIRECTORIES)
		strv_add(&visit->survey->directories, path);
}

static void visit_directory(struct visit *visit, const char *path, int levels)
{
	_cleanup_(closedirp) DIR *directory = directory_open(visit, path);
	bool is_root = streq(path, visit->leads->workspace->root);
	bool is_hidden = strstr(path + strlen(visit->leads->workspace->root), "/.");
	const struct dirent *entry;

	while (directory && (entry = readdir(directory))) {
		const char *name = entry->d_name;
		unsigned char type = directory_entry_type(directory, entry);
		_cleanup_free_ char *below = NULL;

		visit->survey->effort++;
		if (streq(name, ".") || streq(name, "..") ||
		    (type == DT_REG && !is_hidden && !globs_have(&visit->survey->names, name)))
			continue;
		below = xconcat(streq(path, "/") ? "" : path, "/", name);
		if (streq(name, ".git") && !is_root)
			visit_repository(visit, path);
		if (type == DT_LNK && globs_have(&visit->survey->link_names, name))
			strv_add(&visit->survey->links, below);
		if (type == DT_LNK || type == DT_REG)
			visit_file(visit, below, type == DT_LNK);
		else if (type == DT_DIR && !streq(name, ".git"))
			visit_subdirectory(visit, directory, name, below, levels);
	}
}

static void visit_place(struct visit *visit, const char *path)
{
	struct leads *leads = visit->leads;
	size_t known = leads->count, links = visit->survey->links.count;

	visit_directory(visit, path, 0);
	while (known < leads->count && lead_is_watched(leads->watchlist, &leads->at[known]))
		known++;
	if (known < leads->count || links < visit->survey->links.count)
		strv_take_unique(&visit->survey->places, xstrdup(path));
}

/* A note that is damaged or lost only makes a launch wait for the whole survey. */
static void survey_leave_note(const struct visit *visit)
{
	const char *home = visit->history->repositories.home;

	if (home && visit->survey->effort > SMALL_EFFORT) {
		json_auto_t *note = json_strv(&visit->survey->places);

		store_write_note(home, STORE_SURVEYS, visit->leads->workspace->root, note);
	}
}

void survey_begin(struct survey_of_tree *survey, struct history *history, struct leads *leads)
{
	uint64_t deadline = timestamp_monotonic() + LAUNCH_WAITS_USEC;
	const struct workspace *workspace = leads->workspace;
	struct visit visit = { survey, history, leads, .queues = true };
	_cleanup_(strv_clear) struct strv places = { 0 }, noted = { 0 };
	time_t age = time(NULL) - store_read_survey(workspace->home, workspace->root, &places);

	watchlist_list_script_namers(leads->watchlist, &survey->names);
	tree_index_fill(&survey->known, workspace);
	visit_tree(&visit, workspace->root);
	visit_git(&visit, workspace);
	visit_directory(&visit, workspace->root, HIDDEN_LEVELS + 1);
	visit.queues = false;
	vec_foreach(place, &places)
		if (path_below(*place, workspace->root))
			visit_place(&visit, *place);
	vec_foreach(tree, &workspace->git_trees)
		if (path_below(tree->root, workspace->root))
			visit_tree(&visit, tree->root);
	repositories_list_noted(&history->repositories, &noted);
	vec_foreach(tree, &noted)
		visit_tree(&visit, *tree);
	survey->is_noted = age >= 0 && age < NOTE_SECONDS;
	if (survey->is_noted)
		return;
	while (!survey_is_done(survey) && timestamp_monotonic() < deadline)
		survey_continue(survey, history, leads);
	if (!survey_is_done(survey))
		survey_leave_note(&visit);
}

void survey_continue(struct survey_of_tree *survey, struct history *history, struct leads *leads)
{
	struct visit visit = { survey, history, leads, .queues = true };

	for (int i = 0; i < DIRECTORIES_PER_STEP && !survey_is_done(survey); i++) {
		_cleanup_free_ char *path = TAKE_PTR(survey->directories.at[survey->entered]);

		survey->entered++;
		if (!watchlist_is_package(leads->watchlist, path))
			visit_place(&visit, path);
		if (survey_is_done(survey))
			survey_leave_note(&visit);
	}
}

void survey_as_launch(struct survey_of_tree *survey, struct watchlist *watchlist,
		      const struct workspace *workspace)
{
	_cleanup_(leads_clear) struct leads leads = { .watchlist = watchlist,
						      .workspace = workspace };

	if (!watchlist->entries.count)
		return;
	survey_begin(survey, &(struct history){ 0 }, &leads);
	leads_watch(&leads, watchlist);
}

void survey_end(struct survey_of_tree *survey)
{
	free(TAKE_PTR(survey->known.slots));
	strv_clear(&survey->directories);
	strv_clear(&survey->places);
	strv_clear(&survey->names);
	strv_clear(&survey->link_names);
	strv_clear(&survey->links);
	vec_foreach(tree, &survey->trees) {
		free(tree->root);
		free(tree->git);
	}
	vec_clear(&survey->trees);
}
