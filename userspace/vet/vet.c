#include "vet/vet_internal.h"

#include <sodium.h>
#include <sys/resource.h>

/* A recently surveyed workspace waits this long, so that a short command pays nothing. */
#define SURVEY_DELAY_USEC (2 * USEC_PER_SEC)
#define RETRY_USEC 200000

static const struct contents *find_settled(void *context, const char *path)
{
	_cleanup_(vet_file_close) struct vet_file file = VET_FILE_CLOSED;
	const struct pending *pending =
		vet_file_open(path, &file) == 0 ? pending_find(context, &file) : NULL;

	return pending && pending->state != PENDING_SETTLED ? &pending->record.old : NULL;
}

void vet_prepare(struct vet *vet, struct watchlist *watchlist, const struct workspace *workspace,
		 struct strv link_names, bool is_nested)
{
	_cleanup_(leads_clear) struct leads leads = { .watchlist = watchlist,
						      .workspace = workspace };

	*vet = (struct vet){ .watchlist = watchlist,
			     .inspector = { watchlist, workspace, .history = &vet->history,
					    .find_settled = find_settled, .context = vet },
			     .survey.link_names = link_names,
			     .home = is_nested ? NULL : workspace->home };
	clock_gettime(CLOCK_REALTIME_COARSE, &vet->inspector.started);
	if (!watchlist->entries.count)
		return;
	if (!is_nested)
		repositories_begin(&vet->history.repositories, workspace);
	survey_begin(&vet->survey, &vet->history, &leads);
	leads_watch(&leads, watchlist);
	repositories_begin_visit(&vet->history.repositories);
}

void vet_start(struct vet *vet, const char *session, const struct vet_daemon *daemon)
{
	vet->daemon = *daemon;
	vet->survey_due = vet->survey.is_noted ? timestamp_monotonic() + SURVEY_DELAY_USEC : 0;
	if (!vet->home)
		return;
	vet->journal = store_directory(vet->home, STORE_JOURNAL, session);
	vet->held_directory = store_directory(vet->home, STORE_HELD, session);
}

void vet_fetch(struct vet *vet)
{
	struct rlimit files;

	if (!vet->daemon.act || vet_act(vet, (struct vet_action){ .verb = VET_FETCH }) != 0 ||
	    vet->is_known)
		return;
	vet->is_known = true;
	randombytes_buf(vet->subject_key, sizeof(vet->subject_key));
	/* Each marked name holds its directory open. The command keeps the old limit. */
	if (getrlimit(RLIMIT_NOFILE, &files) == 0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });
}

/* Outcomes come first, so that an approval is known when its call starts again. */
static void vet_take_news(struct vet *vet)
{
	struct vet_news *news = &vet->news;

	while (news->outcomes.count || news->changes.count) {
		if (news->outcomes.count) {
			struct vet_outcome outcome = news->outcomes.at[0];

			vec_remove(&news->outcomes, 0);
			approval_take_outcome(vet, &outcome);
		} else {
			struct vet_change change = news->changes.at[0];

			vec_remove(&news->changes, 0);
			admit_change(vet, &change);
			vet_change_clear(&change);
		}
	}
}

static struct pending *pending_first_due(const struct vet *vet)
{
	struct pending *first = NULL;

	vec_foreach(pending, &vet->pending)
		if (!first || (*pending)->due < first->due)
			first = *pending;
	return first;
}

static uint64_t vet_advance_survey(struct vet *vet)
{
	_cleanup_(leads_clear) struct leads leads = { .watchlist = vet->watchlist,
						      .workspace = vet->inspector.workspace };

	if (vet->is_ending || (survey_is_done(&vet->survey) && !vet->must_send_watchlist))
		return UINT64_MAX;
	if (timestamp_monotonic() < vet->survey_due)
		return vet->survey_due;
	survey_continue(&vet->survey, &vet->history, &leads);
	vet->must_send_watchlist |= leads_watch(&leads, vet->watchlist);
	if (vet_send_watchlist(vet) < 0)
		vet->survey_due = timestamp_monotonic() + RETRY_USEC;
	return vet->survey_due;
}

/* Each call takes one step, so that signals and new changes get their turn. */
uint64_t vet_advance(struct vet *vet)
{
	struct pending *first;
	uint64_t next, survey;

	if (!vet->daemon.act)
		return UINT64_MAX;
	vet_take_news(vet);
	first = pending_first_due(vet);
	if (first && first->due <= timestamp_monotonic()) {
		pending_advance(vet, first);
		return 0;
	}
	next = approval_ask_written(vet);
	if (!next)
		return 0;
	survey = vet_advance_survey(vet);
	return MIN(MIN(next, survey), first ? first->due : UINT64_MAX);
}

void vet_begin_end(struct vet *vet)
{
	vet->is_ending = true;
	vec_foreach(pending, &vet->pending)
		if ((*pending)->state <= PENDING_CLOSED)
			(*pending)->due = 0;
}

bool vet_awaits_answer(const struct vet *vet)
{
	vec_foreach(pending, &vet->pending)
		if ((*pending)->state == PENDING_UNDECIDED || (*pending)->state == PENDING_ASKED ||
		    !(*pending)->due)
			return true;
	return false;
}

void vet_end(struct vet *vet, bool is_idle)
{
	bool is_complete = true;

	vet->has_ended = true;
	if (vet->is_known)
		vet_fetch(vet);
	for (size_t i = 0; i < vet->news.outcomes.count; i++) {
		const struct vet_outcome outcome = vet->news.outcomes.at[i];

		approval_take_outcome(vet, &outcome);
	}
	while (vet->requests.count)
		approval_take_outcome(
			vet, &(struct vet_outcome){ .subject = vet->requests.at[0].subject });
	while (vet->pending.count)
		pending_advance(vet, vet->pending.at[0]);
	vec_foreach(held, &vet->held)
		is_complete &= !held->error;
	/* After a failure the marks stay, and the daemon has a worker take the journal back. */
	if (is_complete && vet->has_journal)
		rmdir(vet->journal);
	if (is_complete && vet->is_known)
		vet_act(vet, (struct vet_action){ .verb = VET_DONE });
	history_close(&vet->history, is_idle);
}

void vet_clear(struct vet *vet)
{
	history_close(&vet->history, false);
	survey_end(&vet->survey);
	inspector_clear(&vet->inspector);
	vet_news_clear(&vet->news);
	vec_clear(&vet->pending);
	vec_foreach(record, &vet->removed)
		store_record_clear(record);
	vec_clear(&vet->removed);
	vec_clear(&vet->requests);
	vec_clear(&vet->approved);
	vec_clear(&vet->denied);
	vec_clear(&vet->refused);
	vec_foreach(held, &vet->held)
		held_clear(held);
	vec_clear(&vet->held);
	diag_clear(&vet->trouble);
	free(vet->journal);
	free(vet->held_directory);
}
