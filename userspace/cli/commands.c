#include "cli/commands.h"

#include "base/strv.h"

const struct command_spec *const commands[] = {
	&command_run,	     &command_ps,     &command_kill,  &command_diff,   &command_undo,
	&command_checkpoint, &command_show,   &command_grant, &command_revoke, &command_grants,
	&command_mode,	     &command_log,    &command_why,   &command_watch,  &command_requests,
	&command_approve,    &command_deny,   &command_apply, &command_stats,  &command_profile,
	&command_init,	     &command_check,  &command_trust, &command_learn,  &command_import,
	&command_hook,	     &command_bundle, &command_setup, &command_doctor, NULL,
};

const struct command_spec *commands_find(const char *name)
{
	for (const struct command_spec *const *command = commands; *command; command++)
		if (streq((*command)->name, name))
			return *command;
	return NULL;
}
