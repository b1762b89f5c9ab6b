#include "undo/saver/doorbell.h"

#include <sys/mman.h>

#include "base/libc.h"

/* The first two pages have the two positions. No record is read, so libbpf is not needed. */
int doorbell_open(int fd, struct doorbell *ret)
{
	long page = sysconf(_SC_PAGESIZE);

	ret->consumed = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	ret->produced = mmap(NULL, page, PROT_READ, MAP_SHARED, fd, page);
	return ret->consumed == MAP_FAILED || ret->produced == MAP_FAILED ? -errno : 0;
}

void doorbell_silence(const struct doorbell *doorbell)
{
	__atomic_store_n(doorbell->consumed, __atomic_load_n(doorbell->produced, __ATOMIC_ACQUIRE),
			 __ATOMIC_RELEASE);
}
