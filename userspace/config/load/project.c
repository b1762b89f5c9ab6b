#include "config/load/project.h"

#include "base/io.h"
#include "base/path.h"

const char *const project_state_names[] = { "absent", "untrusted", "changed", "trusted" };

/* No file is read twice for one stack, so what is compared with the trust is what is parsed. */
struct reading {
	struct project *project;
	const struct buf *first;      /* .cordon.yaml */
	const struct trust *required; /* or NULL */
};

/* A FIFO would block the launch, and opening a device can have effects. */
static int read_regular(const char *path, bool follow, struct buf *out)
{
	_cleanup_close_ int fd = -1;
	struct stat st;

	if (fstatat(AT_FDCWD, path, &st, follow ? 0 : AT_SYMLINK_NOFOLLOW) < 0)
		return -errno;
	if (!S_ISREG(st.st_mode))
		return S_ISLNK(st.st_mode) ? -ELOOP : -EBADFD;
	fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK | (follow ? 0 : O_NOFOLLOW));
	if (fd < 0 || fstat(fd, &st) < 0)
		return -errno;
	return S_ISREG(st.st_mode) ? io_read_fd(fd, DOCUMENT_MAX_BYTES, out) : -EBADFD;
}

static int read_next(void *context, const char *path, struct buf *out)
{
	const struct reading *reading = context;
	struct trust *contents = &reading->project->contents;
	int r = 0;

	if (contents->paths.count)
		r = read_regular(path, true, out);
	else
		buf_add(out, reading->first->at, reading->first->count);
	if (r < 0)
		return r;
	trust_add_file(contents, path, out);
	if (!reading->required || trust_starts_with(reading->required, contents))
		return 0;
	/* The parser never sees a changed file, which could make Cordon open yet another. */
	reading->project->changed = xstrdup(path);
	return -ESTALE;
}

static int load_stack(const struct workspace *workspace, struct reading reading, bool in_full,
		      struct diag *diag)
{
	struct project *project = reading.project;
	const struct stack_reader reader = { read_next, &reading, .first_only = !in_full };

	stack_clear(&project->stack);
	trust_clear(&project->contents);
	project->contents.workspace = xstrdup(workspace->root);
	project->in_full = in_full;
	return stack_load_file(project->path, workspace, &reader, &project->stack, diag);
}

static bool still_holds(const struct workspace *workspace, struct reading reading)
{
	const struct strv *trusted = &reading.required->paths;
	struct project *project = reading.project;
	int r = load_stack(workspace, reading, true, NULL);
	size_t count = project->contents.paths.count;

	if (r == 0 && count == trusted->count)
		return true;
	if (!project->changed)
		project->changed =
			xstrdup(count < trusted->count ? trusted->at[count] : project->path);
	return false;
}

static int cannot_read(const char *path, int error, struct diag *diag)
{
	const struct position at = { .file = path };

	if (error == -ELOOP) {
		diag_set_at(diag, at, "a project's policy cannot be a symbolic link");
		return diag_fix(diag, error,
				"put a file in its place that says: extends: [TARGET]");
	}
	if (error == -EBADFD)
		diag_set_at(diag, at, "a project's policy must be a regular file");
	else if (error == -EFBIG)
		diag_set_at(diag, at, "the project's policy is larger than %u MiB",
			    DOCUMENT_MAX_BYTES >> 20);
	else
		diag_set_at(diag, at, "cannot read the project's policy: %s", strerror(-error));
	return diag_fix(diag, error, "repair it, or move it away");
}

int project_load(const struct workspace *workspace, bool assume_trust, struct project *ret,
		 struct diag *diag)
{
	_cleanup_(trusts_clear) struct trusts trusts = { 0 };
	_cleanup_(buf_clear) struct buf first = { 0 };
	struct reading reading = { .project = ret, .first = &first };
	int r;

	*ret = (struct project){ .path = path_extend(workspace->root, "/" PROJECT_FILE) };
	r = read_regular(ret->path, false, &first);
	if (r < 0)
		return r == -ENOENT ? 0 : cannot_read(ret->path, r, diag);
	r = trusts_load(workspace->home, &trusts, diag);
	if (r < 0)
		return r;

	reading.required = trusts_find(&trusts, workspace->root);
	if (reading.required && still_holds(workspace, reading)) {
		ret->state = PROJECT_TRUSTED;
		return 0;
	}
	ret->state = reading.required ? PROJECT_CHANGED : PROJECT_UNTRUSTED;
	reading.required = NULL;
	return load_stack(workspace, reading, assume_trust, diag);
}

void project_clear(struct project *project)
{
	free(project->path);
	free(project->changed);
	stack_clear(&project->stack);
	trust_clear(&project->contents);
	*project = (struct project){ 0 };
}
