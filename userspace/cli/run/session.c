#include "cli/run/session.h"

#include "base/timestamp.h"
#include "cli/common/processes.h"
#include "client/client.h"

#define SWEEP_USEC (10 * USEC_PER_SEC)
#define SWEEP_PAUSE_USEC 10000

static void list_losses(const struct run_options *options, const struct plan *plan,
			struct strv *out)
{
	vec_foreach(loss, &plan->lost)
		strv_add(out, *loss);
	if (options->allow_root && geteuid() == 0)
		strv_add(
			out,
			"--allow-root: only the policy guards what root owns, so the session is no boundary");
	if (options->learn)
		strv_add(out, "--learn: what no rule covers is allowed, and only recorded");
	vec_foreach(fd, &options->kept_fds)
		vec_push(out,
			 xasprintf("--keep-fd %d: what is read or written through it is not judged",
				   *fd));
}

static int call_open(const struct run_options *options, const struct plan *plan, const char *tmp,
		     struct reply *reply, struct diag *diag)
{
	struct call call = {
		METHOD_OPEN,
		.policies.layers = { [LAYER_OWN] = plan->policy, [LAYER_PROJECT] = plan->project, [LAYER_MODE] = plan->mode },
		.policies.has_layer = { [LAYER_OWN] = true, [LAYER_PROJECT] = plan->has_project, [LAYER_MODE] = true },
		.open = {
			.name = (char *)options->name,
			.description = { (char *)plan->profile, plan->workspace, (char *)tmp, .command.at = options->command, .limits = { plan->memory_limit, plan->pids_limit }, .learn = options->learn },
			.allow_root = options->allow_root,
			.read_only = plan->read_only,
			.ask = options->ask,
			.ask_timeout = options->ask_timeout,
		},
	};
	struct description *description = &call.open.description;
	int r;

	while (options->command[description->command.count])
		description->command.count++;
	list_losses(options, plan, &description->lost);
	if (plan->watchlist.entries.count)
		watchlist_for_kernel(&plan->watchlist, &call.policies.watched);
	r = client_call(&call, reply, diag);
	policy_clear(&call.policies.watched);
	strv_clear(&description->lost);
	return r;
}

int run_session_open(const struct run_options *options, const struct plan *plan, const char *tmp,
		     struct run_session *ret, struct diag *diag)
{
	_cleanup_(reply_clear) struct reply reply;
	struct opened *opened = &reply.opened;
	int r = call_open(options, plan, tmp, &reply, diag);

	if (r < 0)
		return r;
	*ret = (struct run_session){
		.id = TAKE_PTR(opened->id),
		.cgroup = TAKE_PTR(opened->cgroup),
		.tmp = xstrdup(tmp),
		.nested = opened->parent,
		.vets = opened->vets,
		.seq = opened->seq,
		.managed = opened->managed,
	};
	opened->managed = (struct managed_policy){ 0 };
	return 0;
}

/* Returns how many processes it found. */
static int kill_all(const char *cgroup)
{
	_cleanup_(processes_clear) struct processes found = { 0 };
	int r = processes_list(cgroup, &found);

	vec_foreach(pid, &found)
		if (*pid > 0)
			kill(*pid, SIGKILL);
	return r ?: (int)found.count;
}

/* Only root may write cgroup.kill, but the processes are the user's own. */
static int sweep(const char *cgroup)
{
	uint64_t deadline = timestamp_monotonic() + SWEEP_USEC;
	int r;

	while ((r = kill_all(cgroup)) > 0) {
		if (timestamp_monotonic() > deadline)
			return -ETIMEDOUT;
		usleep(SWEEP_PAUSE_USEC);
	}
	return r;
}

int run_session_end(const struct run_session *session, struct diag *diag)
{
	_cleanup_(diag_clear) struct diag leftovers = { 0 };
	int r = client_call(&(struct call){ METHOD_KILL, .session = session->id }, NULL, diag);
	int swept;

	/* Without the session, someone has run "cordon kill". */
	if (r == 0 || r == -ESRCH)
		return 0;

	swept = sweep(session->cgroup);
	if (swept < 0) {
		diag_set_errno(&leftovers, swept, "cannot kill all that is left of session %s",
			       session->id);
		diag_fix(&leftovers, swept, "it stays confined; as root, write 1 to %s/cgroup.kill",
			 session->cgroup);
		diag_print(&leftovers, "warning", stderr);
	}
	return r;
}

void run_session_clear(struct run_session *session)
{
	free(session->id);
	free(session->cgroup);
	free(session->tmp);
	managed_policy_clear(&session->managed);
	*session = (struct run_session){ 0 };
}
