#include "config/workspace/cache.h"

#include <sodium.h>

#include "base/path.h"
#include "config/workspace/links.h"
#include "shared/mark.h"

#define SHOWN_BYTES 16

/* Some tools cannot cope with punctuation in a path, so the name keeps only a plain start. */
static char *cache_name(const char *root)
{
	const char *name = basename(root);
	size_t plain = strspn(name, "abcdefghijklmnopqrstuvwxyz"
				    "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_");
	unsigned char sum[crypto_hash_sha256_BYTES];
	char digits[CACHE_SUM_DIGITS + 1];

	crypto_hash_sha256(sum, (const unsigned char *)root, strlen(root));
	sodium_bin2hex(digits, sizeof(digits), sum, CACHE_SUM_DIGITS / 2);
	return xasprintf(CACHES_NAME "/%.*s%s%s", plain < SHOWN_BYTES ? (int)plain : SHOWN_BYTES,
			 name, plain ? "-" : "", digits);
}

static bool can_make(const char *path)
{
	_cleanup_free_ char *at = xstrdup(path);

	while (*at && access(at, W_OK) < 0) {
		if (errno != ENOENT)
			return false;
		*strrchr(at, '/') = '\0';
	}
	return *at;
}

char *cache_find(const struct workspace *workspace, const char *tmp, bool is_read_only)
{
	_cleanup_free_ char *name = cache_name(workspace->root), *path = NULL;
	const char *outer = strstr(tmp, "/" SESSION_TMP_PREFIX), *given = getenv("XDG_CACHE_HOME");
	bool is_nested = outer && strstr(outer + 1, "/" SESSION_TMP_PREFIX), is_safe;

	if (!given || *given != '/')
		given = NULL;
	if (given && streq(strstr(given, name) ?: "", name))
		path = xstrdup(given);
	else if (!is_nested)
		path = xasprintf("%s%s%s", given ?: workspace->home, given ? "" : "/.cache", name);
	/* The next session would run what a read-only session left in the cache. */
	if (!path || is_read_only)
		return path_extend(tmp, "/cache");
	/* In a shared place, a session could redirect the launcher with a link. */
	is_safe = is_nested || !links_place_is_shared(workspace, path);
	return is_safe && can_make(path) ? TAKE_PTR(path) : path_extend(tmp, "/cache");
}
