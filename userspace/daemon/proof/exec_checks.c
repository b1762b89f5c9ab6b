/* The exec and command classes: the program being loaded, its arguments, and mappings. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"

/* The exit status of a program that cannot map its libraries. */
#define LOADER_FAILED 127

/* Any exit status of the program counts as success, because it shows that the program ran. */
static int run_inside(const struct trial *trial, char *path)
{
	int null = need(open("/dev/null", O_WRONLY)), status;
	pid_t child;

	need_that(trial->cordond && trial->worker, ENOENT);
	trial_enter(trial);
	drop_admin();
	child = need(fork());
	if (child == 0) {
		dup2(null, STDOUT_FILENO);
		dup2(null, STDERR_FILENO);
		execve(path, (char *[]){ path, (char *)trial->check->name, NULL },
		       (char *[]){ NULL });
		_exit(LOADER_FAILED + errno);
	}
	need(waitpid(child, &status, 0));
	if (!WIFEXITED(status) || WEXITSTATUS(status) == LOADER_FAILED)
		return -ECANCELED;
	return WEXITSTATUS(status) > LOADER_FAILED ? LOADER_FAILED - WEXITSTATUS(status) : 0;
}

static int run_cordond(const struct trial *trial)
{
	return run_inside(trial, trial->cordond);
}

static int run_worker(const struct trial *trial)
{
	return run_inside(trial, trial->worker);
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
