#include "bundle/store.h"

#include <sys/file.h>

#include "base/path.h"
#include "bundle/edition.h"
#include "bundle/file.h"

#define STATE_VERSION 1
#define STATE_MAX_BYTES (1U << 20)
#define BUNDLE_NAME "/bundle.yaml"
#define STATE_NAME "/bundle.json"
#define LOCK_NAME "/bundle.lock"
/* A reader may see the two files at different steps of an installation. */
#define LOAD_TRIES 3

/* Only root can open the lock, so no user can hold it. */
int bundle_store_lock(const char *directory, struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(directory, LOCK_NAME);
	_cleanup_close_ int fd = -1;

	if (mkdir(directory, 0755) == 0 ? chmod(directory, 0755) < 0 : errno != EEXIST)
		return diag_set_errno(diag, -errno, "cannot create %s", directory);
	fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0600);
	if (fd < 0 || TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) < 0)
		return diag_fix(diag, diag_set_errno(diag, -errno, "cannot lock %s", path),
				"check that its filesystem is writable and has room");
	return TAKE_FD(fd);
}

/* A file that is absent or damaged gives NULL. */
static int read_state(const char *directory, json_t **ret, struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(directory, STATE_NAME);
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = file_read(path, STATE_MAX_BYTES, &text, diag);
	json_int_t version;

	if (r < 0)
		return r == -ENOENT || r == -EFBIG ? 0 : r;
	*ret = json_loadb(text.at, text.count, 0, NULL);
	version = json_integer_value(json_object_get(*ret, "v"));
	if (version <= STATE_VERSION)
		return 0;
	diag_set(diag, 0, "%s has version %lld, and this release reads version %d", path, version,
		 STATE_VERSION);
	return diag_fix(
		diag, -EPROTO,
		"upgrade Cordon, or delete that file: the bundle stays in force without it");
}

static json_t *described(const json_t *state, const char *key)
{
	json_t *description = json_object_get(state, key);

	return edition_is_whole(description) ? description : NULL;
}

static int load_once(struct bundle_store *store, struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(store->directory, BUNDLE_NAME);
	json_auto_t *state = NULL;
	int r = read_state(store->directory, &state, diag);
	json_t *installed = described(state, "installed"), *incoming = described(state, "incoming");

	if (r < 0)
		return r;
	r = file_read(path, MANAGED_MAX_BYTES, &store->text, diag);
	if (r < 0 && r != -ENOENT && r != -EFBIG)
		return r;

	if (r == 0 && edition_describes(incoming, &store->text))
		installed = incoming;
	store->installed = json_incref(installed);
	if (r == 0 && !installed)
		edition_read(path, &store->text, &store->installed, diag);
	store->intact = r == 0 && edition_describes(store->installed, &store->text);
	store->attempt = json_incref(json_object_get(state, "attempt"));
	store->checked = json_incref(json_object_get(state, "checked"));
	diag_clear(diag);
	return 0;
}

int bundle_store_load(const char *directory, struct bundle_store *ret, struct diag *diag)
{
	int tries = 0, r;

	do {
		bundle_store_clear(ret);
		ret->directory = directory;
		r = load_once(ret, diag);
	} while (r == 0 && ret->installed && !ret->intact && ++tries < LOAD_TRIES);
	return r;
}

int bundle_store_save(const struct bundle_store *store, struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(store->directory, STATE_NAME);
	json_auto_t *state = json_pack("{si sO* sO* sO* sO*}", "v", STATE_VERSION, "installed",
				       store->installed, "incoming", store->incoming, "attempt",
				       store->attempt, "checked", store->checked);
	_cleanup_free_ char *line = json_line(state);

	return file_replace(path, line, strlen(line), diag);
}

int bundle_store_put(struct bundle_store *store, json_t *description, const struct buf *text,
		     struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(store->directory, BUNDLE_NAME);
	int r;

	store->incoming = json_incref(description);
	r = bundle_store_save(store, diag);
	r = r ?: file_replace(path, text->at, text->count, diag);
	if (r < 0)
		return r;
	json_decref(store->installed);
	store->installed = TAKE_PTR(store->incoming);
	store->intact = true;
	buf_clear(&store->text);
	buf_add(&store->text, text->at, text->count);
	return 0;
}

/* A crash between the two steps leaves a bundle that is in force, and known by its own text. */
int bundle_store_empty(const char *directory, struct diag *diag)
{
	_cleanup_free_ char *bundle = path_extend(directory, BUNDLE_NAME);
	_cleanup_free_ char *state = path_extend(directory, STATE_NAME);
	bool present = access(bundle, F_OK) == 0;
	int r = file_remove(state, diag);

	r = r ?: file_remove(bundle, diag);
	return r ?: present;
}

void bundle_store_clear(struct bundle_store *store)
{
	json_decref(store->installed);
	json_decref(store->attempt);
	json_decref(store->checked);
	json_decref(store->incoming);
	buf_clear(&store->text);
	*store = (struct bundle_store){ 0 };
}
