#include "secrets/source.h"

#include <sys/wait.h>

#include "base/io.h"
#include "base/path.h"
#include "config/workspace/links.h"
#include "secrets/capture.h"

#define KEY_MAX_BYTES (16U << 10)
#define SCRIPT_LINE_BYTES 256
#define DEFAULT_PATH "/usr/local/bin:/usr/bin:/bin"
/* These lie between the paths in a variable or in a word, as in "--require=/a" or "cat </a". */
#define BETWEEN_PATHS ":=,; \t\n'\"<>|&()"

struct reader {
	const struct credential *credential;
	const struct credential_source *source;
	struct links links;
	/* For a command, these have only what no session could have written. */
	char *program;
	struct strv environment;
	struct strv dropped;
};

static struct links links_of(const struct plan *plan)
{
	struct links links = { &plan->found, .writable = plan->writable };

	/* Such a session can write the user's shell profile too, so no place would be left. */
	links.writable.defaults[CLASS_WRITE] = VERDICT_DENY;
	return links;
}

static void reader_init(const struct plan *plan, size_t index, struct reader *ret)
{
	*ret = (struct reader){ &plan->credentials.at[index], &plan->credential_sources.at[index],
				.links = links_of(plan) };
}

static void reader_clear(struct reader *reader)
{
	free(reader->program);
	strv_clear(&reader->environment);
	strv_clear(&reader->dropped);
}

static bool is_suspect(const struct reader *reader, const char *path)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	if (trail_follow(path, &trail, &ignored) < 0)
		return true;
	vec_foreach(hop, &trail.hops)
		if (links_could_be_planted(&reader->links, hop->link))
			return true;
	return links_could_be_planted(&reader->links, trail.end);
}

bool source_is_suspect(const struct plan *plan, const char *path)
{
	return *path != '/' || is_suspect(&(struct reader){ .links = links_of(plan) }, path);
}

/* The first such path in a text, or NULL. The caller frees it. */
static char *find_suspect(const struct reader *reader, const char *text)
{
	for (size_t length; *text; text += length + (text[length] != '\0')) {
		const char *below_home = startswith(text, "~/") ?: startswith(text, "$HOME/");
		_cleanup_free_ char *path = NULL;

		length = strcspn(text, BETWEEN_PATHS);
		if (below_home)
			path = xasprintf("%s/%.*s", reader->links.workspace->home,
					 (int)(text + length - below_home), below_home);
		else if (*text == '/')
			path = xstrndup(text, length);
		if (path && is_suspect(reader, path))
			return TAKE_PTR(path);
	}
	return NULL;
}

/* A path may also have a space in it. */
static char *find_suspect_in_word(const struct reader *reader, const char *word)
{
	return *word == '/' && is_suspect(reader, word) ? xstrdup(word) :
							  find_suspect(reader, word);
}

static int refuse_suspect(const struct reader *reader, const char *path, struct diag *diag)
{
	diag_set_at(diag, reader->source->at,
		    "the credential %s depends on %s, which a session could have written",
		    reader->credential->name, path);
	return diag_fix(diag, -EPERM, "keep it where no session may write, or use 'env'");
}

static void keep_safe_path(struct reader *reader, struct strv *out)
{
	_cleanup_free_ char *copy = xstrdup(getenv("PATH") ?: DEFAULT_PATH);
	struct buf variable = { 0 };

	for (char *rest = copy, *directory; (directory = strsep(&rest, ":"));) {
		_cleanup_free_ char *inside = xasprintf("%s/program", directory);

		if (*directory != '/' || is_suspect(reader, inside))
			continue;
		buf_addf(&variable, "%s%s", out->count ? ":" : "PATH=", directory);
		strv_add(out, directory);
	}
	vec_push(&reader->environment,
		 out->count ? buf_take(&variable) : xstrdup("PATH=/dev/null"));
}

/* Variables such as GIT_DIR, GH_CONFIG_DIR and PYTHONPATH often point into the workspace. */
static void keep_safe_variables(struct reader *reader)
{
	for (char **variable = environ; *variable; variable++) {
		_cleanup_free_ char *name = xstrndup(*variable, strcspn(*variable, "="));
		const char *value = *variable + strlen(name) + !streq(name, *variable);
		_cleanup_free_ char *suspect = NULL;

		if (streq(name, "PATH") || streq(name, "PWD") || streq(name, "OLDPWD") ||
		    streq(name, "_"))
			continue;
		if (!streq(name, "HOME"))
			suspect = find_suspect_in_word(reader, value);
		if (suspect)
			strv_add(&reader->dropped, name);
		else
			strv_add(&reader->environment, *variable);
	}
}

