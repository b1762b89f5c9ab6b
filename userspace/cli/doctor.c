/* cordon doctor: whether this machine is ready, and the fix if it is not. */
#include "base/escape.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "host/machine.h"
#include "host/mounts.h"
#include "host/workstation.h"
#include "usage/usage.h"

static bool wants_json, has_failed;

/* The status is "ok", "unknown", "warning" or "failed". fix may be NULL. */
_printf_(4, 5) static void report(const char *check, const char *status, const char *fix,
				  const char *format, ...)
{
	_cleanup_free_ char *message = NULL, *shown = NULL, *shown_fix = escape_terminal(fix ?: "");
	va_list args;

	va_start(args, format);
	message = xvasprintf(format, args);
	va_end(args);
	has_failed |= streq(status, "failed");
	if (wants_json) {
		print_packed(stdout, "{ss ss so so*}", "check", check, "status", status, "message",
			     json_bytes(message), "fix", json_bytes(fix));
		return;
	}
	shown = escape_terminal(message);
	print_label(9, status);
	printf("%-13s%s\n", check, shown);
	if (*shown_fix)
		printf("%22sfix: %s\n", "", shown_fix);
}

static void check_machine(struct diag *diag)
{
	for (const struct machine_requirement *each = machine_requirements; each->name; each++) {
		int r = each->check(diag);

		report(each->name,
		       r < 0 ? "failed" :
		       r     ? "unknown" :
			       "ok",
		       diag->fix, "%s", diag->message);
	}
}

static void check_status(const struct status *status)
{
	_cleanup_free_ char *reinstall =
		xasprintf("install both from one release, and %s", machine_restart_advice());

	if (streq(status->version, CORDON_VERSION))
		report("daemon", "ok", NULL, "cordond %s is running; sessions: %" PRIu64,
		       status->version, status->sessions);
	else
		report("daemon", "failed", reinstall,
		       "cordond is version %s, and cordon is " CORDON_VERSION, status->version);

	if (status->untried)
		report("enforcement", "warning", "cordond's messages name each, and what it lacks",
		       "%" PRIu64
		       " programs are attached; checks of the proof that cannot be tried here: %" PRIu64,
		       status->programs, status->untried);
	else
		report("enforcement", "ok", NULL,
		       "%" PRIu64 " programs are attached, and have passed cordond's proof",
		       status->programs);

	if (status->log_ok)
		report("log", "ok", NULL, "the audit log is being written");
	else
		report("log", "warning", "free some space for " LOG_DIRECTORY,
		       "the audit log cannot be written; refusals hold, but records may be lost");
}

static void check_daemon(struct diag *diag)
{
	_cleanup_(reply_clear) struct reply reply;
	int r = client_call(&(struct call){ .method = METHOD_STATUS }, &reply, diag);

	if (r == -ENOTCONN && has_failed)
		diag_set(diag, r, "cordond is not running, and cannot until the above is fixed");
	if (r < 0)
		report("daemon", "failed", diag->fix, "%s", diag->message);
	else
		check_status(&reply.status);
}

static void check_nfs(void)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };

	/* If the mounts cannot be read, the check of cgroup v2 has said so. */
	if (mounts_load(MOUNTS_SELF, &mounts) < 0)
		return;
	vec_foreach(mount, &mounts)
		if (streq(mount->type, "nfs") || streq(mount->type, "nfs4"))
			report("nfs", "warning",
			       "keep what a session must not change on a local filesystem, or mount it read-only",
			       "%s is on NFS, where an open with O_TRUNC empties a file before Cordon can "
			       "refuse it, and where a filesystem mounted more than once is not supported",
			       mount->point);
}

static void check_workstation(struct diag *diag)
{
	if (workstation_check_accounts(diag))
		report("accounts", "warning", diag->fix, "%s", diag->message);
	if (workstation_check_oomd(diag))
		report("oomd", "warning", diag->fix, "%s", diag->message);
}

static int doctor_run(const struct invocation *invocation)
{
	wants_json = invocation->json;
	check_machine(invocation->diag);
	check_daemon(invocation->diag);
	check_nfs();
	check_workstation(invocation->diag);
	report("ready", has_failed ? "failed" : "ok", NULL, "this machine is %s",
	       has_failed ? "not ready" : "ready");
	return has_failed ? EXIT_FAILURE : EXIT_SUCCESS;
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
