#include "cli/run/seeds.h"

#include <fts.h>
#include <glob.h>

#include "base/io.h"
#include "base/path.h"
#include "shared/mark.h"

#define COPY_MAX_BYTES (16U << 20)
#define STAMP_NAME "/.cordon-linked"
#define STAMP_SECONDS 3600

enum planting {
	LINK,
	COPY, /* The tool writes the file, so it is copied, and again when the user's is newer. */
	TREE, /* Each file below gets a link, because the tool adds to the directories. */
};

static const struct seed {
	const char *variable;
	const char *glob;
	enum planting how;
	const char *lock; /* A large seed is planted only for a project that has this file. */
} seeds[] = {
	{ "CARGO_HOME", "{bin/*,config.toml,credentials.toml}", LINK, NULL },
	{ "CARGO_HOME", "git/{checkouts/*/*,db/*}", LINK, "Cargo.lock" },
	{ "CARGO_HOME", "registry/{cache,index/*/.cache,index/*/config.json}", TREE, "Cargo.lock" },
	{ "CCACHE_DIR", "ccache.conf", LINK, NULL },
	{ "GOMODCACHE", "cache/download/*.*", TREE, "go.sum" },
	{ "GOPATH", "bin/*", LINK, NULL },
	{ "GRADLE_USER_HOME", "{gradle.properties,init.d,init.gradle}", LINK, NULL },
	{ "npm_config_cache", "_npx/*", LINK, NULL },
	{ "PRE_COMMIT_HOME", "db.db", COPY, NULL },
	{ "XDG_CACHE_HOME", "{Cypress,ms-playwright,node-gyp,pypoetry/virtualenvs}/*[0-9]*", LINK,
	  NULL },
	{ "XDG_CACHE_HOME", "huggingface/{hub/*--*,token}", LINK, NULL },
	{ "XDG_CACHE_HOME", "node/corepack/v1/*/*", LINK, NULL },
	{ "XDG_CACHE_HOME", "{node/corepack/lastKnownGood.json,pypoetry/virtualenvs/envs.toml}",
	  COPY, NULL },
	{ "XDG_RUNTIME_DIR", "{*.sock,bus,pipewire-?,podman,pulse,systemd,wayland-?}", LINK, NULL },
	{ "YARN_GLOBAL_FOLDER", "cache", TREE, ".pnp.cjs" },
	/* The profile leaves these open in a directory that it denies. */
	{ "GNUPGHOME", "{common.conf,gpg.conf,pubring.gpg,pubring.kbx,public-keys.d/pubring.db}",
	  LINK, NULL },
	{ "GNUPGHOME", "trustdb.gpg", COPY, NULL },
};

static int parent_make(const char *path)
{
	_cleanup_free_ char *parent = xstrndup(path, strrchr(path, '/') - path);

	return io_make_directories(parent);
}

static int file_link(const char *from, const char *to)
{
	if (symlink(from, to) == 0)
		return 0;
	return errno == ENOENT && parent_make(to) == 0 ? symlink(from, to) : -1;
}

static void file_copy(const char *from, const char *to)
{
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	struct stat original, copy;

	if (stat(from, &original) < 0 ||
	    (lstat(to, &copy) == 0 && copy.st_mtime >= original.st_mtime) ||
	    io_read_file(AT_FDCWD, from, COPY_MAX_BYTES, &bytes) < 0)
		return;
	parent_make(to);
	io_replace_file(to, 0600, bytes.at, bytes.count);
}

/* Go writes its locks and lists in place, which it could not through a link. */
static void tree_link(char *from, const char *to)
{
	FTS *tree = fts_open((char *[]){ from, NULL }, FTS_PHYSICAL | FTS_NOCHDIR, NULL);

	for (const FTSENT *entry; tree && (entry = fts_read(tree));) {
		_cleanup_free_ char *link = path_extend(to, entry->fts_path + strlen(from));

		if (entry->fts_info == FTS_F && !streq(entry->fts_name, "list") &&
		    !streq(strrchr(entry->fts_name, '.') ?: "", ".lock"))
			file_link(entry->fts_path, link);
	}
	if (tree)
		fts_close(tree);
}

