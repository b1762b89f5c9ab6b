#include "cli/stats/prometheus.h"

#include "base/timestamp.h"
#include "cli/common/bundle_status.h"
#include "client/client.h"

static void declare(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP cordon_%s %s\n# TYPE cordon_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

static void print_metric(FILE *out, const char *name, uint64_t value, const char *help)
{
	declare(out, name, help);
	fprintf(out, "cordon_%s %" PRIu64 "\n", name, value);
}

/* Every series is there from the start, because increase() misses the first value of a new one. */
static void print_family(FILE *out, const char *name, const uint64_t *counts, const char *label,
			 const char *const *values, size_t count, const char *help)
{
	declare(out, name, help);
	for (size_t i = 0; i < count; i++)
		if (values[i])
			fprintf(out, "cordon_%s{%s=\"%s\"} %" PRIu64 "\n", name, label, values[i],
				counts[i]);
}

/* The labels are names and values in turn, and end with NULL. */
static void print_info(FILE *out, const char *name, const char *const *labels, const char *help)
{
	declare(out, name, help);
	fprintf(out, "cordon_%s{", name);
	for (; *labels; labels += 2) {
		fprintf(out, "%s=\"", *labels);
		for (const char *at = labels[1] ?: ""; *at; at++)
			fprintf(out, "%s%c", strchr("\\\"\n", *at) ? "\\" : "",
				*at == '\n' ? 'n' : *at);
		fputs(labels[2] ? "\"," : "\"} 1\n", out);
	}
}

static void print_counters(FILE *out, const struct counters *counters)
{
	print_metric(out, "start_time_seconds", counters->since / USEC_PER_SEC,
		     "When cordond started, and its counters with it.");
	print_metric(out, "sessions_started_total", counters->sessions,
		     "Sessions that were opened.");
	print_family(out, "refusals_total", counters->refusals, "layer", cause_layer_names,
		     CAUSE_LAYERS, "Accesses that were refused, by the layer that decided.");
	print_metric(out, "monitored_total", counters->monitored,
		     "Accesses that passed because the managed rule is only monitored.");
	print_metric(out, "learned_total", counters->learned,
		     "Accesses that passed because their session is learning.");
	print_family(out, "requests_total", counters->requests, "outcome", outcome_names,
		     OUTCOME_COUNT, "Requests that have ended.");
	print_metric(out, "unrecorded_total", counters->lost,
		     "Accesses that were judged, and that only a lost record counts.");
	print_metric(out, "journal_dropped_total", counters->journal_dropped,
		     "Audit records that journald did not take.");
}

static void print_managed(FILE *out, const struct status *daemon)
{
	uint64_t invalid = 0, monitored = 0, enforced = 0;

	vec_foreach(file, &daemon->managed) {
		invalid += file->error != NULL;
		monitored += file->monitor;
		enforced += file->in_force && !file->monitor;
	}
	print_metric(out, "managed_files_enforced", enforced, "Managed files that refuse.");
	print_metric(out, "managed_files_monitored", monitored, "Managed files that only record.");
	print_metric(out, "managed_files_invalid", invalid,
		     "Managed files whose present text cordond cannot apply.");
}

static void print_daemon(FILE *out, const struct status *daemon)
{
	print_info(out, "build_info", (const char *[]){ "version", daemon->version, NULL },
		   "The version of cordond.");
	print_metric(out, "sessions", daemon->sessions, "Sessions that are running.");
	print_metric(out, "log_ok", daemon->log_ok, "Whether the audit log is being written.");
	print_managed(out, daemon);
	if (daemon->counters.since)
		print_counters(out, &daemon->counters);
}

static void print_bundle(FILE *out, const struct bundle_store *store, const struct status *daemon)
{
	const struct edition *edition = &store->installed;

	print_metric(out, "bundle_present", !!edition->name, "Whether a bundle is installed.");
	if (edition->name) {
		print_info(out, "bundle_info",
			   (const char *[]){ "name", edition->name, "key", edition->key, NULL },
			   "The name of the installed bundle, and the key that signed it.");
		print_metric(out, "bundle_serial", edition->serial,
			     "The serial of the installed bundle.");
		print_metric(out, "bundle_expiry_time_seconds", edition->expires / USEC_PER_SEC,
			     "When the installed bundle expires.");
		print_metric(out, "bundle_applied", bundle_status_is_applied(edition, daemon),
			     "Whether cordond says that it applies the installed bundle.");
	}
	if (!store->attempt.time)
		return;
	print_metric(out, "bundle_last_attempt_time_seconds", store->attempt.time / USEC_PER_SEC,
		     "When a bundle was last fetched or offered.");
	print_metric(out, "bundle_last_attempt_ok", !store->attempt.error,
		     "Whether that attempt succeeded.");
	print_metric(out, "bundle_last_success_time_seconds", store->checked / USEC_PER_SEC,
		     "When an attempt last succeeded, or 0.");
}

void prometheus_print(const struct status *daemon, const struct bundle_store *bundle, FILE *out)
{
	print_metric(out, "up", daemon != NULL, "Whether cordond answers.");
	if (daemon)
		print_daemon(out, daemon);
	if (bundle)
		print_bundle(out, bundle, daemon);
}

int prometheus_report(void)
{
	_cleanup_(bundle_store_clear) struct bundle_store store = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(reply_clear) struct reply reply;
	bool is_up = client_call(&(struct call){ .method = METHOD_STATUS }, &reply, &diag) >= 0;
	bool has_store;

	if (!is_up)
		diag_print(&diag, "warning", stderr);
	has_store = bundle_store_load(MANAGED_STATE_DIRECTORY, &store, &diag) >= 0;
	if (!has_store)
		diag_print(&diag, "warning", stderr);
	prometheus_print(is_up ? &reply.status : NULL, has_store ? &store : NULL, stdout);
	return EXIT_SUCCESS;
}
