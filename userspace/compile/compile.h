/* Compiles the rules of a policy into a table. */
#pragma once

#include "base/diag.h"
#include "rules/policy.h"
#include "table/template.h"

/* Fails with -E2BIG for a policy that is too complex. Rules of CLASS_ENV are left out. */
int policy_compile(const struct policy *policy, struct table *ret, struct diag *diag);
/* The same for a policy that may have blanks. The caller clears ret, also on failure. */
int policy_compile_template(const struct policy *policy, bool has_blanks, struct template *ret,
			    struct diag *diag);

/*
 * One attempt of policy_compile_template(), with or without forks (compile/fork.h). ret starts
 * zeroed, and the caller clears it.
 */
int policy_compile_attempt(const struct policy *policy, bool has_blanks, bool with_forks,
			   struct template *ret, struct diag *diag);