static int check_interpreter(const struct reader *reader, struct diag *diag)
{
	_cleanup_close_ int fd = open(reader->program, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	_cleanup_free_ char *suspect = NULL;
	char line[SCRIPT_LINE_BYTES + 1] = "";

	if (fd < 0 || read(fd, line, SCRIPT_LINE_BYTES) < 0 || !startswith(line, "#!"))
		return 0;
	*strchrnul(line, '\n') = '\0';
	suspect = find_suspect(reader, line + strlen("#!"));
	return suspect ? refuse_suspect(reader, suspect, diag) : 0;
}

static int find_program(struct reader *reader, struct diag *diag)
{
	const char *name = reader->source->words.at[0];
	_cleanup_(strv_clear) struct strv directories = { 0 };

	keep_safe_path(reader, &directories);
	if (*name == '/')
		reader->program = xstrdup(name);
	for (size_t i = 0; i < directories.count && !reader->program; i++) {
		_cleanup_free_ char *path = xasprintf("%s/%s", directories.at[i], name);
		struct stat st;

		if (stat(path, &st) == 0 && S_ISREG(st.st_mode) && access(path, X_OK) == 0)
			reader->program = TAKE_PTR(path);
	}
	if (!reader->program) {
		diag_set_at(diag, reader->source->at,
			    "the credential %s needs '%s', which is in no directory of PATH that "
			    "sessions cannot write",
			    reader->credential->name, name);
		return diag_fix(diag, -ENOENT, "install it there, or give %s another 'from'",
				reader->credential->name);
	}
	if (is_suspect(reader, reader->program))
		return refuse_suspect(reader, reader->program, diag);
	return check_interpreter(reader, diag);
}

static int reader_check(struct reader *reader, struct diag *diag)
{
	const struct credential_source *source = reader->source;

	if (source->origin == FROM_ENV)
		return 0;
	vec_foreach(word, &source->words) {
		_cleanup_free_ char *suspect = find_suspect_in_word(reader, *word);

		if (suspect)
			return refuse_suspect(reader, suspect, diag);
	}
	return source->origin == FROM_COMMAND ? find_program(reader, diag) : 0;
}

int source_check(const struct plan *plan, size_t index, struct diag *diag)
{
	_cleanup_(reader_clear) struct reader reader;

	reader_init(plan, index, &reader);
	return reader_check(&reader, diag);
}

static int read_command(struct reader *reader, struct buf *out, struct diag *diag)
{
	_cleanup_(strv_clear) struct strv words = { 0 };
	_cleanup_(buf_clear) struct buf without = { 0 };
	_cleanup_free_ char *cause = NULL;
	int status;

	keep_safe_variables(reader);
	vec_push(&reader->environment, NULL);
	strv_add_all(&words, &reader->source->words);
	vec_push(&words, NULL);
	status = capture_output(reader->program, words.at, reader->environment.at, out);
	if (status == 0)
		return 0;
	cause = status == -EFBIG  ? xstrdup("it printed far more than a key") :
		status < 0	  ? xstrdup(strerror(-status)) :
		WIFEXITED(status) ? xasprintf("exit status %d", WEXITSTATUS(status)) :
				    xstrdup(strsignal(WTERMSIG(status)));
	vec_foreach(name, &reader->dropped)
		buf_addf(&without, "%s$%s", without.count ? ", " : "; it ran without ", *name);
	diag_set_at(diag, reader->source->at,
		    "cannot read the key of the credential %s, from %s: %s",
		    reader->credential->name, reader->credential->from, cause);
	return diag_fix(diag, -EIO,
			"log in, so that the command prints the key in any directory%s%s",
			without.at ?: "", without.count ? ", as sessions can write there" : "");
}

static int read_text(struct reader *reader, struct buf *out, struct diag *diag)
{
	const char *name = reader->source->words.at[0];
	int r;

	if (reader->source->origin == FROM_COMMAND)
		return read_command(reader, out, diag);
	if (reader->source->origin == FROM_ENV) {
		buf_add_str(out, reader->source->value ?: getenv(name) ?: "");
		return 0;
	}
	r = io_read_file(AT_FDCWD, name, CAPTURE_MAX_BYTES, out);
	if (r == 0)
		return 0;
	diag_set_at(diag, reader->source->at, "cannot read %s for the credential %s: %s", name,
		    reader->credential->name, strerror(-r));
	return diag_fix(diag, r, "put the key in that file, alone");
}

/* Editors on Windows put a byte order mark first. */
static char *find_key(const struct buf *text, const char **flaw)
{
	const char *start = startswith(text->at ?: "", "\xef\xbb\xbf") ?: text->at ?: "";
	const char *end = text->at ? text->at + text->count : start;

	start += strspn(start, " \t\r\n");
	while (end > start && isspace((unsigned char)end[-1]))
		end--;
	*flaw = end == start		    ? "is empty or unset" :
		end - start > KEY_MAX_BYTES ? "is too long" :
					      NULL;
	for (const char *at = start; at < end; at++)
		if (!isascii(*at) || !isprint(*at))
			*flaw = "has several lines, or a character that no header can hold";
	return *flaw ? NULL : xstrndup(start, end - start);
}

int source_read(const struct plan *plan, size_t index, char **ret, struct diag *diag)
{
	_cleanup_(reader_clear) struct reader reader;
	_cleanup_(buf_clear) struct buf text = { 0 };
	const char *flaw;
	int r;

	reader_init(plan, index, &reader);
	r = reader_check(&reader, diag) ?: read_text(&reader, &text, diag);
	if (r < 0)
		return r;
	*ret = find_key(&text, &flaw);
	if (*ret)
		return 0;
	diag_set_at(diag, reader.source->at, "the key of the credential %s, from %s, %s",
		    reader.credential->name, reader.credential->from, flaw);
	if (reader.credential->for_agent)
		return diag_fix(diag, -EINVAL,
				"correct it, or pass it as it is with --grant-env %s",
				reader.credential->name);
	if (reader.source->origin == FROM_ENV && !text.count)
		return diag_fix(diag, -EINVAL, "export %s before the launch",
				reader.source->words.at[0]);
	return diag_fix(diag, -EINVAL, "make that give the key alone, on one line");
}
