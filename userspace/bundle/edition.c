#include "bundle/edition.h"

#include <sodium.h>

#include "compile/compile.h"
#include "config/layers/managed.h"

#define REPLACE_ADVICE "run 'cordon bundle install --replace' as root"

const struct codec edition_codec = OBJECT_CODEC(edition,
	{ "name", FIELD(edition, name), &codec_text, REQUIRED },
	{ "serial", FIELD(edition, serial), &codec_u64, REQUIRED },
	{ "expires", FIELD(edition, expires), &codec_time, REQUIRED },
	{ "sha256", FIELD(edition, sha256), &codec_text, REQUIRED },
	{ "key", FIELD(edition, key), &codec_text, OPTIONAL },
	{ "comment", FIELD(edition, comment), &codec_text, OPTIONAL },
	{ "source", FIELD(edition, source), &codec_text, OPTIONAL },
	{ "installed", FIELD(edition, installed), &codec_time, OPTIONAL },
);

static char *digest_of(const struct buf *text)
{
	unsigned char hash[crypto_hash_sha256_BYTES];
	char digits[2 * sizeof(hash) + 1];

	crypto_hash_sha256(hash, (const unsigned char *)(text->at ?: ""), text->count);
	return xstrdup(sodium_bin2hex(digits, sizeof(digits), hash, sizeof(hash)));
}

int edition_read(const char *file, const struct buf *text, struct edition *ret, struct diag *diag)
{
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(table_clear) struct table table = { 0 };
	int r;

	/* A user's policy may be in UTF-16, but cordond reads no such file. */
	if (memchr(text->at, '\0', text->count)) {
		diag_set_at(diag, (struct position){ .file = file }, "it has a NUL byte");
		return diag_fix(diag, -EINVAL, "save it as UTF-8, and sign it again");
	}
	r = managed_parse(file, text->at, text->count, &managed, diag);
	/* Rules that cordond could not apply must not displace the last good ones. */
	r = r ?: managed_layer_try(&managed, &plan, diag);
	r = r ?: policy_compile(&plan.project, &table, diag);
	if (r < 0)
		return r;
	if (!managed.bundle.name) {
		diag_set_at(diag, (struct position){ .file = file }, "it has no 'bundle' key");
		return diag_fix(
			diag, -EINVAL,
			"add 'bundle: {name: NAME, serial: 1, expires: DATE}', and sign it again");
	}
	*ret = (struct edition){ xstrdup(managed.bundle.name), managed.bundle.serial,
				 managed.bundle.expires, .sha256 = digest_of(text) };
	return 0;
}

bool edition_describes(const struct edition *edition, const struct buf *text)
{
	_cleanup_free_ char *digest = digest_of(text);

	return edition->name && streq(edition->sha256, digest);
}

int edition_check_successor(const struct edition *old, const struct edition *new, struct diag *diag)
{
	long long had = (long long)old->serial, serial = (long long)new->serial;

	if (!old->name || streq(old->sha256, new->sha256))
		return 0;
	if (!streq(old->name, new->name)) {
		diag_set(diag, 0, "the bundle is named '%s', and this machine follows '%s'",
			 new->name, old->name);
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
