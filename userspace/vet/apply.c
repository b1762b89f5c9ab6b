#include "vet/apply.h"

#include "config/layers/launch.h"
#include "vet/git.h"
#include "vet/inspect.h"

void apply_describe(const struct store_record *record, struct strv *out)
{
	_cleanup_free_ char *directory =
		xstrndup(record->path, strrchr(record->path, '/') - record->path ?: 1);
	_cleanup_(plan_clear) struct plan usual = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(findings_clear) struct findings findings = { 0 };
	struct inspector inspector = { &usual.watchlist, &usual.found, .has_read_approvals = true };
	const char *workspace = *record->workspace ? record->workspace : directory;

	if (plan_resolve_default(workspace, &usual, &ignored) == 0)
		inspect_change(&inspector, record->path, &record->old, &record->new, &findings);
	if (findings.lines.count)
		findings_add_lines(&findings, out);
	else
		vec_foreach(line, &record->lines)
			strv_add(out, *line);
	inspector_clear(&inspector);
}

static int merge(const char *home, const struct store_record *record,
		 const struct contents *current, struct contents *ret)
{
	_cleanup_free_ char *name = xasprintf(".merge-%d", getpid());
	_cleanup_free_ char *scratch = store_directory(home, STORE_HELD, name);

	if (!current->mode || contents_equal(current, &record->old) ||
	    contents_equal(current, &record->new)) {
		*ret = contents_copy(&record->new);
		return 0;
	}
	if (!S_ISREG(current->mode) || !S_ISREG(record->new.mode) || current->is_cut)
		return -EBUSY;
	if (record->format == VET_FORMAT_GIT_CONFIG)
		return git_merge_settings(current, &record->old, &record->new, scratch, ret);
	return git_merge_contents(current, &record->old, &record->new, ret);
}

int apply_record(const char *home, const struct store_record *record, struct diag *diag)
{
	_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;
	_cleanup_(contents_clear) struct contents current = { 0 }, merged = { 0 };
	_cleanup_free_ char *stamp = inspect_stamp(record->path, &record->new);
	int r = vet_file_open(record->path, &file);

	if (r < 0) {
		diag_set_errno(diag, r, "cannot open the directory of %s", record->path);
		return diag_fix(diag, r,
				"bring that directory back, with no symbolic link on the way");
	}
	current = vet_file_read(&file);
	if (merge(home, record, &current, &merged) < 0) {
		diag_set(diag, -EBUSY, "%s has changed in the same place since", record->path);
		return diag_fix(diag, -EBUSY,
				"make the change by hand, and drop this one with --discard");
	}
	r = vet_file_write(&file, &merged);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot write %s", record->path);
	store_add_approval(home, stamp);
	git_stop_skipping(&file);
	return 0;
}

void apply_discard(const struct store_record *record)
{
	_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;

	if (vet_file_open(record->path, &file) == 0)
		git_stop_skipping(&file);
}
