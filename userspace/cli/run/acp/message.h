/* One line of the Agent Client Protocol, which is JSON-RPC 2.0. */
#pragma once

#include "base/buf.h"
#include "base/json.h"

/* The protocol's own SDK accepts no longer line. */
#define ACP_LINE_MAX ((size_t)32 << 20)
/* A parsed value takes up to 300 bytes of the launcher, which no limit of the session covers. */
#define ACP_VALUES_MAX 500000

#define ACP_INVALID_REQUEST (-32600)
#define ACP_METHOD_NOT_FOUND (-32601)
#define ACP_INTERNAL_ERROR (-32603)

struct acp_message {
	json_t *root; /* It is NULL unless the line is a JSON object. */
	/* These belong to the root, and each may be NULL. A response has no method. */
	const char *method;
	json_t *id;
	json_t *params;
	json_t *result;
	/* Unless this is NULL, it says why another parser might read the line in another way. */
	const char *flaw;
};

/* The line comes without its newline. */
void acp_message_parse(const char *line, size_t length, struct acp_message *ret);
void acp_message_clear(struct acp_message *message);
/* Whether any string in the message starts with the text. */
bool acp_message_mentions(const struct acp_message *message, const char *text);

/* Each of these appends one line. */
void acp_message_write(const json_t *root, struct buf *out);
/* Without an id the call is a notification. It takes the parameters over. */
void acp_message_write_call(const char *id, const char *method, json_t *params, struct buf *out);
void acp_message_write_error(json_t *id, int code, const char *text, struct buf *out);
