/*
 * The programs that run only inside a session. All processes outside share one envelope, which has
 * only managed layers, and belongs to the session that stands for them.
 */
#pragma once

#include "daemon/managed/files.h"

/* Reads the lists that the last daemon had in force. */
void require_load(struct sessions *sessions);
/* Takes over the tables that an earlier daemon left. It comes before sessions are adopted. */
void require_start(struct sessions *sessions);
/* Follows the managed files. It comes after managed_layers_advance(). */
void require_advance(const struct managed_files *files);
