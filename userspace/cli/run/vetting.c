#include "cli/run/vetting.h"

#include <sys/param.h>

#include "base/escape.h"
#include "base/timestamp.h"
#include "client/client.h"
#include "client/session.h"
#include "explain/prompt.h"
#include "explain/text.h"

#define SHOWN_FILES 10
#define SHOWN_LINES 5
#define SHOWN_COLUMNS 160

static int act(void *context, const struct vet_action *action, struct vet_news *news)
{
	const struct run_vetting *vetting = context;
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	json_t *arguments = vet_action_to_json(action);
	json_auto_t *reply = NULL;

	json_object_set_new(arguments, "session", json_string(vetting->session->id));
	return client_call("vet", arguments, &reply, &ignored) ?: vet_news_from_json(reply, news);
}

static int watch(void *context)
{
	const struct run_vetting *vetting = context;
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	_cleanup_(buf_clear) struct buf attached = { 0 };
	json_t *arguments = json_pack("{ss so}", "session", vetting->session->id, "watched",
				      run_session_pack_watched(vetting->plan, &attached));

	return client_call_with("vet-more", arguments, &attached, NULL, &ignored);
}

/* The daemon has the grants that came later. Once the session is gone, those of the launch remain.
 */
static bool is_granted(void *context, const char *path)
{
	const struct run_vetting *vetting = context;
	_cleanup_(envelope_clear) struct envelope envelope = { 0 };
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	const struct policy *own = &vetting->plan->policy;

	if (vetting->vet.news.has_grants &&
	    envelope_load(vetting->session->id, &envelope, &ignored) == 0)
		own = &envelope.layers.at[0].policy;
	return watchlist_is_granted(&vetting->plan->watchlist, own, path);
}

void run_vetting_start(struct run_vetting *vetting, const struct plan *plan,
		       const struct run_session *session)
{
	vetting->plan = plan;
	vetting->session = session;
	if (session->vets)
		vet_start(&vetting->vet, session->id,
			  &(struct vet_daemon){ act, watch, is_granted, vetting });
}

void run_vetting_await(struct run_vetting *vetting, const struct run_options *options)
{
	uint64_t deadline = timestamp_monotonic() + USEC_PER_SEC +
			    (options->ask_timeout ?: ASK_TIMEOUT_SECONDS * USEC_PER_SEC);
	struct vet *vet = &vetting->vet;
	bool has_said = options->quiet || options->json;
	siginfo_t info;

	vet_begin_end(vet);
	while (vet_awaits_answer(vet) && timestamp_monotonic() < deadline) {
		uint64_t due = vet_advance(vet);

		if (!vet_awaits_answer(vet))
			break;
		if (vet->questions.count && !has_said)
			fputs("cordon: waiting for your answer about a file that the session has changed\n",
			      stderr);
		has_said |= vet->questions.count > 0;
		if (!run_supervise_take_signal(MIN(due, deadline), &info))
			continue;
		if (info.si_signo == SIGCHLD)
			vet_fetch(vet);
		else if (info.si_signo == SIGINT || info.si_signo == SIGTERM ||
			 info.si_signo == SIGHUP)
			break;
	}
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
	vec_foreach(held, &vet->held) {
		json_auto_t *line = json_pack("{ss ss so so ss*}", "event", "held-back", "session",
					      id, "target", json_bytes(held->path), "change",
					      json_strv(&held->lines), "apply",
					      held->keeping == KEPT_IN_STORE ? command : NULL);

		print_json(line, stderr);
	}
}

void run_vetting_print(const struct run_vetting *vetting, const struct run_options *options)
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
	if (options->json)
		print_as_json(vet, vetting->session->id, command);
	else
		print_text(vet, vetting->session->id, command);
}
