#include "config/workspace/trail.h"

#include <libgen.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/concat.h"

#define MAX_HOPS 40 /* as in the kernel */
#define BRANCH_BITS 2

/* The answers form a tree, in which the next bits of a path's hash choose each branch. */
struct link_answer {
	struct link_answer *branches[1 << BRANCH_BITS];
	struct link_answer *older;
	const char *target; /* NULL unless it is a link */
	size_t length;
	bool is_missing;
	char path[];
};

/* Moves the first component of rest onto path, in which "" is the root. Returns what is left. */
static const char *step(struct buf *path, const char *rest)
{
	const char *end = strchrnul(rest, '/');
	size_t length = end - rest;

	if (length == 2 && rest[0] == '.' && rest[1] == '.') {
		while (path->count && path->at[--path->count] != '/')
			;
		path->at[path->count] = '\0';
	} else if (length > 1 || (length == 1 && *rest != '.')) {
		buf_add_char(path, '/');
		buf_add(path, rest, length);
	}
	while (*end == '/')
		end++;
	return end;
}

static char *join(const char *directory, const char *rest)
{
	_cleanup_(buf_clear) struct buf path = { 0 };

	buf_add_str(&path, directory);
	while (*rest)
		rest = step(&path, rest);
	return xstrdup(path.count ? path.at : "/");
}

/* The place that has the path's answer, or else is free for it. */
static struct link_answer **memo_find(struct trail_memo *memo, const char *path, size_t length)
{
	/* The address is random, so a project's policy cannot choose paths that form one chain. */
	static const char seed;
	uint64_t hash = XXH3_64bits_withSeed(path, length, (uintptr_t)&seed);
	struct link_answer **place = &memo->root;

	while (*place &&
	       ((*place)->length != length || memcmp((*place)->path, path, length) != 0)) {
		place = &(*place)->branches[hash % (1 << BRANCH_BITS)];
		hash >>= BRANCH_BITS;
	}
	return place;
}

static struct link_answer *memo_add(struct trail_memo *memo, const char *path, size_t length,
				    const char *target, bool is_missing)
{
	size_t target_size = target ? strlen(target) + 1 : 0;
	struct link_answer *answer =
		xreallocarray(NULL, sizeof(*answer) + length + 1 + target_size, 1);
	char *end;

	*answer = (struct link_answer){ .older = memo->newest,
					.length = length,
					.is_missing = is_missing };
	end = mempcpy(answer->path, path, length + 1);
	if (target)
		answer->target = memcpy(end, target, target_size);
	memo->newest = answer;
	return answer;
}

/*
 * Looks up so many bytes of the text. Leaves ret NULL for what is out of the user's reach, which is
 * no link either.
 */
static int look_up(struct trail_memo *memo, const char *text, size_t length,
		   const struct link_answer **ret)
{
	struct link_answer **place = memo_find(memo, text, length);
	char path[PATH_MAX], target[PATH_MAX];
	ssize_t got;

	*ret = *place;
	if (*place || !length || length >= sizeof(path))
		return 0;
	*(char *)mempcpy(path, text, length) = '\0';
	if (startswith(path, "/proc/"))
		return 0;
	got = readlink(path, target, sizeof(target) - 1);
	if (got < 0 && errno != EINVAL && errno != ENOENT && errno != ENOTDIR)
		return errno == EACCES || errno == ENAMETOOLONG ? 0 : -errno;
	target[MAX(got, 0)] = '\0';
	*ret = *place =
		memo_add(memo, path, length, got < 0 ? NULL : target, got < 0 && errno != EINVAL);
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

	trail_memo_clear(&memo);
	return r;
}

int trail_follow_from(struct trail_memo *memo, const char *path, struct trail *ret,
		      struct diag *diag)
{
	_cleanup_(buf_clear) struct buf real = { 0 };
	_cleanup_free_ char *pending = NULL;
	const char *rest = path + (*path == '/');
	/* While real is at least this long, it lies in what does not exist. */
	size_t missing_from = SIZE_MAX;

	*ret = (struct trail){ 0 };
	buf_add(&real, "", 0);
	while (*rest) {
		const struct link_answer *answer;
		const char *target;
		char *next;
		int r;

		ret->climbs_proc |=
			rest[0] == '.' && rest[1] == '.' && startswith(real.at, "/proc/");
		rest = step(&real, rest);
		if (real.count >= missing_from)
			continue;
		errno = 0;
		r = look_up(memo, real.at, real.count, &answer);
		ret->hidden |= r == 0 && errno == EACCES && owner_hides(real.at);
		if (r < 0)
			return diag_fix(diag, diag_set_errno(diag, r, "cannot look up %s", real.at),
					"repair or unmount that filesystem");
		missing_from = answer && answer->is_missing ? real.count : SIZE_MAX;
		target = answer ? answer->target : NULL;
		if (!target)
			continue;

		if (ret->hops.count == MAX_HOPS) {
			ret->loops = true;
			break;
		}
		vec_push(&ret->hops, (struct hop){ xstrdup(real.at), join(real.at, rest) });

		next = xconcat(*target == '/' ? "" : "../", target, "/", rest);
		free(pending);
		rest = pending = next;
		if (*target == '/')
			real.at[real.count = 0] = '\0';
	}
	ret->is_missing = real.count >= missing_from;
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

/* How much of the path, in whole names, it shares with the last one that held no link. */
static size_t shared_length(const struct link_answer *last, const char *path, size_t length)
{
	size_t same = 0, most = MIN(last->length, length);

	while (same + sizeof(long) <= most &&
	       memcmp(last->path + same, path + same, sizeof(long)) == 0)
		same += sizeof(long);
	while (same < most && last->path[same] == path[same])
		same++;
	if ((same == length || path[same] == '/') &&
	    (same == last->length || last->path[same] == '/'))
		return same;
	while (same && path[--same] != '/')
		;
	return same;
}

enum trail_kind trail_classify(struct trail_memo *memo, const char *path, size_t length)
{
	const struct link_answer *answer = memo->last;
	size_t done = answer ? shared_length(answer, path, length) : 0;

	if (answer && done == answer->length && answer->is_missing)
		return TRAIL_MISSING;
	while (done < length) {
		const char *slash = memchr(path + done + 1, '/', length - done - 1);

		done = slash ? (size_t)(slash - path) : length;
		if (look_up(memo, path, done, &answer) < 0 || !answer || answer->target)
			return TRAIL_UNCLEAR;
		memo->last = answer;
		if (answer->is_missing)
			return TRAIL_MISSING;
	}
	return TRAIL_DIRECT;
}

void trail_memo_clear(struct trail_memo *memo)
{
	for (struct link_answer *answer = memo->newest, *older; answer; answer = older) {
		older = answer->older;
		free(answer);
	}
	*memo = (struct trail_memo){ 0 };
}
