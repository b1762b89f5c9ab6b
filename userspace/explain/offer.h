/* Which answers a front end may offer for a request, and what each would open. */
#pragma once

#include "base/diag.h"
#include "model/request.h"

/* Whether this user can approve the request with the scope. */
bool offer_includes(const struct request *request, enum scope scope);
/* Whether the scope is also one that a single key may give. */
bool offer_is_safe(const struct request *request, enum scope scope);
/* What SCOPE_DIRECTORY covers, or NULL if the request has no such scope. The caller frees it. */
char *offer_directory(const struct request *request);
/* Whether the request is to write what runs outside the session. */
bool offer_runs_outside(const struct request *request);
/* Adds each guarantee that an approval gives up, as "CAUSE: WHAT IS LOST". */
void offer_list_losses(const struct request *request, struct strv *out);
/* Gives the text of a rule for exactly the request's target, as SCOPE_ALWAYS saves it. */
int offer_rule_text(const struct request *request, enum access_class class, char **ret,
		    struct diag *diag);
/* The request for other front ends: with 'covers' and 'runs_outside'. */
json_t *offer_to_json(const struct request *request);
