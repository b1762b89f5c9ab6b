/* The commands of cordon. Each is defined in the file or folder of its name. */
#pragma once

#include "usage/command.h"

extern const struct command_spec command_apply, command_approve, command_bundle, command_check,
	command_checkpoint, command_deny, command_diff, command_doctor, command_grant,
	command_grants, command_hook, command_import, command_init, command_kill, command_learn,
	command_log, command_mode, command_profile, command_ps, command_requests, command_revoke,
	command_run, command_setup, command_show, command_stats, command_trust, command_undo,
	command_watch, command_why;

/* They are in the order of the help, and end with NULL. */
extern const struct command_spec *const commands[];

const struct command_spec *commands_find(const char *name);
