#include "config/workspace/workspace.h"

#include <pwd.h>

#include "base/concat.h"
#include "base/directory.h"
#include "base/path.h"
#include "config/workspace/git_settings.h"
#include "config/workspace/trail.h"

/* A session can make any number of directories here. */
#define MAX_DIRECTORIES 2048

/* What a git directory holds besides other git directories. */
static const char *const own_parts[] = {
	"branches", "hooks", "info", "lfs", "logs", "objects", "refs", "reftable", "rr-cache",
};

static bool entry_is(const char *directory, const char *name, mode_t type)
{
	_cleanup_free_ char *path = path_extend(directory, name);
	struct stat st;

	return stat(path, &st) == 0 && (st.st_mode & S_IFMT) == type;
}

static bool points_back(const char *git, const char *root)
{
	_cleanup_free_ char *tree = git_settings_work_tree(git);

	return entry_is(git, "/HEAD", S_IFREG) && tree && streq(tree, root);
}

/*
 * A session can forge a git directory, commondir included, wherever it can write. It cannot put
 * one among the worktrees of a repository that it could not write already.
 */
static bool is_worktree_of(const char *git, const char *common)
{
	const char *rest = path_below(git, common);
	const char *name = rest ? startswith(rest, "/worktrees/") : NULL;

	return name && !strchr(name, '/') && entry_is(common, "/HEAD", S_IFREG) &&
	       entry_is(common, "/objects", S_IFDIR);
}

static void find_git(struct workspace *workspace)
{
	const char *root = workspace->root;
	_cleanup_free_ char *dot_git = path_extend(root, "/.git");
	_cleanup_free_ char *git = entry_is(root, "/.git", S_IFDIR) ?
					   realpath(dot_git, NULL) :
					   git_settings_follow(root, "/.git", "gitdir: ");
	_cleanup_free_ char *common = git ? git_settings_follow(git, "/commondir", "") : NULL;

	if (!git)
		return;
	strv_add(&workspace->git_claimed, git);
	if (common)
		strv_add(&workspace->git_claimed, common);

	if (!path_below(git, root) && !points_back(git, root))
		return;
	strv_add(&workspace->git, git);
	if (common && is_worktree_of(git, common))
		strv_add(&workspace->git, common);
}

/* Unlike entry_is(), this does not follow a link. */
static bool has_entry(const char *directory, const char *name, mode_t type)
{
	_cleanup_free_ char *path = path_extend(directory, name);
	struct stat st;

	return lstat(path, &st) == 0 && (st.st_mode & S_IFMT) == type;
}

/* Returns whether this is a git directory. It goes by protected files, and HEAD is not one. */
static bool add_if_repository(struct workspace *workspace, const char *git)
{
	bool linked = has_entry(git, "/commondir", S_IFREG);
	_cleanup_free_ char *tree = NULL, *common = NULL;

	if (!linked && !has_entry(git, "/config", S_IFREG))
		return false;
	if (strv_contains(&workspace->git_claimed, git))
		return true;
	tree = git_settings_work_tree(git);
	/* git prunes a worktree that is gone, also unprompted. */
	if (!tree && !has_entry(git, "/config", S_IFREG) && !has_entry(git, "/locked", S_IFREG))
		return true;

	/* A search for repeats would be quadratic, and the rare one does no harm. */
	strv_add(&workspace->git_others, git);
	if (tree && has_entry(tree, "/.git", S_IFREG))
		vec_push(&workspace->git_files, path_extend(tree, "/.git"));
	common = git_settings_follow(git, "/commondir", "");
	git_settings_add(workspace, git, tree ?: git);
	if (common)
		git_settings_add(workspace, common, tree ?: git);
	return true;
}

