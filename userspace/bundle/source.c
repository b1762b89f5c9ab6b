#include "bundle/source.h"

#include "bundle/fetch.h"
#include "bundle/file.h"
#include "bundle/url.h"
#include "model/managed.h"

/* A server replaces its two files one by one, so a pair that does not match is fetched again. */
static const unsigned int retry_seconds[] = { 1, 4 };

char *bundle_source_name(const char *location)
{
	return url_is(location) ? url_public(location) : xstrdup(location);
}

static int read_part(const struct bundle_source *source, const char *location, bool fresh,
		     size_t limit, struct buf *out, struct diag *diag)
{
	int r;

	if (url_is(source->location))
		return fetch_url(location, source->conf, fresh, limit, out, diag);
	r = file_read(location, limit, out, diag);
	if (r < 0)
		diag_fix(diag, r,
			 "name the bundle, and put the " MINISIGN_SUFFIX
			 " file that 'minisign -Sm FILE' writes beside it");
	return r;
}

static int read_signature(const struct bundle_source *source, bool fresh,
			  struct minisign_signature *ret, struct diag *diag)
{
	_cleanup_free_ char *location = url_extend(source->location, MINISIGN_SUFFIX);
	_cleanup_free_ char *name = bundle_source_name(location);
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	int r = read_part(source, location, fresh, MINISIGN_MAX_BYTES, &bytes, diag);

	return r ?: minisign_parse_signature(name, &bytes, ret, diag);
}

static int read_pair(const struct bundle_source *source, bool fresh, struct signed_text *ret,
		     struct diag *diag)
{
	_cleanup_free_ char *name = bundle_source_name(source->location);
	const struct minisign_key *key = NULL;
	int r = read_signature(source, fresh, &ret->signature, diag);

	r = r ?: keyring_find_signer(source->keyring, &ret->signature, &key, diag);
	if (r < 0)
		return r;
	if (source->known && minisign_verify(&ret->signature, key, source->known)) {
		buf_add(&ret->text, source->known->at, source->known->count);
		return 0;
	}

	r = read_part(source, source->location, fresh, MANAGED_MAX_BYTES, &ret->text, diag);
	if (r < 0 || minisign_verify(&ret->signature, key, &ret->text))
		return r;
	diag_set(diag, 0,
		 "%s (%zu bytes) is not what key %s signed: it was changed or cut short, or the "
		 "signature is another edition's",
		 name, ret->text.count, ret->signature.id.text);
	return diag_fix(
		diag, -EBADMSG,
		"compare it with your own copy, then sign that and publish both files again");
}

int bundle_source_read(const struct bundle_source *source, struct signed_text *ret,
		       struct diag *diag)
{
	bool remote = url_is(source->location);
	int r = remote ? url_check(source->location, diag) : 0;

	r = r ?: read_pair(source, false, ret, diag);
	for (size_t i = 0; i < ARRAY_SIZE(retry_seconds) && remote && r == -EBADMSG; i++) {
		sleep(retry_seconds[i]);
		signed_text_clear(ret);
		r = read_pair(source, true, ret, diag);
	}
	return r;
}

void signed_text_clear(struct signed_text *signed_text)
{
	buf_clear(&signed_text->text);
	minisign_signature_clear(&signed_text->signature);
}
