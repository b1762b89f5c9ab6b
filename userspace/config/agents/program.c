#include "config/agents/program.h"

#include <fnmatch.h>

#include "base/io.h"
#include "base/path.h"
#include "config/workspace/links.h"
#include "config/workspace/trail.h"

#define WRAPPER_MAX_BYTES 8192

static char *absolute(const char *word)
{
	_cleanup_free_ char *cwd = *word == '/' ? NULL : get_current_dir_name();

	return *word == '/' ? xstrdup(word) : cwd ? xasprintf("%s/%s", cwd, word) : NULL;
}

char *program_locate(const char *word, const char *path)
{
	if (!path || strchr(word, '/'))
		return absolute(word);
	for (;; path++) {
		int length = (int)strcspn(path, ":");
		_cleanup_free_ char *file =
			xasprintf("%.*s%s/%s", length, path, length ? "" : ".", word);
		struct stat st;

		if (stat(file, &st) == 0 && S_ISREG(st.st_mode) && access(file, X_OK) == 0)
			return absolute(file);
		path += length;
		if (!*path)
			return NULL;
	}
}

const char *program_repository(const struct workspace *workspace)
{
	return !workspace || path_below(workspace->home, workspace->root) ? NULL : workspace->root;
}

char *program_real_path(const char *path, const struct workspace *workspace)
{
	const char *repository = program_repository(workspace);
	_cleanup_(trail_clear) struct trail trail = { 0 };

	if (!path || trail_follow(path, &trail, NULL) < 0)
		return NULL;
	vec_foreach(hop, &trail.hops)
		if (repository && path_below(hop->link, repository))
			return NULL;
	return realpath(path, NULL);
}

char *program_read_wrapper(const char *real, const struct workspace *workspace)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct stat st;

	if (!real || !workspace || stat(real, &st) < 0 || !S_ISREG(st.st_mode) ||
	    st.st_size > WRAPPER_MAX_BYTES)
		return NULL;
	if (links_place_is_shared(workspace, real) &&
	    (program_repository(workspace) || !path_below(real, workspace->home)))
		return NULL;
	return io_read_file(AT_FDCWD, real, WRAPPER_MAX_BYTES, &text) < 0 ? NULL : buf_take(&text);
}

/* A program that is absent may be about to be built. */
static bool is_repository_program(const char *path, const struct workspace *workspace)
{
	const char *repository = program_repository(workspace), *inside;
	_cleanup_free_ char *real = NULL;

	if (!strchr(path, '/'))
		return false;
	real = realpath(path, NULL);
	inside = real && repository ? path_below(real, repository) : NULL;
	return !real || (inside && !strstr(inside, "/node_modules/"));
}

const char *program_agent_by_name(const struct catalogue *catalogue, const char *path,
				  const struct workspace *workspace)
{
	vec_foreach(known, catalogue) {
		if (strv_contains(&known->names, basename(path)) &&
		    !(strv_contains(&known->common_names, basename(path)) &&
		      is_repository_program(path, workspace)))
			return known->profile;
		vec_foreach(glob, &known->paths)
			if (fnmatch(*glob, path, 0) == 0)
				return known->profile;
	}
	return NULL;
}

/* Tries the name of each link on the way, then of the file. It stops at a repository's link. */
const char *program_agent_by_links(const struct catalogue *catalogue, const char *path,
				   const struct workspace *workspace)
{
	const char *repository = program_repository(workspace);
	_cleanup_(trail_clear) struct trail trail = { 0 };

	if (!path || trail_follow(path, &trail, NULL) < 0)
		return NULL;
	vec_foreach(hop, &trail.hops)
		if (program_agent_by_name(catalogue, hop->path, workspace) ||
		    (repository && path_below(hop->link, repository)))
			return program_agent_by_name(catalogue, hop->path, workspace);
	return program_agent_by_name(catalogue, trail.end, workspace);
}

const char *program_agent_by_package(const struct catalogue *catalogue, const char *word)
{
	vec_foreach(known, catalogue) {
		if (strv_contains(&known->names, word))
			return known->profile;
		vec_foreach(package, &known->packages) {
			const char *rest = startswith(word, *package);

			if (rest && (!*rest || *rest == '@'))
				return known->profile;
		}
	}
	return NULL;
}
