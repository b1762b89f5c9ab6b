#include "bundle/keyring.h"

#include <fnmatch.h>

#include "base/strv.h"
#include "bundle/file.h"

static int is_key_file(const struct dirent *entry)
{
	return fnmatch("*.pub", entry->d_name, FNM_PERIOD) == 0;
}

static void load_file(struct keyring *keyring, const char *name)
{
	_cleanup_free_ char *path = xasprintf("%s/%s", keyring->directory, name);
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	struct diag problem = { 0 };

	if (file_read_trusted(path, MINISIGN_MAX_BYTES, &bytes, &problem) < 0 ||
	    minisign_parse_keys(path, &bytes, &keyring->keys, &problem) < 0)
		vec_push(&keyring->problems, problem);
}

void keyring_load(const char *directory, struct keyring *ret)
{
	struct dirent **entries = NULL;
	int count = scandir(directory, &entries, is_key_file, alphasort);
	struct diag problem = { 0 };

	ret->directory = directory;
	if (count < 0 && errno != ENOENT) {
		diag_set_errno(&problem, -errno, "cannot list %s", directory);
		vec_push(&ret->problems, problem);
	}
	for (int i = 0; i < count; i++) {
		load_file(ret, entries[i]->d_name);
		free(entries[i]);
	}
	free(entries);
}

bool keyring_has(const struct keyring *keyring, const char *id)
{
	vec_foreach(key, &keyring->keys)
		if (streq(key->id.text, id))
			return true;
	return false;
}

int keyring_find_signer(const struct keyring *keyring, const struct minisign_signature *signature,
			const struct minisign_key **ret, struct diag *diag)
{
	const char *id = signature->id.text;

	vec_foreach(key, &keyring->keys) {
		if (minisign_signed_by(signature, key)) {
			*ret = key;
			return 0;
		}
	}
	if (keyring_has(keyring, id)) {
		diag_set(diag, 0,
			 "the signature or its trusted comment was changed after key %s made it",
			 id);
		return diag_fix(diag, -EKEYREJECTED,
				"find out what changed it, then sign and publish the bundle again");
	}
	diag_set(diag, 0, "the bundle is signed by the unknown key %s%s", id,
		 keyring->problems.count ? ", and not every key file could be used" :
		 keyring->keys.count	 ? "" :
					   ", and this machine has no keys");
	return diag_fix(diag, -ENOKEY,
			"sign it with a key that this machine has or, if you trust that one, "
			"install it as %s/NAME.pub",
			keyring->directory);
}

void keyring_clear(struct keyring *keyring)
{
	vec_foreach(problem, &keyring->problems)
		diag_clear(problem);
	vec_clear(&keyring->problems);
	vec_clear(&keyring->keys);
}
