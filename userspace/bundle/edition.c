#include "bundle/edition.h"

#include <sodium.h>

#include "base/timestamp.h"
#include "compile/compile.h"
#include "config/layers/managed.h"

#define REPLACE_ADVICE "run 'cordon bundle install --replace' as root"

struct digest {
	char text[2 * crypto_hash_sha256_BYTES + 1];
};

static struct digest digest_of(const struct buf *text)
{
	unsigned char hash[crypto_hash_sha256_BYTES];
	struct digest digest;

	crypto_hash_sha256(hash, (const unsigned char *)(text->at ?: ""), text->count);
	sodium_bin2hex(digest.text, sizeof(digest.text), hash, sizeof(hash));
	return digest;
}

/* Rules that cordond could not apply must not displace the last good ones. */
static int try_rules(const struct managed *managed, struct diag *diag)
{
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(table_clear) struct table table = { 0 };
	int r = managed_layer_try(managed, &plan, diag);

	return r ?: policy_compile(&plan.project, &table, diag);
}

int edition_read(const char *file, const struct buf *text, json_t **ret, struct diag *diag)
{
	_cleanup_(managed_clear) struct managed managed = { 0 };
	int r;

	/* A user's policy may be in UTF-16, but cordond reads no such file. */
	if (memchr(text->at, '\0', text->count))
		return diag_fix(
			diag,
			diag_set_at(diag, (struct position){ .file = file }, "it has a NUL byte"),
			"save it as UTF-8, and sign it again");
	r = managed_parse(file, text->at, text->count, &managed, diag);
	r = r ?: try_rules(&managed, diag);
	if (r < 0)
		return r;
	if (!managed.bundle.name) {
		diag_set_at(diag, (struct position){ .file = file }, "it has no 'bundle' key");
		return diag_fix(
			diag, -EINVAL,
			"add 'bundle: {name: NAME, serial: 1, expires: DATE}', and sign it again");
	}
	*ret = json_pack("{so sI ss ss}", "name", json_bytes(managed.bundle.name), "serial",
			 (json_int_t)managed.bundle.serial, "expires",
			 timestamp_format(managed.bundle.expires).text, "sha256",
			 digest_of(text).text);
	return 0;
}

bool edition_is_whole(const json_t *edition)
{
	return json_member_text(edition, "name") && json_member_text(edition, "expires") &&
	       json_member_text(edition, "sha256") &&
	       json_is_integer(json_object_get(edition, "serial"));
}

bool edition_describes(const json_t *edition, const struct buf *text)
{
	return edition && streq(json_member_text(edition, "sha256"), digest_of(text).text);
}

json_int_t edition_serial(const json_t *edition)
{
	return json_integer_value(json_object_get(edition, "serial"));
}

bool edition_expired(const json_t *edition, uint64_t now)
{
	return strcmp(json_member_text(edition, "expires"), timestamp_format(now).text) <= 0;
}

static bool agree(const json_t *a, const json_t *b, const char *key)
{
	return json_equal(json_object_get(a, key), json_object_get(b, key));
}

int edition_check_successor(const json_t *installed, const json_t *next, struct diag *diag)
{
	json_int_t had = edition_serial(installed), serial = edition_serial(next);

	if (!installed || agree(installed, next, "sha256"))
		return 0;
	if (!agree(installed, next, "name")) {
		diag_set(diag, 0, "the bundle is named '%s', and this machine follows '%s'",
			 json_member_text(next, "name"), json_member_text(installed, "name"));
		return diag_fix(diag, -EXDEV,
				"check where it came from; to switch, " REPLACE_ADVICE);
	}
	if (serial > had)
		return 0;
	if (serial == had)
		diag_set(diag, 0, "serial %lld is installed already, with other contents", had);
	else
		diag_set(diag, 0, "serial %lld is older than the installed %lld", serial, had);
	return diag_fix(diag, -ESTALE,
			"publish these rules with a serial above %lld, or " REPLACE_ADVICE, had);
}
