/* The variables that name a proxy. */
#pragma once

#include "proto/relay_setup.h"

/* Tools read each in both cases. Where the two differ, most take the lower one, which is first. */
extern const char *const proxy_variables[6];

/*
 * Reads "[SCHEME://][USER[:PASSWORD]@]HOST[:PORT][/]". Fails with -EPROTONOSUPPORT for a scheme
 * other than http and https, but fills ret even then. The caller clears ret, also on failure.
 */
int proxy_parse(const char *variable, const char *url, struct proxy *ret);
