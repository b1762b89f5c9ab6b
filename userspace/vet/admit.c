/* The verdict on a call that waits to change a watched name. */
#include "vet/vet_internal.h"

/* A call starts again while what it names keeps moving, but not for ever. */
#define MAX_RETRIES 50
#define RETRY_PAUSE_USEC 2000

struct admission {
	struct vet *vet;
	const struct vet_change *change;
	struct pending *sides[CHANGE_SIDES];
	bool has_verdict;
};

/* What a moved directory brings must be vetted before any of it counts as an old file. */
static int moves_finish(struct vet *vet)
{
	for (size_t i = vet->pending.count; i--;) {
		struct pending *pending = vet->pending.at[i];
		size_t before = vet->pending.count;

		if (!pending->is_directory)
			continue;
		pending_advance(vet, pending);
		if (vet->pending.count == before)
			return -EAGAIN;
	}
	return 0;
}

/* A reader outside may have opened the file before the mark was there, and have yet to read it. */
static int shut_out_readers(const struct pending *pending)
{
	struct stat st = vet_file_stat(&pending->file);

	return st.st_mode && st.st_ino == pending->old_inode ? vet_file_renew(&pending->file) : 0;
}

static bool paths_have_same_rules(const struct watchlist *watchlist, const char *a, const char *b)
{
	_cleanup_(watch_clear) struct watch first = { 0 }, second = { 0 };

	watchlist_find(watchlist, a, 0, &first);
	watchlist_find(watchlist, b, 0, &second);
	return first.rules.count && first.rules.count == second.rules.count &&
	       memcmp(first.rules.at, second.rules.at, first.rules.count * sizeof(size_t)) == 0;
}

/*
 * The file is judged again once it has arrived. Judging it now as well lets the call fail, so that
 * git says that it could not set a key.
 */
static int admit_arrival(struct admission *admission)
{
	const struct vet_change_name *names = admission->change->names;
	struct pending *target = admission->sides[CHANGE_TARGET];
	const struct pending *source = admission->sides[CHANGE_SOURCE];
	_cleanup_(store_record_clear) struct store_record proposal = { 0 };
	_cleanup_(findings_clear) struct findings findings = { 0 };
	struct vet *vet = admission->vet;
	enum vet_verdict verdict;

	proposal.path = xstrdup(names[CHANGE_TARGET].path);
	if (names[CHANGE_SOURCE].path)
		proposal.new = vet_file_read_path(names[CHANGE_SOURCE].path);
	if (source && contents_equal(&source->record.old, &proposal.new) &&
	    paths_have_same_rules(vet->watchlist, names[CHANGE_SOURCE].path, proposal.path))
		inspector_accept(&vet->inspector, proposal.path, &proposal.new);
	verdict = approval_rule(vet, proposal.path, &target->record.old, &proposal.new, &findings);
	if (verdict == VETTED_LATER)
		return -EAGAIN;
	if (verdict == VETTED_PASSES) {
		contents_clear(&target->record.new);
		target->record.new = contents_copy(&proposal.new);
	} else if (findings.timing != TIMING_UNASKED) {
		proposal.old = contents_copy(&target->record.old);
		proposal.workspace = xstrdup(vet->inspector.workspace->root);
		proposal.format = findings.entry->format;
		findings_add_lines(&findings, &proposal.lines);
		approval_ask_change(vet, admission->change->id, &proposal, &findings,
				    verdict == VETTED_NEEDS_APPROVAL);
		admission->has_verdict = true;
		return 0;
	}
	target->needs_copy = true;
	return 0;
}

static int admit_directory(struct admission *admission)
{
	const struct pending *source = admission->sides[CHANGE_SOURCE];
	const char *to = admission->change->names[CHANGE_TARGET].path;

	if (!source)
		return -EPROTO;
	admission->sides[CHANGE_TARGET]->record.scanned = time(NULL) - 1;
	return move_prepare(admission->vet, &source->file, to) ? 0 : -EXDEV;
}

static int admit_prepare(struct admission *admission)
{
	const struct vet_change_name *names = admission->change->names;
	enum pass pass = names[CHANGE_TARGET].pass;
	int r = pass == PASS_NEVER ? -EAGAIN : moves_finish(admission->vet);

	for (size_t side = 0; side < CHANGE_SIDES && r == 0; side++) {
		if (names[side].pass &&
		    startswith(basename(names[side].path), WATCHLIST_COPY_PREFIX) &&
		    pass != PASS_REMOVE)
			return -EPERM;
		if (names[side].pass)
			r = pending_ensure(admission->vet, &names[side], &admission->sides[side]);
	}
	if (r == 0 && pass == PASS_ARRIVE)
		r = admit_arrival(admission);
	if (r == 0 && pass == PASS_DIRECTORY_ARRIVES)
		r = admit_directory(admission);
	if (r < 0 || admission->has_verdict)
		return r;

	for (size_t side = 0; side < CHANGE_SIDES && r == 0; side++) {
		if (!admission->sides[side])
			continue;
		r = pending_save(admission->vet, admission->sides[side], false);
		if (r == 0 && (names[side].pass == PASS_WRITE || names[side].pass == PASS_LEAVE))
			r = shut_out_readers(admission->sides[side]);
	}
	return r;
}

static void admit_judge(struct vet *vet, const struct vet_change *change)
{
	struct admission admission = { .vet = vet, .change = change };
	struct vet_action action = { .verb = VET_REFUSE, .change = change->id };
	int r = admit_prepare(&admission);

	vet->retries = r == -EAGAIN ? vet->retries + 1 : 0;
	if (r == -EAGAIN && vet->retries <= MAX_RETRIES) {
		action.verb = VET_AGAIN;
		usleep(vet->retries * RETRY_PAUSE_USEC);
	} else if (r == 0) {
		action.verb = VET_PASS;
	} else if (r != -EXDEV && !vet->trouble.message) {
		diag_set_errno(&vet->trouble, r,
			       "a change to %s was refused, as it cannot be vetted",
			       change->names[CHANGE_TARGET].path);
	}
	for (size_t side = 0; side < CHANGE_SIDES; side++)
		if (admission.sides[side] && !admission.has_verdict && r == 0)
			pending_reopen(vet, admission.sides[side], change->names[side].pass);
	if (!admission.has_verdict)
		vet_act(vet, action);
	for (size_t side = 0; side < CHANGE_SIDES; side++)
		if (change->names[side].pass && !admission.sides[side])
			pending_settle_mark(vet, &change->names[side].mark);
}

void admit_change(struct vet *vet, const struct vet_change *change)
{
	if (change->names[CHANGE_TARGET].pass == PASS_AGAIN)
		vet_act(vet, (struct vet_action){ .verb = VET_AGAIN, .change = change->id });
	else
		admit_judge(vet, change);
}
