#include "config/load/trust.h"

#include <sodium.h>

#include "config/load/store.h"

#define TRUST_VERSION 1

void trust_add_file(struct trust *trust, const char *path, const struct buf *text)
{
	unsigned char digest[crypto_hash_sha256_BYTES];
	char hex[2 * sizeof(digest) + 1];

	crypto_hash_sha256(digest, (const unsigned char *)text->at, text->count);
	strv_add(&trust->paths, path);
	strv_add(&trust->digests, sodium_bin2hex(hex, sizeof(hex), digest, sizeof(digest)));
}

bool trust_starts_with(const struct trust *whole, const struct trust *part)
{
	for (size_t i = 0; i < part->paths.count; i++)
		if (i >= whole->paths.count || !streq(whole->paths.at[i], part->paths.at[i]) ||
		    !streq(whole->digests.at[i], part->digests.at[i]))
			return false;
	return true;
}

void trust_clear(struct trust *trust)
{
	free(TAKE_PTR(trust->workspace));
	strv_clear(&trust->paths);
	strv_clear(&trust->digests);
}

static bool trust_from_json(const json_t *object, struct trust *ret)
{
	const json_t *files = json_object_get(object, "files");

	ret->workspace = json_to_bytes(json_object_get(object, "workspace"));
	for (size_t i = 0; i < json_array_size(files); i++) {
		const char *digest = json_member_text(json_array_get(files, i), "sha256");
		char *path = json_to_bytes(json_object_get(json_array_get(files, i), "path"));

		vec_push(&ret->paths, path);
		if (!path || !digest)
			return false;
		strv_add(&ret->digests, digest);
	}
	return ret->workspace && ret->paths.count;
}

json_t *trust_to_json(const struct trust *trust)
{
	json_t *files = json_array();

	for (size_t i = 0; i < trust->paths.count; i++)
		json_array_append_new(files,
				      json_pack("{so ss}", "path", json_bytes(trust->paths.at[i]),
						"sha256", trust->digests.at[i]));
	return json_pack("{so so}", "workspace", json_bytes(trust->workspace), "files", files);
}

static int damaged(const char *path, int line, const char *cause, struct diag *diag)
{
	diag_set_at(diag, (struct position){ path, line > 0 ? line : 0, 0 },
		    "the list of trusted projects is damaged: %s", cause);
	return diag_fix(diag, -EINVAL,
			"repair it, or remove it and run 'cordon trust' in each project again");
}

int trusts_load(const char *home, struct trusts *ret, struct diag *diag)
{
	_cleanup_free_ char *path = store_path(home, STORE_TRUST);
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_auto_t *root = NULL;
	const json_t *version, *list;
	json_error_t error;
	int r;

	*ret = (struct trusts){ 0 };
	r = store_read(path, &text, diag);
	if (r < 0 || !text.count)
		return r;
	root = json_loadb(text.at, text.count, JSON_REJECT_DUPLICATES, &error);
	if (!root)
		return damaged(path, error.line, error.text, diag);
	version = json_object_get(root, "version");
	if (json_is_integer(version) && json_integer_value(version) != TRUST_VERSION) {
		diag_set_at(diag, (struct position){ .file = path },
			    "this release reads only version %d of the list of trusted projects",
			    TRUST_VERSION);
		return diag_fix(diag, -EINVAL, "upgrade Cordon, or move the file away");
	}
	list = json_object_get(root, "trusted");
	if (!json_is_integer(version) || !json_is_array(list))
		return damaged(path, 0, "it lacks 'version' or 'trusted'", diag);
	for (size_t i = 0; i < json_array_size(list); i++) {
		vec_push(ret, (struct trust){ 0 });
		if (!trust_from_json(json_array_get(list, i), &ret->at[i]))
			return damaged(path, 0, "an entry is incomplete", diag);
	}
	return 0;
}

const struct trust *trusts_find(const struct trusts *trusts, const char *workspace)
{
	vec_foreach(trust, trusts)
		if (streq(trust->workspace, workspace))
			return trust;
	return NULL;
}

int trusts_update(const char *home, const struct trust *trust, struct diag *diag)
{
	_cleanup_free_ char *directory = store_path(home, ""),
			    *path = store_path(home, STORE_TRUST);
	_cleanup_(store_unlock) struct store_lock lock = { 0 };
	_cleanup_(trusts_clear) struct trusts old = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_t *list = json_array();
	json_auto_t *root = json_pack("{si so}", "version", TRUST_VERSION, "trusted", list);
	_cleanup_free_ char *dumped = NULL;
	bool known;
	int r = store_lock(directory, &lock, diag) ?: trusts_load(home, &old, diag);

	known = trusts_find(&old, trust->workspace);
	if (r < 0 || (!known && !trust->paths.count))
		return r;

	vec_foreach(other, &old)
		if (!streq(other->workspace, trust->workspace))
			json_array_append_new(list, trust_to_json(other));
	if (trust->paths.count)
		json_array_append_new(list, trust_to_json(trust));
	dumped = json_dumps(root, JSON_INDENT(2) | JSON_ENSURE_ASCII);
	if (!dumped)
		abort();
	buf_addf(&text, "%s\n", dumped);
	return store_replace(path, &text, diag) ?: known;
}

void trusts_clear(struct trusts *trusts)
{
	vec_foreach(trust, trusts)
		trust_clear(trust);
	vec_clear(trusts);
}
