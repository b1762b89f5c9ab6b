/* Codex's config.toml and .rules files, as to_json.py gives them. */
#include "config/parse/agent_section.h"
#include "import/convert.h"
#include "import/credentials.h"
#include "import/readers.h"

static const char *const modes[] = { "read-only", "workspace-write", "danger-full-access" };

/* The settings of the selected profile replace those at the top. */
static void select_profile(struct section *root)
{
	const char *name = section_text(root, "profile");
	const struct item item = section_item(root, "profile", name, EFFECT_DENY);
	_section_ profiles = section_open(root, "profiles", false);
	json_t *selected = name ? section_take(&profiles, name) : NULL;

	if (json_is_object(selected))
		json_object_update_recursive(root->object, selected);
	else if (name)
		draft_skip(&item, "this file does not define it");
	vec_foreach(other, &profiles.names)
		section_skip(&profiles, *other, EFFECT_DENY, "'profile' does not select it");
}

static void read_approvals(struct section *root)
{
	static const char *const policies[] = { "untrusted", "on-failure", "on-request", "never" };
	const struct item item = section_item(root, "approval_policy", "untrusted", EFFECT_ASK);
	const char *policy;

	if (json_is_object(json_object_get(root->object, "approval_policy")))
		section_skip(root, "approval_policy", EFFECT_DENY,
			     "Cordon does not tell these kinds of request apart");
	policy = section_choice(root, "approval_policy", policies);
	root->draft->never_asks |= streq(policy, "never");
	if (streq(policy, "untrusted"))
		draft_report(&item, true, "partly carried: a command asks only if a rule says so");
}

static void read_workspace_write(struct section *root)
{
	_section_ table = section_open(root, "sandbox_workspace_write", true);
	struct item tmp = section_item(&table, "exclude_slash_tmp", NULL, EFFECT_DENY);
	const struct item tmpdir =
		section_item(&table, "exclude_tmpdir_env_var", NULL, EFFECT_DENY);

	draft_set_default(root->draft, CLASS_CONNECT,
			  section_flag(&table, "network_access", false) ? VERDICT_ALLOW :
									  VERDICT_DENY);
	section_each(&table, "writable_roots", EFFECT_ALLOW, paths_add_writable, NULL);
	if (section_flag(&table, "exclude_slash_tmp", false)) {
		tmp.firmness = IMPLIED;
		draft_add(&tmp, CLASS_WRITE, "/tmp");
		draft_add_opening(&tmp, CLASS_WRITE, "${tmp}");
	}
	if (section_flag(&table, "exclude_tmpdir_env_var", false))
		draft_skip(&tmpdir, "a session has a TMPDIR of its own, which the agent needs");
}

/* Only the contents are denied, as Codex's own sandbox creates and removes the directories. */
void codex_protect_workspace(const struct item *mode)
{
	struct item item = *mode;

	draft_add_opening(&item, CLASS_WRITE, WORKSPACE);
	item.effect = EFFECT_DENY;
	item.firmness = YIELDING;
	draft_add(&item, CLASS_WRITE, WORKSPACE "/.agents/*");
	draft_add(&item, CLASS_WRITE, WORKSPACE "/.codex/*");
	draft_report(&item, false, "unlike in Codex, .git is writable, but for hooks and settings");
}

static void read_sandbox(struct section *root)
{
	const char *mode = section_choice(root, "sandbox_mode", modes);
	const char *name = *mode ? NULL : section_text(root, "default_permissions");
	struct draft *draft = root->draft;
	struct item item;

	section_skip(
		root, "network_access", EFFECT_ALLOW,
		"Codex reads it only under [sandbox_workspace_write], where false is the default");
	if (name) {
		codex_read_permissions(root, name);
		return;
	}
	section_skip(root, "default_permissions", EFFECT_DENY, "sandbox_mode takes its place");
	section_skip(root, "permissions", EFFECT_DENY, "no default_permissions is in force");
	mode = *mode ? mode : "workspace-write";
	item = section_item(root, "sandbox_mode", mode, EFFECT_DENY);
	if (streq(mode, "workspace-write")) {
		draft_set_base(draft, BASE_WORKSPACE_WRITE);
		codex_protect_workspace(&item);
		read_workspace_write(root);
		return;
	}
	section_skip(root, "sandbox_workspace_write", EFFECT_ALLOW, "another mode is in force");
	draft_set_base(draft, streq(mode, "read-only") ? BASE_READ_ONLY : BASE_UNRESTRICTED);
	if (streq(mode, "read-only"))
		draft_set_default(draft, CLASS_CONNECT, VERDICT_DENY);
	else
		draft_report(&item, false, "as the profile 'unrestricted', it protects no secret");
}

static bool read_url(struct section *section, const char *name)
{
	const struct item item = section_item(section, name, NULL, EFFECT_ALLOW);
	const char *url = section_text(section, name);

	if (url)
		hosts_from_url(&item, url, &section->draft->agents[AGENT_CODEX].hosts);
	return url;
}

static void read_provider(struct section *root)
{
	const char *name = section_text(root, "model_provider") ?: "openai";
	const struct item chosen = section_item(root, "model_provider", name, EFFECT_ALLOW);
	_section_ providers = section_open(root, "model_providers", false);
	_section_ provider = section_open(&providers, name, false);
	const char *key = section_text(&provider, "env_key");
	const struct item item = section_item(&provider, "env_key", NULL, EFFECT_ALLOW);
	struct draft_agent *agent = &root->draft->agents[AGENT_CODEX];

	if (streq(name, "openai"))
		read_url(root, "openai_base_url");
	if (!read_url(&provider, "base_url") && !streq(name, "openai"))
		draft_skip(&chosen, "it has no base_url here, so allow its host yourself");
	if (key && agent_is_variable(key)) {
		strv_take_unique(&agent->keys, xstrdup(key));
		draft_report(&item, false, "%s is left to the agent's profile, as its key", key);
	} else if (key) {
		draft_skip(&item, "it is not the name of a variable");
	}
}

static void read_features(struct section *root)
{
	_section_ features = section_open(root, "features", false);

	credentials_read_codex(&features);
}

void codex_read(struct draft *draft, json_t *settings)
{
	_section_ root = section_root(draft, settings);

	select_profile(&root);
	read_approvals(&root);
	read_sandbox(&root);
	codex_read_environment(&root);
	read_provider(&root);
	read_features(&root);
}
