/* cordon kill: ends a session. */
#include "cli/common/print.h"
#include "client/client.h"
#include "usage/usage.h"

static int kill_run(const struct invocation *invocation)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	char *session = invocation->operands[0];
	json_auto_t *killed = NULL;

	if (usage_expect(invocation, "session") != 0)
		return EXIT_USAGE;
	if (client_call(&(struct call){ METHOD_KILL, .session = session }, NULL, &diag) < 0)
		return usage_failure(&diag);
	killed = json_pack("{so sb}", "session", json_bytes(session), "killed", true);
	if (invocation->json)
		print_json(killed, stdout);
	return EXIT_SUCCESS;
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
