/* Reads a bundle from a file or a URL, and verifies its signature without parsing it. */
#pragma once

#include "bundle/conf.h"
#include "bundle/keyring.h"

struct bundle_source {
	const char *location;
	const struct conf *conf;
	const struct keyring *keyring;
	/* The installed text, or NULL. If the signature matches it, nothing is downloaded. */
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
