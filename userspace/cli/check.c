/* cordon check: validates, compiles and lints policies. */
#include <libgen.h>

#include "base/escape.h"
#include "base/io.h"
#include "cli/common/plan_check.h"
#include "cli/common/policy_options.h"
#include "cli/common/print.h"
#include "compile/compile.h"
#include "config/layers/grants.h"
#include "config/layers/launch.h"
#include "config/layers/managed.h"
#include "config/lint/lint.h"
#include "config/load/profile.h"
#include "config/load/store.h"
#include "model/managed.h"

static struct {
	const char *workspace;
	bool strict;
	bool json;
} given;

static json_t *json_unless_zero(unsigned int number)
{
	return number ? json_integer(number) : NULL;
}

static void report(const struct diag *diag, const char *level)
{
	if (given.json)
		print_packed(stdout, "{ss so* so* so* so so*}", "level", level, "file",
			     json_bytes(diag->file), "line", json_unless_zero(diag->line), "column",
			     json_unless_zero(diag->column), "message", json_bytes(diag->message),
			     "fix", json_bytes(diag->fix));
	else
		diag_print(diag, level, stderr);
}

static void conclude(const char *name, bool valid, bool passed, size_t warnings)
{
	_cleanup_free_ char *shown = escape_terminal(name ?: "the default policy");

	if (given.json)
		print_packed(stdout, "{ss so? sb sI}", "level", "result", "policy",
			     json_bytes(name), "ok", passed, "warnings", (json_int_t)warnings);
	else if (valid && warnings)
		printf("%s: %zu warning%s\n", shown, warnings, warnings == 1 ? "" : "s");
	else if (valid)
		printf("%s: ok\n", shown);
	fflush(stdout);
}

/* A pipe can be read only once, so only a regular file is looked into. */
static bool is_managed(const char *name, const char *base, struct buf *text)
{
	struct stat st;

	return stat(name, &st) == 0 && S_ISREG(st.st_mode) &&
	       io_read_file(AT_FDCWD, name, MANAGED_MAX_BYTES, text) == 0 &&
	       (streq(base, "managed.yaml") || managed_is_meant(text->at, text->count));
}

static int check_managed(const char *name, const char *base, const struct buf *text,
			 struct plan *ret, struct diag *diag)
{
	_cleanup_(managed_clear) struct managed managed = { 0 };
	_cleanup_(table_clear) struct table table = { 0 };
	int r = managed_parse(name, text->at, text->count, &managed, diag);

	r = r ?: managed_layer_try(&managed, ret, diag);
	if (r != 0)
		return r;
	lint_anchors(ret, LAYER_PROJECT);
	if (!managed.bundle.name && !streq(base, "managed.yaml")) {
		struct diag note = { 0 };

		diag_set_at(&note, (struct position){ .file = name },
			    "checked as a managed file, which -p does not take");
		plan_note(ret, NULL, &note);
	}
	return policy_compile(&ret->project, &table, diag);
}

static int check_file(struct policy_options options, const char *name, struct plan *ret,
		      struct diag *diag)
{
	_cleanup_free_ char *copy = xstrdup(name), *reference = NULL;
	const char *slash = strrchr(name, '/'), *base = slash ? slash + 1 : name;
	bool exists = faccessat(AT_FDCWD, name, F_OK, AT_SYMLINK_NOFOLLOW) == 0;
	_cleanup_(buf_clear) struct buf text = { 0 };

	if (exists && streq(base, PROJECT_FILE)) {
		options.workspace = dirname(copy);
		options.assume_trust = true;
		return plan_check(&options, ret, diag);
	}
	if (exists && streq(base, &STORE_GRANTS[1]))
		return grants_check_file(name, diag);
	if (is_managed(name, base, &text))
		return check_managed(name, base, &text, ret, diag);

	/* Nothing is launched, so here a file may take the place of a profile of its name. */
	reference = xasprintf("%s%s", profile_is_name(name) && exists ? "./" : "", name);
	options.profiles = (typeof(options.profiles)){ (const char *[]){ reference }, 1, 1 };
	return plan_check(&options, ret, diag);
}

/* name is NULL for the default policy. */
static bool check_policy(const char *name)
{
	const struct policy_options options = { .workspace = given.workspace,
						.any_workspace = true };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	int r = name ? check_file(options, name, &plan, &diag) : plan_check(&options, &plan, &diag);
	bool valid = r == 0, passed = valid && !(given.strict && plan.warning_count);

	vec_foreach(note, &plan.notes)
		report(note, plan_note_level(&plan, note));
	if (!valid)
		report(&diag, "error");
	conclude(name, valid, passed, plan.warning_count);
	return passed;
}

static int check_run(const struct invocation *invocation)
{
	bool passed;

	given.json = invocation->json;
	passed = invocation->count || check_policy(NULL);
	for (char **name = invocation->operands; *name; name++)
		passed &= check_policy(*name);
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}

static const struct command_option check_options[] = {
	{ "strict", .help = "Exit 1 on warnings too", .flag = &given.strict },
	WORKSPACE_OPTION(&given.workspace),
	{ 0 },
};

const struct command_spec command_check = {
	.name = "check",
	.summary = "Validate and lint policies",
	.forms = { "[FILE|PROFILE]..." },
	.about =
		"Checks each policy as 'cordon run -p' would load it, or else the default policy.\n"
		"A file named " PROJECT_FILE
		" is checked as the project's policy, as if it were trusted,\n"
		"one named grants.yaml as saved grants, and one named managed.yaml, or with 'monitor',\n"
		"'require' or 'bundle', as a managed file. Exits 1 on errors.\n",
	.options = check_options,
	.json = "Print one object a finding, and one a policy",
	.run = check_run,
};
