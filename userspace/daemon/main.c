/* cordond: loads the programs, proves that they refuse, adopts what is running, and serves. */
#include <fcntl.h>
#include <malloc.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>

#include "base/io.h"
#include "daemon/api/server.h"
#include "daemon/ask/requests.h"
#include "daemon/audit/refusals.h"
#include "daemon/dns/names.h"
#include "daemon/kernel/loader.h"
#include "daemon/log/log.h"
#include "daemon/loop/job.h"
#include "daemon/managed/layers.h"
#include "daemon/managed/require.h"
#include "daemon/mounts/watch.h"
#include "daemon/proof/proof.h"
#include "daemon/session/state.h"
#include "daemon/tables/store.h"
#include "daemon/unload.h"
#include "daemon/vet/vetter.h"
#include "host/machine.h"
#include "proto/call.h"

#define LOG_ROTATE_BYTES (16U << 20)
#define WANTED_DESCRIPTORS 65536

static const char help[] =
	"Usage: cordond [--sessions | --unload [--end-sessions]]\n"
	"\n"
	"Loads Cordon's BPF programs, opens sessions for 'cordon run' and writes the audit log to\n" LOG_DIRECTORY
	". It runs as root, in the foreground, and needs no configuration.\n"
	"Sessions stay confined while it is stopped, and the next cordond adopts them.\n"
	"\n"
	"      --sessions      Print the ids of the running sessions, even if cordond is stopped\n"
	"      --unload        Remove the programs from the kernel. It refuses while sessions run\n"
	"      --end-sessions  With --unload, kill the sessions first\n"
	"  -h, --help          Show this help\n"
	"      --version       Show the version\n";

/* The lock is held until the process ends. */
static int daemon_claim(struct diag *diag)
{
	int lock;

	if (geteuid() != 0)
		return diag_fix(diag, diag_set(diag, -EPERM, "only root can load BPF LSM programs"),
				"run 'sudo cordond'");
	umask(022);
	if (chdir("/") < 0 || (mkdir(RUN_DIRECTORY, 0755) < 0 && errno != EEXIST))
		return diag_set_errno(diag, -errno, "cannot create " RUN_DIRECTORY);
	lock = open(RUN_DIRECTORY "/lock", O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	if (lock < 0)
		return diag_set_errno(diag, -errno, "cannot open " RUN_DIRECTORY "/lock");
	/* Unlike flock(), this lock is not shared with a child that has yet to exec. */
	if (lockf(lock, F_TLOCK, 0) < 0)
		return diag_fix(diag, diag_set(diag, -EBUSY, "another cordond is running"),
				"use that one, or stop it first");
	return 0;
}

/* Logins wait for this at boot, so a managed "require" must be in force first. */
static void notify_when_ready(const struct daemon *daemon)
{
	static bool sent;

	if (sent || !managed_is_settled(daemon) || daemon->outside->layering.pending)
		return;
	sd_notify(0, "READY=1");
	sent = true;
}

static int on_advance(sd_event_source *source, void *context)
{
	require_advance(context);
	governance_advance(context);
	layering_advance(context);
	desk_advance(context);
	vetter_advance(context);
	notify_when_ready(context);
	return 0;
}

static int daemon_prepare_process(struct daemon *daemon, struct diag *diag)
{
	struct rlimit files;
	sigset_t handled;
	int r;

	/* A closed standard stream would be taken by the next descriptor, and then written to. */
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) < 0)
			return diag_set_errno(diag, -errno, "cannot open /dev/null");
	if (getrlimit(RLIMIT_NOFILE, &files) == 0 && files.rlim_cur < WANTED_DESCRIPTORS &&
	    setrlimit(RLIMIT_NOFILE, &(struct rlimit){ WANTED_DESCRIPTORS, WANTED_DESCRIPTORS }) <
		    0)
		setrlimit(RLIMIT_NOFILE, &(struct rlimit){ files.rlim_max, files.rlim_max });

	signal(SIGPIPE, SIG_IGN);
	signal(SIGXFSZ, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&handled);
	sigaddset(&handled, SIGCHLD);
	sigaddset(&handled, SIGTERM);
	sigaddset(&handled, SIGINT);
	sigprocmask(SIG_BLOCK, &handled, NULL);

	r = sd_event_new(&daemon->loop);
	if (r >= 0)
		r = sd_event_add_signal(daemon->loop, NULL, SIGTERM, NULL, NULL);
	if (r >= 0)
		r = sd_event_add_signal(daemon->loop, NULL, SIGINT, NULL, NULL);
	if (r >= 0)
		r = sd_event_add_defer(daemon->loop, &daemon->advance, on_advance, daemon);
	return r < 0 ? diag_set_errno(diag, r, "cannot set up the event loop") : 0;
}

