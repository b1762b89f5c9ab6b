/* What the name check reads in a connection must not depend on how that is cut into segments. */
#include <assert.h>

#include "base/strv.h"
#include "support/flows.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(buf_clear) struct buf single = { 0 };
	static const size_t segments[] = { 1, 7, 65536 };

	flows_read((const char *)data, size, 0, size % 2, &single);
	assert(!single.at[strspn(single.at, "abcdefghijklmnopqrstuvwxyz0123456789-_.:[]? ")]);
	for (size_t i = 0; i < ARRAY_SIZE(segments); i++) {
		_cleanup_(buf_clear) struct buf cut = { 0 };

		flows_read((const char *)data, size, segments[i], size % 2, &cut);
		assert(streq(single.at, cut.at));
	}
	return 0;
}
