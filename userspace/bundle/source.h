/* Gets the bytes of a bundle that a trusted key has signed, from a file or a URL. It parses none.
 */
#pragma once

#include "bundle/conf.h"
#include "bundle/keyring.h"

struct bundle_source {
	const char *location;
	const struct conf *conf;
	const struct keyring *keyring;
	/* Bytes that are at hand, or NULL. If the signature is theirs, no more is read. */
	const struct buf *known;
};

struct signed_text {
	struct buf text;
	struct minisign_signature signature;
};

int bundle_source_read(const struct bundle_source *source, struct signed_text *ret,
		       struct diag *diag);
/* The location, for messages and for all users to see. */
char *bundle_source_name(const char *location) _allocates_;
void signed_text_clear(struct signed_text *signed_text);
