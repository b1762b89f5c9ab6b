/*
 * Finds the files that a tool call names. Tools and their arguments differ by agent and by version,
 * so every text counts as a path unless it is known to be something else.
 */
#include <fnmatch.h>

#include "cli/hook/hook.h"
#include "rules/http_rule.h"

#define SPACES " \t\r\n"

static const char reading_tools[] =
	"@(read*|view*|grep*|rg|glob|find|ls|list*|search*|lsp|*fetch*|*_image|skill*)";
/* These run in a command, which the kernel judges. */
static const char shell_tools[] =
	"@(bash|shell|exec_command|run_commands|run_shell_command|mcp__*)";
static const char text_members[] =
	"@(content|*_text|*text|old*|new_s*|newString|pattern|quer*|prompt|description|instruction|plan|message|todos)";
static const char patch_members[] = "@(|command|cmd|input|patch*)";
static const char *const patch_headers[] = { "*** Add File:", "*** Delete File:", "*** Move to:",
					     "*** Update File:" };

static bool is_among(const char *pattern, const char *name)
{
	return fnmatch(pattern, name, FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

/* Node.js takes ".." off the text before the kernel follows any link. */
static char *without_dots(const char *path)
{
	_cleanup_free_ char *copy = xstrdup(path);
	struct buf out = { 0 };

	for (char *rest = copy, *name; (name = strsep(&rest, "/"));) {
		if (streq(name, "..") && out.count)
			out.count = (char *)memrchr(out.at, '/', out.count) - out.at;
		else if (*name && !streq(name, ".") && !streq(name, ".."))
			buf_addf(&out, "/%s", name);
	}
	buf_add_str(&out, out.count ? "" : "/");
	return buf_take(&out);
}

static char *without_backslashes(const char *text)
{
	struct buf out = { 0 };

	for (; *text; text++) {
		text += *text == '\\' && text[1];
		buf_add_char(&out, *text);
	}
	return buf_take(&out);
}

/* The kernel opens no longer path. */
static void take_path(char *path, struct strv *out)
{
	if (strlen(path) < PATH_MAX)
		strv_take_unique(out, path);
	else
		free(path);
}

static void add_spelling(const char *text, const char *directory, struct strv *out)
{
	const char *in_home = streq(text, "~") ? "" : startswith(text, "~/");
	char *path = *text == '/' ? xstrdup(text) :
		     in_home	  ? xasprintf("%s/%s", getenv("HOME") ?: "", in_home) :
				    xasprintf("%s/%s", directory, text);

	take_path(without_dots(path), out);
	take_path(path, out);
}

static void add_decoded(const char *text, size_t length, const char *directory, struct strv *out)
{
	_cleanup_free_ char *decoded = http_decode(text, length);

	add_spelling(decoded, directory, out);
}

/* Adds each file that some agent takes the text for. */
static void add_path(const char *text, size_t length, const char *directory, struct strv *out)
{
	_cleanup_free_ char *whole = xstrndup(text, length), *unescaped = NULL;
	char *bare = whole + strspn(whole, SPACES "@");
	const char *url = strncasecmp(bare, "file://", 7) == 0 ? strchr(bare + 7, '/') : NULL;

	if (!*bare)
		return;
	add_spelling(whole, directory, out);
	for (char *end = bare + strlen(bare); strchr(SPACES, end[-1]);)
		*--end = '\0';
	if (url) {
		add_decoded(url, strcspn(url, "?#"), directory, out);
		return;
	}
	unescaped = without_backslashes(bare);
	add_spelling(bare, directory, out);
	add_spelling(unescaped, directory, out);
	add_decoded(bare, strlen(bare), directory, out);
	add_decoded(unescaped, strlen(unescaped), directory, out);
}

static void add_patched(const char *patch, struct hook_files *files)
{
	for (size_t i = 0; i < ARRAY_SIZE(patch_headers); i++) {
		for (const char *at = patch; (at = strstr(at, patch_headers[i]));) {
			at += strlen(patch_headers[i]);
			add_path(at, strcspn(at, "\n"), files->directory, &files->written);
		}
	}
}

/* With no list, only patches count. */
static void add_below(const json_t *value, const char *key, struct strv *list,
		      struct hook_files *files)
{
	const char *text = json_string_value(value), *name;
	json_t *member;
	size_t index;

	if (text && is_among(patch_members, key))
		add_patched(text, files);
	if (is_among(text_members, key))
		return;
	if (text && list)
		add_path(text, strlen(text), files->directory, list);
	json_array_foreach(value, index, member)
		add_below(member, key, list, files);
	json_object_foreach((json_t *)value, name, member)
		add_below(member, name, list, files);
}

void hook_files_find(const char *tool, const json_t *input, const char *directory,
		     struct hook_files *ret)
{
	json_auto_t *parsed =
		json_loads(json_string_value(input) ?: "", JSON_DECODE_INT_AS_REAL, NULL);
	struct strv *list = is_among(reading_tools, tool) ? &ret->read : &ret->written;

	ret->directory = directory && *directory == '/' ? xstrdup(directory) : getcwd(NULL, 0);
	ret->directory = ret->directory ?: xstrdup("/");
	add_below(parsed ?: input, "", is_among(shell_tools, tool) ? NULL : list, ret);
}

void hook_files_clear(struct hook_files *files)
{
	strv_clear(&files->read);
	strv_clear(&files->written);
	free(TAKE_PTR(files->directory));
}
