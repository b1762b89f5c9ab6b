/*
 * The protocol's sessions, which are called conversations here, and the editor's calls that the
 * agent has yet to answer. Only such a call opens a conversation, so the agent cannot invent one.
 */
#pragma once

#include "cli/run/acp/message.h"

struct acp_conversations {
	VEC(struct acp_conversation {
		char *id;
		uint64_t active; /* When it was last opened, prompted or told of a tool call. */
	})
	open;
	VEC(struct acp_call {
		json_t *id;
		char *method;
		char *conversation; /* or NULL */
	})
	calls;
	uint64_t clock;
	json_int_t version; /* of the protocol */
};

void acp_conversations_note_editor(struct acp_conversations *conversations,
				   const struct acp_message *message);
void acp_conversations_note_agent(struct acp_conversations *conversations,
				  const struct acp_message *message);
/* The method of the editor's unanswered call with this id, or NULL. */
const char *acp_conversations_awaited(const struct acp_conversations *conversations,
				      const json_t *id);
/* The conversation in which the editor has stopped the agent's work with this message, or NULL. */
const char *acp_conversations_stopped(const struct acp_message *message);
/* The one that a request most likely comes from, or NULL if none is open. */
const char *acp_conversations_current(const struct acp_conversations *conversations);
void acp_conversations_clear(struct acp_conversations *conversations);
