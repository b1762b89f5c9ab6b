/* Downloads over HTTPS. curl does the work, as an id with no account if the caller is root. */
#pragma once

#include "bundle/conf.h"

/* Fails with -EFBIG beyond limit bytes. With fresh, caches on the way are asked to revalidate. */
int fetch_url(const char *url, const struct conf *conf, bool fresh, size_t limit, struct buf *out,
	      struct diag *diag);
