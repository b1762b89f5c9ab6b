/* Opening a session and ending it, with the daemon or without. */
#include "cli/run/run.h"

#include "base/timestamp.h"
#include "cli/common/processes.h"
#include "client/client.h"
#include "proto/message.h"

#define SWEEP_USEC (10 * USEC_PER_SEC)
#define SWEEP_PAUSE_USEC 10000

static json_t *lost_guarantees(const struct run_options *options, const struct plan *plan)
{
	json_t *lost = json_strv(&plan->lost);

	if (options->allow_root && geteuid() == 0)
		json_array_append_new(
			lost,
			json_string(
				"--allow-root: only the policy guards what root owns, so the session is no boundary"));
	if (options->learn)
		json_array_append_new(
			lost,
			json_string("--learn: what no rule covers is allowed, and only recorded"));
	vec_foreach(fd, &options->kept_fds)
		json_array_append_new(
			lost,
			json_sprintf(
				"--keep-fd %d: what is read or written through it is not judged",
				*fd));
	return lost;
}

/* NULL for zero, so that "o*" leaves it out. */
static json_t *json_unless_zero(uint64_t number)
{
	return number ? json_integer((json_int_t)number) : NULL;
}

json_t *run_session_pack_watched(const struct plan *plan, struct buf *attached)
{
	_cleanup_(policy_clear) struct policy watched = { 0 };

	watchlist_for_kernel(&plan->watchlist, &watched);
	return message_attach(attached, &watched);
}

static json_t *open_request(const struct run_options *options, const struct plan *plan,
			    const char *tmp, struct buf *attached)
{
	json_t *request =
		json_pack("{s:o, s:o*, s:o, s:b, s:o*, s:o, s:o}", "policy",
			  message_attach(attached, &plan->policy), "project",
			  plan->has_project ? message_attach(attached, &plan->project) : NULL,
			  "mode", message_attach(attached, &plan->mode), "read_only",
			  plan->read_only, "profile", json_bytes(plan->profile), "workspace",
			  json_bytes(plan->workspace), "tmp", json_bytes(tmp));
	json_t *command = json_array(), *limits = NULL;

	for (char **word = options->command; *word; word++)
		json_array_append_new(command, json_bytes(*word));
	if (plan->memory_limit || plan->pids_limit)
		limits = json_pack("{s:o*, s:o*}", "memory", json_unless_zero(plan->memory_limit),
				   "pids", json_unless_zero(plan->pids_limit));
	json_object_update_new(request,
			       json_pack("{s:o, s:s*, s:s*, s:o*, s:o*, s:b, s:o}", "command",
					 command, "name", options->name, "ask", options->ask,
					 "ask_timeout", json_unless_zero(options->ask_timeout),
					 "limits", limits, "allow_root", options->allow_root,
					 "lost", lost_guarantees(options, plan)));
	if (plan->watchlist.entries.count)
		json_object_set_new(request, "watched", run_session_pack_watched(plan, attached));
	if (options->learn)
		json_object_set_new(request, "learn", json_true());
	return request;
}

int run_session_open(const struct run_options *options, const struct plan *plan, const char *tmp,
		     struct run_session *ret, struct diag *diag)
{
	json_auto_t *reply = NULL;
	_cleanup_(buf_clear) struct buf attached = { 0 };
	int r = client_call_with("open", open_request(options, plan, tmp, &attached), &attached,
				 &reply, diag);

	if (r < 0)
		return r;

	*ret = (struct run_session){
		.id = json_to_bytes(json_object_get(reply, "session")),
		.cgroup = json_to_bytes(json_object_get(reply, "cgroup")),
		.tmp = xstrdup(tmp),
		.nested = json_object_get(reply, "parent"),
		.vets = json_is_true(json_object_get(reply, "vets")),
		.seq = json_integer_value(json_object_get(reply, "seq")),
	};
	if (!ret->id || !ret->cgroup)
		return diag_set(diag, -EPROTO, "cordond's answer names no session");
	return mandate_from_json(json_object_get(reply, "managed"), &ret->managed, diag);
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
	int r = client_call("kill", json_pack("{s:s}", "session", session->id), NULL, diag);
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
	mandate_clear(&session->managed);
	*session = (struct run_session){ 0 };
}
