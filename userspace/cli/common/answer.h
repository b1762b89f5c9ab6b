/* Answering a request, for every front end. */
#pragma once

#include "base/diag.h"
#include "base/json.h"

struct answer {
	const char *id;
	bool approve;
	const char *scope; /* NULL for the default */
	const char *via;
};

bool answer_is_id(const char *text);
bool answer_is_scope(const char *text);
/* Whether this user can approve the request with the scope. */
bool answer_offers(const json_t *request, const char *scope);
/* What the scope 'directory' covers, or NULL if the request has no such scope. */
char *answer_directory(const json_t *request);
/* Whether the request is to write what runs outside the session. */
bool answer_runs_outside(const json_t *request);
/* Whether the scope is one that a single key may give. */
bool answer_is_safe_to_offer(const json_t *request, const char *scope);
/* A copy with what the front end knows about it: 'covers' and 'runs_outside'. */
json_t *answer_annotate(json_t *request);
/* A new list of what an approval gives up, each as "CAUSE: WHAT IS LOST". Either may be NULL. */
json_t *answer_loses(const json_t *request);

/*
 * Returns 0 once the answer is in force, and its grant saved if the scope is "always". It fails
 * with -EALREADY if the request had ended. ended takes the request if this answer ended it, which
 * is so even on a failure to save.
 */
int answer_give(const struct answer *answer, json_t **ended, struct diag *diag);
/* How a request ended, as in "approved for the session, through watch". Safe for a terminal. */
char *answer_describe_end(const json_t *request) _allocates_;
