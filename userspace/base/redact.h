/* Keeps what looks like a secret out of the audit log. It goes by shape, and can miss one. */
#pragma once

#include "base/strv.h"

#define REDACTED "[redacted]"

/* Whether a URL in the text has a password or a token, before its host or as a parameter. */
bool redact_url_has_secret(const char *text);
/* Rewrites the arguments of a command in place. */
void redact_words(struct strv *words);
