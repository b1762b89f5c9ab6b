/* cordon kill: ends a session. */
#include "cli/common/usage.h"
#include "client/client.h"
#include "explain/text.h"

static const char help[] =
	"Usage: cordon kill [--json] SESSION\n"
	"\n"
	"Kills every process of a session and of those nested in it, and returns when all are\n"
	"gone. SESSION is an id or a name, as 'cordon ps' lists them.\n"
	"\n"
	"      --json  Print an object on success\n"
	"  -h, --help  Print this help\n";

int command_kill(int argc, char **argv)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *target = NULL;
	int status;
	bool json;

	if (!usage_read_options(argc, argv, help, &json, &status))
		return status;
	if (usage_check_operands(argc, argv, (const char *[]){ "session", NULL }) != 0)
		return EXIT_USAGE;

	target = json_pack("{s:o}", "session", json_bytes(argv[optind]));
	if (client_call("kill", json_incref(target), NULL, &diag) < 0)
		return usage_failure(&diag);
	if (json) {
		json_object_set_new(target, "killed", json_true());
		print_json(target, stdout);
	}
	return EXIT_SUCCESS;
}
