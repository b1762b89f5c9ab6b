/* What cordon mode lists as still open for writing, with this process as the session. */
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>

#include "base/buf.h"
#include "cli/common/writers.h"
#include "support/layered.h"
#include "support/rows.h"

#define PAGE 4096

/* The names of the files in the playground's workspace or in memory, each with how it is held. */
static char *listed(void)
{
	_cleanup_(layers_clear) struct layers layers = { 0 };
	_cleanup_(writers_clear) struct writers writers = { 0 };
	_cleanup_(judge_clear) struct judge judge = { 0 };
	struct diag diag = { 0 };
	struct buf out = { 0 };

	layered_add(&(struct layered_session){ .own = "extends: none\nwrite: {allow: spared}" },
		    NULL, &layers);
	assert_int_equal(judge_init(&layers.at[0].policy, &judge, &diag), 0);
	writers_add(&writers, getpid(), &judge);
	assert_int_equal(writers.hidden.count, 0);
	vec_foreach(writer, &writers.list) {
		/* What the test's runner passed in. */
		if (writer->fd != WRITER_MAPPING && !(fcntl(writer->fd, F_GETFD) & FD_CLOEXEC))
			continue;
		assert_string_equal(writer->program, "test_writers");
		buf_addf(&out, "%s:%s ", writer->fd == WRITER_MAPPING ? "map" : "fd",
			 basename(writer->path));
	}
	return buf_take(&out);
}

static int hold(const char *path, int flags)
{
	int fd = open(path, flags | O_CLOEXEC, 0600);

	assert_true(fd >= 0);
	return fd;
}

static void test_descriptors(void **state)
{
	int fds[11];

	playground_reset("mkdir spared; touch r w rw gone 'odd\nname' spared/w; mkfifo fifo");
	fds[0] = hold("w", O_WRONLY | O_APPEND);
	fds[1] = hold("rw", O_RDWR);
	fds[2] = hold("odd\nname", O_WRONLY);
	fds[3] = hold("fifo", O_RDWR);
	fds[4] = hold("r", O_RDONLY);
	fds[5] = hold("gone", O_WRONLY);
	fds[6] = hold("spared/w", O_WRONLY);
	fds[7] = hold("/dev/null", O_WRONLY);
	fds[8] = memfd_create("memory", MFD_CLOEXEC);
	assert_int_equal(pipe2(fds + 9, O_CLOEXEC), 0);
	assert_int_equal(unlink("gone"), 0);

	layered_assert(listed(), "fd:w fd:rw fd:odd\nname fd:fifo ");
	for (size_t i = 0; i < ARRAY_SIZE(fds); i++)
		close(fds[i]);
	layered_assert(listed(), "");
}

static void test_mappings(void **state)
{
	static const struct {
		int open, protection, flags;
		const char *path;
		const char *listed;
	} cases[] = {
		{ O_RDWR, PROT_WRITE, MAP_SHARED, "a b", "map:a b " },
		{ O_RDWR, PROT_READ, MAP_SHARED, "a b", "map:a b " },
		{ O_RDONLY, PROT_READ, MAP_SHARED, "a b", "" },
		{ O_RDWR, PROT_WRITE, MAP_PRIVATE, "a b", "" },
		{ O_RDWR, PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, "a b", "" },
		{ O_RDWR, PROT_WRITE, MAP_SHARED, "spared", "" },
	};

	playground_reset("truncate -s 4096 'a b' spared");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		int fd = hold(cases[i].path, cases[i].open);
		void *map = mmap(NULL, PAGE, cases[i].protection, cases[i].flags, fd, 0);

		assert_true(map != MAP_FAILED);
		close(fd);
		layered_assert(listed(), cases[i].listed);
		munmap(map, PAGE);
	}
}

static void *open_apart(void *barrier)
{
	if (unshare(CLONE_FILES) == 0)
		hold("apart", O_WRONLY | O_CREAT);
	pthread_barrier_wait(barrier);
	pthread_barrier_wait(barrier);
	return NULL;
}

static void test_thread_with_own_descriptors(void **state)
{
	pthread_barrier_t barrier;
	pthread_t thread;
	char *text;

	playground_reset(NULL);
	pthread_barrier_init(&barrier, NULL, 2);
	assert_int_equal(pthread_create(&thread, NULL, open_apart, &barrier), 0);
	pthread_barrier_wait(&barrier);
	text = listed();
	pthread_barrier_wait(&barrier);
	pthread_join(thread, NULL);
	layered_assert(text, "fd:apart ");
}

static void test_unseen_processes(void **state)
{
	_cleanup_(writers_clear) struct writers writers = { 0 };

	/* One that has ended, and one in another pid namespace. */
	writers_add(&writers, INT32_MAX, NULL);
	assert_int_equal(writers.hidden.count, 0);
	writers_add(&writers, 0, NULL);
	assert_int_equal(writers.hidden.count, 1);
	assert_int_equal(writers.list.count, 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_descriptors),
		cmocka_unit_test(test_mappings),
		cmocka_unit_test(test_thread_with_own_descriptors),
		cmocka_unit_test(test_unseen_processes),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
