#include "cli/stats/prometheus.h"

#include "base/timestamp.h"
#include "cli/common/bundle_status.h"
#include "client/client.h"

/* Every series is there from the start, because increase() misses the first value of a new one. */
static const char *const layers[] = { "managed", "parent",   "own", "mode",
				      "project", "built-in", NULL };
static const char *const outcomes[] = { "approved", "denied", "expired", "cancelled", NULL };

static void declare(FILE *out, const char *name, const char *help)
{
	fprintf(out, "# HELP cordon_%s %s\n# TYPE cordon_%s %s\n", name, help, name,
		strstr(name, "_total") ? "counter" : "gauge");
}

static void print_value(FILE *out, const char *name, json_int_t value, const char *help)
{
	declare(out, name, help);
	fprintf(out, "cordon_%s %lld\n", name, value);
}

/* A number, a boolean, or a time as seconds since 1970. An absent member is 0. */
static json_int_t value_of(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	uint64_t usec;

	if (json_is_string(value) && timestamp_parse(json_string_value(value), 0, &usec) == 0)
		return (json_int_t)(usec / USEC_PER_SEC);
	return json_is_true(value) ? 1 : json_integer_value(value);
}

static void print_family(FILE *out, const char *name, const json_t *counts, const char *label,
			 const char *const *values, const char *help)
{
	declare(out, name, help);
	for (; *values; values++)
		fprintf(out, "cordon_%s{%s=\"%s\"} %lld\n", name, label, *values,
			value_of(counts, *values));
}

static void print_info(FILE *out, const char *name, const json_t *object, const char *const *keys,
		       const char *help)
{
	declare(out, name, help);
	fprintf(out, "cordon_%s{", name);
	for (; *keys; keys++) {
		fprintf(out, "%s=\"", *keys);
		for (const char *at = json_member_text(object, *keys) ?: ""; *at; at++)
			fprintf(out, "%s%c", strchr("\\\"\n", *at) ? "\\" : "",
				*at == '\n' ? 'n' : *at);
		fputs(keys[1] ? "\"," : "\"} 1\n", out);
	}
}

static void print_counters(FILE *out, const json_t *counters)
{
	print_value(out, "start_time_seconds", value_of(counters, "since"),
		    "When cordond started, and its counters with it.");
	print_value(out, "sessions_started_total", value_of(counters, "sessions"),
		    "Sessions that were opened.");
	print_family(out, "refusals_total", json_object_get(counters, "refusals"), "layer", layers,
		     "Accesses that were refused, by the layer that decided.");
	print_value(out, "monitored_total", value_of(counters, "monitored"),
		    "Accesses that passed because the managed rule is only monitored.");
	print_value(out, "learned_total", value_of(counters, "learned"),
		    "Accesses that passed because their session is learning.");
	print_family(out, "requests_total", json_object_get(counters, "requests"), "outcome",
		     outcomes, "Requests that have ended.");
	print_value(out, "unrecorded_total", value_of(counters, "lost"),
		    "Accesses that were judged, and that only a lost record counts.");
	print_value(out, "journal_dropped_total", value_of(counters, "journal_dropped"),
		    "Audit records that journald did not take.");
}

static void print_managed(FILE *out, const json_t *files)
{
	json_int_t invalid = 0, monitored = 0, enforced = 0;
	const json_t *file;
	size_t i;

	json_array_foreach(files, i, file) {
		invalid += json_object_get(file, "error") != NULL;
		monitored += value_of(file, "monitor");
		enforced += value_of(file, "in_force") && !value_of(file, "monitor");
	}
	print_value(out, "managed_files_enforced", enforced, "Managed files that refuse.");
	print_value(out, "managed_files_monitored", monitored, "Managed files that only record.");
	print_value(out, "managed_files_invalid", invalid,
		    "Managed files whose present text cordond cannot apply.");
}

static void print_daemon(FILE *out, const json_t *daemon)
{
	print_info(out, "build_info", daemon, (const char *[]){ "version", NULL },
		   "The version of cordond.");
	print_value(out, "sessions", value_of(daemon, "sessions"), "Sessions that are running.");
	print_value(out, "log_ok", value_of(daemon, "log_ok"),
		    "Whether the audit log is being written.");
	print_managed(out, json_object_get(daemon, "managed"));
	if (json_object_get(daemon, "counters"))
		print_counters(out, json_object_get(daemon, "counters"));
}

static void print_bundle(FILE *out, const json_t *bundle)
{
	const json_t *attempt = json_object_get(bundle, "attempt");

	print_value(out, "bundle_present", value_of(bundle, "present"),
		    "Whether a bundle is installed.");
	if (value_of(bundle, "present")) {
		print_info(out, "bundle_info", bundle, (const char *[]){ "name", "key", NULL },
			   "The name of the installed bundle, and the key that signed it.");
		print_value(out, "bundle_serial", value_of(bundle, "serial"),
			    "The serial of the installed bundle.");
		print_value(out, "bundle_expiry_time_seconds", value_of(bundle, "expires"),
			    "When the installed bundle expires.");
		print_value(out, "bundle_applied", value_of(bundle, "applied"),
			    "Whether cordond says that it applies the installed bundle.");
	}
	if (!attempt)
		return;
	print_value(out, "bundle_last_attempt_time_seconds", value_of(attempt, "time"),
		    "When a bundle was last fetched or offered.");
	print_value(out, "bundle_last_attempt_ok", !json_object_get(attempt, "error"),
		    "Whether that attempt succeeded.");
	print_value(out, "bundle_last_success_time_seconds", value_of(bundle, "checked"),
		    "When an attempt last succeeded, or 0.");
}

void prometheus_print(const json_t *daemon, const json_t *bundle, FILE *out)
{
	print_value(out, "up", daemon != NULL, "Whether cordond answers.");
	if (daemon)
		print_daemon(out, daemon);
	if (bundle)
		print_bundle(out, bundle);
}

int prometheus_report(void)
{
	_cleanup_(keyring_clear) struct keyring no_keys = { 0 };
	_cleanup_(bundle_store_clear) struct bundle_store store = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *daemon = NULL, *bundle = NULL;

	if (client_call("status", NULL, &daemon, &diag) < 0)
		diag_print(&diag, "warning", stderr);
	if (bundle_store_load(MANAGED_STATE_DIRECTORY, &store, &diag) < 0)
		diag_print(&diag, "warning", stderr);
	else
		bundle = bundle_status_report(&store, &no_keys, daemon);
	prometheus_print(daemon, bundle, stdout);
	return EXIT_SUCCESS;
}
