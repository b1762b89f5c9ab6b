#include "import/settings.h"

#include "base/path.h"
#include "config/parse/text.h"
#include "import/python.h"
#include "import/readers.h"

const char *const settings_format_names[FORMAT_UNKNOWN] = { "claude", "srt", "codex", "rules" };

static bool has_any(const json_t *object, const char *const *keys)
{
	for (; *keys; keys++)
		if (json_object_get(object, *keys))
			return true;
	return false;
}

#define HAS_ANY(object, ...) has_any(object, (const char *const[]){ __VA_ARGS__, NULL })

/* FORMAT_CLAUDE stands for any JSON, and FORMAT_CODEX for any TOML. */
static enum settings_format guess_syntax(const char *file, const char *text)
{
	const char *extension = strrchr(file, '.') ?: "";

	if (streq(extension, ".rules"))
		return FORMAT_RULES;
	if (streq(extension, ".toml"))
		return FORMAT_CODEX;
	if (streq(extension, ".json") || text[strspn(text, " \t\n")] == '{')
		return FORMAT_CLAUDE;
	return strstr(text, "prefix_rule(") || strstr(text, "network_rule(") ? FORMAT_RULES :
									       FORMAT_CODEX;
}

static enum settings_format guess_tool(enum settings_format syntax, const char *file,
				       const json_t *value)
{
	const char *name = basename(file);

	if (syntax == FORMAT_RULES)
		return syntax;
	if (syntax == FORMAT_CODEX) {
		bool has_keys =
			HAS_ANY(value, "sandbox_mode", "sandbox_workspace_write", "approval_policy",
				"default_permissions", "permissions", "shell_environment_policy",
				"profiles", "model", "model_provider", "mcp_servers");

		return has_keys || strstr(name, "config.toml") ? FORMAT_CODEX : FORMAT_UNKNOWN;
	}
	if (HAS_ANY(value, "permissions", "sandbox"))
		return FORMAT_CLAUDE;
	if (HAS_ANY(value, "filesystem", "network", "credentials") || strstr(name, "srt-settings"))
		return FORMAT_RUNTIME;
	return strstr(name, "settings") || HAS_ANY(value, "env", "hooks", "model") ? FORMAT_CLAUDE :
										     FORMAT_UNKNOWN;
}

/* A second "deny" would hide the first, so duplicate keys are refused. */
static int parse_json(const char *file, const char *text, json_t **ret, struct diag *diag)
{
	json_error_t error;

	*ret = json_loads(text, JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
	if (json_is_object(*ret))
		return 0;
	if (*ret) {
		diag_set_at(diag, (struct position){ file, 1, 1 }, "expected a JSON object");
		return diag_fix(diag, -EINVAL, "give the whole file of settings");
	}
	diag_set_at(diag, (struct position){ file, error.line, error.column }, "invalid JSON: %s",
		    error.text);
	return diag_fix(diag, -EINVAL, "%s",
			json_error_code(&error) == json_error_duplicate_key ?
				"merge the two, as only one would count" :
				"correct it; JSON has no comments, and no comma before ']' or '}'");
}

static bool is_projects(const char *path, const char *home)
{
	const char *rest = path_below(path, home) ?: path;
	const char *inside = strstr(rest, "/.claude/") ?: strstr(rest, "/.codex/");

	return inside && inside != path_below(path, home);
}

int settings_read_value(struct draft *draft, enum settings_format format, const char *file,
			json_t *value)
{
	const struct item whole = { draft, "the file", .effect = EFFECT_ALLOW };
	_cleanup_free_ char *path = realpath(file, NULL);

	draft->file = file;
	draft->is_projects = path && is_projects(path, draft->workspace->home);
	if (!json_object_size(value) && !json_array_size(value))
		draft_report(&whole, false, "it holds no settings");
	/* Claude Code merges all its files. */
	draft->scope = format == FORMAT_CLAUDE ? 0 : ++draft->scope_count;
	if (format == FORMAT_CLAUDE)
		claude_read(draft, value, path);
	else if (format == FORMAT_RUNTIME)
		sandbox_read_runtime(draft, value);
	else if (format == FORMAT_CODEX)
		codex_read(draft, value);
	else
		codex_read_rules(draft, value);
	if (format != FORMAT_RUNTIME)
		draft->agents[format == FORMAT_CLAUDE ? AGENT_CLAUDE : AGENT_CODEX].wanted = true;
	return draft->error.message ? -EINVAL : 0;
}

int settings_read(struct draft *draft, enum settings_format format, const char *file,
		  const char *bytes, size_t length)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct diag *diag = &draft->error;
	json_auto_t *value = NULL;
	enum settings_format syntax;
	int r;

	r = text_decode(file, bytes, length, &text, diag);
	if (r < 0)
		return r;
	syntax = format == FORMAT_UNKNOWN ? guess_syntax(file, text.at) : format;
	if (syntax == FORMAT_CODEX || syntax == FORMAT_RULES)
		r = python_parse(syntax == FORMAT_CODEX ? "toml" : "rules", file, text.at, &value,
				 diag);
	else
		r = parse_json(file, text.at, &value, diag);
	if (r < 0)
		return r;

	if (format == FORMAT_UNKNOWN)
		format = guess_tool(syntax, file, value);
	if (format != FORMAT_UNKNOWN)
		return settings_read_value(draft, format, file, value);
	diag_set_at(diag, (struct position){ .file = file },
		    "no settings of Claude Code, sandbox-runtime or Codex");
	return diag_fix(diag, -EINVAL, "if it is one of theirs, name its format with --from");
}
