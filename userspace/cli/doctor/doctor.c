/* cordon doctor: whether this machine is ready, and the fix if it is not. */
#include "base/escape.h"
#include "cli/common/print.h"
#include "cli/doctor/agents.h"
#include "client/client.h"
#include "host/machine.h"
#include "host/mounts.h"
#include "usage/usage.h"

enum health {
	HEALTH_OK,
	HEALTH_UNKNOWN,
	HEALTH_WARNING,
	HEALTH_FAILED,
};

static const char *const health_names[] = { "ok", "unknown", "warning", "failed" };

struct checkup {
	bool json;
	bool failed;
	/* What the check in progress found. */
	struct diag finding;
};

static void report(struct checkup *checkup, const char *check, enum health health)
{
	const struct diag *finding = &checkup->finding;

	checkup->failed |= health == HEALTH_FAILED;
	if (checkup->json) {
		json_auto_t *line = json_pack(
			"{s:s, s:s, s:o, s:o*}", "check", check, "status", health_names[health],
			"message", json_bytes(finding->message), "fix", json_bytes(finding->fix));

		print_json(line, stdout);
	} else {
		_cleanup_free_ char *message = escape_terminal(finding->message);
		_cleanup_free_ char *fix = escape_terminal(finding->fix ?: "");

		print_label(9, health_names[health]);
		printf("%-13s%s\n", check, message);
		if (*fix)
			printf("%22sfix: %s\n", "", fix);
	}
}

static void check_machine(struct checkup *checkup)
{
	for (const struct machine_requirement *each = machine_requirements; each->name; each++) {
		int r = each->check(&checkup->finding);

		report(checkup, each->name, r < 0 ? HEALTH_FAILED : r ? HEALTH_UNKNOWN : HEALTH_OK);
	}
}

static void check_version(struct checkup *checkup, const struct status *status)
{
	const char *version = status->version;
	struct diag *finding = &checkup->finding;

	if (streq(version, CORDON_VERSION)) {
		diag_set(finding, 0, "cordond %s is running; sessions: %" PRIu64, version,
			 status->sessions);
		report(checkup, "daemon", HEALTH_OK);
		return;
	}
	diag_set(finding, 0, "cordond is version %s, and cordon is " CORDON_VERSION, version);
	diag_fix(finding, 0, "install both from one release, and %s", machine_restart_advice());
	report(checkup, "daemon", HEALTH_FAILED);
}

static void check_enforcement(struct checkup *checkup, const struct status *status)
{
	struct diag *finding = &checkup->finding;

	if (!status->untried) {
		diag_set(finding, 0,
			 "%" PRIu64 " programs are attached, and have passed cordond's proof",
			 status->programs);
		report(checkup, "enforcement", HEALTH_OK);
		return;
	}
	diag_set(finding, 0,
		 "%" PRIu64
		 " programs are attached; checks of the proof that cannot be tried here: %" PRIu64,
		 status->programs, status->untried);
	diag_fix(finding, 0, "cordond's messages name each, and what it lacks");
	report(checkup, "enforcement", HEALTH_WARNING);
}

static void check_daemon(struct checkup *checkup)
{
	struct diag *finding = &checkup->finding;
	_cleanup_(reply_clear) struct reply reply;
	int r = client_call(&(struct call){ .method = METHOD_STATUS }, &reply, finding);

	if (r == -ENOTCONN && checkup->failed)
		diag_set(finding, r, "cordond is not running, and cannot until the above is fixed");
	if (r < 0) {
		report(checkup, "daemon", HEALTH_FAILED);
		return;
	}
	check_version(checkup, &reply.status);

	check_enforcement(checkup, &reply.status);

	if (reply.status.log_ok) {
		diag_set(finding, 0, "the audit log is being written");
		report(checkup, "log", HEALTH_OK);
		return;
	}
	diag_set(finding, 0,
		 "the audit log cannot be written; refusals hold, but records may be lost");
	diag_fix(finding, 0, "free some space for " LOG_DIRECTORY);
	report(checkup, "log", HEALTH_WARNING);
}

static void check_nfs(struct checkup *checkup)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };

	/* The check of cgroup v2 has reported a table that cannot be read. */
	if (mounts_load(MOUNTS_SELF, &mounts) < 0)
		return;
	vec_foreach(mount, &mounts) {
		if (!streq(mount->type, "nfs") && !streq(mount->type, "nfs4"))
			continue;
		diag_set(
			&checkup->finding, 0,
			"%s is on NFS, where an open with O_TRUNC empties a file before Cordon can "
			"refuse it, and where a filesystem mounted more than once is not supported",
			mount->point);
		diag_fix(
			&checkup->finding, 0,
			"keep what a session must not change on a local filesystem, or mount it read-only");
		report(checkup, "nfs", HEALTH_WARNING);
	}
}

static int doctor_run(const struct invocation *invocation)
{
	struct checkup checkup = { .json = invocation->json };

	check_machine(&checkup);
	check_daemon(&checkup);
	check_nfs(&checkup);
	if (doctor_agents_warn(&checkup.finding))
		report(&checkup, "agents", HEALTH_WARNING);
	diag_set(&checkup.finding, 0, "this machine is %s", checkup.failed ? "not ready" : "ready");
	report(&checkup, "ready", checkup.failed ? HEALTH_FAILED : HEALTH_OK);
	diag_clear(&checkup.finding);
	return checkup.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}

const struct command_spec command_doctor = {
	.name = "doctor",
	.summary = "Say whether this machine is ready, and how to fix it",
	.about =
		"Checks the kernel and cordond, and says how to fix what is wrong. Exits 1 if sessions\n"
		"cannot run.\n",
	.json = "Print one object a check",
	.run = doctor_run,
};
