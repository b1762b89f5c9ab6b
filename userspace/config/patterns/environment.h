/* The env class, which the launcher applies. Its rules hold fnmatch() globs for names. */
#pragma once

#include "base/diag.h"
#include "rules/policy.h"

/* Adds the glob for the text of a rule. */
int environment_add_glob(const char *text, struct strv *globs, struct diag *diag);
/* Whether one of the globs matches every name that target, another glob, does. */
bool environment_globs_cover(const struct strv *globs, const char *target);
/* A decision (shared/table.h) on a variable. Its value may be NULL. */
__u32 environment_decide(const struct policy *policy, const char *name, const char *value);
/* Adds the names that only a shipped profile denies, so that a grant would pass them. */
void environment_list_secrets(const struct policy *policy, char *const *environment,
			      struct strv *out);
/* The value of the last NAME=VALUE entry with this name, or NULL. */
const char *environment_find(const struct strv *entries, const char *name);
/* Adds NAME=VALUE entries, in place of any others with these names. The last one wins. */
void environment_override(struct strv *environment, const struct strv *entries);
/* Passes KEY, VALUE, KEY, VALUE... to git, after the settings that the environment has already. */
void environment_add_git_config(struct strv *environment, const struct strv *settings);
/* Removes each NAME=VALUE whose name the policy does not allow. */
void environment_filter(const struct policy *policy, struct strv *environment);
