#include "config/workspace/git_settings.h"

#include <fnmatch.h>
#include <pwd.h>

#include "base/io.h"
#include "base/path.h"
#include "config/workspace/trail.h"

#define GIT_FILE_MAX (16U << 20)
/* git's own limit. */
#define MAX_INCLUDE_DEPTH 10
#define WORK_TREE_KEY "\n\tworktree = "

#define SERVER_HOOKS "@(pre-receive|update|proc-receive|post-receive|post-update|push-to-checkout)"
/* The hooks that run in a work tree. */
static const char *const hook_names[] = {
	"applypatch-msg",     "commit-msg",	   "post-applypatch",	 "post-checkout",
	"post-commit",	      "post-index-change", "post-merge",	 "post-rewrite",
	"pre-applypatch",     "pre-auto-gc",	   "pre-commit",	 "pre-merge-commit",
	"pre-push",	      "pre-rebase",	   "prepare-commit-msg", "reference-transaction",
	"sendemail-validate",
};

bool git_settings_is_hook(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(hook_names); i++)
		if (strcasecmp(name, hook_names[i]) == 0)
			return true;
	return fnmatch(SERVER_HOOKS, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

static int open_regular(const char *path)
{
	struct stat st;

	if (stat(path, &st) < 0 || !S_ISREG(st.st_mode))
		return -1;
	return open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
}

static bool read_file(const char *path, struct buf *text)
{
	_cleanup_close_ int fd = open_regular(path);

	return fd >= 0 && io_read_fd(fd, GIT_FILE_MAX, text) == 0;
}

static char *read_in(const char *directory, const char *name)
{
	_cleanup_free_ char *path = path_extend(directory, name);
	_cleanup_(buf_clear) struct buf text = { 0 };

	return read_file(path, &text) ? buf_take(&text) : NULL;
}

/* The real path that a line names, starting from a directory, or NULL. */
static char *resolve_line(const char *directory, const char *line)
{
	int length = (int)strcspn(line, "\r\n");
	_cleanup_free_ char *path =
		xasprintf("%s/%.*s", *line == '/' ? "" : directory, length, line);

	return realpath(path, NULL);
}

char *git_settings_follow(const char *directory, const char *name, const char *prefix)
{
	_cleanup_free_ char *text = read_in(directory, name);
	const char *line = text ? startswith(text, prefix) : NULL;

	return line ? resolve_line(directory, line) : NULL;
}

/* A linked worktree's directory names its .git file, and a submodule's names its work tree. */
char *git_settings_work_tree(const char *git)
{
	_cleanup_free_ char *named = git_settings_follow(git, "/gitdir", "");
	_cleanup_free_ char *config = read_in(git, "/config");
	const char *line = config ? strstr(config, WORK_TREE_KEY) : NULL;
	const char *name = named ? strrchr(named, '/') : NULL;

	if (name && streq(name, "/.git"))
		return xstrndup(named, name - named ?: 1);
	return line ? resolve_line(git, line + strlen(WORK_TREE_KEY)) : NULL;
}

/* The path that a line names, if it goes up from a real directory and then down through no link. */
static char *resolve_plain_line(const char *directory, const char *line)
{
	_cleanup_free_ char *real = resolve_line(directory, line), *plain = NULL;
	const char *end = strchr(directory, '\0');

	for (; startswith(line, "../") && end > directory; line += strlen("../"))
		end = memrchr(directory, '/', end - directory);
	plain = xasprintf("%.*s/%.*s", (int)(end - directory), directory,
			  (int)strcspn(line, "\r\n"), line);
	return real && streq(real, plain) ? TAKE_PTR(real) : NULL;
}

int git_settings_read(const char *git, struct git_config *out, char **tree)
{
	_cleanup_free_ char *path = path_extend(git, "/config");
	_cleanup_close_ int fd = open_regular(path);
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *line;

	if (fd < 0 || io_read_fd(fd, GIT_FILE_MAX, &text) < 0)
		return -EIO;
	git_config_parse(text.at ?: "", text.count, out);
	line = tree ? strstr(text.at ?: "", WORK_TREE_KEY) : NULL;
	if (tree)
		*tree = line ? resolve_plain_line(git, line + strlen(WORK_TREE_KEY)) : NULL;
	return line && !*tree ? -ENOENT : TAKE_FD(fd);
}

char *git_settings_absolute(const struct workspace *workspace, const char *directory,
			    const char *value)
{
	const char *rest = strchrnul(value, '/');
	_cleanup_free_ char *name = NULL;
	const struct passwd *user;

	if (*value != '~')
		return *value == '/' ? xstrdup(value) : xasprintf("%s/%s", directory, value);
	if (rest == value + 1)
		return path_extend(workspace->home, rest);
	name = xstrndup(value + 1, rest - value - 1);
	user = getpwnam(name);
	return user ? path_extend(user->pw_dir, rest) : NULL;
}

/* Adds the path as each link on the way leaves it. */
static void add_path(struct strv *paths, const char *path)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };

	if (trail_follow(path, &trail, NULL) < 0)
		return;
	vec_foreach(hop, &trail.hops)
		strv_take_unique(paths, xstrdup(hop->path));
	strv_take_unique(paths, xstrdup(trail.end));
}

