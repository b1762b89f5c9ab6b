/* The state of cordond, which one thread owns. Nothing in it waits for a client or a user's file.
 */
#pragma once

#include <systemd/sd-event.h>

#include "base/buf.h"
#include "daemon/cgroup/cgroup.h"
#include "daemon/kernel/maps.h"
#include "daemon/log/store.h"
#include "daemon/mounts/map.h"

#define STATE_DIRECTORY RUN_DIRECTORY "/sessions"

/* The last slots are for the proof at start-up. */
#define PROOF_SLOT (SESSION_SLOTS - 1)
#define PROOF_TABLE_SLOT (TABLE_SLOTS - 1)

struct daemon {
	sd_event *loop;
	struct cgroup_tree tree;
	struct maps maps;
	struct logstore *log;
	struct relay *relay;
	struct ring_buffer *ring;
	size_t ring_budget;
	uint64_t started; /* boot time */
	sd_event_source *sweep;
	sd_event_source *log_grew;
	sd_event_source *reaper;
	uid_t reaped_uid;
	sd_event_source *advance;
	struct names *names;
	struct desk *desk;
	struct vetting *vetting;
	struct table_store *tables;
	struct managed_files *managed;
	struct hosted *outside; /* stands for all that is in no session */
	int worker;		/* the open executable */
	size_t untried_checks;	/* of the proof */

	struct mounts mounts;
	struct mount_map mount_map;
	struct buf mountinfo; /* the text that they came from */
	sd_event_source *mounts_timer;
	uint64_t mounts_rest_until;

	VEC(struct hosted *) sessions; /* parents before children */
	VEC(struct client *) clients;
	VEC(struct job *) jobs;
	VEC(struct build *) builds;
	VEC(struct chase *) chases;
};

/* A fault that the daemon lives on with. It goes to standard error. error may be 0. */
void daemon_warn(int error, const char *format, ...) _printf_(2, 3);
/* Has the loop put what is compiled in force, and release the requests that have ended. */
void daemon_advance_soon(struct daemon *daemon);
/* Makes the timer on first use. UINT64_MAX stops it. */
void daemon_set_timer(struct daemon *daemon, sd_event_source **timer, uint64_t boot_time,
		      sd_event_time_handler_t handler, void *context);
