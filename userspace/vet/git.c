#include "vet/git.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "base/io.h"
#include "config/parse/git_config.h"

/* A session can put a FIFO where git expects a file. */
#define GIT_SECONDS 30
#define NO_SUCH_SETTING 5
#define INDEX_VERSION_BYTE 7
#define INDEX_TRIES 20
#define INDEX_PAUSE_USEC 50000
#define NO_HOOKS "-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"

/* The user's PATH may lead into the workspace, and the variables of git to another repository. */
static char *const environment[] = { "PATH=/usr/local/bin:/usr/bin:/bin", "GIT_LITERAL_PATHSPECS=1",
				     "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", NULL };

_Noreturn static void git_exec(int directory, int output, char **words)
{
	int null = open("/dev/null", O_RDWR);
	sigset_t none;

	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	signal(SIGALRM, SIG_DFL);
	alarm(GIT_SECONDS);
	environ = (char **)environment;
	if (setsid() >= 0 && (directory < 0 ? chdir("/") : fchdir(directory)) == 0 &&
	    dup2(output, STDOUT_FILENO) >= 0 && dup2(null, STDIN_FILENO) >= 0 &&
	    dup2(null, STDERR_FILENO) >= 0)
		execvp(words[0], words);
	_exit(127);
}

/* Runs git with the arguments. Returns its exit status, or a negative errno. */
#define git_run(directory, out, ...) \
	run_words(directory, out, (const char *[]){ "git", NO_HOOKS, __VA_ARGS__, NULL })

static int run_words(int directory, struct buf *out, const char **words)
{
	_cleanup_close_ int output = memfd_create("git", MFD_CLOEXEC);
	siginfo_t end;
	pid_t pid = output < 0 ? -1 : fork();

	if (pid == 0)
		git_exec(directory, output, (char **)words);
	if (pid < 0 || TEMP_FAILURE_RETRY(waitid(P_PID, pid, &end, WEXITED)) < 0 ||
	    lseek(output, 0, SEEK_SET) < 0)
		return -errno;
	if (end.si_code != CLD_EXITED)
		return -ETIMEDOUT;
	return (out ? io_read_fd(output, CONTENTS_MAX_BYTES, out) : 0) ?: end.si_status;
}

/* Another git may hold the lock of the index for a moment. */
static bool index_set_flag(const struct vet_file *file, const char *flag)
{
	for (int tries = 0; tries < INDEX_TRIES; tries++) {
		if (git_run(file->directory, NULL, "update-index", flag, "--", file->name) == 0)
			return true;
		usleep(INDEX_PAUSE_USEC);
	}
	return false;
}

static void drop_carriage_returns(struct buf *text)
{
	size_t kept = 0;

	for (size_t i = 0; i < text->count; i++)
		if (text->at[i] != '\r')
			text->at[kept++] = text->at[i];
	text->count = kept;
}

bool git_index_has(const struct vet_file *file, const struct contents *contents)
{
	_cleanup_(contents_clear) struct contents indexed = { .mode = contents->mode };
	_cleanup_(contents_clear) struct contents wanted = contents_copy(contents);
	_cleanup_free_ char *name = xasprintf(":./%s", file->name);

	if (git_run(file->directory, &indexed.bytes, "cat-file", "blob", name) != 0)
		return false;
	drop_carriage_returns(&indexed.bytes);
	drop_carriage_returns(&wanted.bytes);
	return contents_equal(&indexed, &wanted);
}

static bool bytes_have_any(const char *bytes, size_t length, const struct strv *parts)
{
	vec_foreach(part, parts)
		if (memmem(bytes, length, *part, strlen(*part)))
			return true;
	return false;
}

/* Spares most launches the start of git. Version 4 and a split index do not hold whole names. */
static bool index_may_have(const char *index, const struct strv *parts)
{
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	_cleanup_close_ int fd = open(index, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd < 0 || io_read_fd(fd, CONTENTS_MAX_BYTES, &bytes) < 0)
		return fd >= 0;
	return bytes.count > INDEX_VERSION_BYTE &&
	       (bytes.at[INDEX_VERSION_BYTE] > 3 || memmem(bytes.at, bytes.count, "link\0", 5) ||
		bytes_have_any(bytes.at, bytes.count, parts));
}