static void paths_find(const char *directory, const char *tail, glob_t *ret)
{
	_cleanup_(buf_clear) struct buf pattern = { 0 };

	for (const char *at = directory; *at; at++) {
		if (strchr("*?[\\{},", *at))
			buf_add_char(&pattern, '\\');
		buf_add_char(&pattern, *at);
	}
	buf_add_char(&pattern, '/');
	buf_add_str(&pattern, tail);
	glob(pattern.at, GLOB_BRACE | GLOB_NOSORT, NULL, ret);
}

static void seed_plant(const struct seed *seed, const struct move *move)
{
	glob_t found = { 0 };

	paths_find(move->from, seed->glob, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		char *from = found.gl_pathv[i];
		_cleanup_free_ char *to = path_extend(move->to, from + strlen(move->from));

		if (seed->how == LINK)
			file_link(from, to);
		else if (seed->how == COPY)
			file_copy(from, to);
		else
			tree_link(from, to);
	}
	globfree(&found);
}

/* Large seeds are planted again once an hour, or when the project's dependencies have changed. */
static bool large_seed_is_due(const char *lock, const char *stamp, const char *workspace)
{
	_cleanup_free_ char *path = xasprintf("%s/%s", workspace, lock), *anywhere = NULL;
	struct stat planted, changed;
	glob_t found = { 0 };
	bool has_lock;

	if (stat(stamp, &planted) == 0 && time(NULL) - planted.st_mtime < STAMP_SECONDS &&
	    (stat(path, &changed) < 0 || changed.st_mtime < planted.st_mtime))
		return false;
	parent_make(stamp);
	io_replace_file(stamp, 0600, "", 0);
	anywhere = xasprintf("{,*/,*/*/}%s", lock);
	paths_find(workspace, anywhere, &found);
	has_lock = found.gl_pathc;
	globfree(&found);
	return has_lock;
}

static void move_plant(const struct move *move, const char *workspace)
{
	_cleanup_free_ char *stamp = path_extend(move->to, STAMP_NAME);
	int is_due = -1;

	for (const struct seed *seed = seeds; seed < seeds + ARRAY_SIZE(seeds); seed++) {
		if (!streq(seed->variable, move->variable))
			continue;
		if (seed->lock && is_due < 0)
			is_due = large_seed_is_due(seed->lock, stamp, workspace);
		if (!seed->lock || is_due)
			seed_plant(seed, move);
	}
}

/* The agent's extra socket signs and decrypts, and will not hand out a key as its main one does. */
static void gnupg_plant(const struct move *move, const char *workspace)
{
	_cleanup_free_ char *runtime = xasprintf("/run/user/%u", getuid());
	_cleanup_free_ char *socket = path_extend(move->to, "/S.gpg-agent"), *extra = NULL;

	if (access(move->from, F_OK) < 0)
		return;
	if (move->may_read)
		move_plant(move, workspace);
	/* An enclosing session has made the link already. */
	if (strstr(move->from, "/" SESSION_TMP_PREFIX))
		extra = path_extend(move->from, "/S.gpg-agent");
	else if (access(runtime, F_OK) == 0 && streq(basename(move->from), ".gnupg"))
		extra = path_extend(runtime, "/gnupg/S.gpg-agent.extra");
	else
		extra = path_extend(move->from, "/S.gpg-agent.extra");
	file_link(extra, socket);
}

void seeds_plant(const struct moves *moves, const char *workspace)
{
	vec_foreach(move, moves) {
		if (streq(move->variable, "GNUPGHOME"))
			gnupg_plant(move, workspace);
		else if (move->may_read)
			move_plant(move, workspace);
	}
}
