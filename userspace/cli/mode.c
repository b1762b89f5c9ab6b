/* cordon mode: makes a running session read-only, and restores it. */
#include "base/escape.h"
#include "cli/common/print.h"
#include "cli/common/writers.h"
#include "client/client.h"
#include "client/view.h"
#include "explain/text.h"
#include "usage/usage.h"

struct report {
	struct session_view view; /* The session after the change. */
	bool read_only;
	bool changed;
	struct writers writers;
};

static void report_clear(struct report *report)
{
	session_view_clear(&report->view);
	writers_clear(&report->writers);
}

static int find_writers(struct report *report, struct diag *diag)
{
	const struct layer *mode = view_mode_layer(&report->view, false);
	const char *cgroup = report->view.info.cgroup;
	_cleanup_(processes_clear) struct processes processes = { 0 };
	_cleanup_(judge_clear) struct judge judge = { 0 };
	int r = mode ? judge_init(&mode->policy, &judge, diag) : 0;

	if (r < 0)
		return r;
	r = processes_list(cgroup, &processes);
	if (r < 0)
		return diag_set_errno(diag, r, "cannot list the processes in %s", cgroup);
	vec_foreach(pid, &processes)
		writers_add(&report->writers, *pid, mode ? &judge : NULL);
	return 0;
}

static int mode_set(const char *session, struct report *report, struct diag *diag)
{
	_cleanup_(session_view_clear) struct session_view before = { 0 };
	_cleanup_(reply_clear) struct reply reply = { 0 };
	struct call call = { METHOD_MODE, .read_only = report->read_only };
	int r = view_load_to_change(session, &before, diag);

	call.session = before.info.self.id;
	r = r ?: client_call(&call, &reply, diag);
	if (r < 0)
		return r;
	report->changed = reply.changed;

	r = view_load(before.info.self.id, &report->view, diag);
	if (r == 0 && report->read_only)
		r = find_writers(report, diag);
	if (r < 0)
		diag_set(diag, r, "the mode is set, but what followed failed: %s", diag->message);
	return r;
}

static void print_text(const struct report *report)
{
	const struct layer *inherited = view_mode_layer(&report->view, true);
	_cleanup_free_ char *session = session_text(&report->view.info.self);
	const struct writers *writers = &report->writers;

	if (report->read_only)
		printf("session %s %s read-only\n", session,
		       report->changed ? "is now" : "was already");
	else
		printf("session %s %s\n", session,
		       report->changed ? "is restored" : "was not set to read-only");
	if (inherited && !report->read_only)
		printf("it still cannot write, as its parent %s is read-only\n",
		       inherited->session);

	if (report->read_only && !writers->list.count && !writers->hidden.count)
		puts("nothing is still open for writing");
	if (writers->list.count)
		puts("still open for writing:");
	vec_foreach(writer, &writers->list) {
		_cleanup_free_ char *path = escape_terminal(writer->path);
		_cleanup_free_ char *program = escape_terminal(writer->program);

		if (writer->fd == WRITER_MAPPING)
			printf("  %s (%s[%d], mapped)\n", path, program, writer->pid);
		else
			printf("  %s (%s[%d], descriptor %d)\n", path, program, writer->pid,
			       writer->fd);
	}
	vec_foreach(pid, &writers->hidden)
		printf("process %d does not show what it has open; root can see that\n", *pid);
}

static void print_object(const struct report *report)
{
	json_t *open = json_array(), *hidden = json_array();

	vec_foreach(writer, &report->writers.list) {
		json_t *fd = writer->fd == WRITER_MAPPING ? NULL : json_integer(writer->fd);
		json_t *row = json_pack("{so si so so* sb}", "path", json_bytes(writer->path),
					"pid", writer->pid, "program", json_bytes(writer->program),
					"fd", fd, "mapped", !fd);

		json_array_append_new(open, row);
	}
	vec_foreach(pid, &report->writers.hidden)
		json_array_append_new(hidden, json_integer(*pid));
	print_packed(stdout, "{ss ss sb so so}", "session", report->view.info.self.id, "mode",
		     report->read_only ? "read-only" : "normal", "changed", report->changed, "open",
		     open, "hidden", hidden);
}

static int mode_run(const struct invocation *invocation)
{
	_cleanup_(report_clear) struct report report = { 0 };
	const char *mode;

	if (usage_expect(invocation, "session", "mode") != 0)
		return EXIT_USAGE;
	mode = invocation->operands[1];
	report.read_only = streq(mode, "read-only");
	if (!report.read_only && !streq(mode, "restore"))
		return usage_error("the mode is read-only or restore, not '%s'", mode);
	if (mode_set(invocation->operands[0], &report, invocation->diag) < 0)
		return usage_failure(invocation->diag);
	if (invocation->json)
		print_object(&report);
	else
		print_text(&report);
	return EXIT_SUCCESS;
}

const struct command_spec command_mode = {
	.name = "mode",
	.summary = "Make a running session read-only, or restore it",
	.forms = { "SESSION read-only|restore" },
	.about =
		"read-only denies a running session, and those nested in it, every write outside its\n"
		"TMPDIR and its agent's state. No grant lifts that. What is open for writing stays so,\n"
		"and is listed. restore ends it, and changes nothing else.\n",
	.json = "Print one object",
	.run = mode_run,
};
