/* cordon bundle: installs, reports and removes the signed managed file of a fleet. */
#include "base/suggest.h"
#include "base/timestamp.h"
#include "bundle/edition.h"
#include "bundle/install.h"
#include "cli/common/bundle_status.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "explain/text.h"
#include "rules/policy.h"

/* cordond promises 5 s. */
#define APPLY_SECONDS 15
#define APPLY_STEP_USEC 100000

static const char help[] =
	"Usage: cordon bundle [--json] [--replace] install [FILE|URL]\n"
	"       cordon bundle [--json] status\n"
	"       cordon bundle [--json] remove\n"
	"\n"
	"A bundle is a managed policy that minisign has signed, as FILE.minisig, with a key in\n"
	"/etc/cordon/keys. 'install' verifies one and puts it in force, by default from the URL in\n"
	"/etc/cordon/bundle.conf. If it is refused, the last good one stays. 'status' reports that\n"
	"one and the last attempt, and 'remove' lifts it. Only root installs and removes.\n"
	"\n"
	"      --replace  Accept another name, or a serial that is no higher\n"
	"      --json     Print the status as one object\n"
	"  -h, --help     Print this help\n";

enum action {
	ACTION_INSTALL,
	ACTION_STATUS,
	ACTION_REMOVE
};
static const char *const actions[] = { "install", "status", "remove" };

struct job {
	bool json;
	struct keyring keyring;
	struct bundle_store store;
	json_t *report;
	struct diag diag;
};

static void job_clear(struct job *job)
{
	keyring_clear(&job->keyring);
	bundle_store_clear(&job->store);
	json_decref(job->report);
	diag_clear(&job->diag);
}

static void load_keys(struct job *job)
{
	keyring_load(KEYRING_DIRECTORY, &job->keyring);
	vec_foreach(problem, &job->keyring.problems)
		diag_print(problem, "warning", stderr);
}

/* Returns whether cordond runs, and applies something other than what is installed. */
static bool update_report(struct job *job)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	json_auto_t *daemon = NULL;

	client_call("status", NULL, &daemon, &ignored);
	json_decref(job->report);
	job->report = bundle_status_report(&job->store, &job->keyring, daemon);
	if (job->store.installed)
		return json_is_false(json_object_get(job->report, "applied"));
	return json_object_get(job->report, "in_force");
}

static int await_daemon(struct job *job)
{
	uint64_t deadline = timestamp_monotonic() + APPLY_SECONDS * USEC_PER_SEC;

	while (update_report(job)) {
		if (timestamp_monotonic() > deadline)
			return diag_fix(
				&job->diag,
				diag_set(&job->diag, -ETIMEDOUT,
					 "the change is stored, but cordond has not applied it"),
				"see 'cordon doctor' and 'journalctl -u cordond'");
		usleep(APPLY_STEP_USEC);
	}
	return 0;
}

static void print_outcome(const json_t *report)
{
	const char *result = json_member_text(json_object_get(report, "attempt"), "result");
	_cleanup_free_ char *name = print_member(report, "name");

	printf("%s %s, serial %lld, signed by key %s.%s\n",
	       streq(result, "installed") ? "Installed" : "Unchanged:", name,
	       edition_serial(report), json_member_text(report, "key"),
	       json_object_get(report, "applied") ? "" : " cordond applies it when it starts.");
}

static int run_install(struct job *job, const char *location, bool replace)
{
	struct install install = { MANAGED_STATE_DIRECTORY, location, CONF_FILE, &job->keyring,
				   replace };
	int r;

	load_keys(job);
	r = install_run(&install, &job->store, &job->diag);
	if (r < 0 && job->store.attempt)
		update_report(job);
	r = r ?: await_daemon(job);
	if (r == 0 && !job->json)
		print_outcome(job->report);
	return r;
}

static int run_status(struct job *job)
{
	int r = bundle_store_load(MANAGED_STATE_DIRECTORY, &job->store, &job->diag);

	if (r < 0)
		return r;
	load_keys(job);
	update_report(job);
	if (!job->json)
		bundle_status_print(job->report);
	return 0;
}

static int run_remove(struct job *job)
{
	_cleanup_close_ int lock = bundle_store_lock(MANAGED_STATE_DIRECTORY, &job->diag);
	int found = lock < 0 ? lock : bundle_store_empty(MANAGED_STATE_DIRECTORY, &job->diag);
	int r = found < 0 ? found : await_daemon(job);

	if (r == 0 && !job->json)
		printf("%s%s\n", found ? "Removed the bundle." : "No bundle is installed.",
		       access(CONF_FILE, F_OK) < 0 ?
			       "" :
			       " The timer installs one again unless you remove " CONF_FILE ".");
	return r;
}

static int run_action(enum action action, const char *location, bool replace, bool json)
{
	_cleanup_(job_clear) struct job job = { .json = json };
	int r;

	if (action == ACTION_STATUS)
		r = run_status(&job);
	else if (geteuid() != 0)
		r = diag_fix(
			&job.diag,
			diag_set(&job.diag, -EPERM, "only root can %s a bundle", actions[action]),
			"run it with sudo");
	else
		r = action == ACTION_REMOVE ? run_remove(&job) :
					      run_install(&job, location, replace);
	if (json && job.report)
		print_json(job.report, stdout);
	return r < 0 ? usage_failure(&job.diag) : EXIT_SUCCESS;
}

int command_bundle(int argc, char **argv)
{
	static const struct option options[] = {
		{ "replace", no_argument, NULL, 'r' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	bool json = false, replace = false;
	const char *location = NULL;
	int option, action;

	while ((option = usage_next_option(argc, argv, "h", options)) >= 0) {
		if (option != 'j' && option != 'r')
			return option == 'h' ? usage_help(help) : EXIT_USAGE;
		json |= option == 'j';
		replace |= option == 'r';
	}
	if (optind == argc)
		return usage_error("bundle", "expected 'install', 'status' or 'remove'");
	action = name_index(actions, argv[optind]);
	if (action < 0) {
		_cleanup_free_ char *fix = suggest_fix(argv[optind], actions, ARRAY_SIZE(actions));

		return usage_error("bundle", "unknown action '%s'; %s", argv[optind], fix);
	}

	if (++optind < argc && action == ACTION_INSTALL)
		location = argv[optind++];
	if (optind < argc)
		return usage_error("bundle", "unexpected argument '%s'", argv[optind]);
	if (replace && action != ACTION_INSTALL)
		return usage_error("bundle", "--replace is for 'install'");
	if (action == ACTION_INSTALL && !location && access(CONF_FILE, F_OK) < 0 && errno == ENOENT)
		return usage_error("bundle", "no file or URL given, and there is no " CONF_FILE);
	return run_action(action, location, replace, json);
}
