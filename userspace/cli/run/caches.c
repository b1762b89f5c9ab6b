#include "cli/run/caches.h"

#include "base/io.h"
#include "base/path.h"
#include "base/tree.h"
#include "config/resolve/resolve.h"
#include "config/workspace/cache.h"
#include "rules/pattern.h"

#define UNUSED_SECONDS (30L * 24 * 60 * 60)
#define TOUCH_SECONDS 60
/* Backup programs leave out a directory that has this. */
#define TAG_NAME "/CACHEDIR.TAG"
#define TAG_TEXT "Signature: 8a477f597d28d172789f06886806bc55\n"

/* Where each tool looks if its variable is unset, as the text of a rule. */
static const struct {
	const char *variable, *usual;
} tools[] = {
	{ "BUN_INSTALL_CACHE_DIR", "~/.bun/install/cache" },
	{ "CARGO_HOME", "~/.cargo" },
	{ "CCACHE_DIR", "${XDG_CACHE_HOME:-~/.cache}/ccache" },
	{ "CHROME_CONFIG_HOME", "${XDG_CONFIG_HOME:-~/.config}" },
	{ "GNUPGHOME", "~/.gnupg" },
	{ "GOCACHE", "${XDG_CACHE_HOME:-~/.cache}/go-build" },
	{ "GOMODCACHE", "${GOPATH:-~/go}/pkg/mod" },
	{ "GOPATH", "~/go" },
	{ "GRADLE_USER_HOME", "~/.gradle" },
	{ "npm_config_cache", "~/.npm" },
	{ "PIP_CACHE_DIR", "${XDG_CACHE_HOME:-~/.cache}/pip" },
	{ "PNPM_HOME", "${XDG_DATA_HOME:-~/.local/share}/pnpm" },
	{ "PRE_COMMIT_HOME", "${XDG_CACHE_HOME:-~/.cache}/pre-commit" },
	{ "UV_CACHE_DIR", "${XDG_CACHE_HOME:-~/.cache}/uv" },
	{ "VIRTUALENV_OVERRIDE_APP_DATA", "${XDG_DATA_HOME:-~/.local/share}/virtualenv" },
	{ "XDG_CACHE_HOME", "~/.cache" },
	{ "XDG_RUNTIME_DIR", "/nonexistent" },
	{ "YARN_GLOBAL_FOLDER", "~/.yarn/berry" },
};

static bool layers_allow(const struct plan *plan, const struct managed_policy *managed,
			 enum access_class class, const char *path)
{
	_cleanup_free_ char *pattern = pattern_quote(path);

	for (size_t i = 0; i < MANAGED_FILES; i++)
		if (managed_part_refuses(&managed->files[i]) &&
		    !policy_seems_to_allow(&managed->files[i].policy, class, pattern))
			return false;
	return policy_seems_to_allow(&plan->policy, class, pattern) &&
	       (!plan->has_project || policy_seems_to_allow(&plan->project, class, pattern));
}

/* Whether a person has opened anything at or below this path. */
static bool person_opens(const struct plan *plan, enum access_class class, const char *path)
{
	vec_foreach(rule, &plan->policy.rules)
		if (rule->origin == ORIGIN_USER && rule->class == class &&
		    effect_opens(rule->effect))
			vec_foreach(pattern, &rule->match)
				if (path_below(*pattern, path))
					return true;
	return false;
}

/* A rule for a socket in the runtime directory is of no use unless tools still look there. */
static bool place_stays(const struct plan *plan, const struct managed_policy *managed,
			const struct move *move)
{
	if (streq(move->variable, "XDG_RUNTIME_DIR") &&
	    person_opens(plan, CLASS_CONNECT, move->from))
		return true;
	return layers_allow(plan, managed, CLASS_WRITE, move->from) &&
	       layers_allow(plan, managed, CLASS_READ, move->from);
}

/* The profile denies the directory of GnuPG, but for its public parts. */
static bool move_may_read(const struct plan *plan, const struct managed_policy *managed,
			  const struct move *move)
{
	_cleanup_free_ char *path =
		path_extend(move->from, streq(move->variable, "GNUPGHOME") ? "/trustdb.gpg" : "");

	return layers_allow(plan, managed, CLASS_READ, path);
}

