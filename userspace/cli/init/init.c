/* cordon init: writes and trusts a first .cordon.yaml. */
#include "cli/init/init.h"

#include "base/io.h"
#include "base/path.h"
#include "cli/common/plan_check.h"
#include "cli/common/policy_options.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "config/layers/launch.h"

#define LABEL_WIDTH 12

static struct {
	const char *workspace;
	bool dry_run;
} given;

static void draft_clear(struct draft *draft)
{
	strv_clear(&draft->profiles);
	strv_clear(&draft->hosts);
	strv_clear(&draft->env);
	vec_foreach(note, &draft->notes)
		diag_clear(note);
	vec_clear(&draft->notes);
}

/* No host, name or value in a draft has a character that needs an escape. */
static void draft_format(const struct draft *draft, struct buf *out)
{
	buf_add_str(out, "# This project's policy for Cordon. After an edit, run 'cordon trust'.\n"
			 "version: 1\n");
	if (draft->profiles.count)
		buf_add_str(out, "extends:\n");
	vec_foreach(profile, &draft->profiles)
		buf_addf(out, "  - %s\n", *profile);
	if (draft->hosts.count)
		buf_add_str(out, "connect:\n  allow:\n");
	vec_foreach(host, &draft->hosts)
		buf_addf(out, "    - {match: \"%s\", why: a package registry}\n", *host);
	if (draft->env.count)
		buf_add_str(out, "env:\n  # A session cannot read ~/.npmrc.\n  set:\n");
	for (size_t i = 0; i < draft->env.count; i += 2)
		buf_addf(out, "    \"%s\": \"%s\"\n", draft->env.at[i], draft->env.at[i + 1]);
}

static int refuse_existing(const char *path, struct diag *diag)
{
	diag_set(diag, -EEXIST, "%s exists already", path);
	return diag_fix(
		diag, -EEXIST,
		"read it with 'cordon trust --show', or compare it with 'cordon init --dry-run'");
}

static int check_workspace(const char *path, struct diag *diag)
{
	const struct policy_options options = { .workspace = given.workspace };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	struct stat st;

	if (given.dry_run)
		return 0;
	if (client_in_session()) {
		diag_set(diag, -EPERM, "a session cannot change what is trusted");
		return diag_fix(diag, -EPERM, "run this outside any session");
	}
	if (lstat(path, &st) == 0)
		return refuse_existing(path, diag);
	/* This refuses a workspace, or a policy of the user's, that no launch would take. */
	return plan_check(&options, &plan, diag);
}

/* Trusts the bytes that were shown, whatever becomes of the file. A failure leaves no file. */
static int install(const struct workspace *workspace, const char *path, const struct buf *text,
		   struct diag *diag)
{
	_cleanup_(trust_clear) struct trust trust = { .workspace = xstrdup(workspace->root) };
	_cleanup_close_ int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	int r = fd < 0 ? -errno : io_write_fd(fd, text->at, text->count);

	if (r == -EEXIST)
		return refuse_existing(path, diag);
	trust_add_file(&trust, path, text);
	if (r < 0)
		r = diag_fix(diag, diag_set_errno(diag, r, "cannot write %s", path),
			     "name a workspace that you may write with -w");
	else
		r = trusts_update(workspace->home, &trust, diag);
	if (r < 0 && fd >= 0)
		unlink(path);
	return r < 0 ? r : 0;
}

static int init_run(const struct invocation *invocation)
{
	struct diag *diag = invocation->diag;
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	_cleanup_(draft_clear) struct draft draft = { .workspace = &workspace };
	_cleanup_(buf_clear) struct buf text = { 0 };
	_cleanup_free_ char *path = NULL;
	int r = workspace_find(given.workspace, &workspace, diag);

	if (r < 0)
		return r;
	path = path_extend(workspace.root, "/" PROJECT_FILE);
	r = check_workspace(path, diag);
	if (r < 0)
		return r;

	init_detect(&draft);
	draft_format(&draft, &text);
	vec_foreach(note, &draft.notes)
		diag_print(note, "note", stderr);
	if (!invocation->json) {
		fputs(text.at, stdout);
		fflush(stdout);
	}
	r = given.dry_run ? 0 : install(&workspace, path, &text, diag);
	if (r == 0 && invocation->json) {
		print_packed(stdout, "{so so so ss sb}", "path", json_bytes(path), "profiles",
			     json_strv(&draft.profiles), "hosts", json_strv(&draft.hosts), "policy",
			     text.at, "written", !given.dry_run);
	} else if (r == 0 && !given.dry_run) {
		putchar('\n');
		print_field(LABEL_WIDTH, "trusted", "%s", path);
	}
	return r;
}

static const struct command_option init_options[] = {
	{ "dry-run", 'n', .help = "Only print it", .flag = &given.dry_run },
	WORKSPACE_OPTION(&given.workspace),
	{ 0 },
};

const struct command_spec command_init = {
	.name = "init",
	.summary = "Write and trust a first .cordon.yaml",
	.about =
		"Prints, writes and trusts a first " PROJECT_FILE
		", with the profiles of the workspace's\n"
		"toolchains and the registries that your own settings name. It never replaces a file.\n",
	.options = init_options,
	.json = "Print one object",
	.run = init_run,
};
