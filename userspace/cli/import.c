/* cordon import: prints a policy for another tool's settings. */
#include <sys/mman.h>

#include "base/io.h"
#include "cli/common/plan_check.h"
#include "cli/common/policy_options.h"
#include "cli/common/print.h"
#include "config/layers/launch.h"
#include "import/agent.h"
#include "import/credentials.h"
#include "import/render.h"
#include "import/settings.h"
#include "usage/usage.h"

static struct {
	const char *format;
	const char *agent;
	const char *workspace;
	bool strict;
	bool json;
} given;

static int read_file(struct draft *draft, const char *name)
{
	int format =
		given.format ? name_index(settings_format_names, given.format) : FORMAT_UNKNOWN;
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	bool piped = streq(name, "-");
	int r = piped ? io_read_fd(STDIN_FILENO, SETTINGS_MAX_BYTES, &bytes) :
			io_read_file(AT_FDCWD, name, SETTINGS_MAX_BYTES, &bytes);

	if (r == 0)
		return settings_read(draft, format, piped ? "<stdin>" : name, bytes.at,
				     bytes.count);
	diag_set_errno(&draft->error, r, "cannot read %s", name);
	return diag_fix(&draft->error, r,
			"name a file of up to 1 MiB, such as .claude/settings.json");
}

static void choose_agents(struct draft *draft, const char *name)
{
	const struct item item = { draft, "--agent", .effect = EFFECT_ALLOW };
	bool any = false;

	for (size_t i = 0; i < AGENT_KINDS; i++) {
		if (name)
			draft->agents[i].wanted = streq(name, agent_names[i]);
		any |= draft->agents[i].wanted;
	}
	if (!any && !name)
		draft_report(&item, false, "not given, so no agent's API or key is opened");
}

/* Loads the policy as 'cordon check' would, and takes over its warnings about it. */
static int verify(struct draft *draft, const char *workspace, const char *policy)
{
	const struct item item = { draft, "the policy", .effect = EFFECT_ALLOW };
	_cleanup_close_ int fd = memfd_create("policy", MFD_CLOEXEC);
	_cleanup_free_ char *path = xasprintf("/proc/self/fd/%d", fd);
	const struct policy_options options = { .profiles = { (const char *[]){ path }, 1, 1 },
						.workspace = workspace,
						.any_workspace = true };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r = fd < 0 ? -errno : io_write_fd(fd, policy, strlen(policy));

	if (r < 0)
		return diag_set_errno(&draft->error, r, "cannot check the policy");
	r = plan_check(&options, &plan, &diag);
	if (r < 0 && diag.file && !streq(diag.file, path)) {
		draft_report(&item, false, "not checked, because of an error in %s", diag.file);
		return 0;
	}
	if (r < 0) {
		diag_set(&draft->error, r, "the settings give no valid policy: %s", diag.message);
		return diag_fix(&draft->error, r, "%s", diag.fix ?: "import fewer entries");
	}
	vec_foreach(note, &plan.notes)
		if (note->file && streq(note->file, path))
			draft_report(&item, false, "line %u: %s", note->line, note->message);
	return 0;
}

static void report(const char *level, const struct diag *diag, const char *entry)
{
	_cleanup_free_ char *whole = entry ? xasprintf("%s: %s", entry, diag->message) : NULL;
	json_auto_t *object = json_pack(
		"{ss so* so* so* so so*}", "level", level, "file", json_bytes(diag->file), "line",
		diag->line ? json_integer(diag->line) : NULL, "entry", json_bytes(entry), "message",
		json_bytes(diag->message), "fix", json_bytes(diag->fix));
	struct diag shown = *diag;

	shown.message = whole ?: diag->message;
	if (given.json)
		print_json(object, stdout);
	else
		diag_print(&shown, level, stderr);
}

/* Notes come first, so that the warnings are what stays on the screen. Returns how many. */
static size_t report_findings(const struct draft *draft, bool loosens)
{
	size_t count = 0;

	vec_foreach(finding, &draft->findings) {
		const struct diag diag = { .file = (char *)finding->place.file,
					   .line = finding->place.line,
					   .message = finding->message };

		if (finding->loosens != loosens)
			continue;
		report(loosens ? "warning" : "note", &diag, finding->place.entry);
		count++;
	}
	return count;
}

static int convert(struct draft *draft, char **files)
{
	_cleanup_free_ char *policy = NULL;
	json_auto_t *result = NULL;
	size_t warnings;
	int r = 0;

	for (; *files && r == 0; files++)
		r = read_file(draft, *files);
	if (r < 0)
		return r;
	draft->file = NULL;
	draft_settle(draft);
	choose_agents(draft, given.agent);
	credentials_settle(draft);
	agent_spare(draft);
	policy = render_policy(draft);
	r = draft->error.message ? -EINVAL : verify(draft, given.workspace, policy);
	if (r < 0)
		return r;

	report_findings(draft, false);
	warnings = report_findings(draft, true);
	if (warnings && given.strict) {
		diag_set(&draft->error, 0, "the policy would stop less than the settings do");
		return diag_fix(&draft->error, -EINVAL, "see the warnings, or leave out --strict");
	}
	result = json_pack("{ss ss sI}", "level", "result", "policy", policy, "warnings",
			   (json_int_t)warnings);
	if (given.json)
		print_json(result, stdout);
	else
		fputs(policy, stdout);
	return 0;
}

static int import_run(const struct invocation *invocation)
{
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	_cleanup_(draft_clear) struct draft draft = { .workspace = &workspace };

	given.json = invocation->json;
	if (!invocation->count)
		return usage_error("no file given");
	if (workspace_find(given.workspace, &workspace, &draft.error) == 0 &&
	    convert(&draft, invocation->operands) == 0)
		return EXIT_SUCCESS;
	report("error", &draft.error, NULL);
	return EXIT_FAILURE;
}

static const struct command_option import_options[] = {
	{ "from", 0, "claude|srt|codex|rules", "The format (default: by name and contents)",
	  .text = &given.format },
	{ "agent", 0, "claude|codex|none", "Who keeps its API and key (default: by FILE)",
	  .text = &given.agent },
	{ "strict", .help = "On a warning, print no policy and exit 1", .flag = &given.strict },
	WORKSPACE_OPTION(&given.workspace),
	{ 0 },
};

const struct command_spec command_import = {
	.name = "import",
	.summary = "Print a policy for another tool's settings",
	.forms = { "FILE..." },
	.about =
		"Prints one policy for the settings of Claude Code and sandbox-runtime, and for Codex's\n"
		"config.toml and .rules files. FILE may be '-'. Standard error lists what was not carried\n"
		"over, with a warning wherever the policy stops less than the settings do.\n",
	.options = import_options,
	.json = "Print one object a finding, and one with the policy",
	.run = import_run,
};
