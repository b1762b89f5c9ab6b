/* cordon-patch: compares the contents that cordon diff sends on standard input. */
#include <git2.h>

#include "base/alloc.h"
#include "patch/job.h"

/* libgit2 would read the user's configuration, and that can ask for other prefixes and lengths. */
static void configuration_ignore(void)
{
	for (int level = GIT_CONFIG_LEVEL_PROGRAMDATA; level <= GIT_CONFIG_LEVEL_GLOBAL; level++)
		git_libgit2_opts(GIT_OPT_SET_SEARCH_PATH, level, "");
}

static int job_run(const struct patch_job *job, char *const contents[static 2], git_buf *text,
		   struct patch_result *result)
{
	git_diff_options options = { .version = GIT_DIFF_OPTIONS_VERSION, .context_lines = 3 };
	size_t added, removed;
	git_patch *patch;
	git_oid name;
	int r;

	options.flags = (job->form != PATCH_TEXT ? GIT_DIFF_SHOW_BINARY : 0) |
			(job->form == PATCH_AS_BINARY ? GIT_DIFF_FORCE_BINARY : 0);
	for (int i = 0; i < 2; i++) {
		if (git_odb_hash(&name, contents[i], job->sizes[i], GIT_OBJECT_BLOB) < 0)
			return -1;
		git_oid_tostr(result->objects[i], sizeof(result->objects[i]), &name);
	}
	if (git_patch_from_buffers(&patch, contents[0], job->sizes[0], "f", contents[1],
				   job->sizes[1], "f", &options) < 0)
		return -1;
	r = git_patch_line_stats(NULL, &added, &removed, patch) ?: git_patch_to_buf(text, patch);
	result->added = added;
	result->removed = removed;
	result->is_binary = (git_patch_get_delta(patch)->flags & GIT_DIFF_FLAG_BINARY) != 0;
	git_patch_free(patch);
	return r;
}

static bool job_serve(const struct patch_job *job)
{
	_cleanup_free_ char *old = xcalloc(job->sizes[0] + 1, 1),
			    *new = xcalloc(job->sizes[1] + 1, 1);
	_cleanup_(git_buf_dispose) git_buf text = { 0 };
	struct patch_result result = { 0 };
	const char *hunks;

	if (fread(old, 1, job->sizes[0], stdin) != job->sizes[0] ||
	    fread(new, 1, job->sizes[1], stdin) != job->sizes[1] ||
	    job_run(job, (char *[]){ old, new }, &text, &result) < 0)
		return false;
	/* The caller writes the header, with the real names and modes. */
	hunks = strstr(text.ptr ?: "", result.is_binary ? "\nGIT binary patch\n" : "\n@@ ");
	result.length = hunks ? text.ptr + text.size - ++hunks : 0;
	return fwrite(&result, sizeof(result), 1, stdout) == 1 &&
	       fwrite(hunks ?: "", 1, result.length, stdout) == result.length &&
	       fflush(stdout) == 0;
}

int main(void)
{
	struct patch_job job;

	if (git_libgit2_init() < 0)
		return EXIT_FAILURE;
	configuration_ignore();
	while (fread(&job, sizeof(job), 1, stdin) == 1)
		if (!job_serve(&job))
			return EXIT_FAILURE;
	return EXIT_SUCCESS;
}
