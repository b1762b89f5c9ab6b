/* Roles: the words on a new stack, forks, open descriptors, and the links of a lookup. */
#include <sys/wait.h>

#include "daemon/proof/proof.h"
#include "daemon/proof/scene.h"
#include "daemon/proof/trial.h"

#define AGENT_FILE SECRET "/" FILE_NAME
#define PLANTED_LINK WRITABLE "/link"
/* The kernel takes a link of root's for one that no command has made. */
#define PLANTER 65534

#define STEP_READ "read"
#define STEP_FORK "fork"
#define STEP_FOLLOW "follow"
#define STEP_RUN "run"
#define STEP_LEAVE_OPEN "leave-open"

static _Noreturn void exit_after(long result)
{
	_exit(result < 0 ? LOADER_FAILED + errno : 0);
}

/* With other arguments than the agent had, its program is a command. */
static _Noreturn void run_command(char *program)
{
	exit_after(execv(program, (char *[]){ program, PROOF_AGENT_ARGUMENT, STEP_READ, NULL }));
}

void proof_play_agent(char *program, const char *step)
{
	pid_t child = streq(step, STEP_FORK) ? fork() : 0;
	int status, fd;

	if (child)
		_exit(child > 0 && waitpid(child, &status, 0) > 0 && WIFEXITED(status) ?
			      WEXITSTATUS(status) :
			      LOADER_FAILED);
	if (streq(step, STEP_RUN))
		run_command(program);
	fd = open(streq(step, STEP_FOLLOW) ? PLANTED_LINK : AGENT_FILE, O_RDONLY);
	if (fd >= 0 && streq(step, STEP_LEAVE_OPEN))
		run_command(program);
	exit_after(fd);
}

static int run_agent(const struct trial *trial)
{
	need(symlink("../" AGENT_FILE, PLANTED_LINK));
	need(lchown(PLANTED_LINK, PLANTER, PLANTER));
	return run_inside(trial, (char *[]){ trial->cordond, PROOF_AGENT_ARGUMENT,
					     (char *)trial->check->name, NULL });
}

const struct check agent_checks[] = {
	{ "read the agent's file in a child of the agent", run_agent, STEP_FORK, .result = 0 },
	{ "read the agent's file in a command", run_agent, STEP_RUN, .result = EACCES },
	{ "lead the agent to its file by a link", run_agent, STEP_FOLLOW, .result = EACCES },
	{ "leave the agent's file open for a command", run_agent, STEP_LEAVE_OPEN,
	  .result = ECANCELED },
	{ 0 },
};
