/*
 * The daemon's part in undo. It gives an outermost session a channel, which the launcher then uses
 * by itself. The daemon reads no file and no notice.
 */
#pragma once

#include "daemon/session/session.h"

/* Comes once the session has its envelope. A nested session shares the channel of its parent. */
int undo_attach(struct session *session, struct diag *diag);

static inline bool undo_is_on(const struct session *session)
{
	return session_envelope(session)->saver;
}

/* Begins a checkpoint, and returns its number. The text may be NULL. */
int undo_add_checkpoint(const struct session *session, bool is_prompt, const char *text,
			uint64_t *ret, struct diag *diag);
/* From now on, a call goes on even if its old contents cannot be kept. */
void undo_waive(const struct session *session);
/* The layer that such a call meets. It has one rule for each of the saver's failures. */
struct layer undo_layer(void);