int git_list_index(const char *tree, const char *index, const struct strv *parts, struct strv *out)
{
	_cleanup_(buf_clear) struct buf listed = { 0 };
	_cleanup_close_ int directory = -1;

	if (!index_may_have(index, parts))
		return 0;
	directory = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 || git_run(directory, &listed, "ls-files", "-vz") != 0)
		return -EIO;
	/* Each path follows a letter and a space: H if it is tracked, M if in conflict. */
	for (const char *at = listed.at; at && at < listed.at + listed.count; at += strlen(at) + 1)
		if ((startswith(at, "H ") || startswith(at, "M ")) && !strstr(at, "../") &&
		    bytes_have_any(at, strlen(at), parts))
			strv_add(out, at + 2);
	return 0;
}

bool git_skip_if_indexed(const struct vet_file *file, const struct contents *contents)
{
	return git_index_has(file, contents) && index_set_flag(file, "--skip-worktree");
}

void git_stop_skipping(const struct vet_file *file)
{
	_cleanup_(buf_clear) struct buf listed = { 0 };

	if (git_run(file->directory, &listed, "ls-files", "-t", "--", file->name) == 0 &&
	    listed.count && *listed.at == 'S')
		index_set_flag(file, "--no-skip-worktree");
}

/* Git inherits the descriptor. */
static int contents_share(const struct contents *contents, char **path)
{
	_cleanup_close_ int fd = memfd_create("contents", 0);

	*path = xasprintf("/proc/self/fd/%d", fd);
	return io_write_fd(fd, contents->bytes.at, contents->bytes.count) ?: TAKE_FD(fd);
}

int git_merge_contents(const struct contents *ours, const struct contents *base,
		       const struct contents *other, struct contents *ret)
{
	_cleanup_free_ char *first = NULL, *second = NULL, *third = NULL;
	_cleanup_close_ int a = contents_share(ours, &first), b = contents_share(base, &second);
	_cleanup_close_ int c = contents_share(other, &third);
	int status;

	*ret = (struct contents){ .mode = ours->mode };
	if (a < 0 || b < 0 || c < 0)
		return -ENOMEM;
	status =
		git_run(-1, &ret->bytes, "merge-file", "--stdout", "--quiet", first, second, third);
	return status == 0 ? 0 : -EBUSY;
}

static bool settings_have(const struct git_config *settings, const struct git_setting *wanted)
{
	vec_foreach(setting, settings)
		if (streq(setting->key, wanted->key) &&
		    streq(setting->value ?: "true", wanted->value ?: "true"))
			return true;
	return false;
}

static bool setting_change(const char *file, const struct git_setting *setting, bool is_wanted)
{
	const char *value = setting->value ?: "true";
	int status;

	if (is_wanted)
		return git_run(-1, NULL, "config", "-f", file, "--add", "--", setting->key,
			       value) == 0;
	status = git_run(-1, NULL, "config", "-f", file, "--fixed-value", "--unset-all", "--",
			 setting->key, value);
	return status == 0 || status == NO_SUCH_SETTING;
}

int git_merge_settings(const struct contents *ours, const struct contents *base,
		       const struct contents *other, const char *scratch, struct contents *ret)
{
	_cleanup_(git_config_clear) struct git_config now = { 0 }, old = { 0 }, new = { 0 };
	bool is_good = git_config_parse(other->bytes.at, other->bytes.count, &new) == 0 &&
		       git_config_parse(ours->bytes.at, ours->bytes.count, &now) == 0 &&
		       io_replace_file(scratch, 0600, ours->bytes.at, ours->bytes.count) == 0;

	git_config_parse(base->bytes.at, base->bytes.count, &old);
	vec_foreach(setting, &old)
		if (is_good && !settings_have(&new, setting))
			is_good = setting_change(scratch, setting, false);
	vec_foreach(setting, &new)
		if (is_good && !settings_have(&old, setting) && !settings_have(&now, setting))
			is_good = setting_change(scratch, setting, true);
	*ret = (struct contents){ .mode = ours->mode };
	is_good = is_good && io_read_file(AT_FDCWD, scratch, CONTENTS_MAX_BYTES, &ret->bytes) == 0;
	unlink(scratch);
	return is_good ? 0 : -EBUSY;
}
