/* A request in the protocol's words: a tool call of Cordon's own, which asks for permission. */
#pragma once

#include "base/buf.h"
#include "explain/prompt.h"

struct acp_permission {
	char *id; /* It names the call, its tool call and, with a suffix, each of its options. */
	char *conversation;
	bool is_version_2;
};

/* The options leave out each scope whose bit is in 'failed'. complaint may be NULL. */
void acp_permission_ask(const struct acp_permission *permission, const struct request *request,
			unsigned int failed, const char *complaint, struct buf *out);
/* The option that the editor's result selects among those, or NULL. */
const struct choice *acp_permission_choice(const struct acp_permission *permission,
					   const struct request *request, unsigned int failed,
					   const json_t *result);
/* Tells the editor that its answer is no longer needed. */
void acp_permission_withdraw(const struct acp_permission *permission, struct buf *out);
/* Ends the tool call, with a text that says how. */
void acp_permission_end(const struct acp_permission *permission, bool is_approved, const char *text,
			struct buf *out);
void acp_permission_clear(struct acp_permission *permission);
