/* What is parsed before a bundle is trusted: the input as a signature, keys and bundle.conf. */
#include <assert.h>

#include "bundle/conf.h"
#include "bundle/minisign.h"
#include "bundle/url.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_url(const char *url)
{
	_cleanup_free_ char *shown = url_public(url);
	_cleanup_free_ char *extended = url_extend(url, MINISIGN_SUFFIX);
	_cleanup_(diag_clear) struct diag diag = { 0 };

	assert(!strpbrk(url, " \n") && !strpbrk(shown, "?#"));
	assert(url_is(url) && url_check(extended, &diag) == 0);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(minisign_signature_clear) struct minisign_signature signature = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(conf_clear) struct conf conf = { 0 };
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	struct minisign_keys keys = { 0 };

	buf_add(&bytes, data, size);
	if (minisign_parse_signature("f", &bytes, &signature, &diag) == 0)
		assert(strlen(signature.id.text) == 16 && !strchr(signature.comment, '\n') &&
		       !minisign_verify(&signature, &(struct minisign_key){ .id = signature.id },
					&bytes));
	else
		assert(diag.message && diag.fix && !signature.comment);

	if (minisign_parse_keys("f", &bytes, &keys, &diag) == 0)
		assert(keys.count && !signature.comment);
	else
		assert(diag.message && diag.fix && !keys.count);
	vec_clear(&keys);

	if (conf_parse("f", &bytes, &conf, &diag) < 0)
		assert(diag.message && diag.fix);
	else if (conf.url)
		check_url(conf.url);
	return 0;
}
