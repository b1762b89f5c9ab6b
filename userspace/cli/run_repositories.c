/* Names the repositories that appeared during a session, whose hooks no rule protected. */
#include "cli/run.h"

#include <dirent.h>
#include <linux/openat2.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#include "base/escape.h"
#include "base/path.h"
#include "cli/print.h"
#include "config/workspace.h"

#define SHOWN_REPOSITORIES 10

/* It enters no other mount, which could be stalled. */
static bool is_new(int directory, const char *path, const struct timespec *since)
{
	struct open_how how = { .flags = O_PATH | O_CLOEXEC | O_NOFOLLOW,
				.resolve = RESOLVE_NO_SYMLINKS |
					   (*path == '/' ? 0 : RESOLVE_NO_XDEV) };
	_cleanup_close_ int fd = (int)syscall(SYS_openat2, directory, path, &how, sizeof(how));
	struct statx st;

	if (fd < 0 || statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &st) < 0 ||
	    !(st.stx_mask & STATX_BTIME))
		return false;
	return st.stx_btime.tv_sec != since->tv_sec ? st.stx_btime.tv_sec > since->tv_sec :
						      st.stx_btime.tv_nsec >= since->tv_nsec;
}

static void find_new(const char *root, const struct timespec *since, struct strv *out)
{
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(closedirp) DIR *directory = opendir(root);
	const struct dirent *entry;

	while (directory && (entry = readdir(directory))) {
		char name[NAME_MAX + sizeof("//.git")] = "/", *end;

		if ((entry->d_type != DT_DIR && entry->d_type != DT_UNKNOWN) ||
		    streq(entry->d_name, ".."))
			continue;
		end = stpcpy(name + 1, entry->d_name);
		memcpy(end, "/.git", sizeof("/.git"));
		if (!is_new(dirfd(directory), name + 1, since))
			continue;
		*end = '\0';
		vec_push(out, streq(name, "/.") ? xstrdup(root) : path_extend(root, name));
	}
	if (workspace_find(root, &workspace, &ignored) < 0)
		return;
	vec_foreach(file, &workspace.git_files)
		if (is_new(AT_FDCWD, *file, since))
			strv_take_unique(out, xstrndup(*file, strlen(*file) - strlen("/.git")));
}

static int path_compare(const void *a, const void *b)
{
	return strcmp(*(char *const *)a, *(char *const *)b);
}

void run_repositories_print(const struct run_options *options, const struct plan *plan,
			    const struct run_session *session, const struct timespec *since)
{
	_cleanup_(strv_clear) struct strv found = { 0 };

	find_new(plan->workspace, since, &found);
	if (!found.count)
		return;
	qsort(found.at, found.count, sizeof(*found.at), path_compare);
	if (options->json) {
		json_auto_t *line = json_pack("{s:s, s:s, s:o}", "event", "repositories", "session",
					      session->id, "paths", json_strv(&found));

		print_json(line, stderr);
		return;
	}
	fprintf(stderr,
		"cordon: session %s could write the hooks and configuration of %s, which git runs:\n",
		session->id, found.count == 1 ? "a new repository" : "new repositories");
	for (size_t i = 0; i < found.count && i < SHOWN_REPOSITORIES; i++) {
		_cleanup_free_ char *path = escape_terminal(found.at[i]);

		fprintf(stderr, "  %s\n", path);
	}
	if (found.count > SHOWN_REPOSITORIES)
		fprintf(stderr, "  and %zu more\n", found.count - SHOWN_REPOSITORIES);
}
