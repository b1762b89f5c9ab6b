/* The worker's jobs on managed files. Each takes its input as JSON, and first gives up root. */
#pragma once

#include <sys/types.h>

#include "base/diag.h"
#include "base/json.h"

/* No account has this id, so no process can signal or trace a worker that runs under it. */
#define WORKER_ID 2147483646

/* From {file, text} to {monitor, bundle?, policy?}, where the policy is that of 'require'. */
int managed_job_check(const json_t *input, json_t **ret, struct diag *diag);
/*
 * From {workspace, tmp, files: [{file, text} or null]} to [{monitor, policy, env_set, limits} or
 * null]. It follows links with the user's rights.
 */
int managed_job_resolve(uid_t uid, gid_t gid, const json_t *input, json_t **ret, struct diag *diag);
