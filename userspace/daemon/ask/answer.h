/* A person's answer to a request. */
#pragma once

#include "daemon/ask/requests.h"

/*
 * Ends a pending request of the approver's user, or of any user for root, and gives a copy of it.
 * If the answer holds only once a session has changed, changing is set to that session.
 */
int requests_answer(struct requests *requests, const struct approver *by,
		    const struct answer *given, struct request *ended, struct session **changing,
		    struct diag *diag);
