/* A marked name, from its first change until it passes or is taken back. */
#include "vet/vet_internal.h"

#include "base/path.h"

/* Nothing announces that a writer has gone, so the launcher looks at growing intervals. */
#define FIRST_PAUSE_USEC 1000
#define LONGEST_PAUSE_USEC 250000
#define KEPT_PAUSE_USEC (2 * USEC_PER_SEC)
#define MAX_REMOVED 256
#define REMOVED_MAX_BYTES (1U << 20)

static bool files_are_same(const struct vet_file *a, const struct vet_file *b)
{
	struct stat first, second;

	return streq(a->name, b->name) && fstat(a->directory, &first) == 0 &&
	       fstat(b->directory, &second) == 0 && first.st_dev == second.st_dev &&
	       first.st_ino == second.st_ino;
}

struct pending *pending_find(const struct vet *vet, const struct vet_file *file)
{
	vec_foreach(pending, &vet->pending)
		if (files_are_same(&(*pending)->file, file))
			return *pending;
	return NULL;
}

/* Git removes a file before it rewrites it. Taking that back must restore the removed file. */
static void removed_recall(struct vet *vet, struct store_record *record)
{
	vec_foreach(removed, &vet->removed) {
		if (!streq(removed->path, record->path))
			continue;
		if (!record->old.mode) {
			contents_clear(&record->old);
			record->old = contents_copy(&removed->old);
		}
		store_record_clear(removed);
		vec_remove(&vet->removed, removed - vet->removed.at);
		return;
	}
}

static void removed_remember(struct vet *vet, const struct store_record *record)
{
	if (!record->old.mode || record->old.bytes.count > REMOVED_MAX_BYTES)
		return;
	if (vet->removed.count == MAX_REMOVED) {
		store_record_clear(&vet->removed.at[0]);
		vec_remove(&vet->removed, 0);
	}
	vec_push(&vet->removed, (struct store_record){ .path = xstrdup(record->path),
						       .old = contents_copy(&record->old) });
}

static void pending_keep_old(struct vet *vet, struct pending *pending)
{
	struct store_record *record = &pending->record;

	pending->old_inode = vet_file_stat(&pending->file).st_ino;
	if (pending->is_directory)
		return;
	record->old = vet_file_read(&pending->file);
	if (record->old.is_cut) {
		contents_clear(&record->old);
		buf_add_str(&record->old.bytes, "");
	}
	removed_recall(vet, record);
	/* The session may put the old contents back, as 'git stash pop' does. */
	if (record->old.bytes.count <= REMOVED_MAX_BYTES && !strstr(record->path, "/.git/config"))
		inspector_accept(&vet->inspector, record->path, &record->old);
}

int pending_ensure(struct vet *vet, const struct vet_change_name *name, struct pending **ret)
{
	_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;
	int r = vet_file_open(name->path, &file);
	struct pending *pending;
	struct stat st;

	if (r == -ENOENT || r == -ENOTDIR || r == -ELOOP ||
	    (r == 0 && (fstat(file.directory, &st) < 0 || st.st_ino != name->mark.directory)))
		return -EAGAIN;
	if (r < 0)
		return r;
	pending = pending_find(vet, &file);
	/* A directory takes the name of a file that has gone, once that is settled. */
	if (pending && (pending->state == PENDING_SETTLED ||
			pending->is_directory != pass_is_for_directory(name->pass))) {
		pending_advance(vet, pending);
		return -EAGAIN;
	}
	if (!pending) {
		pending = xcalloc(1, sizeof(*pending));
		*pending = (struct pending){ name->mark, file,
					     .is_directory = pass_is_for_directory(name->pass) };
		file = VET_FILE_CLOSED;
		pending->record.path = xstrdup(name->path);
		pending->record.workspace = xstrdup(vet->inspector.workspace->root);
		pending->record.directory = name->mark.directory;
		pending_keep_old(vet, pending);
		vec_push(&vet->pending, pending);
	}
	*ret = pending;
	return 0;
}

