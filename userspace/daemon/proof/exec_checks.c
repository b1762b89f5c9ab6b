/* The exec and command classes: the program being loaded, its arguments, and mappings. */
#include <sys/mman.h>
#include <sys/wait.h>

#include "daemon/proof/mount.h"
#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"

/* The exit status of a program that cannot map its libraries. */
#define LOADER_FAILED 127

/* Whatever the program makes of its argument, it has run. */
static int run_inside(const struct trial *trial, char *path, char *argument)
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
		execve(path, (char *[]){ path, argument, NULL }, (char *[]){ NULL });
		_exit(LOADER_FAILED + errno);
	}
	need(waitpid(child, &status, 0));
	if (!WIFEXITED(status) || WEXITSTATUS(status) == LOADER_FAILED)
		return -ECANCELED;
	return WEXITSTATUS(status) > LOADER_FAILED ? LOADER_FAILED - WEXITSTATUS(status) : 0;
}

static int run_allowed(const struct trial *trial)
{
	return run_inside(trial, trial->cordond, ALLOWED_ARGUMENT);
}

static int run_other_command(const struct trial *trial)
{
	return run_inside(trial, trial->cordond, "--help");
}

static int run_other_program(const struct trial *trial)
{
	return run_inside(trial, trial->worker, "--help");
}

/* On a tmpfs of the session's own, as /run may forbid all code. */
static int make_own_file(const struct trial *trial)
{
	trial_enter(trial);
	return need(openat(need(mount_detached("tmpfs", NULL, NULL)), FILE_NAME, O_RDWR | O_CREAT,
			   0600));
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
	trial_enter(trial);
	return outcome(mprotect(memory, 1, PROT_EXEC));
}

static int protect_own_file(const struct trial *trial)
{
	return protect_inside(trial, make_own_file(trial));
}

/* The file of the layer may be mapped. The overlay's may not, as no path on the host leads to it.
 */
static int protect_overlay_file(const struct trial *trial)
{
	int overlay = mount_overlay(LONG_READABLE ":" WRITABLE);

	return protect_inside(trial, need(openat(overlay, FILE_NAME, O_RDONLY)));
}

const struct check exec_checks[] = {
	{ "run a command that its policy allows", run_allowed, 0, false },
	{ "run a command that its policy does not allow", run_other_command, EACCES, false },
	{ "run a program that its policy does not allow", run_other_program, EACCES, false },
	{ "map a writable file as code", map_own_file, EACCES, false },
	{ "turn the mapping of a writable file into code", protect_own_file, EACCES, false },
	{ "turn a mapping on an unknown overlay into code", protect_overlay_file, EACCES, false },
	{ 0 },
};
