#include "cli/heap.h"

#include <sys/mman.h>

#define UNIT_BYTES 16
#define UNITS (HEAP_BYTES / UNIT_BYTES)
#define IN_USE 0x8000
/* The kernel provides so much at once, for less than a fault on each page would cost. */
#define STEP_BYTES (16U << 10)

_Static_assert(UNIT_BYTES % _Alignof(max_align_t) == 0, "a block can hold any type");
_Static_assert(UNITS <= IN_USE, "a note can hold the number of any unit");

static char memory[HEAP_BYTES] __attribute__((aligned(4096)));
/*
 * The note on a block's first unit is IN_USE with its length in units, or else the next free block
 * of that length. Unit 0 ends a list. No note lies in a block, so a write through a stale pointer
 * cannot decide where a later block lies.
 */
static uint16_t notes[UNITS];
static uint16_t first_free[HEAP_BLOCK_MAX_BYTES / UNIT_BYTES + 1];
static size_t next_unit = 1, ready_units;

static void *block_use(size_t unit, size_t length)
{
	notes[unit] = IN_USE | length;
	return memory + unit * UNIT_BYTES;
}

static void *block_make(size_t length)
{
	size_t unit = next_unit;

	next_unit += length;
	return block_use(unit, length);
}

/* If the advice fails, as it may where pages are larger, each page comes with its first use. */
__attribute__((noinline)) static void *block_make_in_next_step(size_t size, size_t length)
{
	int saved = errno;

	if (ready_units == UNITS)
		return __real_malloc(size);
	madvise(memory + ready_units * UNIT_BYTES, STEP_BYTES, MADV_POPULATE_WRITE);
	errno = saved;
	ready_units += STEP_BYTES / UNIT_BYTES;
	return block_make(length);
}

void *__wrap_malloc(size_t size)
{
	size_t length = (size + UNIT_BYTES - 1) / UNIT_BYTES, unit;

	if (!size || size > HEAP_BLOCK_MAX_BYTES)
		return __real_malloc(size);
	unit = first_free[length];
	if (!unit)
		return next_unit + length <= ready_units ? block_make(length) :
							   block_make_in_next_step(size, length);
	first_free[length] = notes[unit];
	return block_use(unit, length);
}

static size_t block_offset(const void *block)
{
	return (uintptr_t)block - (uintptr_t)memory;
}

static size_t length_at(size_t offset)
{
	if (offset % UNIT_BYTES || !(notes[offset / UNIT_BYTES] & IN_USE))
		abort();
	return notes[offset / UNIT_BYTES] - IN_USE;
}

void __wrap_free(void *block)
{
	size_t offset = block_offset(block), length;

	if (offset >= HEAP_BYTES) {
		if (block)
			__real_free(block);
		return;
	}
	length = length_at(offset);
	notes[offset / UNIT_BYTES] = first_free[length];
	first_free[length] = offset / UNIT_BYTES;
}

void *__wrap_realloc(void *block, size_t size)
{
	size_t offset = block_offset(block), old_size;
	void *larger;

	if (offset >= HEAP_BYTES)
		return __real_realloc(block, size);
	old_size = length_at(offset) * UNIT_BYTES;
	if (size <= old_size)
		return block;
	larger = __wrap_malloc(size);
	if (larger) {
		memcpy(larger, block, old_size);
		__wrap_free(block);
	}
	return larger;
}
