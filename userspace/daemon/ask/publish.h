/* Requests as approvers see them, and as the log has them. */
#pragma once

#include "daemon/ask/requests.h"

/* Gives a copy of the request as it stands now. */
void request_from_entry(const struct queue_entry *entry, struct request *ret);
/* Lists the pending requests of one user, or of all users for root. */
void requests_list(const struct requests *requests, uid_t uid, struct request_list *ret);
/* Logs the raising or the end of a request, and tells the approvers. */
void requests_publish(struct requests *requests, const struct queue_entry *entry);
/* Logs an end for each request of an adopted session that has none. */
void requests_close_orphans(struct requests *requests, struct session *session);
