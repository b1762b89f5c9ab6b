/* cordon stats: how often sessions ask and are refused, and what becomes of it. */
#include "base/timestamp.h"
#include "cli/common/print.h"
#include "cli/stats/prometheus.h"
#include "cli/stats/tally.h"
#include "client/client.h"
#include "explain/text.h"
#include "usage/usage.h"

#define SESSION_ROWS 20
#define RULE_ROWS 10
#define COUNT_TITLES "PROMPTS APPROVED QUICK DENIED EXPIRED CANCELLED"

static uint64_t since;
static bool prometheus;

static char *row_text(const struct tally_row *row)
{
	_cleanup_free_ char *cause = NULL;

	if (row->session.id)
		return session_text(&row->session);
	cause = cause_text(&row->cause, NULL);
	return xasprintf("%s: %s", access_class_names[row->class], cause);
}

static void print_table(const char *titles, const struct strv *cells, size_t rows, size_t limit)
{
	putchar('\n');
	print_columns(titles, cells);
	if (rows > limit)
		printf("and %zu more, which --json lists\n", rows - limit);
}

/* Prints the rows that have prompts. */
static void print_ranking(const struct tally_rows *rows, size_t limit, const char *titles)
{
	_cleanup_(strv_clear) struct strv cells = { 0 };
	size_t asked = 0;

	vec_foreach(row, &rows->list) {
		const uint64_t *outcomes = row->counts.outcomes;
		const uint64_t counts[] = {
			row->counts.prompts,	   outcomes[OUTCOME_APPROVED],
			row->counts.quick,	   outcomes[OUTCOME_DENIED],
			outcomes[OUTCOME_EXPIRED], outcomes[OUTCOME_CANCELLED]
		};

		if (!row->counts.prompts || asked++ >= limit)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(counts); i++)
			vec_push(&cells, xasprintf("%" PRIu64, counts[i]));
		vec_push(&cells, row_text(row));
	}
	print_table(titles, &cells, asked, limit);
}

static void print_monitored(const struct tally_rows *rows)
{
	_cleanup_(strv_clear) struct strv cells = { 0 };

	for (size_t i = 0; i < rows->list.count && i < RULE_ROWS; i++) {
		vec_push(&cells, xasprintf("%" PRIu64, rows->list.at[i].counts.monitored));
		vec_push(&cells, row_text(&rows->list.at[i]));
	}
	print_table("MONITORED RULE", &cells, rows->list.count, RULE_ROWS);
}

static void print_text(const struct tally *tally)
{
	const struct tally_counts *total = &tally->total;

	printf("Sessions: %zu\n", tally->sessions.list.count);
	if (total->refusals)
		printf("Refusals: %" PRIu64 "\n", total->refusals);
	if (total->monitored)
		printf("Passed under monitor: %" PRIu64 "\n", total->monitored);
	if (total->learned)
		printf("Passed under --learn: %" PRIu64 "\n", total->learned);
	printf("Prompts: %" PRIu64 " (%.1f a session)\n", total->prompts,
	       tally->prompts_per_session);
	if (total->prompts) {
		printf("Approved within %d s: %" PRIu64 " (%.0f%% of prompts)\n",
		       TALLY_QUICK_SECONDS, total->quick, 100 * tally->quick_share);
		print_ranking(&tally->sessions, SESSION_ROWS, COUNT_TITLES " SESSION");
		print_ranking(&tally->rules, RULE_ROWS, COUNT_TITLES " RULE");
	}
	if (total->monitored)
		print_monitored(&tally->monitored);
}

static void take_record(const struct record *record, void *tally)
{
	tally_add(tally, record);
}

static int print_stats(bool json, struct diag *diag)
{
	static const enum record_event events[] = { RECORD_SESSION_START, RECORD_REQUEST,
						    RECORD_ACCESS };
	_cleanup_(tally_clear) struct tally tally = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(events); i++)
		if (client_read_log(NULL, &(struct log_call){ .since = since, .event = events[i] },
				    take_record, &tally, diag) < 0)
			return -ECANCELED;
	tally_rank(&tally);
	if (json)
		print_json_new(tally_to_json(&tally), stdout);
	else
		print_text(&tally);
	return EXIT_SUCCESS;
}

static int take_since(const char *name, const char *value)
{
	if (timestamp_parse(value, timestamp_now(), &since) == 0)
		return 0;
	return usage_error("--since takes a span such as 1w or a date, not '%s'", value);
}

static int stats_run(const struct invocation *invocation)
{
	if (prometheus && (invocation->json || since))
		return usage_error("--prometheus takes neither --json nor --since");
	return prometheus ? prometheus_report() : print_stats(invocation->json, invocation->diag);
}

static const struct command_option stats_options[] = {
	{ "since", 0, "TIME", "Only from TIME on, as for 'cordon log'", .take = take_since },
	{ "prometheus",
	  .help = "Print this machine's metrics, for node_exporter's textfile collector",
	  .flag = &prometheus },
	{ 0 },
};

const struct command_spec command_stats = {
	.name = "stats",
	.summary = "Count prompts, by session and by rule",
	.about =
		"Counts the prompts in your audit log, or in everyone's for root: for each session, and for\n"
		"the rules that ask most. QUICK counts approvals that came within two seconds. Accesses that\n"
		"passed under 'monitor' or --learn are counted apart from refusals.\n",
	.options = stats_options,
	.json = "Print one object, with every session and rule",
	.run = stats_run,
};
