/* The heap of small blocks. In a test the linker wraps nothing, so this stands in for it. */
#include <sys/wait.h>

#include "cli/heap.h"
#include "support/rows.h"

#define BLOCKS 4000

static size_t real_blocks;

void *__real_malloc(size_t size)
{
	real_blocks++;
	return malloc(size);
}

void *__real_realloc(void *block, size_t size)
{
	real_blocks += !block;
	return realloc(block, size);
}

void __real_free(void *block)
{
	real_blocks--;
	free(block);
}

static void test_a_freed_block_is_used_again(void **state)
{
	void *block = __wrap_malloc(20);

	__wrap_free(block);
	assert_ptr_equal(__wrap_malloc(30), block);
	assert_int_equal(real_blocks, 0);
	__wrap_free(block);
	__wrap_free(NULL);
}

static void test_blocks_keep_their_contents_beyond_a_full_heap(void **state)
{
	static unsigned char *blocks[BLOCKS];
	static size_t sizes[BLOCKS];
	unsigned int seed = 1;
	size_t small_but_real = 0;

	for (int step = 0; step < 20 * BLOCKS; step++) {
		size_t i = rand_r(&seed) % BLOCKS, before = real_blocks;
		size_t size = 1 + rand_r(&seed) % (HEAP_BLOCK_MAX_BYTES + 40);

		if (rand_r(&seed) % 2) {
			for (size_t at = 0; at < sizes[i]; at++)
				assert_int_equal(blocks[i][at], i & 0xff);
			__wrap_free(blocks[i]);
			blocks[i] = __wrap_malloc(size);
			small_but_real += size <= HEAP_BLOCK_MAX_BYTES && real_blocks > before;
		} else {
			blocks[i] = __wrap_realloc(blocks[i], size);
			for (size_t at = 0; at < MIN(size, sizes[i]); at++)
				assert_int_equal(blocks[i][at], i & 0xff);
		}
		assert_int_equal((uintptr_t)blocks[i] % _Alignof(max_align_t), 0);
		memset(blocks[i], (int)i, sizes[i] = size);
	}
	assert_true(small_but_real > 0);
	for (size_t i = 0; i < BLOCKS; i++)
		__wrap_free(blocks[i]);
	assert_int_equal(real_blocks, 0);
}

static void assert_free_aborts(void *block)
{
	pid_t child = fork();
	int status;

	if (child == 0) {
		signal(SIGABRT, SIG_DFL);
		__wrap_free(block);
		_exit(0);
	}
	assert_int_equal(waitpid(child, &status, 0), child);
	assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
}

static void test_a_wrong_free_aborts(void **state)
{
	char *block = __wrap_malloc(64);

	assert_free_aborts(block + 1);
	assert_free_aborts(block + 16);
	__wrap_free(block);
	assert_free_aborts(block);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_a_freed_block_is_used_again),
		cmocka_unit_test(test_a_wrong_free_aborts),
		cmocka_unit_test(test_blocks_keep_their_contents_beyond_a_full_heap),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
