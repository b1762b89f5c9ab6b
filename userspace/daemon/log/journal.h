/*
 * Audit records as entries of systemd's journal. This speaks the native protocol itself, because
 * sd_journal_send() waits for a journald that is slow or stopped.
 */
#pragma once

#include "base/json.h"

#define JOURNAL_SOCKET "/run/systemd/journal/socket"
#define JOURNAL_BACKLOG_BYTES (4U << 20)
/* A message of this size and its header fit the 8 KiB that rsyslog takes by default. */
#define JOURNAL_MAX_MESSAGE 7680

struct journal;

struct journal *journal_new(const char *socket_path) _allocates_;
/*
 * Sends a record with the host's name and these further members, which it takes over and which may
 * be NULL. Does nothing on a machine with no journal.
 */
void journal_send(struct journal *journal, json_t *record, json_t *members);
/* Sends what had to wait, as far as journald takes it. Returns whether some remains. */
bool journal_flush(struct journal *journal);
/* The number of records that were dropped, because journald was too slow or refused them. */
uint64_t journal_dropped(const struct journal *journal);
void journal_free(struct journal *journal);
DEFINE_CLEANUP(struct journal *, journal_free)
