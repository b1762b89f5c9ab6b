#include "config/workspace/trail.h"

#include <libgen.h>

#define MAX_HOPS 40 /* as in the kernel */

/* Moves the first component of rest onto path, in which "" is the root. Returns what is left. */
static const char *step(struct buf *path, const char *rest)
{
	size_t length = strcspn(rest, "/");

	if (length == 2 && startswith(rest, "..")) {
		while (path->count && path->at[--path->count] != '/')
			;
		path->at[path->count] = '\0';
	} else if (length > 1 || (length == 1 && *rest != '.')) {
		buf_add_char(path, '/');
		buf_add(path, rest, length);
	}
	return rest + length + strspn(rest + length, "/");
}

static char *join(const char *directory, const char *rest)
{
	_cleanup_(buf_clear) struct buf path = { 0 };

	buf_add_str(&path, directory);
	while (*rest)
		rest = step(&path, rest);
	return xstrdup(path.count ? path.at : "/");
}

static bool path_leads_to(const struct buf *above, const struct buf *below)
{
	return above->count && above->count <= below->count &&
	       (!below->at[above->count] || below->at[above->count] == '/') &&
	       memcmp(above->at, below->at, above->count) == 0;
}

/* Returns 1 for a link. What does not exist, or is out of the user's reach, is no link. */
static int read_link(struct trail_memo *memo, const struct buf *path, char target[PATH_MAX])
{
	ssize_t length;

	if (!path->count || path->count >= PATH_MAX || startswith(path->at, "/proc/"))
		return 0;
	if (path_leads_to(path, &memo->path) || (memo->missing && path_leads_to(&memo->path, path)))
		return 0;
	length = readlink(path->at, target, PATH_MAX - 1);
	if (length >= 0) {
		target[length] = '\0';
		return 1;
	}
	if (errno != EINVAL && errno != ENOENT && errno != ENOTDIR)
		return errno == EACCES || errno == ENAMETOOLONG ? 0 : -errno;
	memo->missing = errno != EINVAL;
	memo->path.count = 0;
	buf_add(&memo->path, path->at, path->count);
	return 0;
}

static bool owner_hides(const char *path)
{
	_cleanup_free_ char *copy = xstrdup(path);
	struct stat st;

	return lstat(path, &st) < 0 && errno == EACCES && stat(dirname(copy), &st) == 0 &&
	       st.st_uid == geteuid();
}

int trail_follow(const char *path, struct trail *ret, struct diag *diag)
{
	struct trail_memo memo = { 0 };
	int r = trail_follow_from(&memo, path, ret, diag);

	buf_clear(&memo.path);
	return r;
}

int trail_follow_from(struct trail_memo *memo, const char *path, struct trail *ret,
		      struct diag *diag)
{
	_cleanup_(buf_clear) struct buf real = { 0 };
	_cleanup_free_ char *pending = NULL;
	const char *rest = path;

	*ret = (struct trail){ 0 };
	buf_add_str(&real, "");
	while (*rest) {
		char target[PATH_MAX], *next;
		int r;

		ret->climbs_proc |= startswith(real.at, "/proc/") && startswith(rest, "..");
		rest = step(&real, rest);
		errno = 0;
		r = read_link(memo, &real, target);
		ret->hidden |= r == 0 && errno == EACCES && owner_hides(real.at);
		if (r < 0)
			return diag_fix(diag, diag_set_errno(diag, r, "cannot look up %s", real.at),
					"repair or unmount that filesystem");
		if (r == 0)
			continue;
		if (ret->hops.count == MAX_HOPS) {
			ret->loops = true;
			break;
		}
		vec_push(&ret->hops, (struct hop){ xstrdup(real.at), join(real.at, rest) });

		next = xasprintf("%s%s/%s", *target == '/' ? "" : "../", target, rest);
		free(pending);
		rest = pending = next;
		if (*target == '/')
			real.at[real.count = 0] = '\0';
	}
	ret->end = *rest || !real.count ? join(real.at, rest) : buf_take(&real);
	return 0;
}

void trail_clear(struct trail *trail)
{
	vec_foreach(hop, &trail->hops) {
		free(hop->link);
		free(hop->path);
	}
	vec_clear(&trail->hops);
	free(trail->end);
	trail->end = NULL;
}
