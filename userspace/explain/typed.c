#include "explain/typed.h"

#include "base/path.h"
#include "config/workspace/trail.h"

#define DEFAULT_PATH "/bin:/usr/bin" /* As in execvp(). */
#define SCRIPT_HEAD_BYTES 256	     /* As in the kernel. */

static bool is_type(const char *path, mode_t type)
{
	struct stat st;

	return stat(path, &st) == 0 && (st.st_mode & S_IFMT) == type;
}

static char *search_path(const char *name)
{
	_cleanup_free_ char *list = xstrdup(getenv("PATH") ?: DEFAULT_PATH);

	for (char *rest = list, *directory; (directory = strsep(&rest, ":"));) {
		_cleanup_free_ char *path = xasprintf("%s/%s", *directory ? directory : ".", name);

		if (is_type(path, S_IFREG) && access(path, X_OK) == 0)
			return TAKE_PTR(path);
	}
	return NULL;
}

static char *make_absolute(const char *path)
{
	_cleanup_free_ char *cwd = getcwd(NULL, 0);
	const char *home = getenv("HOME"), *in_home = path_below(path, "~");

	if (in_home)
		return home && *home == '/' ? path_extend(home, in_home) : NULL;
	if (*path == '/')
		return xstrdup(path);
	return cwd ? xasprintf("%s/%s", cwd, path) : NULL;
}

static int resolve_path(const char *path, char **ret, struct diag *diag);

/* The links in /proc that mean the same in a session are followed, and the rest are refused. */
static int resolve_in_proc(const char *path, char **ret, struct diag *diag)
{
	const char *entry = strchrnul(path + strlen("/proc/"), '/'), *rest;
	const char *descriptor = startswith(entry, "/fd/");
	bool own = path_below(path, "/proc/self") || path_below(path, "/proc/thread-self");

	if (own && (rest = path_below(entry, "/root")))
		return resolve_path(*rest ? rest : "/", ret, diag);
	if (own && (rest = path_below(entry, "/cwd")))
		return resolve_path(*rest ? rest + 1 : ".", ret, diag);
	if (path_below(entry, "/root") || path_below(entry, "/cwd") || path_below(entry, "/exe") ||
	    (descriptor && (!own || strchr(descriptor, '/'))))
		return diag_fix(diag, diag_set(diag, -EINVAL, "%s depends on the process", path),
				"name the file that it leads to");

	if (streq(path, "/proc/mounts") || path_below(path, "/proc/net"))
		*ret = xasprintf("/proc/self%s", path + strlen("/proc"));
	else
		*ret = xstrdup(path);
	return 0;
}

static int resolve_path(const char *path, char **ret, struct diag *diag)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };
	_cleanup_free_ char *absolute = make_absolute(path);
	int r;

	if (!absolute)
		return diag_fix(diag, diag_set(diag, -ENOENT, "cannot tell where %s is", path),
				"give an absolute path");
	r = trail_follow(absolute, &trail, diag);
	if (r < 0)
		return r;
	if (trail.loops)
		return diag_set_errno(diag, -ELOOP, "cannot tell where %s is", path);
	if (startswith(trail.end, "/proc/"))
		return resolve_in_proc(trail.end, ret, diag);
	*ret = TAKE_PTR(trail.end);
	return 0;
}

int access_resolve(enum access_class class, const char *typed, struct access *ret,
		   struct diag *diag)
{
	const char *socket = class == CLASS_CONNECT ? startswith(typed, "unix:") : NULL;
	_cleanup_free_ char *found = NULL, *real = NULL;
	int r;

	*ret = (struct access){ .class = class };
	if (!*(socket ?: typed))
		return diag_set(diag, -EINVAL, "the target is empty");
	if (class >= PATH_CLASSES ||
	    (class == CLASS_CONNECT && (!socket || *socket == KEY_ABSTRACT))) {
		ret->target = xstrdup(typed);
		return 0;
	}
	if (class == CLASS_EXEC && !strchr(typed, '/') && !(found = search_path(typed)))
		return diag_fix(diag, diag_set(diag, -ENOENT, "'%s' is not in PATH", typed),
				"give the program's path, such as ./%s", typed);

	r = resolve_path(found ?: socket ?: typed, &real, diag);
	if (r < 0)
		return r;
	ret->target = xasprintf("%s%s", socket ? "unix:" : "", real);
	ret->directory = !socket && (is_type(real, S_IFDIR) ||
				     (typed[strlen(typed) - 1] == '/' && access(real, F_OK) < 0));
	return 0;
}

char *access_interpreter(const struct access *script)
{
	char head[SCRIPT_HEAD_BYTES + 1] = "";
	_cleanup_close_ int fd = -1;
	const char *name;

	if (is_type(script->target, S_IFREG))
		fd = open(script->target, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	if (fd < 0 || read(fd, head, SCRIPT_HEAD_BYTES) < 0 || !startswith(head, "#!"))
		return NULL;
	name = head + 2 + strspn(head + 2, " \t");
	return xasprintf("%s%.*s", *name == '/' ? "" : "./", (int)strcspn(name, " \t\n"), name);
}
