/* cordon bundle: installs, reports and removes the signed managed file of a fleet. */
#include "base/escape.h"
#include "base/suggest.h"
#include "base/timestamp.h"
#include "bundle/install.h"
#include "cli/common/bundle_status.h"
#include "client/client.h"
#include "usage/usage.h"

/* cordond promises 5 s. */
#define APPLY_SECONDS 15
#define APPLY_STEP_USEC 100000

enum action {
	ACTION_INSTALL,
	ACTION_STATUS,
	ACTION_REMOVE
};
static const char *const actions[] = { "install", "status", "remove" };

static bool replace;

struct job {
	bool json;
	struct keyring keyring;
	struct bundle_store store;
	struct reply reply;
	const struct status *daemon; /* NULL if cordond did not answer */
	bool has_report;
	struct diag diag;
};

static void job_clear(struct job *job)
{
	keyring_clear(&job->keyring);
	bundle_store_clear(&job->store);
	reply_clear(&job->reply);
	diag_clear(&job->diag);
}

static void load_keys(struct job *job)
{
	keyring_load(KEYRING_DIRECTORY, &job->keyring);
	vec_foreach(problem, &job->keyring.problems)
		diag_print(problem, "warning", stderr);
}

/* Asks cordond for its status. True if it runs, and does not apply what is installed yet. */
static bool update_report(struct job *job)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	int r;

	reply_clear(&job->reply);
	r = client_call(&(struct call){ .method = METHOD_STATUS }, &job->reply, &ignored);
	job->daemon = r < 0 ? NULL : &job->reply.status;
	job->has_report = true;
	if (!job->store.installed.name)
		return bundle_status_in_force(job->daemon);
	return job->daemon && !bundle_status_is_applied(&job->store.installed, job->daemon);
}

static int await_daemon(struct job *job)
{
	uint64_t deadline = timestamp_monotonic() + APPLY_SECONDS * USEC_PER_SEC;

	while (update_report(job)) {
		if (timestamp_monotonic() > deadline) {
			diag_set(&job->diag, -ETIMEDOUT,
				 "the change is stored, but cordond has not applied it");
			return diag_fix(&job->diag, -ETIMEDOUT,
					"see 'cordon doctor' and 'journalctl -u cordond'");
		}
		usleep(APPLY_STEP_USEC);
	}
	return 0;
}

static void print_outcome(const struct job *job)
{
	const struct edition *edition = &job->store.installed;
	_cleanup_free_ char *name = escape_terminal(edition->name);

	printf("%s %s, serial %" PRIu64 ", signed by key %s.%s\n",
	       job->store.attempt.result == RESULT_INSTALLED ? "Installed" : "Unchanged:", name,
	       edition->serial, edition->key,
	       job->daemon ? "" : " cordond applies it when it starts.");
}

static int run_install(struct job *job, const char *location)
{
	struct install install = { MANAGED_STATE_DIRECTORY, location, CONF_FILE, &job->keyring,
				   replace };
	int r;

	load_keys(job);
	r = install_run(&install, &job->store, &job->diag);
	if (r < 0 && job->store.attempt.time)
		update_report(job);
	r = r ?: await_daemon(job);
	if (r == 0 && !job->json)
		print_outcome(job);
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
		bundle_status_print(&job->store, &job->keyring, job->daemon);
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

static int bundle_run(const struct invocation *invocation)
{
	_cleanup_(job_clear) struct job job = { .json = invocation->json };
	const char *word = invocation->operands[0], *location;
	int action = name_index(actions, word);
	size_t most = action == ACTION_INSTALL ? 2 : 1;
	int r;

	if (!word)
		return usage_error("expected 'install', 'status' or 'remove'");
	if (action < 0) {
		_cleanup_free_ char *fix = suggest_fix(word, actions, ARRAY_SIZE(actions));

		return usage_error("unknown action '%s'; %s", word, fix);
	}
	if (invocation->count > most)
		return usage_error("unexpected argument '%s'", invocation->operands[most]);
	location = invocation->operands[1];
	if (replace && action != ACTION_INSTALL)
		return usage_error("--replace is for 'install'");
	if (action == ACTION_INSTALL && !location && access(CONF_FILE, F_OK) < 0 && errno == ENOENT)
		return usage_error("no file or URL given, and there is no " CONF_FILE);

	if (action == ACTION_STATUS) {
		r = run_status(&job);
	} else if (geteuid() != 0) {
		diag_set(&job.diag, 0, "only root can %s a bundle", word);
		r = diag_fix(&job.diag, -EPERM, "run it with sudo");
	} else {
		r = action == ACTION_REMOVE ? run_remove(&job) : run_install(&job, location);
	}
	if (job.json && job.has_report)
		bundle_status_print_json(&job.store, &job.keyring, job.daemon);
	return r < 0 ? usage_failure(&job.diag) : EXIT_SUCCESS;
}

static const struct command_option bundle_options[] = {
	{ "replace", .help = "Accept another name, or a serial that is no higher",
	  .flag = &replace },
	{ 0 },
};

const struct command_spec command_bundle = {
	.name = "bundle",
	.summary = "Install a signed managed policy, or report the one in force",
	.forms = { "install [FILE|URL]", "status", "remove" },
	.about =
		"A bundle is a managed policy that minisign has signed, as FILE.minisig, with a key in\n"
		"/etc/cordon/keys. 'install' verifies one and puts it in force, by default from the URL in\n"
		"/etc/cordon/bundle.conf. If it is refused, the last good one stays. 'status' reports that\n"
		"one and the last attempt, and 'remove' lifts it. Only root installs and removes.\n",
	.options = bundle_options,
	.json = "Print the status as one object",
	.run = bundle_run,
};
