/* Whether a change passes, and the requests for those that need a person. */
#include "vet/vet_internal.h"

#include <sodium.h>

/* Files that are written together get one request. A script also has time for its chmod. */
#define GATHER_USEC USEC_PER_SEC
#define LEAD_FILES 256
/* A request's lines must fit a message to the daemon, with every byte escaped. */
#define SHOWN_BYTES 8000
#define SHOWN_LINE_BYTES 1000

static uint64_t subject_of(const struct vet *vet, const void *bytes, size_t length)
{
	uint64_t subject;

	crypto_shorthash((void *)&subject, bytes, length, vet->subject_key);
	return subject;
}

bool subjects_have(const struct subjects *subjects, uint64_t subject)
{
	vec_foreach(known, subjects)
		if (*known == subject)
			return true;
	return false;
}

/* The session may have had a file open, or have linked it, before anything led to it. */
static bool lead_is_sealed(const struct vet *vet, const struct lead *lead)
{
	_cleanup_(strv_clear) struct strv paths = { 0 };

	lead_list_files(lead, LEAD_FILES, &paths);
	vec_foreach(path, &paths) {
		_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;
		struct stat st;

		if (vet_file_open(*path, &file) < 0 || pending_find(vet, &file))
			continue;
		st = vet_file_stat(&file);
		if (!S_ISREG(st.st_mode) || st.st_uid != getuid())
			continue;
		if (!vet->has_ended && vet_file_has_writer(&file) > 0)
			return false;
		if (st.st_nlink > 1)
			vet_file_renew(&file);
	}
	return true;
}

static enum vet_verdict findings_rule(struct vet *vet, const char *path, struct findings *findings)
{
	uint64_t own = subject_of(vet, findings->subject.at, findings->own_subject_bytes);

	findings->digest = subject_of(vet, findings->subject.at, findings->subject.count);
	if (!findings->lead_lines.count &&
	    (!findings->lines.count || subjects_have(&vet->approved, own)))
		return VETTED_PASSES;
	if (subjects_have(&vet->approved, findings->digest)) {
		/* The file's leads are watched from now on, so they are not shown again. */
		if (!subjects_have(&vet->approved, own))
			vec_push(&vet->approved, own);
		return VETTED_PASSES;
	}
	if (vet->daemon.is_granted(vet->daemon.context, path))
		return VETTED_PASSES;
	return subjects_have(&vet->denied, findings->digest) ? VETTED_DENIED :
							       VETTED_NEEDS_APPROVAL;
}

/* Before a file passes, its leads are watched and judged again, as they may have changed. */
enum vet_verdict approval_rule(struct vet *vet, const char *path, const struct contents *old,
			       const struct contents *new, struct findings *findings)
{
	enum vet_verdict verdict;

	inspect_change(&vet->inspector, path, old, new, findings);
	verdict = findings_rule(vet, path, findings);
	if (verdict == VETTED_PASSES && findings->leads.count) {
		vet->must_send_watchlist |= leads_watch(&findings->leads, vet->watchlist);
		if (vet_send_watchlist(vet) < 0)
			return VETTED_LATER;
		vec_foreach(lead, &findings->leads)
			if (!lead_is_sealed(vet, lead))
				return VETTED_LATER;
		findings_clear(findings);
		inspect_change(&vet->inspector, path, old, new, findings);
		verdict = findings_rule(vet, path, findings);
	}
	/* The approval is stored, since a later session may check the file out again. */
	if (verdict == VETTED_PASSES && findings->lines.count &&
	    findings->timing == TIMING_AT_END && subjects_have(&vet->approved, findings->digest) &&
	    vet->home)
		inspector_approve(&vet->inspector, path, new);
	return verdict;
}

static void lines_shorten(const struct strv *lines, struct strv *out)
{
	size_t bytes = 0, shown;

	for (shown = 0; shown < lines->count && bytes < SHOWN_BYTES; shown++) {
		const char *line = lines->at[shown];

		if (strlen(line) <= SHOWN_LINE_BYTES)
			strv_add(out, line);
		else
			vec_push(out, xasprintf("%.*s [and %zu more bytes, which are not shown]",
						SHOWN_LINE_BYTES, line,
						strlen(line) - SHOWN_LINE_BYTES));
		bytes += strlen(out->at[shown]) + 1;
	}
	if (shown < lines->count)
		vec_push(out, xasprintf("[and %zu more lines, which are not shown]",
					lines->count - shown));
}

/* Returns whether somebody is asked. */
static bool ask(struct vet *vet, struct vet_action action, const struct strv *lines)
{
	_cleanup_(strv_clear) struct strv shown = { 0 };

	lines_shorten(lines, &shown);
	action.verb = VET_ASK;
	action.lines = shown;
	return vet_act(vet, action) == 0 && !vet->news.is_busy;
}

static void proposal_hold_back(struct vet *vet, uint64_t subject,
			       const struct store_record *proposal)
{
	const char *directory = vet->held.count < VET_MAX_HELD ? vet->held_directory : NULL;

	if (subjects_have(&vet->refused, subject))
		return;
	vec_push(&vet->refused, subject);
	vec_push(&vet->held, hold_back_refused(directory, proposal));
}