static void add_hooks(struct workspace *workspace, const char *tree, const char *path)
{
	_cleanup_free_ char *real = realpath(path, NULL);

	/* A hooksPath of /dev/null switches hooks off. */
	if (real && streq(real, "/dev/null"))
		return;
	if (!real || (!path_below(workspace->root, real) && !path_below(tree, real))) {
		add_path(&workspace->git_hooks, path);
		return;
	}
	/* The directory holds the work tree, so only the hooks in it are listed. */
	for (size_t i = 0; i < ARRAY_SIZE(hook_names); i++)
		strv_take_unique(&workspace->git_hooks, xasprintf("%s/%s", real, hook_names[i]));
}

static void scan_file(struct workspace *workspace, const char *tree, const char *file,
		      unsigned int depth);

static void add_include(struct workspace *workspace, const char *tree, const char *path,
			unsigned int depth)
{
	size_t known = workspace->git_includes.count;
	struct stat st;

	if (depth >= MAX_INCLUDE_DEPTH || (stat(path, &st) == 0 && !S_ISREG(st.st_mode)))
		return;
	add_path(&workspace->git_includes, path);
	if (workspace->git_includes.count > known)
		scan_file(workspace, tree, path, depth + 1);
}

static bool key_is_include(const char *key)
{
	return streq(key, "include.path") ||
	       (startswith(key, "includeif.") && fnmatch("includeif.*.path", key, 0) == 0);
}

/* A URL or a refspec is one word with a ':', and no such word is taken for a file. */
static bool value_is_address(const char *value)
{
	for (const char *at = value; *at; at++)
		if (!isalnum((unsigned char)*at) && !strchr("/.:-_+*@~%", *at))
			return false;
	return strchr(value, ':') && !strchr("/~", *value);
}

bool git_settings_may_lead(const struct git_setting *setting)
{
	if (!setting->value || !*setting->value)
		return false;
	if (streq(setting->key, "core.hookspath") || key_is_include(setting->key))
		return true;
	/* Every submodule names its work tree, and git runs nothing by that name. */
	return strpbrk(setting->value, "/.") && !streq(setting->key, "core.worktree") &&
	       !value_is_address(setting->value);
}

static void take_setting(struct workspace *workspace, const char *tree, const char *file,
			 const struct git_setting *setting, unsigned int depth)
{
	bool hooks = streq(setting->key, "core.hookspath");
	_cleanup_free_ char *directory = NULL, *path = NULL;

	if (!git_settings_may_lead(setting))
		return;
	if (!hooks && !key_is_include(setting->key)) {
		vec_push(&workspace->git_values,
			 (struct git_value){ xstrdup(setting->key), xstrdup(setting->value),
					     xstrdup(tree) });
		return;
	}
	directory = xstrndup(file, strrchr(file, '/') - file);
	path = git_settings_absolute(workspace, hooks ? tree : directory, setting->value);
	if (!path)
		return;
	if (!hooks)
		return add_include(workspace, tree, path, depth);
	add_hooks(workspace, tree, path);
	/* A relative hooksPath holds in every work tree, also in one that is added later. */
	for (size_t i = 0; i < ARRAY_SIZE(hook_names) && !strchr("/~", *setting->value); i++)
		strv_take_unique(&workspace->git_relative,
				 xasprintf("%s/%s", setting->value, hook_names[i]));
}

void git_settings_take(struct workspace *workspace, const char *tree, const char *file,
		       const struct git_setting *setting)
{
	take_setting(workspace, tree, file, setting, 0);
}

static void scan_file(struct workspace *workspace, const char *tree, const char *file,
		      unsigned int depth)
{
	_cleanup_(git_config_clear) struct git_config config = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };

	if (read_file(file, &text))
		git_config_parse(text.at ?: "", text.count, &config);
	vec_foreach(setting, &config)
		take_setting(workspace, tree, file, setting, depth);
}

static void scan_in(struct workspace *workspace, const char *tree, const char *directory,
		    const char *rest)
{
	_cleanup_free_ char *path = directory ? path_extend(directory, rest) : NULL;

	if (path && *directory == '/')
		scan_file(workspace, tree, path, 0);
}

void git_settings_add_own(struct workspace *workspace, const char *git, const char *tree)
{
	scan_in(workspace, tree, git, "/config.worktree");
}

void git_settings_add(struct workspace *workspace, const char *git, const char *tree)
{
	scan_in(workspace, tree, git, "/config");
	git_settings_add_own(workspace, git, tree);
}

void git_settings_find(struct workspace *workspace)
{
	const char *tree = workspace->root;

	scan_in(workspace, tree, "/etc", "/gitconfig");
	scan_in(workspace, tree, getenv("GIT_CONFIG_SYSTEM"), "");
	scan_in(workspace, tree, getenv("GIT_CONFIG_GLOBAL"), "");
	scan_in(workspace, tree, getenv("XDG_CONFIG_HOME"), "/git/config");
	scan_in(workspace, tree, workspace->home, "/.config/git/config");
	scan_in(workspace, tree, workspace->home, "/.gitconfig");
}
