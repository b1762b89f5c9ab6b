/* One published version of a bundle, and the rule for which may follow which. */
#pragma once

#include "base/buf.h"
#include "base/codec.h"
#include "base/diag.h"

struct edition {
	char *name; /* NULL if there is no edition */
	uint64_t serial;
	uint64_t expires;
	char *sha256;
	/* Installing sets these. They are unset if bundle.json was lost. */
	char *key;
	char *comment;
	char *source;
	uint64_t installed;
};
DECLARE_CODEC(edition)

/* Validates the text of a bundle. file is its name in messages. */
int edition_read(const char *file, const struct buf *text, struct edition *ret, struct diag *diag);
bool edition_describes(const struct edition *edition, const struct buf *text);
/* Refuses another name, and a serial that is no higher, unless the contents are the same. */
int edition_check_successor(const struct edition *old, const struct edition *new,
			    struct diag *diag);
