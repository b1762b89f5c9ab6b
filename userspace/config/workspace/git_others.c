#include "config/workspace/git_others.h"

#include "base/path.h"
#include "config/workspace/git_settings.h"
#include "rules/policy.h"

/* A session can make any number of directories here. */
#define MAX_DIRECTORIES 2048

/* What a git directory holds besides other git directories. */
static const char *const own_parts[] = {
	"branches", "hooks", "info", "lfs", "logs", "objects", "refs", "reftable", "rr-cache",
};

static bool has_entry(const char *directory, const char *name, mode_t type)
{
	_cleanup_free_ char *path = path_extend(directory, name);
	struct stat st;

	return lstat(path, &st) == 0 && (st.st_mode & S_IFMT) == type;
}

/* Returns whether this is a git directory. Only protected files tell, and so not HEAD. */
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

	strv_take_unique(&workspace->git_others, xstrdup(git));
	if (tree && has_entry(tree, "/.git", S_IFREG))
		strv_take_unique(&workspace->git_files, path_extend(tree, "/.git"));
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
			_cleanup_free_ char *path = xasprintf("%s/%s", queue.at[i], entry->d_name);

			if (!streq(entry->d_name, ".") && !streq(entry->d_name, "..") &&
			    !(is_git && name_index(own_parts, entry->d_name) >= 0) &&
			    has_entry(path, "", S_IFDIR))
				vec_push(&queue, TAKE_PTR(path));
		}
		/* Any of what cannot be listed may be hooks. */
		if (!directory || queue.count > MAX_DIRECTORIES) {
			strv_take_unique(&workspace->git_hooks,
					 xstrdup(directory ? top : queue.at[i]));
			strv_add(&workspace->git_unsearched, directory ? top : queue.at[i]);
			if (directory)
				return;
		}
	}
}

void git_others_find(struct workspace *workspace)
{
	vec_foreach(git, &workspace->git_claimed) {
		_cleanup_free_ char *modules = path_extend(*git, "/modules");
		_cleanup_free_ char *worktrees = path_extend(*git, "/worktrees");

		add_below(workspace, modules);
		add_below(workspace, worktrees);
	}
}
