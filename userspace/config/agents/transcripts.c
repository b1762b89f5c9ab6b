#include "config/agents/transcripts.h"

#include <glob.h>
#include <sodium.h>

#include "base/json.h"
#include "base/path.h"
#include "rules/pattern.h"

/* An agent cuts a longer name short, and adds a hash. */
#define NAME_BYTES 200
/* A transcript names its directory within so many bytes. */
#define CONTENT_HEAD_BYTES 2048
#define NAMED_HEAD_BYTES 65536
#define MAX_SPARED 2000

/* Adds the paths that match a glob, which is given in two parts. */
static void files_match(const char *start, const char *tail, struct strv *out)
{
	_cleanup_free_ char *pattern = xasprintf("%s%s", start, tail);
	glob_t found = { 0 };

	if (glob(pattern, 0, NULL, &found) == 0)
		strv_add_all(out, &(struct strv){ found.gl_pathv, found.gl_pathc, 0 });
	globfree(&found);
}

static void files_list(const char *directory, const char *tail, struct strv *out)
{
	_cleanup_free_ char *quoted = pattern_quote(directory);

	files_match(quoted, tail, out);
}

/* A session may have left a FIFO or a link there. */
static char *head_read(const char *path, size_t most)
{
	_cleanup_close_ int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char *head = xcalloc(most + 1, 1);

	if (fd < 0 || pread(fd, head, most, 0) < 0)
		*head = '\0';
	return head;
}

/* The directory in which the agent ran, or NULL. */
static char *transcript_directory(const char *path, size_t most)
{
	_cleanup_free_ char *head = head_read(path, most);
	const char *member = strstr(head, "\"cwd\":");
	json_auto_t *directory = NULL;

	if (member)
		directory = json_loads(strchr(member, ':') + 1,
				       JSON_DECODE_ANY | JSON_DISABLE_EOF_CHECK, NULL);
	return json_is_string(directory) ? xstrdup(json_string_value(directory)) : NULL;
}

/* A project is named by its path, with a '-' for all but letters and digits. */
static void named_add(const char *projects, const char *path, bool with_below, struct strv *out)
{
	_cleanup_(buf_clear) struct buf name = { 0 };
	_cleanup_free_ char *escaped = variables_escape(projects);

	for (const char *at = path; *at && at - path < NAME_BYTES; at++)
		if (isascii(*at))
			buf_add_char(&name, isalnum(*at) ? *at : '-');
		else if (isascii(at[-1]))
			buf_add_str(&name, "-*");
	vec_push(out, xasprintf("%s/%s%s", escaped, name.at, strlen(path) > NAME_BYTES ? "*" : ""));
	if (with_below)
		vec_push(out, xasprintf("%s/%s-*", escaped, name.at));
}

/* Adds the projects that the grant matches by name, but whose transcripts are from elsewhere. */
static void named_add_strangers(const char *grant, const char *root, const char *current,
				struct strv *out)
{
	_cleanup_(strv_clear) struct strv files = { 0 };
	_cleanup_free_ char *judged = NULL;

	files_match(grant, "/*.jsonl", &files);
	vec_foreach(path, &files) {
		_cleanup_free_ char *directory = NULL;

		if (judged && path_below(*path, judged))
			continue;
		directory = transcript_directory(*path, NAMED_HEAD_BYTES);
		if (!directory)
			continue;
		free(judged);
		judged = xstrndup(*path, strrchr(*path, '/') - *path);
		if (!path_below(directory, root) && !streq(directory, current))
			vec_push(out, variables_escape(judged));
	}
}

