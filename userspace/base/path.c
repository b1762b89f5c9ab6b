#include "base/path.h"

#include "base/strv.h"

const char *path_below(const char *path, const char *directory)
{
	const char *rest = startswith(path, directory);

	if (streq(directory, "/"))
		return streq(path, "/") ? "" : path;
	return rest && (!*rest || *rest == '/') ? rest : NULL;
}

char *path_extend(const char *directory, const char *rest)
{
	size_t length = *rest && streq(directory, "/") ? 0 : strlen(directory),
	       size = strlen(rest) + 1;
	char *path = xreallocarray(NULL, length + size, 1);

	memcpy(mempcpy(path, directory, length), rest, size);
	return path;
}