int pending_save(struct vet *vet, struct pending *pending, bool is_durable)
{
	int r;

	if (!vet->journal || (pending->is_directory && !pending->record.scanned))
		return 0;
	if (!pending->number)
		pending->number = ++vet->records;
	r = store_write(vet->journal, pending->number, &pending->record, is_durable);
	vet->has_journal |= r == 0;
	if (r == 0 || vet->trouble.message)
		return r;
	diag_set_errno(&vet->trouble, r, "a change to %s was refused: cannot write to %s",
		       pending->record.path, vet->journal);
	return diag_fix(&vet->trouble, r, "make that directory writable, or free some space");
}

void pending_reopen(struct vet *vet, struct pending *pending, enum pass pass)
{
	if (pending->state == PENDING_ASKED)
		approval_withdraw(vet, pending->request);
	pending->state = PENDING_OPEN;
	pending->last_pass = pass;
	pending->pause = FIRST_PAUSE_USEC;
	pending->due = timestamp_monotonic() + FIRST_PAUSE_USEC;
}

static void pending_postpone(struct pending *pending)
{
	pending->pause = MIN(2 * pending->pause + FIRST_PAUSE_USEC, LONGEST_PAUSE_USEC);
	pending->due = timestamp_monotonic() + pending->pause;
}

static void pending_free(struct vet *vet, struct pending *pending)
{
	vec_forget(&vet->pending, pending);
	vet_file_close(&pending->file);
	store_record_clear(&pending->record);
	findings_clear(&pending->findings);
	free(pending);
}

int pending_settle_mark(struct vet *vet, const struct mark_key *mark)
{
	vec_foreach(other, &vet->pending)
		if ((*other)->state != PENDING_SETTLED && mark_key_equal(&(*other)->mark, mark))
			return 0;
	return vet_act(vet, (struct vet_action){ .verb = VET_SETTLE, .mark = *mark });
}

static void pending_settle(struct vet *vet, struct pending *pending)
{
	if (pending->state == PENDING_ASKED)
		approval_withdraw(vet, pending->request);
	if (pending->number)
		store_remove(vet->journal, pending->number);
	pending->number = 0;
	pending->state = PENDING_SETTLED;
	if (pending_settle_mark(vet, &pending->mark) == 0 || vet->has_ended)
		pending_free(vet, pending);
	else
		pending_postpone(pending);
}

static void pending_log_refusal(struct vet *vet, struct pending *pending)
{
	struct vet_action action = vet_action_about(vet, pending->record.path, &pending->findings);

	action.verb = VET_KEEP;
	action.mark = pending->mark;
	if (!pending->is_refusal_logged && pending->findings.timing != TIMING_UNASKED)
		vet_act(vet, action);
	pending->is_refusal_logged = true;
}

static void pending_keep(struct vet *vet, struct pending *pending)
{
	/* The change may stay for hours, and a power cut would remove its mark. */
	if (pending->state != PENDING_KEPT)
		pending_save(vet, pending, true);
	pending->state = PENDING_KEPT;
	pending->due = timestamp_monotonic() + KEPT_PAUSE_USEC;
}

void pending_await_answer(struct vet *vet, struct pending *pending, uint64_t request)
{
	pending_keep(vet, pending);
	pending->state = PENDING_ASKED;
	pending->request = request;
	pending->undecided_since = 0;
}

/* Replaces old by the harmless part of new. */
static void pending_keep_harmless(const struct vet *vet, const struct pending *pending,
				  const struct contents *new, struct contents *old)
{
	const struct revision revision = { vet->watchlist, vet->inspector.workspace,
					   pending->record.path, old, new };
	struct contents kept;

	if (pending->findings.entry->format == VET_FORMAT_LINES)
		format_keep_harmless_lines(&revision, pending->findings.entry, &kept);
	else
		format_keep_harmless_settings(&revision, &kept);
	contents_clear(old);
	*old = kept;
	buf_add_str(&old->bytes, "");
}