static struct vet_request *request_find(const struct vet *vet, uint64_t subject)
{
	vec_foreach(request, &vet->requests)
		if (request->subject == subject)
			return request;
	return NULL;
}

void approval_ask_change(struct vet *vet, uint64_t change, struct store_record *proposal,
			 const struct findings *findings, bool may_ask)
{
	struct vet_action action = vet_action_about(vet, proposal->path, findings);
	uint64_t subject = findings->digest;

	action.verb = VET_REFUSE;
	action.change = change;
	action.subject = subject;
	if (!may_ask) {
		vet_act(vet, action);
	} else if (!ask(vet, action, &proposal->lines)) {
		proposal_hold_back(vet, subject, proposal);
	} else if (!request_find(vet, subject)) {
		vec_push(&vet->requests, (struct vet_request){ subject, *proposal });
		*proposal = (struct store_record){ 0 };
	}
}

static bool pending_wants_asking(const struct pending *pending)
{
	return pending->undecided_since &&
	       (pending->state == PENDING_UNDECIDED || pending->state == PENDING_KEPT);
}

/* A request takes more files only while it can show all of each. */
static size_t gather(const struct vet *vet, struct strv *lines, struct subjects *subjects,
		     struct pending **batch)
{
	size_t count = 0, bytes = 0;

	vec_foreach(entry, &vet->pending) {
		_cleanup_(strv_clear) struct strv own = { 0 };
		struct pending *pending = *entry;

		if (!pending_wants_asking(pending) || (count && bytes > SHOWN_BYTES))
			continue;
		if (count)
			vec_push(&own, xasprintf("and in %s:", pending->record.path));
		findings_add_lines(&pending->findings, &own);
		vec_foreach(line, &own)
			bytes += strlen(*line) + 1;
		if (count && bytes > SHOWN_BYTES)
			continue;
		vec_foreach(line, &own)
			strv_add(lines, *line);
		vec_push(subjects, pending->findings.digest);
		batch[count++] = pending;
	}
	return count;
}

uint64_t approval_ask_written(struct vet *vet)
{
	_cleanup_(strv_clear) struct strv lines = { 0 };
	_cleanup_free_ struct pending **batch = NULL;
	struct subjects subjects = { 0 };
	uint64_t due = UINT64_MAX, request;
	struct vet_action action;
	size_t count;
	bool is_asked;

	vec_foreach(pending, &vet->pending)
		if (pending_wants_asking(*pending))
			due = MIN(due, (*pending)->undecided_since + GATHER_USEC);
	if (due == UINT64_MAX || (due > timestamp_monotonic() && !vet->is_ending))
		return due;

	batch = xcalloc(vet->pending.count, sizeof(struct pending *));
	count = gather(vet, &lines, &subjects, batch);
	request = subject_of(vet, subjects.at, subjects.count * sizeof(*subjects.at));
	vec_clear(&subjects);
	action = vet_action_about(vet, batch[0]->record.path, &batch[0]->findings);
	action.mark = batch[0]->mark;
	action.subject = request;
	is_asked = ask(vet, action, &lines);
	if (is_asked)
		vec_push(&vet->requests, (struct vet_request){ .subject = request });
	for (size_t i = 0; i < count; i++) {
		if (is_asked)
			pending_await_answer(vet, batch[i], request);
		else
			pending_decline(vet, batch[i]);
	}
	return 0;
}

static void request_end(struct vet *vet, struct vet_request *request)
{
	store_record_clear(&request->proposal);
	vec_remove(&vet->requests, request - vet->requests.at);
}

/* The other files of a withdrawn request go into a new one. */
void approval_withdraw(struct vet *vet, uint64_t subject)
{
	struct vet_request *request = request_find(vet, subject);

	if (request)
		request_end(vet, request);
	vec_foreach(pending, &vet->pending) {
		if ((*pending)->state != PENDING_ASKED || (*pending)->request != subject)
			continue;
		(*pending)->state = PENDING_UNDECIDED;
		(*pending)->undecided_since = timestamp_monotonic();
	}
	vet_act(vet, (struct vet_action){ .verb = VET_WITHDRAW, .subject = subject });
}

static void outcome_note(struct vet *vet, const struct vet_outcome *outcome, uint64_t subject)
{
	if (outcome->is_approved)
		vec_push(&vet->approved, subject);
	else if (outcome->is_denied)
		vec_push(&vet->denied, subject);
}

void approval_take_outcome(struct vet *vet, const struct vet_outcome *outcome)
{
	struct vet_request *request = request_find(vet, outcome->subject);

	if (!request)
		return;
	if (request->proposal.path) {
		outcome_note(vet, outcome, outcome->subject);
		if (!outcome->is_approved)
			proposal_hold_back(vet, outcome->subject, &request->proposal);
	}
	request_end(vet, request);
	for (size_t i = vet->pending.count; i--;) {
		struct pending *pending = vet->pending.at[i];

		if (pending->state != PENDING_ASKED || pending->request != outcome->subject)
			continue;
		outcome_note(vet, outcome, pending->findings.digest);
		pending->may_ask = false;
		pending->state = PENDING_CLOSED;
		pending->due = 0;
		if (!outcome->is_approved && !outcome->is_denied)
			pending_decline(vet, pending);
	}
}
