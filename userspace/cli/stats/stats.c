/* cordon stats: how often sessions ask and are refused, and what becomes of it. */
#include "base/timestamp.h"
#include "cli/common/columns.h"
#include "cli/common/usage.h"
#include "cli/stats/prometheus.h"
#include "cli/stats/tally.h"
#include "client/client.h"
#include "explain/text.h"

#define SESSION_ROWS 20
#define RULE_ROWS 10

static const char help[] =
	"Usage: cordon stats [--since TIME] [--json]\n"
	"       cordon stats --prometheus\n"
	"\n"
	"Counts the prompts in your audit log, or in everyone's for root: for each session, and for\n"
	"the rules that ask most. QUICK counts approvals that came within two seconds. Accesses that\n"
	"passed under 'monitor' or --learn are counted apart from refusals.\n"
	"\n"
	"      --since TIME  Only from TIME on, as for 'cordon log'\n"
	"      --json        Print one object, with every session and rule\n"
	"      --prometheus  Print this machine's metrics, for node_exporter's textfile collector\n"
	"  -h, --help        Print this help\n";

static const struct {
	const char *title;
	const char *key;
} counters[] = {
	{ "PROMPTS", "prompts" }, { "APPROVED", "approved" }, { "QUICK", "quick" },
	{ "DENIED", "denied" },	  { "EXPIRED", "expired" },   { "CANCELLED", "cancelled" },
};

static char *word_rule(const json_t *row)
{
	_cleanup_free_ char *class = print_member(row, "class");
	_cleanup_free_ char *cause = print_cause(row);

	return xasprintf("%s: %s", class, cause);
}

/* The rows that have prompts, which come first. */
static void print_ranking(const json_t *rows, size_t limit, const char *title,
			  char *(*word)(const json_t *row))
{
	_cleanup_(strv_clear) struct strv cells = { 0 };
	size_t asked = 0;

	for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
		strv_add(&cells, counters[i].title);
	strv_add(&cells, title);
	for (; json_integer_value(json_object_get(json_array_get(rows, asked), "prompts"));
	     asked++) {
		if (asked >= limit)
			continue;
		for (size_t i = 0; i < ARRAY_SIZE(counters); i++)
			vec_push(&cells,
				 print_member(json_array_get(rows, asked), counters[i].key));
		vec_push(&cells, word(json_array_get(rows, asked)));
	}
	putchar('\n');
	columns_print(&cells, ARRAY_SIZE(counters) + 1);
	if (asked > limit)
		printf("and %zu more, which --json lists\n", asked - limit);
}

static double number(const json_t *report, const char *key)
{
	return json_number_value(json_object_get(report, key));
}

static void print_monitored(const json_t *rows)
{
	_cleanup_(strv_clear) struct strv cells = { 0 };
	size_t count = json_array_size(rows);

	strv_add(&cells, "MONITORED");
	strv_add(&cells, "RULE");
	for (size_t i = 0; i < count && i < RULE_ROWS; i++) {
		vec_push(&cells, print_member(json_array_get(rows, i), "monitored"));
		vec_push(&cells, word_rule(json_array_get(rows, i)));
	}
	putchar('\n');
	columns_print(&cells, 2);
	if (count > RULE_ROWS)
		printf("and %zu more, which --json lists\n", count - RULE_ROWS);
}

static void print_text(const json_t *report)
{
	const json_t *sessions = json_object_get(report, "sessions");

	printf("Sessions: %zu\n", json_array_size(sessions));
	if (number(report, "refusals"))
		printf("Refusals: %.0f\n", number(report, "refusals"));
	if (number(report, "monitored"))
		printf("Passed under monitor: %.0f\n", number(report, "monitored"));
	if (number(report, "learned"))
		printf("Passed under --learn: %.0f\n", number(report, "learned"));
	printf("Prompts: %.0f (%.1f a session)\n", number(report, "prompts"),
	       number(report, "prompts_per_session"));
	if (number(report, "prompts")) {
		printf("Approved within %d s: %.0f (%.0f%% of prompts)\n", TALLY_QUICK_SECONDS,
		       number(report, "quick"), 100 * number(report, "quick_share"));
		print_ranking(sessions, SESSION_ROWS, "SESSION", print_session);
		print_ranking(json_object_get(report, "rules"), RULE_ROWS, "RULE", word_rule);
	}
	if (number(report, "monitored"))
		print_monitored(json_object_get(report, "monitored_rules"));
}

struct reading {
	const char *event;
	struct tally *tally;
};

static void take_record(json_t *record, void *context)
{
	const struct reading *reading = context;

	if (streq(json_member_text(record, "event") ?: "", reading->event))
		tally_add(reading->tally, record);
}

static int read_event(const char *event, uint64_t since, struct tally *tally, struct diag *diag)
{
	json_auto_t *query = json_pack("{s:s, s:I}", "event", event, "since", (json_int_t)since);

	return client_read_log(query, take_record, &(struct reading){ event, tally }, diag);
}

static int print_stats(uint64_t since, bool json)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(tally_clear) struct tally tally = { 0 };
	json_auto_t *report = NULL;

	if (read_event("session-start", since, &tally, &diag) < 0 ||
	    read_event("request", since, &tally, &diag) < 0 ||
	    read_event("access", since, &tally, &diag) < 0)
		return usage_failure(&diag);
	report = tally_report(&tally);
	if (json)
		print_json(report, stdout);
	else
		print_text(report);
	return EXIT_SUCCESS;
}

int command_stats(int argc, char **argv)
{
	static const struct option options[] = {
		{ "since", required_argument, NULL, 't' },
		{ "prometheus", no_argument, NULL, 'p' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	uint64_t since = 0;
	bool json = false, prometheus = false;
	int option;

	while ((option = usage_next_option(argc, argv, "h", options)) >= 0) {
		if (option == 'j')
			json = true;
		else if (option == 'p')
			prometheus = true;
		else if (option != 't')
			return option == 'h' ? usage_help(help) : EXIT_USAGE;
		else if (timestamp_parse(optarg, timestamp_now(), &since) < 0)
			return usage_error("stats",
					   "--since takes a span such as 1w or a date, not '%s'",
					   optarg);
	}
	if (optind < argc)
		return usage_error("stats", "unexpected argument '%s'", argv[optind]);
	if (prometheus && (json || since))
		return usage_error("stats", "--prometheus takes neither --json nor --since");
	return prometheus ? prometheus_report() : print_stats(since, json);
}
