/* cordon import: prints a policy for another tool's settings. */
#include <fcntl.h>
#include <sys/mman.h>

#include "base/io.h"
#include "cli/check.h"
#include "cli/common/usage.h"
#include "config/layers/launch.h"
#include "explain/text.h"
#include "import/agent.h"
#include "import/render.h"
#include "import/settings.h"

static const char help[] =
	"Usage: cordon import [OPTION]... FILE...\n"
	"\n"
	"Prints one policy for the settings of Claude Code and sandbox-runtime, and for Codex's\n"
	"config.toml and .rules files. FILE may be '-'. Standard error lists what was not carried\n"
	"over, with a warning wherever the policy stops less than the settings do.\n"
	"\n"
	"      --from claude|srt|codex|rules  the format (default: by name and contents)\n"
	"      --agent claude|codex|none  who keeps its API and key (default: by FILE)\n"
	"      --strict         on a warning, print no policy and exit 1\n"
	"      --json           print one object a finding, and one with the policy\n"
	"  -w, --workspace DIR  the workspace (default: the git work tree, else .)\n"
	"  -h, --help           print this help\n";

struct importer {
	enum settings_format format;
	const char *agent;
	const char *workspace;
	bool strict;
	bool json;
};

static int read_file(struct draft *draft, enum settings_format format, const char *name)
{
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
	r = check_plan(&options, &plan, &diag);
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

static void report(const struct importer *importer, const char *level, const struct diag *diag,
		   const char *entry)
{
	_cleanup_free_ char *whole = entry ? xasprintf("%s: %s", entry, diag->message) : NULL;
	json_auto_t *object = json_pack(
		"{ss so* so* so* so so*}", "level", level, "file", json_bytes(diag->file), "line",
		diag->line ? json_integer(diag->line) : NULL, "entry", json_bytes(entry), "message",
		json_bytes(diag->message), "fix", json_bytes(diag->fix));
	struct diag shown = *diag;

	shown.message = whole ?: diag->message;
	if (importer->json)
		print_json(object, stdout);
	else
		diag_print(&shown, level, stderr);
}

/* Notes come first, so that the warnings are what stays on the screen. Returns how many. */
static size_t report_findings(const struct importer *importer, const struct draft *draft,
			      bool loosens)
{
	size_t count = 0;

	vec_foreach(finding, &draft->findings) {
		const struct diag diag = { .file = (char *)finding->place.file,
					   .line = finding->place.line,
					   .message = finding->message };

		if (finding->loosens != loosens)
			continue;
		report(importer, loosens ? "warning" : "note", &diag, finding->place.entry);
		count++;
	}
	return count;
}

static int convert(const struct importer *importer, struct draft *draft, char **files)
{
	_cleanup_free_ char *policy = NULL;
	json_auto_t *result = NULL;
	size_t warnings;
	int r = 0;

	for (; *files && r == 0; files++)
		r = read_file(draft, importer->format, *files);
	if (r < 0)
		return r;
	draft->file = NULL;
	draft_settle(draft);
	choose_agents(draft, importer->agent);
	agent_spare(draft);
	policy = render_policy(draft);
	r = draft->error.message ? -EINVAL : verify(draft, importer->workspace, policy);
	if (r < 0)
		return r;

	report_findings(importer, draft, false);
	warnings = report_findings(importer, draft, true);
	if (warnings && importer->strict) {
		diag_set(&draft->error, 0, "the policy would stop less than the settings do");
		return diag_fix(&draft->error, -EINVAL, "see the warnings, or leave out --strict");
	}
	result = json_pack("{ss ss sI}", "level", "result", "policy", policy, "warnings",
			   (json_int_t)warnings);
	if (importer->json)
		print_json(result, stdout);
	else
		fputs(policy, stdout);
	return 0;
}

static int import_files(const struct importer *importer, char **files)
{
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	_cleanup_(draft_clear) struct draft draft = { .workspace = &workspace };

	if (workspace_find(importer->workspace, &workspace, &draft.error) == 0 &&
	    convert(importer, &draft, files) == 0)
		return EXIT_SUCCESS;
	report(importer, "error", &draft.error, NULL);
	return EXIT_FAILURE;
}

int command_import(int argc, char **argv)
{
	static const struct option options[] = {
		{ "from", required_argument, NULL, 'f' },
		{ "agent", required_argument, NULL, 'a' },
		{ "strict", no_argument, NULL, 's' },
		{ "json", no_argument, NULL, 'j' },
		{ "workspace", required_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct importer importer = { .format = FORMAT_UNKNOWN };
	int option;

	while ((option = usage_next_option(argc, argv, "hw:", options)) >= 0) {
		if (option == 'f' && name_index(settings_format_names, optarg) < 0)
			return usage_error(argv[0], "--from takes claude, srt, codex or rules");
		if (option == 'a' && name_index(agent_names, optarg) < 0 && !streq(optarg, "none"))
			return usage_error(argv[0], "--agent takes claude, codex or none");

		if (option == 'f')
			importer.format = name_index(settings_format_names, optarg);
		else if (option == 'a')
			importer.agent = optarg;
		else if (option == 's')
			importer.strict = true;
		else if (option == 'j')
			importer.json = true;
		else if (option == 'w')
			importer.workspace = optarg;
		else
			return option == 'h' ? usage_help(help) : EXIT_USAGE;
	}
	if (optind == argc)
		return usage_error(argv[0], "no file given");
	return import_files(&importer, argv + optind);
}
