/* What the parts of the desk share. */
#pragma once

#include "daemon/ask/approval.h"
#include "daemon/ask/requests.h"

struct desk {
	struct ledger ledger;
	sd_event_source *timer;
	sd_event_source *calm;
	int niceness;	  /* when it is calm */
	size_t patrolled; /* waiters, in all */
	uint64_t started;
};

/* A ticket's detail. */
struct matter {
	struct inquiry inquiry;
	enum verdict verdict;	      /* as inquiry_verdict() had it at first */
	uint64_t raised;	      /* since 1970 */
	json_t *answer;		      /* scope and by */
	struct change_request change; /* its lines are NULL for an ask */
};

/* The request as docs/requests.md has it. */
json_t *desk_describe(const struct ticket *ticket);
/* Logs the raising or the end, and tells the approvers. */
void desk_publish(const struct ticket *ticket);
/* Logs an end for each request of an adopted session that has none. */
void desk_close_orphans(struct hosted *hosted);
