#include "vet/hold_back.h"

#include <fts.h>

#include "base/codec.h"
#include "base/path.h"
#include "base/tree.h"
#include "config/layers/launch.h"
#include "vet/git.h"

DEFINE_CLEANUP(FTS *, fts_close)

static bool store_add(const char *directory, const struct store_record *record)
{
	_cleanup_free_ unsigned int *numbers = NULL;
	int count;

	if (!directory || record->new.is_cut)
		return false;
	count = store_list(directory, &numbers);
	return store_write(directory, count > 0 ? numbers[count - 1] + 1 : 1, record, true) == 0;
}

struct held hold_back_refused(const char *directory, const struct store_record *record)
{
	bool is_special = !S_ISREG(record->new.mode) && !S_ISLNK(record->new.mode);
	struct held held = { .path = xstrdup(record->path), .keeping = KEPT_NOWHERE };

	codec_copy(&codec_texts, &record->lines, &held.lines);
	if (!is_special && store_add(directory, record))
		held.keeping = KEPT_IN_STORE;
	return held;
}

struct held hold_back_written(const char *directory, const struct vet_file *file,
			      const struct store_record *record)
{
	struct held held = hold_back_refused(directory, record);

	if (held.keeping != KEPT_IN_STORE && vet_file_move_aside(file, HOLD_BACK_SUFFIX) == 0)
		held.keeping = KEPT_BESIDE;
	held.error = vet_file_write(file, &record->old);
	/* On a full disk the new contents must go, even if the old ones cannot come back. */
	if (held.error < 0 && held.keeping != KEPT_NOWHERE)
		held.error = vet_file_write(file, &(struct contents){ 0 });
	if (held.error == 0 && !strstr(record->path, "/.git/") && !streq(file->name, ".git"))
		held.is_skipped = git_skip_if_indexed(file, &record->new);
	return held;
}

void held_clear(struct held *held)
{
	free(held->path);
	strv_clear(&held->lines);
}

static FTS *tree_walk(const char *path)
{
	return fts_open((char *[]){ (char *)path, NULL }, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV,
			NULL);
}

static bool file_open_in(const char *path, ino_t directory, struct vet_file *ret)
{
	struct stat st;

	vet_file_close(ret);
	return vet_file_open(path, ret) == 0 && fstat(ret->directory, &st) == 0 &&
	       st.st_ino == directory;
}

/* The session may have renamed a directory just before its launcher died. */
static int record_find(const struct store_record *record, struct vet_file *ret)
{
	_cleanup_(fts_closep) FTS *walk = NULL;
	const FTSENT *entry;

	if (file_open_in(record->path, record->directory, ret))
		return 0;
	walk = tree_walk(record->workspace);
	while (walk && (entry = fts_read(walk))) {
		_cleanup_free_ char *path = NULL;

		if (entry->fts_info != FTS_D || entry->fts_statp->st_ino != record->directory)
			continue;
		path = path_extend(entry->fts_path, strrchr(record->path, '/'));
		if (file_open_in(path, record->directory, ret))
			return 0;
	}
	/* A filesystem may number its directories anew when it is mounted again. */
	vet_file_close(ret);
	return vet_file_open(record->path, ret);
}

/* Nothing is judged here. Contents stay only if they are the old ones, or had passed. */
static int file_recover(const char *directory, const struct vet_file *file,
			const struct store_record *journal)
{
	_cleanup_(store_record_clear) struct store_record record = {
		.path = vet_file_path(file),
		.format = journal->format,
		.workspace = xstrdup(journal->workspace ?: ""),
		.old = contents_copy(&journal->old),
		.new = vet_file_read(file),
	};
	_cleanup_(held_clear) struct held held = { 0 };

	if (!record.new.mode || contents_equal(&record.new, &journal->old))
		return 0;
	/* The session may have kept a hard link to the file. */
	if (contents_equal(&record.new, &journal->new))
		return vet_file_renew(file);
	held = hold_back_written(directory, file, &record);
	return held.error;
}

/* Takes back each watched file that has changed since the launcher looked through the directory. */
static int directory_recover(const char *directory, const struct vet_file *moved,
			     const struct store_record *record)
{
	_cleanup_free_ char *path = vet_file_path(moved);
	_cleanup_(fts_closep) FTS *walk = tree_walk(path);
	_cleanup_(plan_clear) struct plan usual = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	FTSENT *entry;
	int r = plan_resolve_default(record->workspace, &usual, &ignored);

	while (walk && (entry = fts_read(walk))) {
		_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;

		if (entry->fts_info != FTS_DP && entry->fts_info != FTS_D &&
		    entry->fts_info != FTS_NS && entry->fts_statp->st_ctime >= record->scanned &&
		    vet_file_open(entry->fts_path, &file) == 0 &&
		    watchlist_covers(&usual.watchlist, entry->fts_path,
				     entry->fts_info == FTS_F ? 0 : WATCH_LINK))
			r = file_recover(directory, &file, &(struct store_record){ 0 }) ?: r;
	}
	return r;
}

int hold_back_journal(const char *journal, struct diag *diag)
{
	_cleanup_free_ unsigned int *numbers = NULL;
	_cleanup_free_ char *all = xstrdup(journal), *held = NULL;
	int count, r = 0;

	if (!strstr(journal, "/" STORE_JOURNAL "/"))
		return diag_set(diag, -EINVAL, "%s is no journal", journal);
	/* A missing journal means a clean end. A missing parent may be an unmounted home. */
	*strrchr(all, '/') = '\0';
	count = store_list(journal, &numbers);
	if (count < 0 && (count != -ENOENT || access(all, F_OK) < 0))
		return diag_set_errno(diag, count, "cannot list %s", journal);

	/* ".../journal/ID" becomes ".../held/ID". */
	held = xasprintf("%.*s" STORE_HELD "%s", (int)(strlen(all) - strlen(STORE_JOURNAL)), all,
			 journal + strlen(all));
	for (int i = 0; i < count; i++) {
		_cleanup_(store_record_clear) struct store_record record = { 0 };
		_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;
		int error = store_read_record(journal, numbers[i], &record, diag);

		/* A power cut can leave a record empty, and it then names nothing. */
		if (error == -EBADMSG)
			continue;
		error = error ?: record_find(&record, &file);
		if (error == -ENOENT || error == -ENOTDIR || error == -ELOOP)
			error = 0;
		else if (error == 0)
			error = record.scanned ? directory_recover(held, &file, &record) :
						 file_recover(held, &file, &record);
		if (error < 0)
			r = diag_set_errno(diag, error, "cannot take back %s",
					   record.path ?: journal);
		else
			store_remove(journal, numbers[i]);
	}
	return r ?: tree_remove(journal);
}