static char *usual_place(const struct plan *plan, const char *variable)
{
	const struct variables variables = { .home = plan->found.home };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	const char *given = getenv(variable);
	struct buf place = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(tools); i++) {
		if (!streq(tools[i].variable, variable))
			continue;
		if (given && *given)
			return xstrdup(given);
		variables_expand(&variables, tools[i].usual, EXPAND_TEXT, &place, &ignored);
		return buf_take(&place);
	}
	return NULL;
}

static bool name_is_cache(const char *name)
{
	size_t length = strlen(name);

	return length >= CACHE_SUM_DIGITS &&
	       strspn(name + length - CACHE_SUM_DIGITS, "0123456789abcdef") == CACHE_SUM_DIGITS;
}

/* Removes at most one unused cache, so that no launch waits for many. */
static void caches_drop_unused(const char *caches)
{
	_cleanup_(closedirp) DIR *directory = opendir(caches);
	const struct dirent *entry;

	while (directory && (entry = readdir(directory))) {
		_cleanup_free_ char *path = xasprintf("%s/%s", caches, entry->d_name);
		struct stat st;

		if (name_is_cache(entry->d_name) && lstat(path, &st) == 0 && S_ISDIR(st.st_mode) &&
		    time(NULL) - st.st_mtime > UNUSED_SECONDS && tree_remove(path) == 0)
			return;
	}
}

static void cache_make(const char *cache)
{
	_cleanup_free_ char *caches = xstrndup(cache, strrchr(cache, '/') - cache), *tag = NULL;
	struct stat st;

	if (lstat(cache, &st) == 0) {
		if (time(NULL) - st.st_mtime > TOUCH_SECONDS)
			utimensat(AT_FDCWD, cache, NULL, AT_SYMLINK_NOFOLLOW);
		return;
	}
	io_make_directories(cache);
	tag = path_extend(caches, TAG_NAME);
	if (access(tag, F_OK) < 0)
		io_replace_file(tag, 0600, TAG_TEXT, strlen(TAG_TEXT));
	caches_drop_unused(caches);
}

static void plan_drop_setting(struct plan *plan, const char *setting)
{
	int at = name_find((const char *const *)plan->env_set.at, plan->env_set.count, setting);

	if (at < 0)
		return;
	free(plan->env_set.at[at]);
	vec_remove(&plan->env_set, at);
}

static void move_clear(struct move *move)
{
	free(move->variable);
	free(move->from);
	free(move->to);
}

/*
 * Tools make their own caches, but expect these to be there. If the session made them, every launch
 * would have to start a saver.
 */
static void move_make_in_tmp(const struct move *move, const char *tmp)
{
	const char *inside = path_below(move->to, tmp);

	if (inside && *inside && !strchr(inside + 1, '/'))
		mkdir(move->to, 0700);
}

void caches_prepare(struct plan *plan, const struct opened *session, const char *tmp,
		    struct moves *ret)
{
	const struct managed_policy *managed = &session->managed;
	bool has_cache = layers_allow(plan, managed, CLASS_WRITE, plan->cache);
	bool has_tmp = layers_allow(plan, managed, CLASS_WRITE, tmp);

	*ret = (struct moves){ 0 };
	vec_foreach(setting, &plan->shipped_env_set) {
		struct move move = { xstrndup(*setting, strcspn(*setting, "=")),
				     .to = xstrdup(strchr(*setting, '=') + 1) };
		bool can_move = path_below(move.to, plan->cache) ? has_cache : has_tmp;

		move.from = usual_place(plan, move.variable);
		if (move.from && can_move && !place_stays(plan, managed, &move)) {
			move.may_read =
				access(move.from, F_OK) == 0 && move_may_read(plan, managed, &move);
			move_make_in_tmp(&move, tmp);
			vec_push(ret, move);
			continue;
		}
		if (move.from && !streq(move.from, move.to))
			plan_drop_setting(plan, *setting);
		move_clear(&move);
	}
	if (has_cache && ret->count && !session->parent && !path_below(plan->cache, tmp))
		cache_make(plan->cache);
}
