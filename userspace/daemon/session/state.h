/* The file from which the next daemon adopts a session. */
#pragma once

#include "daemon/session/session.h"

/* Replaces a small file of the daemon's own with one line of JSON, which it takes over. */
int state_write_json(const char *path, mode_t mode, json_t *json);

int state_save(const struct session *session);
/* Fills a new session that has its id. After a failure the session can only be freed. */
int state_load(struct session *session);
void state_remove(const struct session *session);

/*
 * The file is in memory, so a session that lasts gives up its own copy of its rules' texts. Its
 * rules move then, and no pointer to one may be kept from one turn of the loop to the next.
 */
void state_share_later(struct session *session);
/* For a session that is being freed. */
void state_clear(struct session *session);
