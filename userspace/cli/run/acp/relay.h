/*
 * The filter between the editor and the agent: bytes in, and whole lines out. It does no I/O. A
 * line passes as it came, unless something in it is withheld or belongs to Cordon's own questions.
 */
#pragma once

#include "cli/run/acp/asks.h"

/* Past this many bytes that a side has not read, Cordon adds no line of its own for that side. */
#define ACP_BACKLOG_MAX (2 * ACP_LINE_MAX)

enum acp_side {
	ACP_EDITOR,
	ACP_AGENT,
	ACP_SIDES,
};

struct acp_relay {
	struct acp_line {
		struct buf bytes;
		bool is_too_long;
	} from[ACP_SIDES];
	/* The caller takes bytes out of these. */
	struct buf to[ACP_SIDES];
	struct buf warnings;
	size_t warning_count;
	const struct strv *allowed;
	struct acp_conversations conversations;
	struct acp_asks asks;
};

/* allowed has the further methods that the agent may call. The relay must not move. */
void acp_relay_init(struct acp_relay *relay, const struct strv *allowed, typeof(answer_give) *give);
void acp_relay_take(struct acp_relay *relay, enum acp_side side, const char *bytes, size_t length);
/* The side has sent its last byte, which need not have been a newline. */
void acp_relay_finish(struct acp_relay *relay, enum acp_side side);
void acp_relay_warn(struct acp_relay *relay, const char *format, ...) _printf_(2, 3);
void acp_relay_clear(struct acp_relay *relay);
