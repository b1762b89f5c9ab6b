/* Judges whether a rule, or a grant that is to be saved, opens too much. This is no boundary. */
#pragma once

#include "config/patterns/address.h"
#include "config/workspace/workspace.h"
#include "rules/policy.h"

/* Refuses a resolved grant that opens far more than one task needs, or what the profile denies. */
int breadth_check(const struct workspace *workspace, const struct policy *profile,
		  const struct rule *grant, struct diag *diag);
/*
 * Says what a written rule covers if that is too much, or else returns NULL. The test is laxer than
 * for a saved grant, because a person wrote the rule on purpose.
 */
const char *breadth_rule_excess(const struct workspace *workspace, const struct rule *rule);
/* The same for a directory that a prompt or a remedy would offer. */
const char *breadth_directory_excess(const char *home, const char *path);
const char *breadth_destination_excess(const struct address_ranges *ranges);
/* Refuses text that seems to hold a secret, without repeating it. */
int breadth_check_secrets(const struct workspace *workspace, enum access_class class,
			  const char *text, struct diag *diag);
