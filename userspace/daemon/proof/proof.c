#include "daemon/proof/proof.h"

#include <fcntl.h>

#include "base/io.h"
#include "daemon/kernel/loader.h"
#include "daemon/loop/job.h"
#include "daemon/mounts/table.h"
#include "daemon/proof/checks.h"
#include "daemon/proof/scene.h"
#include "host/machine.h"
#include "proto/policy_pack.h"
#include "table/template.h"

#define PROOF_CGROUP "proof"
/* Names the release and the set of programs that have passed every check. */
#define PROVEN_FILE RUN_DIRECTORY "/proven"

static int proof_compile(struct daemon *daemon, const struct trial *trial, struct template *ret,
			 struct diag *diag)
{
	_cleanup_(buf_clear) struct buf packed = { 0 }, output = { 0 };
	_cleanup_(policy_clear) struct policy policy = { 0 };
	int r = scene_policy(trial->cordond, trial->worker, &policy);

	if (r < 0)
		return diag_set_errno(diag, r, "cannot resolve " RUN_DIRECTORY);
	policy_pack(&policy, &packed);
	return job_run(daemon, "compile", &packed, &output, diag) ?:
		       template_read(&output, policy.rules.count, ret, diag);
}

static int proof_install(const struct daemon *daemon, const struct session_entry *session,
			 const struct table *table)
{
	daemon->maps.tallies[PROOF_SLOT] = (struct tally){ 0 };
	daemon->maps.envelopes[PROOF_SLOT] = (struct envelope){
		/* The cache knows a table by its name, and no cgroup's id comes twice. */
		.tables[0][0] = TABLE_NAME(session->id, PROOF_TABLE_SLOT),
		.session = session->id,
		.layers = 1,
		.asking = true,
	};
	return maps_put_session(&daemon->maps, session->id, session) ?:
		       maps_put_table(&daemon->maps, PROOF_TABLE_SLOT, table);
}

static bool programs_are_proven(const char *programs)
{
	_cleanup_(buf_clear) struct buf proven = { 0 };

	return io_read_file(AT_FDCWD, PROVEN_FILE, PATH_MAX, &proven) == 0 && proven.count &&
	       streq(proven.at, programs);
}

static int proof_check(struct daemon *daemon, struct trial *trial, struct diag *diag)
{
	_cleanup_free_ char *links = loader_name_programs();
	_cleanup_free_ char *programs = xasprintf(CORDON_VERSION " %s", links);
	_cleanup_(strv_clear) struct strv untried = { 0 };
	int r = checks_run(trial, !programs_are_proven(programs), &untried, diag);

	if (r < 0)
		return diag_fix(
			diag, r,
			"run cordond on the host, in its mount and cgroup namespaces; if it "
			"is there, " MACHINE_KERNEL_ADVICE);
	vec_foreach(message, &untried)
		daemon_warn(0, "%s", *message);
	daemon->untried_checks = untried.count;
	if (!untried.count)
		io_replace_file(PROVEN_FILE, 0600, programs, strlen(programs));
	return 0;
}

/* NULL on a filesystem where the kernel refuses everything to a session. */
static char *program_path(const struct daemon *daemon, const char *link)
{
	_cleanup_free_ char *path = realpath(link, NULL);
	const struct mount *mount = path ? mounts_find(&daemon->mounts, path) : NULL;

	return mount && mount_flags(&daemon->mounts, mount) >= 0 ? TAKE_PTR(path) : NULL;
}

static int proof_in_cgroup(struct daemon *daemon, const struct session_entry *session,
			   struct diag *diag)
{
	_cleanup_close_ int cgroup = cgroup_open(&daemon->tree, PROOF_CGROUP, ".");
	_cleanup_free_ char *link = xasprintf("/proc/self/fd/%d", daemon->worker);
	_cleanup_free_ char *cordond = program_path(daemon, "/proc/self/exe");
	_cleanup_free_ char *worker = program_path(daemon, link);
	_cleanup_(template_clear) struct template table = { 0 };
	struct trial trial = { .cgroup = cgroup,
			       .cordond = cordond,
			       .worker = worker,
			       .socket_marks = daemon->maps.socket_marks,
			       .session = session->id,
			       .tally = &daemon->maps.tallies[PROOF_SLOT] };
	int r = proof_compile(daemon, &trial, &table, diag);

	if (r < 0)
		return r;
	r = proof_install(daemon, session, &table.table);
	return r < 0 ? diag_set_errno(diag, r, "cannot set up a test session") :
		       proof_check(daemon, &trial, diag);
}

int proof_run(struct daemon *daemon, struct diag *diag)
{
	struct session_entry session = { .slot = PROOF_SLOT, .depth = 1 };
	int r;

	cgroup_destroy(&daemon->tree, PROOF_CGROUP);
	r = cgroup_create(&daemon->tree, PROOF_CGROUP);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot make a cgroup for a test session");
	session.id = session.line[0] = cgroup_id(&daemon->tree, PROOF_CGROUP);
	r = proof_in_cgroup(daemon, &session, diag);
	cgroup_destroy(&daemon->tree, PROOF_CGROUP);
	maps_drop_session(&daemon->maps, &session);
	maps_drop_table(&daemon->maps, PROOF_TABLE_SLOT);
	return r;
}
