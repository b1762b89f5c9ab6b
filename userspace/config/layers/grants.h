/*
 * Saved grants, each for one workspace. workspace is a real path, and text is a rule as a policy
 * would hold it: a literal target has been through variables_escape() or shell_join().
 */
#pragma once

#include "config/parse/grants_file.h"

/*
 * Refuses a grant that is malformed, too broad to outlast a session or shaped like a secret, and
 * any grant while the file does not parse.
 */
int grants_check(const char *workspace, enum access_class class, const char *text,
		 struct diag *diag);
/* Parses a file of saved grants, and resolves those whose workspace exists. */
int grants_check_file(const char *path, struct diag *diag);
/* Checks the grant and adds it, unless it is there. A file that does not parse is left alone. */
int grants_save(const char *workspace, enum access_class class, const char *text,
		struct diag *diag);
typedef void saved_grant_fn(const struct saved_grant *grant, void *context);
/* Visits the grants of every workspace, in the order of the files. */
int grants_foreach(saved_grant_fn *visit, void *context, struct diag *diag);
/* Returns how many grants with exactly this text it removed. */
int grants_remove(const char *workspace, enum access_class class, const char *text,
		  struct diag *diag);
