#include "base/path.h"

#include "base/concat.h"
#include "base/strv.h"

static bool is_root(const char *path)
{
	return path[0] == '/' && !path[1];
}

const char *path_below(const char *path, const char *directory)
{
	const char *rest = startswith(path, directory);

	if (is_root(directory))
		return is_root(path) ? "" : path;
	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

char *path_extend(const char *directory, const char *rest)
{
	return xconcat(*rest && is_root(directory) ? "" : directory, rest);
}
