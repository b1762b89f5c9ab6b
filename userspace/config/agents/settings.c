#include "config/agents/settings.h"

#include "base/json.h"
#include "base/path.h"
#include "config/load/store.h"
#include "config/parse/text.h"
#include "config/parse/toml.h"
#include "config/patterns/address.h"
#include "config/workspace/links.h"

#define PROVIDER "model_providers" TOML_DOT "%s" TOML_DOT

bool agent_is_variable(const char *name)
{
	for (const char *at = name; *at; at++)
		if (*at != '_' && !isalnum((unsigned char)*at))
			return false;
	return *name && !isdigit((unsigned char)*name);
}

char *agent_settings_path(const char *variable, const char *home, const char *usual,
			  const char *name)
{
	const char *directory = getenv(variable);

	if (directory && *directory)
		return xasprintf("%s/%s", directory, name);
	return xasprintf("%s/%s/%s", streq(home, "/") ? "" : home, usual, name);
}

char *agent_claude_file(const char *home, const char *name)
{
	return agent_settings_path("CLAUDE_CONFIG_DIR", home, ".claude", name);
}

static void add_note(struct agent_setup *setup, struct diag *note)
{
	diag_fix(note, 0,
		 "if the agent needs a host or a key from it, name them with "
		 "--allow-connect and --grant-env");
	vec_push(&setup->plan->notes, *note);
}

/* A note does not repeat the URL, which may hold a password. */
static void add_url(struct agent_setup *setup, const char *setting, const char *url)
{
	char *destination = url && *url ? address_from_url(url) : NULL;
	struct diag note = { 0 };

	if (destination) {
		strv_take_unique(&setup->hosts, destination);
	} else if (url && *url) {
		diag_set(&note, 0, "%s opens nothing: it is no http or https URL of one host",
			 setting);
		add_note(setup, &note);
	}
}

/* Returns false if there is nothing to follow. A repository must not choose a host or a key. */
static bool read_settings(struct agent_setup *setup, const char *path, struct buf *text)
{
	const struct workspace *workspace = &setup->plan->found;
	_cleanup_free_ char *real = realpath(path, NULL);
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	struct diag note = { 0 };

	if (!real)
		return false;
	if (path_below(real, workspace->root) && !path_below(workspace->home, workspace->root))
		diag_set(&note, 0, "%s opens nothing, because it lies in the workspace", path);
	else if (!path_below(real, workspace->home) && links_place_is_shared(workspace, real))
		diag_set(&note, 0, "%s opens nothing, because other sessions can write it", path);
	else if (store_read(path, &bytes, &note) == 0 &&
		 text_decode(path, bytes.at, bytes.count, text, &note) == 0)
		return text->count;
	add_note(setup, &note);
	return false;
}

static void read_claude(struct agent_setup *setup)
{
	static const char variable[] = "ANTHROPIC_BASE_URL";
	_cleanup_free_ char *path = agent_claude_file(setup->plan->found.home, "settings.json");
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_auto_t *settings = NULL;
	struct diag note = { 0 };
	json_error_t error;

	if (read_settings(setup, path, &text) && !(settings = json_loads(text.at, 0, &error))) {
		diag_set_at(&note, (struct position){ path, error.line, error.column },
			    "invalid JSON");
		add_note(setup, &note);
	}
	add_url(setup, variable,
		json_member_text(json_object_get(settings, "env"), variable) ?: getenv(variable));
}

/* The value of the option at this word, in any of its spellings, or NULL. */
static const char *option_value(char *const *word, const char *brief, const char *full)
{
	const char *rest = startswith(*word, full);

	if (streq(*word, brief) || streq(*word, full))
		return word[1];
	if (rest)
		return startswith(rest, "=");
	rest = startswith(*word, brief);
	return rest ? rest + (*rest == '=') : NULL;
}

static bool may_be_option(char *const *word)
{
	return word && *word && !streq(*word, "--");
}

static void add_codex_file(struct agent_setup *setup, const char *name, struct strv *toml)
{
	_cleanup_free_ char *path =
		agent_settings_path("CODEX_HOME", setup->plan->found.home, ".codex", name);
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct diag note = { 0 };

	if (read_settings(setup, path, &text) && toml_read(toml, path, text.at, &note) < 0)
		add_note(setup, &note);
}

/* KEY=VALUE, where a value that is not TOML is a string. */
static void add_codex_override(const char *setting, struct strv *toml)
{
	const char *value = strchr(setting, '=');
	_cleanup_free_ char *quoted = NULL, *line = NULL;

	if (!value)
		return;
	value += 1 + strspn(value + 1, " ");
	quoted = strchr("\"'[{", *value) ? xstrdup(value) : toml_quote(value);
	line = xasprintf("%.*s%s", (int)(value - setting), setting, quoted);
	toml_read(toml, "-c", line, NULL);
}

static void add_codex_arguments(struct agent_setup *setup, const struct strv *toml)
{
	const char *root = setup->plan->found.root;
	_cleanup_free_ char *quoted = toml_quote(root);
	bool given = false;

	/* Codex's shared daemon would run this session's commands outside it. */
	for (char *const *word = setup->arguments; may_be_option(word); word++)
		given |= streq(*word, "--no-daemon");
	if (!given)
		strv_add(&setup->added, "--no-daemon");

	/* Codex's trust dialog would end in a write to config.toml, so answer it here. */
	if (toml_find(toml, "projects" TOML_DOT "%s" TOML_DOT "trust_level", root))
		return;
	strv_add(&setup->added, "-c");
	vec_push(&setup->added, xasprintf("projects={%s={trust_level=\"%s\"}}", quoted,
					  setup->strict ? "untrusted" : "trusted"));
}

static void read_codex(struct agent_setup *setup)
{
	_cleanup_(strv_clear) struct strv toml = { 0 };
	const char *provider, *value;

	add_codex_file(setup, "config.toml", &toml);
	for (char *const *word = setup->arguments; may_be_option(word); word++) {
		const char *profile = option_value(word, "-p", "--profile");
		_cleanup_free_ char *name = profile ? xasprintf("%s.config.toml", profile) : NULL;

		if (name)
			add_codex_file(setup, name, &toml);
	}
	for (char *const *word = setup->arguments; may_be_option(word); word++)
		add_codex_override(option_value(word, "-c", "--config") ?: "", &toml);

	provider = toml_find(&toml, "model_provider") ?: "openai";
	add_url(setup, "the provider's base_url", toml_find(&toml, PROVIDER "base_url", provider));
	if (streq(provider, "openai"))
		add_url(setup, "openai_base_url", toml_find(&toml, "openai_base_url"));
	value = toml_find(&toml, PROVIDER "env_key", provider);
	if (value && agent_is_variable(value))
		strv_add(&setup->keys, value);
	if (setup->arguments)
		add_codex_arguments(setup, &toml);
}

void agent_settings_read(const char *agent, struct agent_setup *setup)
{
	if (streq(agent, "claude"))
		read_claude(setup);
	else if (streq(agent, "codex"))
		read_codex(setup);
	else if (streq(agent, "gemini"))
		add_url(setup, "GOOGLE_GEMINI_BASE_URL", getenv("GOOGLE_GEMINI_BASE_URL"));
}

void agent_setup_clear(struct agent_setup *setup)
{
	strv_clear(&setup->hosts);
	strv_clear(&setup->keys);
	strv_clear(&setup->added);
}
