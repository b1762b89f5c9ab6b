/* cordon trust: lets the workspace's .cordon.yaml, as it is now, widen later sessions. */
#include "cli/common/plan_check.h"
#include "cli/common/policy_options.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "config/layers/launch.h"
#include "config/layers/project.h"
#include "config/load/trust.h"
#include "config/patterns/command_text.h"
#include "usage/usage.h"

#define LABEL_WIDTH 16

static struct {
	const char *workspace;
	bool json;
	bool show;
	bool revoke;
	bool list;
} given;

/* Adds to the list for --json, and without that option prints the line at once. */
static void add_opening(json_t *list, const char *class, const char *key, const char *text,
			struct position at)
{
	_cleanup_free_ char *name = xasprintf("%s.%s", class, key);
	_cleanup_free_ char *source = xasprintf("%s:%u", at.file, at.line);

	json_array_append_new(list, json_pack("{ss so so}", "key", name, "rule", json_bytes(text),
					      "source", json_bytes(source)));
	if (!given.json)
		print_field(LABEL_WIDTH, name, "%s", text);
}

static void add_settings(json_t *list, const char *name, const struct node *map)
{
	if (!map)
		return;
	node_foreach_key(key, map) {
		_cleanup_free_ char *text = xasprintf("%s=%s", key->text, key[1].text);

		add_opening(list, "env", name, text, key->at);
	}
}

static void add_credential(json_t *list, const struct credential_entry *entry)
{
	_cleanup_free_ char *class = xasprintf("credentials.%s", entry->name->text);
	_cleanup_free_ char *from = credential_entry_from_text(entry);
	const struct texts *allowed = &entry->rules[VERDICT_ALLOW];

	if (entry->from.count)
		add_opening(list, class, "from", from, entry->from.at->at);
	for (size_t i = 0; i < entry->hosts.count; i++)
		add_opening(list, class, "hosts", entry->hosts.at[i].text, entry->hosts.at[i].at);
	for (size_t i = 0; i < allowed->count; i++)
		add_opening(list, class, "allow", allowed->at[i].text, allowed->at[i].at);
}

static bool uses_environment(const struct clause *clause, const char *text)
{
	return clause->class == CLASS_COMMAND ? command_text_uses_environment(text) :
						variables_use_environment(text);
}

static void add_clause(json_t *list, const struct clause *clause)
{
	bool listed = project_layer_lends(clause) || uses_environment(clause, clause->match);
	_cleanup_(buf_clear) struct buf text = { 0 };

	buf_add_str(&text, clause->match);
	for (size_t i = 0; i < clause->except_count; i++) {
		listed |= uses_environment(clause, clause->except[i].text);
		buf_addf(&text, "%s%s", i ? ", " : " except ", clause->except[i].text);
	}
	if (listed)
		add_opening(list, class_names[clause->class], effect_names[clause->effect], text.at,
			    clause->at);
}

/* Lists what trust adds to the own layer, and the rules that would reveal a variable's value. */
static json_t *list_openings(const struct project *project)
{
	json_t *list = json_array();

	vec_foreach(source, &project->stack.order) {
		const struct document *document = &(*source)->document;

		if (!source_may_widen(*source))
			continue;
		vec_foreach(clause, &document->clauses)
			add_clause(list, clause);
		add_settings(list, "set", document->env_set);
		add_settings(list, "git_config", document->git_config);
		vec_foreach(entry, &document->credentials.entries)
			add_credential(list, entry);
	}
	return list;
}

/* opens may be NULL, and is taken over. */
static void print_object(const struct trust *trust, enum project_state state, json_t *opens)
{
	json_t *object = trust_to_json(trust);

	json_object_update_new(
		object, json_pack("{ss so*}", "state", project_state_names[state], "opens", opens));
	print_json_new(object, stdout);
}

static void print_state(const struct trust *trust, enum project_state state)
{
	if (given.json)
		print_object(trust, state, NULL);
	else
		print_field(LABEL_WIDTH, project_state_names[state], "%s", trust->workspace);
}

static void print_project(const struct project *project, enum project_state state)
{
	json_auto_t *opens = NULL;

	if (given.json) {
		print_object(&project->contents, state, list_openings(project));
		return;
	}
	print_field(LABEL_WIDTH, project_state_names[state], "%s", project->path);
	for (size_t i = 1; i < project->contents.paths.count; i++)
		print_field(LABEL_WIDTH, "extends", "%s", project->contents.paths.at[i]);
	opens = list_openings(project);
	if (!json_array_size(opens))
		puts("It opens nothing.");
}

