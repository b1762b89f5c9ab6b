#include "cli/undo/patch.h"

#include <sys/socket.h>
#include <sys/wait.h>

#include "base/escape.h"
#include "base/program.h"
#include "undo/changes/contents.h"

#define NO_OBJECT "0000000000000000000000000000000000000000"

/* A mode of 0 stands for no file. */
struct sides {
	unsigned int modes[2];
	struct buf contents[2];
};

static void sides_clear(struct sides *sides)
{
	buf_clear(&sides->contents[0]);
	buf_clear(&sides->contents[1]);
}

static int patcher_start(struct patcher *patcher, struct diag *diag)
{
	_cleanup_close_ int program = program_open(PATCH_PROGRAM, diag);
	int ends[2];

	if (program < 0)
		return program;
	if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ||
	    (patcher->helper = fork()) < 0)
		return diag_set_errno(diag, -errno, "cannot start " PATCH_PROGRAM);
	if (patcher->helper == 0) {
		if (dup2(ends[1], STDIN_FILENO) >= 0 && dup2(ends[1], STDOUT_FILENO) >= 0)
			fexecve(program, (char *[]){ PATCH_PROGRAM, NULL }, (char *[]){ NULL });
		_exit(EXIT_FAILURE);
	}
	close(ends[1]);
	patcher->link = ends[0];
	return 0;
}

void patcher_clear(struct patcher *patcher)
{
	if (patcher->helper <= 0)
		return;
	close(patcher->link);
	waitpid(patcher->helper, NULL, 0);
}

static bool link_send(int link, const void *bytes, size_t length)
{
	return !length || send(link, bytes, length, MSG_NOSIGNAL) == (ssize_t)length;
}

static bool link_receive(int link, void *bytes, size_t length)
{
	return !length || recv(link, bytes, length, MSG_WAITALL) == (ssize_t)length;
}

static int patcher_compare(struct patcher *patcher, const struct sides *sides, enum patch_form form,
			   struct patch_result *result, struct buf *hunks, struct diag *diag)
{
	const struct buf *old = &sides->contents[0], *new = &sides->contents[1];
	const struct patch_job job = { { old->count, new->count }, form };
	int r = patcher->helper ? 0 : patcher_start(patcher, diag);

	if (r < 0)
		return -ECANCELED;
	if (link_send(patcher->link, &job, sizeof(job)) &&
	    link_send(patcher->link, old->at, old->count) &&
	    link_send(patcher->link, new->at, new->count) &&
	    link_receive(patcher->link, result, sizeof(*result))) {
		vec_reserve(hunks, result->length + 1);
		hunks->at[hunks->count = result->length] = '\0';
		if (link_receive(patcher->link, hunks->at, result->length))
			return 0;
	}
	return diag_set(diag, -ECANCELED, PATCH_PROGRAM " has failed");
}

/* Git knows regular files, with one bit of their mode, and links. */
static unsigned int git_mode(mode_t mode)
{
	return S_ISLNK(mode)  ? S_IFLNK :
	       !S_ISREG(mode) ? 0 :
				S_IFREG | (mode & S_IXUSR ? 0755 : 0644);
}

static int sides_read(struct changes *changes, const struct change *change, struct sides *ret)
{
	ret->modes[0] = git_mode(change->state.mode);
	ret->modes[1] = git_mode(change->now.mode);
	if (ret->modes[0] == ret->modes[1] && (!ret->modes[0] || !change->has_other_contents))
		return -ENODATA;
	for (int i = 0; i < 2 && change->has_other_contents; i++) {
		_cleanup_(extent_close) struct extent extent = EXTENT_CLOSED;
		int r;

		if (!ret->modes[i])
			continue;
		r = (i ? change_open_new : change_open_old)(changes, change, &extent);
		r = r					  ?:
			    extent.size > PATCH_MAX_BYTES ? -EFBIG :
							    extent_read(&extent, &ret->contents[i]);
		if (r < 0)
			return r;
	}
	return 0;
}

int patcher_count(struct patcher *patcher, const struct change *change, struct patch_result *ret,
		  struct diag *diag)
{
	_cleanup_(sides_clear) struct sides sides = { 0 };
	_cleanup_(buf_clear) struct buf hunks = { 0 };

	return sides_read(patcher->changes, change, &sides) ?:
		       patcher_compare(patcher, &sides, PATCH_TEXT, ret, &hunks, diag);
}

/* Whether a terminal could take some of the bytes for a command, or hide a line by them. */
static bool has_controls(const struct buf *contents)
{
	for (size_t i = 0; i < contents->count; i++) {
		unsigned char byte = contents->at[i], next = contents->at[i + 1];

		if ((byte < ' ' && byte != '\t' && byte != '\n' && byte != '\f' &&
		     !(byte == '\r' && next == '\n')) ||
		    (byte == 0xc2 && next >= 0x80 && next <= 0x9f))
			return true;
	}
	return false;
}

