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

static void add_note(struct agent_needs *needs, struct diag *note)
{
	diag_fix(note, 0,
		 "if the agent needs a host or a key from it, name them with "
		 "--allow-connect and --grant-env");
	vec_push(&needs->notes, *note);
	*note = (struct diag){ 0 };
}

/* A note does not repeat the URL, which may hold a password. */
static void add_url(struct agent_needs *needs, const char *setting, const char *url)
{
	char *destination = url && *url ? address_from_url(url) : NULL;
	struct diag note = { 0 };

	if (destination) {
		strv_take_unique(&needs->hosts, destination);
	} else if (url && *url) {
		diag_set(&note, 0, "%s opens nothing: it is no http or https URL of one host",
			 setting);
		add_note(needs, &note);
	}
}

/* Returns false if there is nothing to follow. A repository must not choose a host or a key. */
static bool read_settings(const struct agent_launch *launch, const char *path, struct buf *text,
			  struct agent_needs *needs)
{
	const struct workspace *workspace = launch->workspace;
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
	add_note(needs, &note);
	return false;
}

static void read_claude(const struct agent_launch *launch, struct agent_needs *needs)
{
	static const char variable[] = "ANTHROPIC_BASE_URL";
	_cleanup_free_ char *path = agent_claude_file(launch->workspace->home, "settings.json");
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_auto_t *settings = NULL;
	struct diag note = { 0 };
	json_error_t error;

	if (read_settings(launch, path, &text, needs) &&
	    !(settings = json_loads(text.at, 0, &error))) {
		diag_set_at(&note, (struct position){ path, error.line, error.column },
			    "invalid JSON");
		add_note(needs, &note);
	}
	add_url(needs, variable,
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

#define foreach_option(word, launch)                                                              \
	for (char *const *word = (launch)->arguments; (word) && *(word) && !streq(*(word), "--"); \
	     (word)++)

static void add_codex_file(const struct agent_launch *launch, const char *name, struct toml *toml,
			   struct agent_needs *needs)
{
	_cleanup_free_ char *path =
		agent_settings_path("CODEX_HOME", launch->workspace->home, ".codex", name);
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct diag note = { 0 };

	if (read_settings(launch, path, &text, needs) && toml_read(toml, path, text.at, &note) < 0)
		add_note(needs, &note);
}

/* KEY=VALUE, where a value that is not TOML is a string. */
static void add_codex_override(const char *setting, struct toml *toml)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };
	const char *value = strchr(setting, '=');
	_cleanup_free_ char *quoted = NULL, *line = NULL;

	if (!value)
		return;
	value += 1 + strspn(value + 1, " ");
	quoted = strchr("\"'[{", *value) ? xstrdup(value) : toml_quote(value);
	line = xasprintf("%.*s%s", (int)(value - setting), setting, quoted);
	toml_read(toml, "-c", line, &ignored);
}

static void add_codex_arguments(const struct agent_launch *launch, const struct toml *toml,
				struct agent_needs *needs)
{
	const char *root = launch->workspace->root;
	_cleanup_free_ char *quoted = toml_quote(root);
	bool given = false;

	/* The shared daemon would run this session's commands elsewhere. */
	foreach_option(word, launch) given |= streq(*word, "--no-daemon");
	if (!given)
		strv_add(&needs->arguments, "--no-daemon");

	/* Its trust dialog ends in a write to config.toml. */
	if (toml_find(toml, "projects" TOML_DOT "%s" TOML_DOT "trust_level", root))
		return;
	strv_add(&needs->arguments, "-c");
	vec_push(&needs->arguments,
		 xasprintf("projects={%s={trust_level=\"%s\"}}", quoted,
			   launch->distrust_workspace ? "untrusted" : "trusted"));
}

static void read_codex(const struct agent_launch *launch, struct agent_needs *needs)
{
	_cleanup_(toml_clear) struct toml toml = { 0 };
	const char *provider, *value;

	add_codex_file(launch, "config.toml", &toml, needs);
	foreach_option(word, launch)
	{
		_cleanup_free_ char *name = NULL;

		value = option_value(word, "-p", "--profile");
		name = value ? xasprintf("%s.config.toml", value) : NULL;
		if (name)
			add_codex_file(launch, name, &toml, needs);
	}
	foreach_option(word, launch)
		add_codex_override(option_value(word, "-c", "--config") ?: "", &toml);

	provider = toml_find(&toml, "model_provider") ?: "openai";
	add_url(needs, "the provider's base_url", toml_find(&toml, PROVIDER "base_url", provider));
	if (streq(provider, "openai"))
		add_url(needs, "openai_base_url", toml_find(&toml, "openai_base_url"));
	value = toml_find(&toml, PROVIDER "env_key", provider);
	if (value && agent_is_variable(value))
		strv_add(&needs->keys, value);
	if (launch->arguments)
		add_codex_arguments(launch, &toml, needs);
}

static void add_variable_url(struct agent_needs *needs, const char *variable)
{
	add_url(needs, variable, getenv(variable));
}

void agent_settings_read(const char *agent, const struct agent_launch *launch,
			 struct agent_needs *ret)
{
	*ret = (struct agent_needs){ 0 };
	if (streq(agent, "claude")) {
		read_claude(launch, ret);
	} else if (streq(agent, "codex")) {
		read_codex(launch, ret);
	} else if (streq(agent, "gemini")) {
		add_variable_url(ret, "GOOGLE_GEMINI_BASE_URL");
	}
}

void agent_needs_clear(struct agent_needs *needs)
{
	strv_clear(&needs->hosts);
	strv_clear(&needs->keys);
	strv_clear(&needs->arguments);
	vec_foreach(note, &needs->notes)
		diag_clear(note);
	vec_clear(&needs->notes);
}
