#include "cli/run/agent.h"

#include "base/io.h"
#include "cli/common/print.h"
#include "config/agents/command.h"

void run_agent_write_files(const struct plan *plan, const char *tmp)
{
	for (size_t i = 0; i < plan->files.count; i += 2) {
		_cleanup_free_ char *path = xasprintf("%s/%s", tmp, plan->files.at[i]);
		_cleanup_free_ char *directory = xstrndup(path, strrchr(path, '/') - path);
		const char *text = plan->files.at[i + 1];
		int r = io_make_directories(directory) ?:
				io_replace_file(path, 0600, text, strlen(text));

		if (r < 0)
			print_diag("warning", "let the session write ${tmp}",
				   "cannot write %s, which the agent's profile gives it: %s", path,
				   strerror(-r));
	}
}

void run_agent_extend_path(const struct plan *plan, struct strv *environment)
{
	_cleanup_free_ char *self = NULL;
	bool has_agent = false;

	vec_foreach(source, &plan->stack.order)
		has_agent |= (*source)->agent;
	self = has_agent ? realpath("/proc/self/exe", NULL) : NULL;
	if (!self)
		return;
	*strrchr(self, '/') = '\0';
	vec_foreach(variable, environment) {
		const char *path = startswith(*variable, "PATH=");
		_cleanup_free_ char *found = path ? agent_command_locate("cordon", path) : NULL;
		char *longer;

		if (!path || found)
			continue;
		longer = xasprintf("%s:%s", *variable, self);
		free(*variable);
		*variable = longer;
	}
}
