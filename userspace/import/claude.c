/* Claude Code's settings.json. */
#include <libgen.h>

#include "base/path.h"
#include "config/patterns/variables.h"
#include "import/convert.h"
#include "import/readers.h"

struct reader {
	const char *source; /* the directory that "/path" starts at, as rule text */
	size_t idle_allows;
};

static const char *const readers[] = { "Read", "Glob", "Grep", "LS", "NotebookRead" };
static const char *const editors[] = { "Edit", "Write", "MultiEdit", "NotebookEdit" };

/* As in gitignore, a bare name matches at any depth. So does "name/" "**" where it restricts. */
static bool matches_at_any_depth(const struct item *item, const char *pattern)
{
	const char *slash = strchrnul(pattern, '/');

	if (strchr("/~!$", *pattern) || path_below(pattern, ".") || path_below(pattern, "..") ||
	    path_below(pattern, "**") || pattern[1] == ':')
		return false;
	return !*slash || streq(slash, "/") || (item_restricts(item) && streq(slash, "/**"));
}

static void add_pattern(const struct item *item, const struct reader *reader,
			enum access_class class, const char *pattern)
{
	static const char *const roots[] = { "/Users", "/etc", "/home", "/opt", "/private",
					     "/root",  "/tmp", "/usr",	"/var" };
	_cleanup_free_ char *relative = NULL;

	if (startswith(pattern, "//")) {
		paths_add(item, class, WORKSPACE, pattern + 1);
	} else if (*pattern == '/') {
		relative = xasprintf(".%s", pattern);
		paths_add(item, class, reader->source, relative);
		if (paths_is_below_any(pattern, roots, ARRAY_SIZE(roots)))
			draft_report(item, false,
				     "as in Claude Code, this starts at %s; the root is '//'",
				     reader->source);
	} else {
		/* Claude Code's manual gives "path" and "./path" as one form. */
		const char *bare = item_restricts(item) ? startswith(pattern, "./") : NULL;

		paths_add(item, class,
			  matches_at_any_depth(item, bare ?: pattern) ? WORKSPACE "/**" : WORKSPACE,
			  pattern);
	}
}

/* True for "run_in_background:true" and the like, but not for a command's prefix with ":*". */
static bool names_parameter(const char *argument)
{
	static const char *const parameters[] = { "run_in_background", "dangerouslyDisableSandbox",
						  "timeout",	       "description",
						  "command",	       "file_path",
						  "replace_all" };
	_cleanup_free_ char *name = xstrndup(argument, strcspn(argument, " :"));
	const char *rest = argument + strlen(name) + strspn(argument + strlen(name), " ");

	return *rest == ':' && name_index(parameters, name) >= 0 &&
	       (!streq(rest, ":*") || strchr(name, '_') || startswith(name, "dangerously"));
}

/* argument is NULL for a rule on the whole tool. */
static void add_tool_rule(const struct item *item, struct reader *reader, const char *tool,
			  const char *argument)
{
	const char *domain = argument ? startswith(argument, "domain:") : NULL;
	bool reads = name_index(readers, tool) >= 0, edits = name_index(editors, tool) >= 0;

	if ((reads || streq(tool, "Bash")) && !item_restricts(item)) {
		reader->idle_allows++;
	} else if (argument && names_parameter(argument)) {
		draft_skip(item, "it is about a parameter of the tool, which Cordon does not see");
	} else if (edits && argument && !item_restricts(item) && !streq(tool, "Edit")) {
		draft_skip(item, "Claude Code opens a path only for Edit(...)");
	} else if (streq(tool, "Bash")) {
		commands_add_line(item, argument ?: "*");
	} else if ((reads || edits) && argument) {
		add_pattern(item, reader, reads ? CLASS_READ : CLASS_WRITE, argument);
	} else if (edits) {
		paths_add(item, CLASS_WRITE, WORKSPACE, ".");
		draft_report(item, item_restricts(item), "partly carried: for the workspace only");
	} else if (streq(tool, "WebFetch") && domain) {
		hosts_add(item, domain + strspn(domain, " "));
	} else if (startswith(tool, "mcp__")) {
		draft_skip(item, "Cordon does not see calls of MCP tools");
	} else {
		draft_skip(item, "it is about a tool of the agent, not a path, command or host");
	}
}

static char *trimmed(const char *text, size_t length)
{
	while (length && (text[length - 1] == ' ' || text[length - 1] == '\t'))
		length--;
	for (; length && (*text == ' ' || *text == '\t'); length--)
		text++;
	return xstrndup(text, length);
}

/* A pasted rule may have no-break spaces. They become plain ones, except inside a path. */
static char *with_plain_spaces(const struct item *item)
{
	static const char *const spaces[] = { "\u00a0", "\u2007", "\u202f", "\u3000" };
	const char *open = strchr(item->text, '('), *close = strrchr(item->text, ')');
	bool is_command =
		strstr(item->text, "Bash") && (!open || strstr(item->text, "Bash") < open);
	struct buf out = { 0 };

	for (const char *at = item->text; *at;) {
		const char *after = NULL;

		for (size_t i = 0; i < ARRAY_SIZE(spaces) && !after; i++)
			after = startswith(at, spaces[i]);
		if (after && !is_command && open && at > open + 1 && after < close)
			after = NULL;
		if (after)
			draft_report(item, false, "a no-break space in it is read as a space");
		buf_add_char(&out, after ? ' ' : *at);
		at = after ?: at + 1;
	}
	return buf_take(&out);
}

