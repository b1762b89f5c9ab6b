/* cordon approve and cordon deny: answer one request. */
#include "cli/common/answer.h"
#include "cli/common/usage.h"
#include "explain/text.h"

static const char approve_help[] =
	"Usage: cordon approve [--scope SCOPE] [--json] ID\n"
	"\n"
	"Lets the call behind a request go on. ID is as 'cordon requests' lists it. Exits 1 if the\n"
	"request has already ended.\n"
	"\n"
	"      --scope once       Pass only the waiting call\n"
	"      --scope session    Grant the target until the session ends (the default)\n"
	"      --scope directory  Grant the file's directory until the session ends\n"
	"      --scope always     Grant the target, and save that for this workspace\n"
	"      --json             Print the ended request as an object\n"
	"  -h, --help             Print this help\n";

static const char deny_help[] =
	"Usage: cordon deny [--json] ID\n"
	"\n"
	"Fails the call behind a request. The session does not ask for that target again. ID is as\n"
	"'cordon requests' lists it. Exits 1 if the request has already ended.\n"
	"\n"
	"      --json  Print the ended request as an object\n"
	"  -h, --help  Print this help\n";

static int give(const struct answer *answer, bool json)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *ended = NULL;
	int r = answer_give(answer, &ended, &diag);

	if (ended && json)
		print_json(ended, stdout);
	return r < 0 ? usage_failure(&diag) : EXIT_SUCCESS;
}

static int command_answer(int argc, char **argv, bool approve)
{
	static const struct option options[] = {
		{ "scope", required_argument, NULL, 's' },
		{ "json", no_argument, NULL, 'j' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct answer answer = { .approve = approve, .via = argv[0] };
	bool json = false;
	int option;

	while ((option = usage_next_option(argc, argv, "h", approve ? options : options + 1)) >=
	       0) {
		if (option == 's')
			answer.scope = optarg;
		else if (option == 'j')
			json = true;
		else if (option == 'h')
			return usage_help(approve ? approve_help : deny_help);
		else
			return EXIT_USAGE;
	}
	if (answer.scope && !answer_is_scope(answer.scope))
		return usage_error(argv[0],
				   "--scope takes once, session, directory or always, not '%s'",
				   answer.scope);
	if (usage_check_operands(argc, argv, (const char *[]){ "request", NULL }))
		return EXIT_USAGE;
	answer.id = argv[optind];
	if (!answer_is_id(answer.id))
		return usage_error(argv[0], "a request's id is a number, not '%s'", answer.id);
	return give(&answer, json);
}

int command_approve(int argc, char **argv)
{
	return command_answer(argc, argv, true);
}

int command_deny(int argc, char **argv)
{
	return command_answer(argc, argv, false);
}
