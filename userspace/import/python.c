#include "import/python.h"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/json.h"

#define PYTHON "python3"
#define MAX_ANSWER_BYTES (64U << 20)

static const struct {
	const char *name;
	const char *text;
} script[] = {
#include "to_json.inc"
};

/* -I keeps modules of the current directory, which may be a stranger's, from being loaded. */
static int run(const char *kind, const char *text, struct buf *answer)
{
	const char *arguments[] = { PYTHON, "-I", "-S", "-c", script->text, kind, NULL };
	_cleanup_close_ int input = memfd_create("input", MFD_CLOEXEC);
	_cleanup_close_ int output = memfd_create("output", MFD_CLOEXEC);
	int r = input < 0 || output < 0 ? -errno : io_write_fd(input, text, strlen(text));
	posix_spawn_file_actions_t actions;
	pid_t pid;

	if (r < 0)
		return r;
	lseek(input, 0, SEEK_SET);
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
	posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
	r = posix_spawnp(&pid, PYTHON, &actions, NULL, (char **)arguments, environ);
	posix_spawn_file_actions_destroy(&actions);
	if (r != 0)
		return -r;
	/* The answer tells whether it worked, also where SIGCHLD is ignored. */
	TEMP_FAILURE_RETRY(waitpid(pid, NULL, 0));
	lseek(output, 0, SEEK_SET);
	return io_read_fd(output, MAX_ANSWER_BYTES, answer);
}

static unsigned int number(const json_t *object, const char *key)
{
	return json_integer_value(json_object_get(object, key));
}

int python_parse(const char *kind, const char *file, const char *text, json_t **ret,
		 struct diag *diag)
{
	const char *language = streq(kind, "toml") ? "TOML" : "Starlark";
	_cleanup_(buf_clear) struct buf answer = { 0 };
	json_auto_t *object = NULL;
	int r = run(kind, text, &answer);

	if (r < 0 || !answer.count) {
		diag_set(diag, 0, "cannot read %s: " PYTHON ": %s", file,
			 r < 0 ? strerror(-r) : "it gave no answer");
		return diag_fix(diag, r ?: -EIO, "Codex's files need Python 3.11 or later in PATH");
	}
	object = json_loadb(answer.at, answer.count, 0, NULL);
	*ret = json_incref(json_object_get(object, "value"));
	if (*ret)
		return 0;
	diag_set_at(diag,
		    (struct position){ file, number(object, "line"), number(object, "column") },
		    "invalid %s: %s", language,
		    json_member_text(object, "error") ?:
			    "a value holds a NUL or an invalid character, or is too large");
	return diag_fix(diag, -EINVAL, "correct it, or name the file's real format with --from");
}
