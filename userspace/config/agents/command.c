#include "config/agents/command.h"

#include <fnmatch.h>

#include "base/path.h"
#include "config/workspace/trail.h"

#define MODULES "/node_modules/"

/* Options of node and npx whose value is the next word. */
static const char *const valued_options[] = {
	"-C",		"-p",	      "-r",	   "-w",	  "--cache",
	"--conditions", "--env-file", "--import",  "--loader",	  "--package",
	"--prefix",	"--registry", "--require", "--workspace",
};
/* After one of these options, no word names a program. */
static const char *const inline_options[] = { "-c", "-e", "--call", "--eval", "--print" };

static char *absolute(const char *word)
{
	_cleanup_free_ char *cwd = *word == '/' ? NULL : get_current_dir_name();

	return *word == '/' ? xstrdup(word) : cwd ? xasprintf("%s/%s", cwd, word) : NULL;
}

char *agent_command_locate(const char *word, const char *path)
{
	if (strchr(word, '/'))
		return absolute(word);
	for (;; path++) {
		int length = (int)strcspn(path, ":");
		_cleanup_free_ char *file =
			xasprintf("%.*s%s/%s", length, path, length ? "" : ".", word);
		struct stat st;

		if (stat(file, &st) == 0 && S_ISREG(st.st_mode) && access(file, X_OK) == 0)
			return absolute(file);
		path += length;
		if (!*path)
			return NULL;
	}
}

static char *locate(const char *word)
{
	return agent_command_locate(word, getenv("PATH") ?: "/bin:/usr/bin");
}

static const char *agent_of_file(const struct catalogue *catalogue, const char *path)
{
	vec_foreach(known, catalogue) {
		if (strv_contains(&known->names, basename(path)))
			return known->profile;
		vec_foreach(glob, &known->paths)
			if (fnmatch(*glob, path, 0) == 0)
				return known->profile;
	}
	return NULL;
}

/* Tries the name of each link on the way, then of the file. It stops at a repository's link. */
static const char *agent_of_trail(const struct catalogue *catalogue, const char *path,
				  const char *repository)
{
	_cleanup_(trail_clear) struct trail trail = { 0 };

	if (!path || trail_follow(path, &trail, NULL) < 0)
		return NULL;
	vec_foreach(hop, &trail.hops)
		if (agent_of_file(catalogue, hop->path) ||
		    (repository && path_below(hop->link, repository)))
			return agent_of_file(catalogue, hop->path);
	return agent_of_file(catalogue, trail.end);
}

/* The word is "PACKAGE", "PACKAGE@VERSION", or the command of a package. */
static const char *agent_of_package(const struct catalogue *catalogue, const char *word)
{
	vec_foreach(known, catalogue) {
		if (strv_contains(&known->names, word))
			return known->profile;
		vec_foreach(package, &known->packages) {
			const char *rest = startswith(word, *package);

			if (rest && (!*rest || *rest == '@'))
				return known->profile;
		}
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

void agent_command_find(const struct catalogue *catalogue, char *const *command,
			const char *repository, struct agent_command *ret)
{
	_cleanup_free_ char *program = locate(*command), *script = NULL, *node = NULL;
	const char *name = basename(*command), *profile;
	bool interprets = streq(name, "node") || streq(name, "nodejs");
	char *const *word = command;

	*ret = (struct agent_command){ 0 };
	if (interprets || streq(name, "npx"))
		word = first_operand(command + 1);
	if (!word)
		return;

	script = interprets ? absolute(*word) : NULL;
	if (word == command)
		profile = agent_of_file(catalogue, *command) ?:
				  agent_of_trail(catalogue, program, repository);
	else if (interprets)
		profile = agent_of_trail(catalogue, script, repository);
	else
		profile = agent_of_package(catalogue, *word);
	if (!profile)
		return;
	ret->profile = xstrdup(profile);
	ret->rest = word + 1;
	while (*++word)
		strv_add(&ret->arguments, *word);
	add_program(ret, program, repository);
	add_program(ret, script, repository);
	node = locate("node");
	add_program(ret, node, repository);
}

void agent_command_clear(struct agent_command *command)
{
	free(command->profile);
	strv_clear(&command->arguments);
	strv_clear(&command->programs);
}