static int daemon_prepare_kernel(struct daemon *daemon, struct diag *diag)
{
	int r = mounts_load(MOUNTS_SELF, &daemon->mounts);

	if (r < 0)
		return diag_set_errno(diag, r, "cannot read " MOUNTS_SELF);
	r = cgroup_tree_open(&daemon->mounts, &daemon->tree, diag);
	r = r ?: loader_ensure(daemon->tree.fd, daemon->tree.id, diag);
	r = r ?: maps_open(&daemon->maps, diag);
	r = r ?: mount_watch_start(daemon, diag);
	return r ?: proof_run(daemon, diag);
}

static int daemon_start_parts(struct daemon *daemon, struct diag *diag)
{
	int r = machine_check(diag);

	r = r ?: job_prepare(daemon, diag);
	r = r ?: daemon_prepare_kernel(daemon, diag);
	r = r ?: logstore_open(LOG_DIRECTORY, LOG_ROTATE_BYTES, &daemon->log, diag);
	if (r == 0)
		relay_start(daemon);
	table_store_start(daemon);
	daemon->vetting = xcalloc(1, sizeof(*daemon->vetting));
	if (r == 0)
		require_start(daemon);
	r = r ?: state_adopt(daemon, diag);
	if (r == 0)
		vetter_start(daemon);
	r = r ?: audit_start(daemon, diag);
	r = r ?: names_start(daemon, diag);
	r = r ?: server_start(daemon, diag);
	if (r != 0)
		return r;
	desk_start(daemon);
	managed_start(daemon);
	return 0;
}

/* Clients cannot read what a service prints, so they find the reason for a failure in a file. */
static void leave_failure(int error, const struct diag *diag)
{
	json_auto_t *failure = failure_to_json(error, diag);
	_cleanup_free_ char *line = json_line(failure);

	io_replace_file(START_FAILURE, 0644, line, strlen(line));
}

static int daemon_start(struct daemon *daemon, struct diag *diag)
{
	int r = daemon_prepare_process(daemon, diag) ?: daemon_claim(diag);

	if (r < 0)
		return r;
	r = daemon_start_parts(daemon, diag);
	if (r < 0)
		leave_failure(r, diag);
	else
		unlink(START_FAILURE);
	return r;
}

static int print_sessions(struct diag *diag)
{
	_cleanup_(strv_clear) struct strv ids = { 0 };
	int r = unload_list_sessions(&ids, diag);

	vec_foreach(id, &ids)
		puts(*id);
	return r;
}

/* Does what the arguments ask in place of serving, and returns the exit status. */
static int run_option(int argc, char **argv)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	bool unloading = streq(argv[1], "--unload"), listing = streq(argv[1], "--sessions");
	bool end_sessions = unloading && argc > 2 && streq(argv[2], "--end-sessions");
	const char *unknown = argv[1 + listing + unloading + end_sessions];
	int r;

	if (unknown)
		r = diag_fix(&diag, diag_set(&diag, -EINVAL, "unknown argument '%s'", unknown),
			     "see 'cordond --help'");
	else if (listing)
		r = print_sessions(&diag);
	else
		r = daemon_claim(&diag) ?: unload(end_sessions, &diag);
	if (r < 0)
		diag_print(&diag, "error", stderr);
	return unknown ? 2 : r < 0;
}

int main(int argc, char **argv)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	static struct daemon daemon;
	int r;

	if (argc == 2 && streq(argv[1], "--version"))
		return puts("cordond " CORDON_VERSION) < 0;
	if (argc == 2 && (streq(argv[1], "--help") || streq(argv[1], "-h")))
		return fputs(help, stdout) < 0;
	if (argc > 1)
		return run_option(argc, argv);

	/* A huge page would double the heap. */
	prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
	r = daemon_start(&daemon, &diag);
	if (r < 0) {
		diag_print(&diag, "error", stderr);
		return 1;
	}
	/* Loading needed far more memory than serving does. */
	malloc_trim(0);
	fprintf(stderr, "cordond: ready, with %zu programs and %zu sessions\n",
		loader_count_programs(), daemon.sessions.count);

	r = sd_event_loop(daemon.loop);
	if (r < 0)
		daemon_warn(r, "the event loop failed");
	unlink(CONTROL_SOCKET);
	unlink(SESSION_SOCKET);
	desk_stop(&daemon);
	audit_stop(&daemon);
	relay_stop(&daemon);
	logstore_free(daemon.log);
	return r < 0;
}
