/* The URL of a bundle, as text. */
#pragma once

#include "base/alloc.h"
#include "base/diag.h"

/* Whether it starts with a scheme, and so is not meant as a path. */
bool url_is(const char *text);
/* Refuses all but HTTPS. */
int url_check(const char *url, struct diag *diag);
/* Appends a suffix to a path, or to the path part of a URL. */
char *url_extend(const char *url, const char *suffix) _allocates_;
/* Removes the user, the password and the query, which may be secrets. */
char *url_public(const char *url) _allocates_;