static void find_by_name(const char *projects, const struct workspace *workspace,
			 const char *current, struct transcripts *ret)
{
	_cleanup_(strv_clear) struct strv siblings = { 0 };

	named_add(projects, workspace->root, true, &ret->grants);
	named_add_strangers(vec_last(&ret->grants), workspace->root, current, &ret->holes);
	if (!path_below(current, workspace->root))
		named_add(projects, current, false, &ret->grants);
	/* A linked worktree shares its memory with the main one. */
	if (workspace->git.count > 1) {
		_cleanup_free_ char *main = xstrdup(workspace->git.at[1]);

		if (streq(basename(main), ".git"))
			*strrchr(main, '/') = '\0';
		named_add(projects, main, false, &ret->grants);
	}
	/* The name of app-2 could also be that of app/2. */
	if (strlen(workspace->root) < NAME_BYTES)
		files_list(workspace->root, "[!a-zA-Z0-9]*/", &siblings);
	vec_foreach(sibling, &siblings) {
		*strrchr(*sibling, '/') = '\0';
		if (!streq(*sibling, current))
			named_add(projects, *sibling, true, &ret->holes);
	}
}

/* With a marker, each match is a directory, and one such file in it speaks for all. */
static void find_by_content(const char *pattern, const char *marker, const char *root,
			    struct transcripts *ret)
{
	_cleanup_free_ char *tail = marker ? xasprintf("/%s", marker) : xstrdup("");
	_cleanup_(strv_clear) struct strv files = { 0 };

	files_match(pattern, tail, &files);
	for (size_t i = files.count; i-- > 0 && ret->holes.count < MAX_SPARED;) {
		_cleanup_free_ char *directory =
			transcript_directory(files.at[i], CONTENT_HEAD_BYTES);

		if (!directory || !path_below(directory, root))
			continue;
		if (marker)
			*strrchr(files.at[i], '/') = '\0';
		vec_push(&ret->holes, variables_escape(files.at[i]));
	}
}

/* A file in the directory names its project, or else a sum of the path is the directory's name. */
static bool marked_is_of_other(const char *directory, const char *name, const char *root,
			       const char *current)
{
	_cleanup_free_ char *marker = xasprintf("%s/%s", directory, name);
	_cleanup_free_ char *project = head_read(marker, PATH_MAX);
	unsigned char sum[crypto_hash_sha256_BYTES];
	char digits[2 * sizeof(sum) + 1];

	if (*project) {
		project[strcspn(project, "\n")] = '\0';
		return !path_below(project, root) && !streq(project, current);
	}
	crypto_hash_sha256(sum, (const unsigned char *)current, strlen(current));
	sodium_bin2hex(digits, sizeof(digits), sum, sizeof(sum));
	return strlen(basename(directory)) == strlen(digits) && !streq(basename(directory), digits);
}

static void find_by_marker(const char *directory, const char *marker, const char *root,
			   const char *current, struct transcripts *ret)
{
	_cleanup_(strv_clear) struct strv projects = { 0 };

	vec_push(&ret->grants, variables_escape(directory));
	files_list(directory, "/*", &projects);
	vec_foreach(project, &projects)
		if (marked_is_of_other(*project, marker, root, current))
			vec_push(&ret->holes, variables_escape(*project));
}

void transcripts_find(const struct agent_context *context, struct transcripts *ret)
{
	const struct workspace *workspace = &context->plan->found;
	_cleanup_free_ char *current = realpath(".", NULL) ?: xstrdup(workspace->root);

	*ret = (struct transcripts){ 0 };
	node_foreach_item(entry, node_member(context->section, "transcripts")) {
		bool by_content = streq(node_member_text(entry, "by"), "content");
		const char *marker = node_member_text(entry, "marker");
		size_t first = ret->grants.count;

		node_foreach_item(match, node_member(entry, "match")) {
			_cleanup_free_ char *path = context_expand(
				context, match->text, by_content ? EXPAND_PATTERN : EXPAND_TEXT);

			if (path && by_content)
				find_by_content(path, marker, workspace->root, ret);
			else if (path && marker)
				find_by_marker(path, marker, workspace->root, current, ret);
			else if (path)
				find_by_name(path, workspace, current, ret);
		}
		node_foreach_item(part, node_member(entry, "shared"))
			for (size_t i = first; i < ret->grants.count; i++)
				vec_push(&ret->shared, xasprintf("%s%s/%s", ret->grants.at[i],
								 marker ? "/*" : "", part->text));
	}
}

void transcripts_clear(struct transcripts *transcripts)
{
	strv_clear(&transcripts->grants);
	strv_clear(&transcripts->shared);
	strv_clear(&transcripts->holes);
}
