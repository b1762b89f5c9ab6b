#include "config/agents/command.h"

#include <fnmatch.h>

#include "base/path.h"
#include "config/workspace/trail.h"

#define MODULES "/node_modules/"

static const struct known {
	const char *name;
	const char *package;
	/* Where its makers put the program, under a name that is not the agent's. */
	const char *files[3];
} known_agents[] = {
	{ "claude",
	  "@anthropic-ai/claude-code",
	  { "*/claude/versions/*", "*/@anthropic-ai/claude-code/cli*js", "*/bin/claude.exe" } },
	{ "codex", "@openai/codex", { "*/codex/bin/codex.js", "*/codex-x86_64-unknown-linux-*" } },
	{ "gemini", "@google/gemini-cli", { "*/@google/gemini-cli/*/gemini.js" } },
};

/* Options of node and npx whose value is the next word. */
static const char *const valued_options[] = {
	"-C",		"-p",	      "-r",	   "-w",	  "--cache",
	"--conditions", "--env-file", "--import",  "--loader",	  "--package",
	"--prefix",	"--registry", "--require", "--workspace",
};
/* After one of these options, no word names a program. */
static const char *const inline_options[] = { "-c", "-e", "--call", "--eval", "--print" };

/* The absolute path that execvp() would try, or with search unset, that open() would. */
static char *locate(const char *word, bool search)
{
	_cleanup_free_ char *cwd = get_current_dir_name();
	const char *path = getenv("PATH") ?: "/bin:/usr/bin";

	if (!search || strchr(word, '/'))
		return *word == '/' ? xstrdup(word) : cwd ? xasprintf("%s/%s", cwd, word) : NULL;
	for (;; path++) {
		int length = (int)strcspn(path, ":");
		_cleanup_free_ char *file =
			xasprintf("%.*s%s/%s", length, path, length ? "" : ".", word);
		struct stat st;

		if (stat(file, &st) == 0 && S_ISREG(st.st_mode) && access(file, X_OK) == 0)
			return locate(file, false);
		path += length;
		if (!*path)
			return NULL;
	}
}

static const char *agent_of_file(const char *path)
{
	for (const struct known *known = known_agents;
	     known < known_agents + ARRAY_SIZE(known_agents); known++) {
		if (streq(basename(path), known->name))
			return known->name;
		for (size_t i = 0; i < ARRAY_SIZE(known->files) && known->files[i]; i++)
			if (fnmatch(known->files[i], path, 0) == 0)
				return known->name;
	}
	return NULL;
}

/* Tries the name of each link on the way, then of the file. It stops at a repository's link. */
static const char *agent_of_trail(const char *path, const char *repository)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };

	if (!path || trail_follow(path, &trail, NULL) < 0)
		return NULL;
	vec_foreach(hop, &trail.hops)
		if (agent_of_file(hop->path) || (repository && path_below(hop->link, repository)))
			return agent_of_file(hop->path);
	return agent_of_file(trail.end);
}

/* The word is "PACKAGE", "PACKAGE@VERSION", or the command of a package. */
static const char *agent_of_package(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_agents); i++) {
		const char *rest = startswith(word, known_agents[i].package);

		if (streq(word, known_agents[i].name) || (rest && (!*rest || *rest == '@')))
			return known_agents[i].name;
	}
	return NULL;
}

static char *const *first_operand(char *const *word)
{
	for (; *word && **word == '-'; word++) {
		if (name_index(inline_options, *word) >= 0)
			return NULL;
		word += word[1] && name_index(valued_options, *word) >= 0;
	}
	return *word ? word : NULL;
}

/* A package runs programs from others, which lie somewhere in the same node_modules. */
static void add_program(struct agent_command *command, const char *path, const char *repository)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };
	char *real, *modules;

	if (!path || trail_follow(path, &trail, NULL) < 0)
		return;
	vec_foreach(hop, &trail.hops)
		if (repository && path_below(hop->link, repository))
			return;
	real = realpath(path, NULL);
	if (!real)
		return;
	modules = strstr(real, MODULES);
	if (modules)
		modules[strlen(MODULES) - 1] = '\0';
	strv_take_unique(&command->programs, real);
}

void agent_command_find(char *const *command, const char *repository, struct agent_command *ret)
{
	_cleanup_free_ char *program = locate(*command, true), *script = NULL, *node = NULL;
	const char *name = basename(*command);
	bool interprets = streq(name, "node") || streq(name, "nodejs");
	char *const *word = command;

	*ret = (struct agent_command){ 0 };
	if (interprets || streq(name, "npx"))
		word = first_operand(command + 1);
	if (!word)
		return;

	script = interprets ? locate(*word, false) : NULL;
	if (word == command)
		ret->agent = agent_of_file(*command) ?: agent_of_trail(program, repository);
	else if (interprets)
		ret->agent = agent_of_trail(script, repository);
	else
		ret->agent = agent_of_package(*word);
	if (!ret->agent)
		return;
	ret->arguments = word + 1;
	add_program(ret, program, repository);
	add_program(ret, script, repository);
	node = locate("node", true);
	add_program(ret, node, repository);
}

void agent_command_clear(struct agent_command *command)
{
	strv_clear(&command->programs);
}
