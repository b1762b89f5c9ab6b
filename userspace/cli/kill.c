/* cordon kill: ends a session. */
#include "cli/common/print.h"
#include "client/client.h"
#include "usage/usage.h"

static int kill_run(const struct invocation *invocation)
{
	char *session = invocation->operands[0];
	int r = usage_expect(invocation, "session");

	r = r	  ?:
		    client_call(&(struct call){ METHOD_KILL, .session = session }, NULL,
				invocation->diag);
	if (r == 0 && invocation->json)
		print_packed(stdout, "{so sb}", "session", json_bytes(session), "killed", true);
	return r;
}

const struct command_spec command_kill = {
	.name = "kill",
	.summary = "End a session",
	.forms = { "SESSION" },
	.about =
		"Kills every process of a session and of those nested in it, and returns when all are\n"
		"gone. SESSION is an id or a name, as 'cordon ps' lists them.\n",
	.json = "Print an object on success",
	.run = kill_run,
};