/* A submodule's name may hold slashes, so its git directory lies at any depth. */
static void add_below(struct workspace *workspace, const char *top)
{
	_cleanup_(strv_clear) struct strv queue = { 0 };

	if (has_entry(top, "", S_IFDIR))
		strv_add(&queue, top);
	for (size_t i = 0; i < queue.count; i++) {
		bool is_git = add_if_repository(workspace, queue.at[i]);
		_cleanup_(closedirp) DIR *directory = opendir(queue.at[i]);
		const struct dirent *entry;

		while (directory && queue.count <= MAX_DIRECTORIES &&
		       (entry = readdir(directory))) {
			if (directory_entry_type(directory, entry) == DT_DIR &&
			    !streq(entry->d_name, ".") && !streq(entry->d_name, "..") &&
			    !(is_git && name_index(own_parts, entry->d_name) >= 0))
				vec_push(&queue, xconcat(queue.at[i], "/", entry->d_name));
		}
		/* What cannot be listed may hold hooks. */
		if (!directory || queue.count > MAX_DIRECTORIES) {
			strv_take_unique(&workspace->git_hooks,
					 xstrdup(directory ? top : queue.at[i]));
			strv_add(&workspace->git_unsearched, directory ? top : queue.at[i]);
			if (directory)
				return;
		}
	}
}

/*
 * Finds the submodules and other worktrees, and adds their settings to the workspace's. It lists
 * the directories below "modules" and "worktrees", and never the work tree.
 */
static void find_git_others(struct workspace *workspace)
{
	vec_foreach(git, &workspace->git_claimed) {
		_cleanup_free_ char *modules = path_extend(*git, "/modules");
		_cleanup_free_ char *worktrees = path_extend(*git, "/worktrees");

		add_below(workspace, modules);
		add_below(workspace, worktrees);
	}
}

/* Anyone can leave a .git in a directory such as /tmp, so there it counts for nothing. */
static bool is_work_tree(const char *directory)
{
	struct stat st;

	if (!entry_is(directory, "/.git", S_IFREG) && !entry_is(directory, "/.git/HEAD", S_IFREG))
		return false;
	return stat(directory, &st) == 0 && (~st.st_mode & (S_ISVTX | S_IWOTH));
}

static char *enclosing_work_tree(const char *start)
{
	_cleanup_free_ char *directory = xstrdup(start);

	for (; *directory; *strrchr(directory, '/') = '\0')
		if (is_work_tree(directory))
			return TAKE_PTR(directory);
	return xstrdup(start);
}

int workspace_find_home(char **ret, struct diag *diag)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };
	const char *home = getenv("HOME");
	int r;

	if (!home || *home != '/') {
		const struct passwd *user = getpwuid(getuid());

		home = user ? user->pw_dir : "";
	}
	if (*home != '/')
		return diag_fix(diag, diag_set(diag, -ENOENT, "cannot find the home directory"),
				"set HOME to an absolute path");
	r = trail_follow(home, &trail, diag);
	*ret = TAKE_PTR(trail.end);
	return r;
}

int workspace_find(const char *given, struct workspace *ret, struct diag *diag)
{
	_cleanup_free_ char *start = realpath(given ?: ".", NULL);
	int r = start ? 0 : -errno;

	*ret = (struct workspace){ 0 };
	if (!start || !entry_is(start, "", S_IFDIR)) {
		r = diag_set_errno(diag, r ?: -ENOTDIR, "cannot use '%s' as the workspace",
				   given ?: ".");
		return diag_fix(diag, r, "name an existing directory with -w");
	}
	ret->root = given ? TAKE_PTR(start) : enclosing_work_tree(start);
	find_git(ret);
	r = workspace_find_home(&ret->home, diag);
	if (r < 0)
		return r;
	git_settings_find(ret);
	find_git_others(ret);
	return 0;
}

void workspace_clear(struct workspace *workspace)
{
	free(workspace->root);
	free(workspace->home);
	strv_clear(&workspace->git);
	strv_clear(&workspace->git_claimed);
	strv_clear(&workspace->git_hooks);
	strv_clear(&workspace->git_includes);
	strv_clear(&workspace->git_others);
	strv_clear(&workspace->git_files);
	strv_clear(&workspace->git_unsearched);
	strv_clear(&workspace->git_relative);
	vec_foreach(value, &workspace->git_values) {
		free(value->key);
		free(value->value);
		free(value->tree);
	}
	vec_clear(&workspace->git_values);
	*workspace = (struct workspace){ 0 };
}
