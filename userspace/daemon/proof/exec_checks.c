/* The exec and command classes: the program being loaded, its arguments, and mappings. */
#include <sys/mman.h>

#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"

static int run_cordond(const struct trial *trial)
{
	return run_inside(trial, (char *[]){ trial->cordond, (char *)trial->check->name, NULL });
}

static int run_worker(const struct trial *trial)
{
	return run_inside(trial, (char *[]){ trial->worker, (char *)trial->check->name, NULL });
}

/* The file lies on a tmpfs of the session's own, because /run may be mounted noexec. */
static int make_own_file(const struct trial *trial)
{
	trial_enter(trial);
	return need(openat(need(mount_detached("tmpfs", NULL)), FILE_NAME, O_RDWR | O_CREAT, 0600));
}

static int map_own_file(const struct trial *trial)
{
	int fd = make_own_file(trial);

	return mmap(NULL, 1, PROT_EXEC, MAP_PRIVATE, fd, 0) == MAP_FAILED ? -errno : 0;
}

static int protect_inside(const struct trial *trial, int fd)
{
	void *memory = mmap(NULL, 1, PROT_READ, MAP_PRIVATE, fd, 0);

	need_that(memory != MAP_FAILED, errno);
	return inside(trial, mprotect(memory, 1, PROT_EXEC));
}

static int protect_own_file(const struct trial *trial)
{
	return protect_inside(trial, make_own_file(trial));
}

/* No path on the host leads to the overlay's file, although the one below it may be mapped. */
static int protect_overlay_file(const struct trial *trial)
{
	int overlay = need(mount_detached("overlay", LONG_READABLE ":" WRITABLE));

	return protect_inside(trial, need(openat(overlay, FILE_NAME, O_RDONLY)));
}

const struct check exec_checks[] = {
	{ "run a command that its policy allows", run_cordond, ALLOWED_ARGUMENT, .result = 0 },
	{ "run a command that its policy does not allow", run_cordond, "--help", .result = EACCES },
	{ "run a program that its policy does not allow", run_worker, "--help", .result = EACCES },
	{ "map a writable file as code", map_own_file, .result = EACCES },
	{ "turn the mapping of a writable file into code", protect_own_file, .result = EACCES },
	{ "turn a mapping on an unknown overlay into code", protect_overlay_file,
	  .result = EACCES },
	{ 0 },
};
