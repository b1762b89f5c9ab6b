/* Moves bytes between a client and its upstream as they come. Each function waits for its end. */
#pragma once

#include "relay/relay.h"
#include "relay/swap.h"

/* What a connection is good for after a request and its response. */
enum outcome {
	OUTCOME_CLOSE,
	OUTCOME_CUT,   /* The response is incomplete, and the client must be able to tell. */
	OUTCOME_RESET, /* The same, where only a reset can show that. */
	OUTCOME_NEXT,
	OUTCOME_TUNNEL,
	OUTCOME_UNANSWERED, /* The client has been sent nothing, and diag says why. */
};

/* Reads the head of a message that has been started. Fails with -EBADMSG if it is malformed. */
int pump_read_head(struct connection *connection, struct stream *stream, struct message *message,
		   uint64_t deadline);
/* Whether a server has neither sent anything nor closed. */
bool pump_is_idle(struct stream *server);
/* Waits for the client to send something. Fails if it closes first, or if the upstream does. */
int pump_await_client(struct connection *connection, uint64_t deadline, char *first);
/* Passes on the body of a request whose head has gone, and the response with its status. */
enum outcome pump_exchange(struct connection *connection, struct message *request,
			   const struct swaps *swaps, unsigned int *status, struct diag *diag);
/* Copies in both directions, until both have ended. */
void pump_tunnel(struct connection *connection);
