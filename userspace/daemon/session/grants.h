/* What a running session has been given or refused since its launch. */
#pragma once

#include "daemon/daemon.h"
#include "rules/policy.h"

#define GRANTS_PER_SESSION 2048
#define REFUSALS_PER_SESSION 1024

struct hosted;

struct grant {
	struct rule rule;
	json_t *about;	   /* class, target, source, time, and perhaps expires and lost */
	uint64_t deadline; /* boot time, or 0 */
	uint64_t digest;   /* of a refused ask */
	bool in_force;
};

struct grant_list {
	struct grant *at;
	size_t count;
	size_t capacity;
	size_t bytes; /* that count against the user's quota */
};

struct session_grants {
	struct grant_list given;
	struct grant_list refused; /* a person's "no" */
	sd_event_source *expiry;
};

/* Copies the rules, to be in force after layering_change(). A span of 0 is for the session. */
int grant_give(struct hosted *hosted, const struct policy *rules, uint64_t span, json_t *lost,
	       struct diag *diag);
/* Takes back what the rules cover, and returns a list of it. */
json_t *grant_revoke(struct hosted *hosted, const struct policy *rules);
/* Makes a "no" last until a grant covers the rule. */
void grant_refuse(struct hosted *hosted, const struct rule *rule, uint64_t digest);
/* Also by an enclosing session, or a new nested one would be a way to ask again. */
bool grant_is_refused(const struct hosted *hosted, uint64_t digest);

/* These follow grant_give(): all is now in force, or else never will be. */
void grant_confirm(struct hosted *hosted);
bool grant_undo(struct hosted *hosted);

bool grant_has_approval(const struct hosted *hosted);
/* The first from this boot time on, or UINT64_MAX. */
uint64_t grant_first_deadline(const struct hosted *hosted, uint64_t from);
/* For clients. */
json_t *grant_describe(const struct grant_list *list);
/* For the state file. */
json_t *grant_save(const struct grant_list *list);
int grant_load(struct hosted *hosted, const json_t *given, const json_t *refused);
void grant_clear_all(struct hosted *hosted);
