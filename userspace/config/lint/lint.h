/* Finds rules that are valid and do not do what their author expects. */
#pragma once

#include "config/resolve/plan.h"

/* A workspace that was not chosen with -w, and holds the home directory. */
void lint_workspace(struct plan *plan, const char *home);
/* Projects above a workspace that was not chosen with -w. A session can move a work tree's root. */
void lint_outer_projects(struct plan *plan);
/* Whether the rule, less its holes, covers all that a pattern matches. */
bool lint_rule_covers(const struct rule *rule, const char *target);
/* Whether the rule opens a socket that is known to lead out of the sandbox. */
bool lint_opens_way_out(const struct rule *rule);
/* What a rule gives up, as "CAUSE: WHAT IS LOST", or NULL. The caller frees it. */
char *lint_rule_loses(const struct rule *rule);
/* Adds what each rule of a policy gives up. */
void lint_list_losses(const struct policy *policy, struct strv *out);
/* Puts what the base profile gives up into the plan's lost. */
void lint_profile(struct plan *plan);
/* Sockets, which also go into the plan's lost, and allows that a shipped deny overrides. */
void lint_rules(struct plan *plan);
/* Notes on denies such as "*.pem", which gitignore would apply at every depth. */
void lint_anchors(struct plan *plan, enum layer_kind kind);
