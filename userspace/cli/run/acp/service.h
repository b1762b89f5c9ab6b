/*
 * The service of 'cordon run --ask acp'. It moves bytes between the editor, the relay and the
 * agent, and is the session's approver for as long as the editor has a conversation to ask in.
 */
#pragma once

#include "cli/run/acp/relay.h"
#include "cli/run/acp/streams.h"
#include "cli/run/loop.h"
#include "client/client.h"

/* A service of the loop waits for one descriptor, so there is one for each. */
enum acp_wait {
	ACP_WAIT_EDITOR_INPUT,
	ACP_WAIT_AGENT_OUTPUT,
	ACP_WAIT_AGENT_ERRORS,
	ACP_WAIT_DAEMON,
	ACP_WAIT_AGENT_INPUT,
	ACP_WAIT_EDITOR_OUTPUT,
	ACP_WAIT_EDITOR_ERRORS,
	ACP_WAITS,
};

struct run_acp {
	struct run_service services[ACP_WAITS];
	const char *session; /* It is NULL until the start. */
	struct acp_streams streams;
	struct acp_relay relay;
	struct buf errors;
	size_t sent[3]; /* This much of each standard stream's queue has been written. */
	struct client_stream daemon;
	uint64_t attach_after;
};

/* Comes before the fork. The services must come before the supervisor's, and none is ever busy. */
int run_acp_start(struct run_acp *acp, const struct run_options *options, const char *session,
		  struct diag *diag);
/* Comes when the session is empty. It waits until the editor has read the agent's last words. */
void run_acp_end(struct run_acp *acp);
void run_acp_clear(struct run_acp *acp);