/* Git reads a name in C's quotes. A name that needs them is left as plain ASCII. */
static char *name_quote(const char *prefix, const char *name)
{
	_cleanup_free_ char *shown = escape_terminal(name);
	struct buf text = { 0 };

	name += *name == '/';
	if (streq(shown + (*shown == '/'), name) && !strpbrk(name, "\"\\ "))
		return xasprintf("%s%s", prefix, name);
	buf_addf(&text, "\"%s", prefix);
	for (const unsigned char *at = (const void *)name; *at; at++)
		buf_addf(&text,
			 *at < ' ' || *at > '~'	   ? "\\%03o" :
			 *at == '"' || *at == '\\' ? "\\%c" :
						     "%c",
			 *at);
	buf_add_char(&text, '"');
	return buf_take(&text);
}

/* Tabs stay, and the carriage return of a line's end goes. */
static void patcher_print_line(const struct patcher *patcher, char *line, size_t length,
			       bool is_header)
{
	const char *colour = is_header	  ? "1" :
			     *line == '+' ? "32" :
			     *line == '-' ? "31" :
			     *line == '@' ? "36" :
					    NULL;

	if (colour && patcher->has_colour)
		fprintf(patcher->out, "\033[%sm", colour);
	line[length - (length && line[length - 1] == '\r')] = '\0';
	for (char *at = line; at < line + length; at++) {
		size_t plain = strcspn(at, "\t");
		_cleanup_free_ char *piece = xstrndup(at, plain), *shown = escape_terminal(piece);

		at += plain;
		fprintf(patcher->out, "%s%s", shown,
			*at		       ? "\t" :
			at + 1 < line + length ? "\\x00" :
						 "");
	}
	fputs(colour && patcher->has_colour ? "\033[0m\n" : "\n", patcher->out);
}

static void patcher_write(const struct patcher *patcher, struct buf *text, bool is_header)
{
	if (!patcher->is_for_terminal) {
		fwrite(text->at ?: "", 1, text->count, patcher->out);
		return;
	}
	for (char *line = text->at, *end;
	     line && (end = memchr(line, '\n', text->at + text->count - line)); line = end + 1)
		patcher_print_line(patcher, line, end - line, is_header);
}

static void header_add(struct buf *header, const struct sides *sides,
		       const struct patch_result *result, const char *name, bool has_hunks)
{
	_cleanup_free_ char *old = name_quote("a/", name), *new = name_quote("b/", name);
	const unsigned int *modes = sides->modes;

	buf_addf(header, "diff --git %s %s\n", old, new);
	if (!modes[0] || !modes[1])
		buf_addf(header, "%s file mode %o\n", modes[0] ? "deleted" : "new",
			 modes[0] | modes[1]);
	else if (modes[0] != modes[1])
		buf_addf(header, "old mode %o\nnew mode %o\n", modes[0], modes[1]);
	if (result->is_binary && has_hunks)
		buf_addf(header, "index %s..%s\n", modes[0] ? result->objects[0] : NO_OBJECT,
			 modes[1] ? result->objects[1] : NO_OBJECT);
	else if (result->is_binary)
		buf_addf(header, "Binary files %s and %s differ\n", modes[0] ? old : "/dev/null",
			 modes[1] ? new : "/dev/null");
	else if (has_hunks)
		buf_addf(header, "--- %s\n+++ %s\n", modes[0] ? old : "/dev/null",
			 modes[1] ? new : "/dev/null");
}

/* A patch may end up on a terminal too, so contents that could command one are encoded. */
static int patcher_print_sides(struct patcher *patcher, const struct sides *sides, const char *name,
			       struct diag *diag)
{
	_cleanup_(buf_clear) struct buf header = { 0 }, hunks = { 0 };
	bool encodes = has_controls(&sides->contents[0]) || has_controls(&sides->contents[1]);
	enum patch_form form = patcher->is_for_terminal ? PATCH_TEXT :
			       encodes			? PATCH_AS_BINARY :
							  PATCH_ANY;
	struct patch_result result = { 0 };
	int r = patcher_compare(patcher, sides, form, &result, &hunks, diag);

	if (r < 0)
		return r;
	header_add(&header, sides, &result, name, hunks.count);
	patcher_write(patcher, &header, true);
	patcher_write(patcher, &hunks, false);
	return 0;
}

int patcher_print(struct patcher *patcher, const struct change *change, const char *name,
		  struct diag *diag)
{
	_cleanup_(sides_clear) struct sides sides = { 0 };
	int r = sides_read(patcher->changes, change, &sides);

	if (r < 0)
		return r;
	if (!sides.modes[0] || !sides.modes[1] ||
	    S_ISLNK(sides.modes[0]) == S_ISLNK(sides.modes[1]))
		return patcher_print_sides(patcher, &sides, name, diag);
	/* To git, a file that becomes a link is removed and then added. */
	return patcher_print_sides(patcher, &(struct sides){ { sides.modes[0] }, { sides.contents[0] } }, name, diag) ?:
		       patcher_print_sides(patcher,
					   &(struct sides){ { 0, sides.modes[1] },
							    { [1] = sides.contents[1] } },
					   name, diag);
}