static void pending_take_back(struct vet *vet, struct pending *pending)
{
	_cleanup_(store_record_clear) struct store_record record = {
		.path = vet_file_path(&pending->file),
		.format = pending->findings.entry->format,
		.old = contents_copy(&pending->record.old),
		.new = vet_file_read(&pending->file),
	};
	bool is_repeat = subjects_have(&vet->refused, pending->findings.digest);
	struct held held;

	/* A copy of a repository would otherwise be left with no configuration at all. */
	if (!record.old.mode && record.format == VET_FORMAT_GIT_CONFIG)
		pending_keep_harmless(vet, pending, &record.new, &record.old);
	findings_add_lines(&pending->findings, &record.lines);
	if ((is_repeat || vet->held.count >= VET_MAX_HELD) &&
	    pending->findings.timing == TIMING_AT_ONCE &&
	    vet_file_write(&pending->file, &record.old) == 0) {
		pending_settle(vet, pending);
		return;
	}
	record.workspace = xstrdup(vet->inspector.workspace->root);
	held = hold_back_written(vet->held_directory, &pending->file, &record);
	vec_push(&vet->held, held);
	vec_push(&vet->refused, pending->findings.digest);
	if (!vet->has_ended)
		pending_log_refusal(vet, pending);
	if (!held.error)
		pending_settle(vet, pending);
	else if (vet->has_ended)
		pending_free(vet, pending);
	else
		pending_keep(vet, pending);
}

void pending_decline(struct vet *vet, struct pending *pending)
{
	pending->undecided_since = 0;
	if (vet->has_ended || pending->findings.timing == TIMING_AT_ONCE) {
		pending_take_back(vet, pending);
		return;
	}
	pending_log_refusal(vet, pending);
	pending_keep(vet, pending);
}

/* Returns whether no call can change the name any more. */
static bool pending_close(struct vet *vet, struct pending *pending)
{
	int r = vet_act(vet, (struct vet_action){ .verb = VET_CLOSE, .mark = pending->mark });

	if ((r < 0 || vet->news.is_busy) && !vet->has_ended)
		return false;
	pending->needs_copy |= vet->news.is_mappable;
	/* Another removal may hold the directory's lock while it waits for this launcher. */
	if (vet_file_stat(&pending->file).st_mode || pending->last_pass != PASS_REMOVE)
		vet_file_await_directory(&pending->file);
	pending->state = PENDING_CLOSED;
	return true;
}

/* Returns whether nothing can write the file any more. */
static bool pending_seal(struct vet *vet, struct pending *pending)
{
	int has_writer;

	pending->judged = vet_file_stat(&pending->file);
	if (!S_ISREG(pending->judged.st_mode))
		return true;
	has_writer = vet->has_ended ? 0 : vet_file_has_writer(&pending->file);
	if (has_writer > 0 || (has_writer < 0 && !pending->needs_copy)) {
		/* Only a fresh closing keeps a change of mode from racing with the copy. */
		if (pending->needs_copy)
			pending->state = PENDING_OPEN;
		return false;
	}
	if (pending->needs_copy && vet_file_renew(&pending->file) < 0) {
		/* At the end, only a second name could still reach it. */
		pending->is_exposed = pending->judged.st_nlink > 1;
		return vet->has_ended;
	}
	pending->needs_copy = false;
	pending->judged = vet_file_stat(&pending->file);
	return true;
}

/* Later sessions must not take what this one commits in a new repository for the user's history. */
static void pending_note_repository(struct vet *vet, const struct pending *pending)
{
	_cleanup_free_ char *git = NULL, *tree = NULL;

	if (pending->record.old.mode ||
	    !path_below(pending->record.path, pending->record.workspace) ||
	    !strstr(pending->record.path, ".git/") || !streq(pending->file.name, "config"))
		return;
	git = xstrndup(pending->record.path, strlen(pending->record.path) - strlen("/config"));
	if (streq(basename(git), ".git"))
		tree = xstrndup(git, strlen(git) - strlen("/.git"));
	if (!strstr(git, "/refs/"))
		repositories_add(&vet->history.repositories, tree, git, git, true);
}

