/* cordon doctor: whether this machine is ready, and the fix if it is not. */
#include "base/escape.h"
#include "cli/common/usage.h"
#include "cli/doctor/agents.h"
#include "client/client.h"
#include "explain/text.h"
#include "host/machine.h"
#include "host/mounts.h"
#include "proto/wire.h"

static const char help[] =
	"Usage: cordon doctor [--json]\n"
	"\n"
	"Checks the kernel and cordond, and says how to fix what is wrong. Exits 1 if sessions\n"
	"cannot run.\n"
	"\n"
	"      --json  Print one object a check\n"
	"  -h, --help  Print this help\n";

enum status {
	STATUS_OK,
	STATUS_UNKNOWN,
	STATUS_WARNING,
	STATUS_FAILED,
};

static const char *const status_names[] = { "ok", "unknown", "warning", "failed" };

struct checkup {
	bool json;
	bool failed;
	/* What the check in progress found. */
	struct diag finding;
};

static void report(struct checkup *checkup, const char *check, enum status status)
{
	const struct diag *finding = &checkup->finding;

	checkup->failed |= status == STATUS_FAILED;
	if (checkup->json) {
		json_auto_t *line = json_pack(
			"{s:s, s:s, s:o, s:o*}", "check", check, "status", status_names[status],
			"message", json_bytes(finding->message), "fix", json_bytes(finding->fix));

		print_json(line, stdout);
	} else {
		_cleanup_free_ char *message = escape_terminal(finding->message);
		_cleanup_free_ char *fix = escape_terminal(finding->fix ?: "");

		print_label(9, status_names[status]);
		printf("%-13s%s\n", check, message);
		if (*fix)
			printf("%22sfix: %s\n", "", fix);
	}
}

static void check_machine(struct checkup *checkup)
{
	for (const struct machine_requirement *each = machine_requirements; each->name; each++) {
		int r = each->check(&checkup->finding);

		report(checkup, each->name, r < 0 ? STATUS_FAILED : r ? STATUS_UNKNOWN : STATUS_OK);
	}
}

static void check_version(struct checkup *checkup, const json_t *status)
{
	const char *version = json_member_text(status, "version") ?: "unknown";
	struct diag *finding = &checkup->finding;

	if (streq(version, CORDON_VERSION)) {
		diag_set(finding, 0, "cordond %s is running; sessions: %lld", version,
			 json_integer_value(json_object_get(status, "sessions")));
		report(checkup, "daemon", STATUS_OK);
		return;
	}
	diag_set(finding, 0, "cordond is version %s, and cordon is " CORDON_VERSION, version);
	diag_fix(finding, 0, "install both from one release, and %s", machine_restart_advice());
	report(checkup, "daemon", STATUS_FAILED);
}

static void check_enforcement(struct checkup *checkup, const json_t *status)
{
	json_int_t programs = json_integer_value(json_object_get(status, "programs"));
	json_int_t untried = json_integer_value(json_object_get(status, "untried"));
	struct diag *finding = &checkup->finding;

	if (!untried) {
		diag_set(finding, 0, "%lld programs are attached, and have passed cordond's proof",
			 programs);
		report(checkup, "enforcement", STATUS_OK);
		return;
	}
	diag_set(finding, 0,
		 "%lld programs are attached; checks of the proof that cannot be tried here: %lld",
		 programs, untried);
	diag_fix(finding, 0, "cordond's messages name each, and what it lacks");
	report(checkup, "enforcement", STATUS_WARNING);
}

static void check_daemon(struct checkup *checkup)
{
	struct diag *finding = &checkup->finding;
	json_auto_t *status = NULL;
	int r = client_call("status", NULL, &status, finding);

	if (r == -ENOTCONN && checkup->failed)
		diag_set(finding, r, "cordond is not running, and cannot until the above is fixed");
	if (r < 0) {
		report(checkup, "daemon", STATUS_FAILED);
		return;
	}
	check_version(checkup, status);

	check_enforcement(checkup, status);

	if (json_is_true(json_object_get(status, "log_ok"))) {
		diag_set(finding, 0, "the audit log is being written");
		report(checkup, "log", STATUS_OK);
		return;
	}
	diag_set(finding, 0,
		 "the audit log cannot be written; refusals hold, but records may be lost");
	diag_fix(finding, 0, "free some space for " LOG_DIRECTORY);
	report(checkup, "log", STATUS_WARNING);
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
		report(checkup, "nfs", STATUS_WARNING);
	}
}

int command_doctor(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct checkup checkup = { 0 };
	int option;

	while ((option = usage_next_option(argc, argv, "h", options)) >= 0) {
		if (option != 'j')
			return option == 'h' ? usage_help(help) : EXIT_USAGE;
		checkup.json = true;
	}
	if (optind < argc)
		return usage_error("doctor", "unexpected argument '%s'", argv[optind]);

	check_machine(&checkup);
	check_daemon(&checkup);
	check_nfs(&checkup);
	if (doctor_agents_warn(&checkup.finding))
		report(&checkup, "agents", STATUS_WARNING);
	diag_set(&checkup.finding, 0, "this machine is %s", checkup.failed ? "not ready" : "ready");
	report(&checkup, "ready", checkup.failed ? STATUS_FAILED : STATUS_OK);
	diag_clear(&checkup.finding);
	return checkup.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
