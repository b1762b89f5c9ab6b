#include "cli/run/vetting.h"

#include "base/escape.h"
#include "base/timestamp.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "client/view.h"
#include "explain/prompt.h"

#define SHOWN_FILES 10
#define SHOWN_LINES 5
#define SHOWN_COLUMNS 160

static int act(void *context, const struct vet_action *action, struct vet_news *news)
{
	const struct run_vetting *vetting = context;
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(reply_clear) struct reply reply;
	int r = client_call(&(struct call){ METHOD_VET, vetting->session->id, .vet = *action },
			    &reply, &ignored);

	if (r < 0)
		return r;
	/* The news is appended, because earlier news may not have been dealt with yet. */
	vec_foreach(change, &reply.vet_news.changes)
		vec_push(&news->changes, *change);
	reply.vet_news.changes.count = 0;
	vec_foreach(outcome, &reply.vet_news.outcomes)
		vec_push(&news->outcomes, *outcome);
	news->is_busy = reply.vet_news.is_busy;
	news->is_mappable = reply.vet_news.is_mappable;
	news->has_grants = reply.vet_news.has_grants;
	return 0;
}

static int watch(void *context)
{
	const struct run_vetting *vetting = context;
	struct call call = { METHOD_VET_MORE, .session = vetting->session->id };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	int r;

	watchlist_for_kernel(&vetting->plan->watchlist, &call.policies.watched);
	r = client_call(&call, NULL, &ignored);
	policy_clear(&call.policies.watched);
	return r;
}

/* Only the daemon knows later grants. Once the session is gone, those of the launch count. */
static bool is_granted(void *context, const char *path)
{
	const struct run_vetting *vetting = context;
	_cleanup_(session_view_clear) struct session_view view = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	const struct policy *own = &vetting->plan->policy;

	if (vetting->vet.news.has_grants && view_load(vetting->session->id, &view, &ignored) == 0)
		own = &view.layers.at[0].policy;
	return watchlist_is_granted(&vetting->plan->watchlist, own, path);
}

void run_vetting_start(struct run_vetting *vetting, const struct run_options *options,
		       const struct plan *plan, const struct opened *session)
{
	vetting->options = options;
	vetting->has_said_waiting = options->quiet || options->json;
	vetting->plan = plan;
	vetting->session = session;
	if (session->vets)
		vet_start(&vetting->vet, session->id,
			  &(struct vet_daemon){ act, watch, is_granted, vetting });
}

static uint64_t advance(void *context)
{
	struct run_vetting *vetting = context;
	const struct run_options *options = vetting->options;
	struct vet *vet = &vetting->vet;
	uint64_t due;

	if (vetting->supervisor->service.is_busy)
		return vet_advance(vet);
	if (!vetting->deadline && !vetting->supervisor->interrupted) {
		vetting->deadline = timestamp_monotonic() + USEC_PER_SEC +
				    (options->ask_timeout ?: ASK_TIMEOUT_SECONDS * USEC_PER_SEC);
		vet_begin_end(vet);
	}
	vetting->service.is_busy =
		timestamp_monotonic() < vetting->deadline && vet_awaits_answer(vet);
	if (!vetting->service.is_busy)
		return UINT64_MAX;
	due = vet_advance(vet);
	vetting->service.is_busy = vet_awaits_answer(vet);
	if (vetting->service.is_busy && vet->requests.count && !vetting->has_said_waiting) {
		fputs("cordon: waiting for your answer about a file that the session has changed\n",
		      stderr);
		vetting->has_said_waiting = true;
	}
	return MIN(due, vetting->deadline);
}

/* While the command runs, its supervisor takes every signal but SIGCHLD. */
static bool take_signal(void *context, const struct signalfd_siginfo *signal)
{
	struct run_vetting *vetting = context;

	if (signal->ssi_signo == SIGCHLD)
		vet_fetch(&vetting->vet);
	else if (signal->ssi_signo == SIGINT || signal->ssi_signo == SIGTERM ||
		 signal->ssi_signo == SIGHUP)
		vetting->deadline = timestamp_monotonic();
	return false;
}

void run_vetting_serve(struct run_vetting *vetting, struct run_loop *loop,
		       const struct run_supervisor *supervisor)
{
	vetting->supervisor = supervisor;
	vetting->service = (struct run_service){ vetting, advance, .take_signal = take_signal };
	run_loop_add(loop, &vetting->service);
}

static void held_print(const struct held *held)
{
	_cleanup_free_ char *path = escape_terminal(held->path);

	fprintf(stderr, "  %s\n", path);
	for (size_t i = 0; i < held->lines.count && i < SHOWN_LINES; i++) {
		_cleanup_free_ char *line = escape_terminal(held->lines.at[i]);
		_cleanup_free_ char *shown = prompt_shorten(line, SHOWN_COLUMNS);

		fprintf(stderr, "      %s\n", shown);
	}
	if (held->lines.count > SHOWN_LINES)
		fprintf(stderr, "      and %zu more lines\n", held->lines.count - SHOWN_LINES);
	if (held->error)
		fprintf(stderr,
			"    It could not be taken back (%s), and stays unreadable. Remove it.\n",
			strerror(-held->error));
	else if (held->keeping == KEPT_BESIDE)
		fprintf(stderr, "    The new file is %s" HOLD_BACK_SUFFIX ".\n", path);
	if (held->is_skipped)
		fputs("    Git's index has the new file, so git now skips this one.\n", stderr);
}

static void print_text(const struct vet *vet, const char *id, const char *command)
{
	fprintf(stderr,
		"cordon: %zu change%s held back in session %s, as %s could run outside it:\n",
		vet->held.count, vet->held.count == 1 ? "" : "s", id,
		vet->held.count == 1 ? "it" : "they");
	for (size_t i = 0; i < vet->held.count; i++)
		if (i < SHOWN_FILES || vet->held.at[i].error)
			held_print(&vet->held.at[i]);
	if (vet->held.count > SHOWN_FILES)
		fprintf(stderr, "  and %zu more\n", vet->held.count - SHOWN_FILES);
	if (command)
		fprintf(stderr, "  remedy: %s\n", command);
}

static void print_as_json(const struct vet *vet, const char *id, const char *command)
{
	vec_foreach(held, &vet->held)
		print_packed(stderr, "{ss ss so so ss*}", "event", "held-back", "session", id,
			     "target", json_bytes(held->path), "change", json_strv(&held->lines),
			     "apply", held->keeping == KEPT_IN_STORE ? command : NULL);
}

void run_vetting_print(const struct run_vetting *vetting)
{
	const struct vet *vet = &vetting->vet;
	_cleanup_free_ char *program = NULL, *command = NULL;

	if (vet->trouble.message)
		diag_print(&vet->trouble, "warning", stderr);
	if (!vet->held.count)
		return;
	program = escape_shell(program_invocation_name);
	vec_foreach(held, &vet->held)
		if (held->keeping == KEPT_IN_STORE && !command)
			command = xasprintf("%s apply %s", program, vetting->session->id);
	if (vetting->options->json)
		print_as_json(vet, vetting->session->id, command);
	else
		print_text(vet, vetting->session->id, command);
}
