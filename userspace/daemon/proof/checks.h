/* Tries what a session does, against the real kernel, before any user's session depends on it. */
#pragma once

#include "base/strv.h"
#include "daemon/proof/trial.h"

/*
 * Runs every check, or only the basic ones, and stops at the first wrong result. Adds a message to
 * untried for each that this machine gives no way to try. The test session has scene_policy().
 */
int checks_run(struct trial *trial, bool all, struct strv *untried, struct diag *diag);
