/*
 * Rules on HTTP requests, such as "POST /repos/app/pulls". Servers differ in how they read a path,
 * so a rule that opens must match every reading, and one that closes needs to match only one.
 */
#pragma once

#include "base/diag.h"

#define HTTP_RULE_MAX_BYTES 1024

int http_rule_check(const char *rule, struct diag *diag);
/* Why no rule can judge a path, or NULL. The path has no query. */
const char *http_path_flaw(const char *path);
/* The rule has been checked, and the path has no flaw. */
bool http_rule_matches(const char *rule, const char *method, const char *path, bool opens);
/* Undoes one level of percent-encoding. A NUL stays encoded. The caller frees the result. */
char *http_decode(const char *text, size_t length);
