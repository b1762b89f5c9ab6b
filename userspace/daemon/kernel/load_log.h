/* Keeps what libbpf and the verifier say during a load, which on a refusal is many pages. */
#pragma once

#include "base/alloc.h"
#include "base/diag.h"
#include "proto/wire.h"

#define VERIFIER_LOG LOG_DIRECTORY "/verifier.log"

/* From here until load_log_end(), libbpf prints nothing. */
void load_log_begin(void);
/* Returns result. If that is an error, it also saves the log and puts its gist in diag. */
int load_log_end(int result, struct diag *diag);

/* The gist of such a log: which program or map failed, and why. The caller frees it. */
char *load_log_gist(const char *log, int error) _allocates_;
