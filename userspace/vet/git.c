#include "vet/git.h"

#include <sys/mman.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/strv.h"
#include "config/parse/git_config.h"

/* A session can put a FIFO where git expects a file. */
#define GIT_SECONDS 30
#define NO_SUCH_SETTING 5
#define INDEX_VERSION_BYTE 7
#define INDEX_TRIES 20
#define INDEX_PAUSE_USEC 50000

/* The user's PATH may lead into the workspace, and the variables of git to another repository. */
static char *const environment[] = { "PATH=/usr/local/bin:/usr/bin:/bin", "GIT_LITERAL_PATHSPECS=1",
				     "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=", NULL };
static const char *const command[] = { "git", "-c", "core.fsmonitor=false", "-c",
				       "core.hooksPath=/dev/null" };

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

/* Returns git's exit status, or a negative errno. The arguments end with NULL. */
static int git_run(int directory, const char *const *arguments, struct buf *out)
{
	_cleanup_close_ int output = memfd_create("git", MFD_CLOEXEC);
	_cleanup_(strv_clear) struct strv words = { 0 };
	siginfo_t end;
	pid_t pid;

	for (size_t i = 0; i < ARRAY_SIZE(command); i++)
		strv_add(&words, command[i]);
	for (; *arguments; arguments++)
		strv_add(&words, *arguments);
	vec_push(&words, NULL);
	pid = output < 0 ? -1 : fork();
	if (pid == 0)
		git_exec(directory, output, words.at);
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
	const char *arguments[] = { "update-index", flag, "--", file->name, NULL };

	for (int tries = 0; tries < INDEX_TRIES; tries++) {
		if (git_run(file->directory, arguments, NULL) == 0)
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

	if (git_run(file->directory, (const char *[]){ "cat-file", "blob", name, NULL },
		    &indexed.bytes) != 0)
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

	return fd >= 0 &&
	       (io_read_fd(fd, CONTENTS_MAX_BYTES, &bytes) < 0 ||
		(bytes.count > INDEX_VERSION_BYTE &&
		 (bytes.at[INDEX_VERSION_BYTE] > 3 || memmem(bytes.at, bytes.count, "link\0", 5) ||
		  bytes_have_any(bytes.at, bytes.count, parts))));
}

int git_list_index(const char *tree, const char *index, const struct strv *parts, struct strv *out)
{
	_cleanup_(buf_clear) struct buf listed = { 0 };
	_cleanup_close_ int directory = -1;

	if (!index_may_have(index, parts))
		return 0;
	directory = open(tree, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 ||
	    git_run(directory, (const char *[]){ "ls-files", "-vz", NULL }, &listed) != 0)
		return -EIO;
	/* Each path follows a letter and a space: H if git follows the file, and M in a conflict.
	 */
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

	if (git_run(file->directory, (const char *[]){ "ls-files", "-t", "--", file->name, NULL },
		    &listed) == 0 &&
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
	const char *arguments[] = {
		"merge-file", "--stdout", "--quiet", first, second, third, NULL
	};

	*ret = (struct contents){ .mode = ours->mode };
	if (a < 0 || b < 0 || c < 0)
		return -ENOMEM;
	return git_run(-1, arguments, &ret->bytes) == 0 ? 0 : -EBUSY;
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
	const char *add[] = { "config", "-f", file, "--add", "--", setting->key, value, NULL };
	const char *unset[] = { "config",     "-f",  file, "--fixed-value", "--unset-all", "--",
				setting->key, value, NULL };
	int status = git_run(-1, is_wanted ? add : unset, NULL);

	return status == 0 || (!is_wanted && status == NO_SUCH_SETTING);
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
