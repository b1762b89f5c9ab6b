/* Variables that another tool masks, as the policy's credentials. */
#pragma once

#include "import/section.h"

/* Reads "credentials" in the settings of sandbox-runtime. The anchors are as for sandbox_read(). */
void credentials_read_sandbox(struct section *sandbox, const char *const *anchors);
/* Reads the credentials of Codex's network proxy. */
void credentials_read_codex(struct section *features);
/* After draft_settle(): keeps each to the hosts that the policy opens, or denies its variable. */
void credentials_settle(struct draft *draft);
