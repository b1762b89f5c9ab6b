/* The files of certificates by which a session's clients trust the relay, and their variables. */
#pragma once

#include "config/resolve/plan.h"

/* The directory's name in the outermost session's TMPDIR. */
#define ROOTS_DIRECTORY "/.cordon-roots"

/*
 * The certificates that the user's variables add to the system's, in PEM. Those that guard keys
 * come from no file that a session could have written. The caller frees them.
 */
char *roots_read_own(const struct plan *plan, bool guard_keys) _allocates_;
/* Those of SSL_CERT_DIR that no session could have written, or NULL. The caller frees it. */
char *roots_find_directories(const struct plan *plan);
/* Lets the session read the directory, and never write it. */
void roots_add_rules(struct plan *plan, const char *directory);
/* Both texts are PEM, of which only the certificates are written. */
int roots_write(const char *directory, const char *own, const char *authority, struct diag *diag);
/* Points the clients that the credentials are for at the files. */
void roots_set_variables(const char *directory, const struct credentials *credentials,
			 struct strv *environment);
