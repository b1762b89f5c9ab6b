#include "cli/run/agent.h"

#include "base/io.h"
#include "base/path.h"
#include "cli/common/print.h"
#include "config/agents/program.h"
#include "config/load/profile.h"
#include "config/resolve/builtin.h"
#include "explain/refusal.h"
#include "proto/wire.h"

#define HOOK_DIRECTORY ".cordon-bin"

static int make_file(const char *path, const char *text)
{
	return io_replace_file(path, 0600, text, strlen(text));
}

static int make_link(const char *path, const char *target)
{
	return symlink(target, path) < 0 ? -errno : 0;
}

static void make_each(const struct strv *pairs, const char *tmp,
		      int (*make)(const char *path, const char *text))
{
	for (size_t i = 0; i < pairs->count; i += 2) {
		_cleanup_free_ char *path = xasprintf("%s/%s", tmp, pairs->at[i]);
		_cleanup_free_ char *directory = xstrndup(path, strrchr(path, '/') - path);
		int r = io_make_directories(directory) ?: make(path, pairs->at[i + 1]);

		if (r < 0)
			print_diag("warning", "point TMPDIR at a directory that you can write",
				   "cannot write %s, which the agent's profile gives it: %s", path,
				   strerror(-r));
	}
}

/* The links come last, so that no file is written through one. */
void run_agent_write_files(const struct plan *plan, const char *tmp)
{
	make_each(&plan->files, tmp, make_file);
	make_each(&plan->links, tmp, make_link);
}

void run_agent_add_hook(struct plan *plan, const char *tmp)
{
	_cleanup_free_ char *self =
		stack_has_agent_profile(&plan->stack) ? realpath("/proc/self/exe", NULL) : NULL;
	_cleanup_free_ char *directory = path_extend(tmp, "/" HOOK_DIRECTORY);

	if (!self)
		return;
	strv_add(&plan->links, HOOK_DIRECTORY "/cordon");
	strv_add(&plan->links, self);
	builtin_add_directory(&plan->policy, CLASS_WRITE, EFFECT_DENY, directory,
			      "the agent finds Cordon's hook there");
}

void run_agent_extend_path(const struct plan *plan, const char *tmp, struct strv *environment)
{
	if (!stack_has_agent_profile(&plan->stack))
		return;
	vec_foreach(variable, environment) {
		const char *path = startswith(*variable, "PATH=");
		char *longer;

		if (!path)
			continue;
		longer = xasprintf("PATH=%s/" HOOK_DIRECTORY ":%s", tmp, path);
		free(*variable);
		*variable = longer;
	}
}

const char *run_agent_unknown(const struct plan *plan)
{
	/* Outside the system's directories, these are the usual commands that are no agents. */
	static const char *const tools[] = { "bun",  "bunx",   "cargo",	  "deno", "go",	 "gradle",
					     "mvn",  "node",   "npm",	  "npx",  "pip", "pip3",
					     "pnpm", "python", "python3", "uv",	  "uvx", "yarn" };
	const struct source *agent = plan->stack.agent;
	_cleanup_free_ char *real = plan->program ? realpath(plan->program, NULL) : NULL;
	const char *name = basename(plan->program ?: "");

	if (!real || streq(plan->stack.profile, PROFILE_NONE) || !session_name_is_valid(name) ||
	    !isalnum((unsigned char)*name))
		return NULL;
	if (agent) {
		const char *rest = startswith(basename(agent->path), name);

		return agent->origin == ORIGIN_USER && rest && streq(rest, ".yaml") ? name : NULL;
	}
	if (stack_has_agent_profile(&plan->stack) || name_index(tools, name) >= 0 ||
	    path_below(real, "/usr/bin") || path_below(real, "/bin") ||
	    path_below(plan->program, program_repository(&plan->found) ?: "/bin"))
		return NULL;
	return name;
}

bool run_agent_lacks_profile(const struct plan *plan, const struct access_record *refusal)
{
	const struct access *access = &refusal->access;
	const char *in_home = path_below(access->target, plan->found.home);

	if (!refusal_lacked_rule(refusal))
		return false;
	if (access->class == CLASS_CONNECT)
		return isalpha((unsigned char)*access->target) &&
		       !startswith(access->target, "unix:");
	return access->class == CLASS_WRITE && in_home && startswith(in_home, "/.");
}
