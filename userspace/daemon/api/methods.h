/* What each request does, and who may make it. */
#pragma once

#include "daemon/api/server.h"

/* Runs client->request. The client waits for client->awaited, or with no reply for the log. */
int method_call(struct client *client, size_t request_bytes, json_t **reply, struct diag *diag);