/* What one session stashes, a later one may bring back. */
static void pending_note_displaced(struct vet *vet, const struct pending *pending,
				   const struct contents *new)
{
	const struct store_record *record = &pending->record;
	_cleanup_free_ char *git = format_git_directory_of(vet->inspector.workspace, record->path);

	if (record->old.mode && !contents_equal(&record->old, new) && !git && vet->home &&
	    path_below(record->path, record->workspace))
		inspector_approve(&vet->inspector, record->path, &record->old);
}

static void pending_judge(struct vet *vet, struct pending *pending)
{
	_cleanup_(contents_clear) struct contents new = vet_file_read(&pending->file);
	struct store_record *record = &pending->record;
	enum vet_verdict verdict;

	new.is_cut |= pending->is_exposed;
	findings_clear(&pending->findings);
	verdict = approval_rule(vet, record->path, &record->old, &new, &pending->findings);
	if (verdict == VETTED_PASSES) {
		if (!new.mode)
			removed_remember(vet, record);
		pending_note_displaced(vet, pending, &new);
		pending_note_repository(vet, pending);
		pending_settle(vet, pending);
	} else if (verdict == VETTED_LATER) {
		pending_postpone(pending);
	} else if (verdict == VETTED_DENIED) {
		pending_take_back(vet, pending);
	} else if (pending->findings.timing == TIMING_UNASKED) {
		pending_keep_harmless(vet, pending, &new, &record->old);
		pending_decline(vet, pending);
	} else if (vet->has_ended) {
		pending_decline(vet, pending);
	} else {
		pending->state = PENDING_UNDECIDED;
		pending->undecided_since = pending->undecided_since ?: timestamp_monotonic();
		pending->may_ask = true;
		pending->due = UINT64_MAX;
	}
}

static void pending_follow_directory(struct vet *vet, struct pending *pending)
{
	_cleanup_free_ char *path = vet_file_path(&pending->file);

	if (streq(path, pending->record.path))
		return;
	free(pending->record.path);
	pending->record.path = TAKE_PTR(path);
	if (pending->number)
		pending_save(vet, pending, pending->state == PENDING_KEPT);
}

static void pending_review_kept(struct vet *vet, struct pending *pending)
{
	struct stat st = vet_file_stat(&pending->file);

	pending->due = timestamp_monotonic() + KEPT_PAUSE_USEC;
	if (timespec_is_before(&pending->judged.st_mtim, &st.st_mtim) || vet->has_ended) {
		if (pending->state == PENDING_ASKED)
			approval_withdraw(vet, pending->request);
		pending->state = PENDING_CLOSED;
		pending->due = 0;
	} else if (pending->may_ask && pending->state == PENDING_KEPT) {
		pending->undecided_since = 1;
	}
}

void pending_advance(struct vet *vet, struct pending *pending)
{
	bool was_judged = pending->state > PENDING_CLOSED;

	pending_follow_directory(vet, pending);
	/* Only someone outside can replace a file without a pass, and what they put is theirs. */
	if (pending->state == PENDING_SETTLED || !pending->last_pass ||
	    (was_judged && vet_file_stat(&pending->file).st_ino != pending->judged.st_ino)) {
		pending_settle(vet, pending);
	} else if (was_judged) {
		pending_review_kept(vet, pending);
	} else if (pending->state == PENDING_OPEN && !pending_close(vet, pending)) {
		pending_postpone(pending);
	} else if (pending->is_directory) {
		/* A rename that failed leaves the user's own directory there. */
		if (pending->record.scanned &&
		    vet_file_stat(&pending->file).st_ino != pending->old_inode)
			move_finish(vet, &pending->file);
		pending_settle(vet, pending);
	} else if (pending_seal(vet, pending)) {
		pending_judge(vet, pending);
	} else {
		pending_postpone(pending);
	}
}
