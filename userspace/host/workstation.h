/* What a machine's own set-up gives its users and would not give their sessions. */
#pragma once

#include "base/diag.h"

/*
 * Takes the text of nsswitch.conf, and changes it. Returns the first source of users or groups that
 * a session cannot ask itself, or NULL. Says if each database that has one also lists systemd.
 */
const char *workstation_find_directory(char *nsswitch, bool *lists_systemd);

/* Each of these returns true, and fills diag, if it has a warning. */
bool workstation_check_accounts(struct diag *diag);
bool workstation_check_oomd(struct diag *diag);