/* "Tool" or "Tool(argument)". */
static void add_permission(struct item *item, void *context)
{
	_cleanup_free_ char *plain = with_plain_spaces(item);
	_cleanup_free_ char *text = trimmed(plain, strlen(plain));
	_cleanup_free_ char *tool = trimmed(text, strcspn(text, "(")), *argument = NULL;
	const char *open = strchr(text, '(');

	if (open && open[strlen(open) - 1] != ')') {
		draft_skip(item, "it does not end with ')'");
		return;
	}
	if (open)
		argument = trimmed(open + 1, strlen(open) - 2);
	add_tool_rule(item, context, tool, argument && *argument ? argument : NULL);
}

static void read_mode(struct section *permissions, bool sandboxed)
{
	static const char *const modes[] = { "default", "manual",  "acceptEdits",      "auto",
					     "plan",	"dontAsk", "bypassPermissions" };
	const char *mode = section_choice(permissions, "defaultMode", modes);
	struct item item = section_item(permissions, "defaultMode", mode, EFFECT_ASK);
	bool asks = streq(mode, "default") || streq(mode, "manual");
	bool bypasses = streq(mode, "bypassPermissions");

	if (streq(mode, "plan"))
		draft_set_base(item.draft, BASE_READ_ONLY);
	else if (*mode)
		draft_set_base(item.draft, bypasses ? BASE_UNRESTRICTED : BASE_WORKSPACE_WRITE);
	item.draft->never_asks |= streq(mode, "dontAsk");
	item.firmness = IMPLIED;
	if (asks)
		draft_add(&item, CLASS_WRITE, WORKSPACE);
	if (asks || streq(mode, "dontAsk"))
		draft_report(&item, true, "partly carried: a command that no rule names runs");
	if (bypasses && !sandboxed)
		draft_report(&item, false, "as the profile 'unrestricted', it protects no secret");
}

static void read_permissions(struct section *root, const char *source, bool sandboxed)
{
	_section_ permissions = section_open(root, "permissions", true);
	const struct item allows = section_item(&permissions, "allow", NULL, EFFECT_ALLOW);
	struct reader reader = { source, 0 };

	read_mode(&permissions, sandboxed);
	section_each(&permissions, "deny", EFFECT_DENY, add_permission, &reader);
	section_each(&permissions, "ask", EFFECT_ASK, add_permission, &reader);
	section_each(&permissions, "allow", EFFECT_ALLOW, add_permission, &reader);
	section_each(&permissions, "additionalDirectories", EFFECT_ALLOW, paths_add_writable, NULL);
	if (reader.idle_allows)
		draft_report(
			&allows, false,
			"%zu left out, as commands and reads are allowed unless a rule or the profile says otherwise",
			reader.idle_allows);
}

/* Returns whether it is enabled. Its rules are carried either way. */
static bool read_sandbox(struct section *root, const char *source)
{
	_section_ sandbox = section_open(root, "sandbox", true);
	bool enabled = section_flag(&sandbox, "enabled", false);
	const char *also = streq(source, WORKSPACE) ? NULL : WORKSPACE;

	if (enabled)
		draft_set_base(root->draft, BASE_WORKSPACE_WRITE);
	sandbox_read(&sandbox, (const char *const[]){ source, also, NULL });
	return enabled;
}

static void read_environment(struct section *root)
{
	static const char *const clouds[] = { "CLAUDE_CODE_USE_BEDROCK", "CLAUDE_CODE_USE_FOUNDRY",
					      "CLAUDE_CODE_USE_VERTEX" };
	const struct item base = section_item(root, "env.ANTHROPIC_BASE_URL", NULL, EFFECT_ALLOW);
	_section_ env = section_open(root, "env", false);
	const char *url = section_text(&env, "ANTHROPIC_BASE_URL");

	if (url)
		hosts_from_url(&base, url, &root->draft->agents[AGENT_CLAUDE].hosts);
	vec_foreach(name, &env.names)
		section_skip(&env, *name, EFFECT_ALLOW,
			     name_index(clouds, *name) >= 0 ?
				     "allow this provider's host, and grant its credentials" :
				     "Claude Code sets it itself");
}

static char *source_directory(const struct workspace *workspace, const char *path)
{
	_cleanup_free_ char *copy = xstrdup(path ?: "");
	char *directory = dirname(copy);

	if (!streq(strrchr(directory, '/') ?: "", "/.claude"))
		return xstrdup(WORKSPACE);
	directory = dirname(directory);
	if (streq(directory, workspace->home))
		return xstrdup("~/.claude");
	return streq(directory, workspace->root) ? xstrdup(WORKSPACE) : variables_escape(directory);
}

void claude_read(struct draft *draft, json_t *settings, const char *path)
{
	_cleanup_free_ char *source = source_directory(draft->workspace, path);
	_section_ root = section_root(draft, settings);

	section_take(&root, "$schema");
	read_permissions(&root, source, read_sandbox(&root, source));
	read_environment(&root);
}
