/* cordon init: writes and trusts a first .cordon.yaml. */
#include "cli/init/init.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/io.h"
#include "base/path.h"
#include "cli/check.h"
#include "cli/common/usage.h"
#include "client/client.h"
#include "config/layers/launch.h"
#include "explain/text.h"

#define LABEL_WIDTH 12

static const char help[] =
	"Usage: cordon init [--dry-run] [--json] [-w DIR]\n"
	"\n"
	"Prints, writes and trusts a first " PROJECT_FILE ", with the profiles of the workspace's\n"
	"toolchains and the registries that your own settings name. It never replaces a file.\n"
	"\n"
	"  -n, --dry-run        Only print it\n"
	"      --json           Print one object\n"
	"  -w, --workspace DIR  The workspace (default: the git work tree, else .)\n"
	"  -h, --help           Print this help\n";

struct order {
	const char *workspace;
	bool dry_run;
	bool json;
};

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

static int check_order(const struct order *order, const char *path, struct diag *diag)
{
	const struct policy_options options = { .workspace = order->workspace };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	struct stat st;

	if (order->dry_run)
		return 0;
	if (client_in_session())
		return diag_fix(diag,
				diag_set(diag, -EPERM, "a session cannot change what is trusted"),
				"run this outside any session");
	if (lstat(path, &st) == 0)
		return refuse_existing(path, diag);
	/* It refuses a workspace, or a policy of the user's, that no launch would take. */
	return check_plan(&options, &plan, diag);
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

static json_t *json_texts(const struct strv *texts)
{
	json_t *list = json_array();

	vec_foreach(text, texts)
		json_array_append_new(list, json_bytes(*text));
	return list;
}

static void print_result(const struct order *order, const struct draft *draft, const char *path,
			 const char *text)
{
	json_auto_t *object =
		json_pack("{so so so ss sb}", "path", json_bytes(path), "profiles",
			  json_texts(&draft->profiles), "hosts", json_texts(&draft->hosts),
			  "policy", text, "written", !order->dry_run);

	if (order->json) {
		print_json(object, stdout);
	} else if (!order->dry_run) {
		putchar('\n');
		print_field(LABEL_WIDTH, "trusted", "%s", path);
	}
}

static int init(const struct order *order, struct diag *diag)
{
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	_cleanup_(draft_clear) struct draft draft = { .workspace = &workspace };
	_cleanup_(buf_clear) struct buf text = { 0 };
	_cleanup_free_ char *path = NULL;
	int r = workspace_find(order->workspace, &workspace, diag);

	if (r < 0)
		return r;
	path = path_extend(workspace.root, "/" PROJECT_FILE);
	r = check_order(order, path, diag);
	if (r < 0)
		return r;

	init_detect(&draft);
	draft_format(&draft, &text);
	vec_foreach(note, &draft.notes)
		diag_print(note, "note", stderr);
	if (!order->json) {
		fputs(text.at, stdout);
		fflush(stdout);
	}
	r = order->dry_run ? 0 : install(&workspace, path, &text, diag);
	if (r == 0)
		print_result(order, &draft, path, text.at);
	return r;
}

int command_init(int argc, char **argv)
{
	static const struct option options[] = {
		{ "dry-run", no_argument, NULL, 'n' },
		{ "json", no_argument, NULL, 'j' },
		{ "workspace", required_argument, NULL, 'w' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct order order = { 0 };
	int option;

	while ((option = usage_next_option(argc, argv, "hnw:", options)) >= 0) {
		if (option == 'n')
			order.dry_run = true;
		else if (option == 'j')
			order.json = true;
		else if (option == 'w')
			order.workspace = optarg;
		else
			return option == 'h' ? usage_help(help) : EXIT_USAGE;
	}
	if (optind < argc)
		return usage_error("init", "unexpected '%s'; name the workspace with -w",
				   argv[optind]);
	return init(&order, &diag) < 0 ? usage_failure(&diag) : EXIT_SUCCESS;
}
