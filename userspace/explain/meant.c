#include "explain/meant.h"

#include <fnmatch.h>

#include "base/path.h"
#include "config/lint/breadth.h"
#include "config/workspace/autorun.h"

/* From the home directory. Each entry of these is one tool's. */
static const char *const tool_directories[] = { "/.cache/*", "/.local/share/*", "/.local/state/*",
						"/.*/*" };
static const char *const temporary_names[] = { "*tmp*",	 "*TMP*", "*temp*",    "*.lock",   "*.new",
					       "*.part", "*.sw?", "*-journal", "sed??????" };

static bool has_entry(const char *directory, const char *name, mode_t type)
{
	_cleanup_free_ char *path = path_extend(directory, name);
	struct stat st;

	return stat(path, &st) == 0 && (st.st_mode & S_IFMT) == type;
}

static bool is_meant(const char *home, const char *directory, const char *path)
{
	const char *in_home = path_below(directory, home), *rest = path_below(path, directory);

	if (has_entry(directory, "/HEAD", S_IFREG) && has_entry(directory, "/objects", S_IFDIR))
		return true;
	if (in_home && !path_below(in_home, "/.config"))
		for (size_t i = 0; i < ARRAY_SIZE(tool_directories); i++)
			if (fnmatch(tool_directories[i], in_home, FNM_PATHNAME) == 0)
				return true;
	for (size_t i = 0; i < ARRAY_SIZE(temporary_names) && !strchr(rest + 1, '/'); i++)
		if (fnmatch(temporary_names[i], rest + 1, 0) == 0)
			return true;
	return false;
}

char *meant_directory(const char *home, const char *path)
{
	for (const char *end = *path == '/' ? strchr(path + 1, '/') : NULL; end;
	     end = strchr(end + 1, '/')) {
		_cleanup_free_ char *directory = xstrndup(path, end - path);

		if (is_meant(home, directory, path) && !breadth_directory_excess(home, directory) &&
		    !autorun_reaches(home, directory))
			return TAKE_PTR(directory);
	}
	return NULL;
}
