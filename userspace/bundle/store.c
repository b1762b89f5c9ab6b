#include "bundle/store.h"

#include <sys/file.h>

#include "base/path.h"
#include "bundle/file.h"

#define STATE_VERSION 1
#define STATE_MAX_BYTES (1U << 20)
#define BUNDLE_NAME "/bundle.yaml"
#define STATE_NAME "/bundle.json"
#define LOCK_NAME "/bundle.lock"
/* A reader may see the two files at different steps of an installation. */
#define LOAD_TRIES 3

const char *const install_result_names[RESULT_COUNT] = { "unchanged", "installed", "failed" };
static const struct codec result_codec = NAME_CODEC(install_result_names);

const struct codec attempt_codec =
	OBJECT_CODEC(attempt,
	{ "time", FIELD(attempt, time), &codec_time, REQUIRED },
	{ "source", FIELD(attempt, source), &codec_text, OPTIONAL },
	{ "result", FIELD(attempt, result), &result_codec, REQUIRED },
	{ "error", FIELD(attempt, error), &codec_text, OPTIONAL },
	{ "fix", FIELD(attempt, fix), &codec_text, OPTIONAL },
);

static const struct codec state_codec = OBJECT_CODEC(bundle_store,
	{ "installed", FIELD(bundle_store, installed), &edition_codec, OPTIONAL },
	{ "incoming", FIELD(bundle_store, incoming), &edition_codec, OPTIONAL },
	{ "attempt", FIELD(bundle_store, attempt), &attempt_codec, OPTIONAL },
	{ "checked", FIELD(bundle_store, checked), &codec_time, OPTIONAL },
);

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

/* Leaves unset each part that is absent or damaged. */
static int read_state(struct bundle_store *store, struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(store->directory, STATE_NAME);
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = file_read(path, STATE_MAX_BYTES, &text, diag);
	json_auto_t *state = r < 0 ? NULL : json_loadb(text.at, text.count, 0, NULL);
	json_int_t version = json_integer_value(json_object_get(state, "v"));

	if (version > STATE_VERSION) {
		diag_set(diag, 0, "%s has version %lld, and this release reads version %d", path,
			 version, STATE_VERSION);
		return diag_fix(
			diag, -EPROTO,
			"upgrade Cordon, or delete that file: the bundle stays in force without it");
	}
	for (const struct member *part = state_codec.members; part->codec; part++) {
		void *value = (char *)store + part->offset;

		if (codec_decode(part->codec, json_object_get(state, part->key), value) < 0)
			codec_clear(part->codec, value);
	}
	return r == -ENOENT || r == -EFBIG ? 0 : r;
}

static void adopt_incoming(struct bundle_store *store)
{
	edition_clear(&store->installed);
	store->installed = store->incoming;
	store->incoming = (struct edition){ 0 };
}

static int load_once(struct bundle_store *store, struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(store->directory, BUNDLE_NAME);
	int r = read_state(store, diag);

	r = r ?: file_read(path, MANAGED_MAX_BYTES, &store->text, diag);
	if (r < 0 && r != -ENOENT && r != -EFBIG) {
		bundle_store_clear(store);
		return r;
	}
	if (r == 0 && edition_describes(&store->incoming, &store->text))
		adopt_incoming(store);
	edition_clear(&store->incoming);
	if (r == 0 && !store->installed.name)
		edition_read(path, &store->text, &store->installed, diag);
	store->intact = r == 0 && edition_describes(&store->installed, &store->text);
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
	} while (r == 0 && ret->installed.name && !ret->intact && ++tries < LOAD_TRIES);
	return r;
}

int bundle_store_save(const struct bundle_store *store, struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(store->directory, STATE_NAME);
	json_auto_t *state = json_pack("{si}", "v", STATE_VERSION);
	_cleanup_free_ char *line = NULL;

	codec_encode_into(&state_codec, store, state);
	line = json_line(state);
	return file_replace(path, line, strlen(line), diag);
}

int bundle_store_put(struct bundle_store *store, const struct edition *edition,
		     const struct buf *text, struct diag *diag)
{
	_cleanup_free_ char *path = path_extend(store->directory, BUNDLE_NAME);
	int r;

	codec_copy(&edition_codec, edition, &store->incoming);
	r = bundle_store_save(store, diag);
	r = r ?: file_replace(path, text->at, text->count, diag);
	if (r < 0)
		return r;
	adopt_incoming(store);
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
	buf_clear(&store->text);
	codec_clear(&state_codec, store);
}
