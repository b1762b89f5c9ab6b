/* Finds rules that are valid and do not do what their author expects. */
#pragma once

#include "config/resolve/plan.h"

#define LINT_WORKSPACE_FIX "change to a project's directory, or name the workspace with -w DIR"

/* Adds a warning about one of the plan's rules, or with NULL about the whole plan. */
void lint_warn(struct plan *plan, const struct rule *rule, const char *fix, const char *format, ...)
	_printf_(4, 5);
/*
 * For a workspace that was not chosen with -w: warns if it holds the home directory, and of the
 * projects above it, because a session can move the root of a work tree.
 */
void lint_workspace(struct plan *plan, bool may_hold_home);
/* Whether the rule, less its holes, covers all that a pattern matches. */
bool lint_rule_covers(const struct rule *rule, const char *target);
/* Whether the rule opens a socket that is known to lead out of the sandbox. */
bool lint_opens_way_out(const struct rule *rule);
/* What a rule gives up, as "CAUSE: WHAT IS LOST", or NULL. The caller frees it. */
char *lint_rule_loses(const struct rule *rule);
/* Adds what each rule of a policy gives up. */
void lint_list_losses(const struct policy *policy, struct strv *out);
/* Fills in plan->lost, and warns of dangerous sockets and of allows that a shipped deny beats. */
void lint_rules(struct plan *plan);
/* Adds a note on each deny such as "*.pem", which gitignore would apply at every depth. */
void lint_anchors(struct plan *plan, enum layer_kind kind);
