#include "config/workspace/workspace.h"

#include <pwd.h>

#include "base/concat.h"
#include "base/path.h"
#include "config/workspace/git_directories.h"
#include "config/workspace/git_settings.h"
#include "config/workspace/trail.h"

/* The number is the version of the format. */
#define NOTES "/git-directories-1"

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

/* The root has no link in its path. */
static char *git_directory_of(const char *root)
{
	_cleanup_free_ char *dot_git = path_extend(root, "/.git");
	struct stat st;

	if (lstat(dot_git, &st) == 0 && S_ISDIR(st.st_mode))
		return TAKE_PTR(dot_git);
	return entry_is(root, "/.git", S_IFDIR) ? realpath(dot_git, NULL) :
						  git_settings_follow(root, "/.git", "gitdir: ");
}

static void find_git(struct workspace *workspace)
{
	const char *root = workspace->root;
	_cleanup_free_ char *git = git_directory_of(root);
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

int workspace_find_noted(const char *given, const char *state, struct workspace *ret,
			 struct diag *diag)
{
	_cleanup_free_ char *notes = NULL;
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
	notes = state ? xconcat(ret->home, state, NOTES) : NULL;
	git_directories_find(ret, notes);
	return 0;
}

int workspace_find(const char *given, struct workspace *ret, struct diag *diag)
{
	return workspace_find_noted(given, NULL, ret, diag);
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
	vec_foreach(tree, &workspace->git_trees)
		free(tree->root);
	vec_clear(&workspace->git_trees);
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