/* Prints the project, and trusts it unless --show was given. */
static int trust_give(const char *home, struct diag *diag)
{
	const struct policy_options options = { .workspace = given.workspace,
						.assume_trust = true };
	_cleanup_(plan_clear) struct plan plan = { 0 };
	const struct project *project = &plan.project_files;
	int r = plan_check(&options, &plan, diag);

	if (r < 0)
		return r;
	if (!plan.has_project) {
		diag_set(diag, -ENOENT, "there is no %s", project->path);
		return diag_fix(diag, -ENOENT, "write one, or name another workspace with -w");
	}
	vec_foreach(note, &plan.notes)
		diag_print(note, plan_note_level(&plan, note), stderr);
	r = given.show ? 0 : trusts_update(home, &plan.project_files.contents, diag);
	if (r < 0)
		return r;
	print_project(project, given.show ? project->state : PROJECT_TRUSTED);
	return given.show && project->state != PROJECT_TRUSTED ? EXIT_FAILURE : EXIT_SUCCESS;
}

static int trust_revoke(const char *home, struct diag *diag)
{
	_cleanup_(workspace_clear) struct workspace workspace = { 0 };
	struct trust none = { 0 };
	int r = workspace_find(given.workspace, &workspace, diag);

	/* A workspace that was removed can still be named as --list shows it. */
	if (r < 0 && (r != -ENOENT || !given.workspace))
		return r;
	none.workspace = workspace.root ?: (char *)given.workspace;
	r = trusts_update(home, &none, diag);
	if (r < 0)
		return r;
	if (r == 0) {
		diag_set(diag, -ENOENT, "%s is not trusted", none.workspace);
		return diag_fix(diag, -ENOENT,
				"'cordon trust --list' shows the workspaces that are");
	}
	print_state(&none, PROJECT_UNTRUSTED);
	return EXIT_SUCCESS;
}

static int trust_list(const char *home, struct diag *diag)
{
	_cleanup_(trusts_clear) struct trusts trusts = { 0 };
	int r = trusts_load(home, &trusts, diag);

	if (r < 0)
		return r;
	vec_foreach(trust, &trusts) {
		const struct workspace workspace = { .root = trust->workspace,
						     .home = (char *)home };
		_cleanup_(project_clear) struct project project = { 0 };
		bool loads = project_load(&workspace, false, &project, diag) >= 0;

		print_state(trust, loads ? project.state : PROJECT_CHANGED);
	}
	return EXIT_SUCCESS;
}

static int trust_run(const struct invocation *invocation)
{
	struct diag *diag = invocation->diag;
	_cleanup_free_ char *home = NULL;
	int r;

	given.json = invocation->json;
	if (given.show + given.revoke + given.list > 1)
		return usage_error("give only one of --show, --revoke and --list");
	/* This check only improves the message. A session cannot write the list anyway. */
	if (!given.show && !given.list && client_in_session()) {
		diag_set(diag, -EPERM, "a session cannot change what is trusted");
		return diag_fix(diag, -EPERM, "run this outside any session");
	}
	r = workspace_find_home(&home, diag);
	if (given.list)
		return r ?: trust_list(home, diag);
	return r ?: given.revoke ? trust_revoke(home, diag) : trust_give(home, diag);
}

static const struct command_option trust_options[] = {
	{ "show", .help = "Only print it, and exit 1 unless it is trusted already",
	  .flag = &given.show },
	{ "revoke", .help = "End the trust. Running sessions keep what they have",
	  .flag = &given.revoke },
	{ "list", .help = "List the workspaces that were trusted, and their state",
	  .flag = &given.list },
	WORKSPACE_OPTION(&given.workspace),
	{ 0 },
};

const struct command_spec command_trust = {
	.name = "trust",
	.summary = "Let the workspace's .cordon.yaml widen sessions",
	.about =
		"Trusts the workspace's " PROJECT_FILE
		" and the files that it extends, as they are now,\n"
		"and prints what they open. Until then, and after any change to them, they only narrow.\n",
	.options = trust_options,
	.json = "Print one object a workspace",
	.run = trust_run,
};
