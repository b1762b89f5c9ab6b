/*
 * argument-race PROGRAM BEFORE AFTER: runs PROGRAM with one argument, which a second thread
 * rewrites just after the kernel has copied it. The kernel copies argv[0] last, so that lies in a
 * missing page, and the thread acts on the fault. It needs vm.unprivileged_userfaultfd=1.
 */
#include <err.h>
#include <fcntl.h>
#include <linux/userfaultfd.h>
#include <pthread.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "base/cleanup.h"

struct race {
	char argument[64];
	const char *after;
	int faults;
	struct uffdio_range page;
};

static void *rewrite(void *context)
{
	struct race *race = context;
	struct uffd_msg fault;

	if (read(race->faults, &fault, sizeof(fault)) < 0)
		err(1, "read");
	snprintf(race->argument, sizeof(race->argument), "%s", race->after);
	if (ioctl(race->faults, UFFDIO_ZEROPAGE, &(struct uffdio_zeropage){ .range = race->page }) <
	    0)
		err(1, "UFFDIO_ZEROPAGE");
	return NULL;
}

int main(int argc, char **argv)
{
	size_t page = getpagesize();
	char *name = mmap(NULL, page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct race race = { .page = { (uintptr_t)name, page } };
	struct uffdio_register missing = { .range = race.page,
					   .mode = UFFDIO_REGISTER_MODE_MISSING };
	pthread_t thread;

	if (argc != 4)
		errx(2, "usage: argument-race PROGRAM BEFORE AFTER");
	snprintf(race.argument, sizeof(race.argument), "%s", argv[2]);
	race.after = argv[3];
	race.faults = (int)syscall(SYS_userfaultfd, O_CLOEXEC);
	if (name == MAP_FAILED ||
	    ioctl(race.faults, UFFDIO_API, &(struct uffdio_api){ .api = UFFD_API }) < 0 ||
	    ioctl(race.faults, UFFDIO_REGISTER, &missing) < 0 ||
	    pthread_create(&thread, NULL, rewrite, &race) != 0)
		err(1, "cannot set up the fault");
	execv(argv[1], (char *[]){ name, race.argument, NULL });
	err(126, "%s", argv[1]);
}
