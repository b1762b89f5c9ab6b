/* cache-fills: prints how often the kernel programs have entered a directory in their cache. */
#include <bpf/bpf.h>
#include <err.h>
#include <sys/mman.h>

#include "base/cleanup.h"
#include "proto/wire.h"
#include "shared/abi.h"

#define TEXT(word) #word
#define TEXT_OF(macro) TEXT(macro)

int main(void)
{
	int map = bpf_obj_get(PIN_DIRECTORY "/maps-" TEXT_OF(ABI_VERSION) "/directories");
	const struct cache_entry *entries =
		mmap(NULL, sizeof(*entries) << CACHE_BITS, PROT_READ, MAP_SHARED, map, 0);
	unsigned int fills = 0;

	if (entries == MAP_FAILED)
		err(1, "cannot read the cache");
	for (size_t i = 0; i < 1U << CACHE_BITS; i++)
		fills += entries[i].version / 2;
	printf("%u\n", fills);
	return 0;
}
