/*
 * The saver keeps what one outermost session changes, with all that are nested in it. It is a
 * process of its own, so that neither Ctrl-Z nor the launcher's death stops it.
 */
#pragma once

#include "config/resolve/undo_settings.h"
#include "shared/channel.h"
#include "undo/changes/summary.h"

/* The launcher sends these over its link. After SAVER_END it gets a struct undo_summary. */
#define SAVER_LOOK 'l' /* A checkpoint has begun. */
#define SAVER_END 'e'  /* The session has no process left. */

struct saver_setup {
	const char *home;
	const char *cgroup;
	struct undo_session session; /* without its watched files */
	const struct watchlist *watched;
	const struct undo_settings *settings;
	struct channel *channel;
	int doorbell;
	int link;
};

/* Serves the channel until the session has ended. */
void saver_run(const struct saver_setup *setup);
/* Does the saver's last steps, in place of one that has died. */
void saver_stand_in(const struct saver_setup *setup, struct undo_summary *ret);
/* Has the caller, and the saver that it forks, run as soon as a call waits for them. */
void saver_prepare(void);
