/*
 * The parts of cordond, and how they are connected. A part calls only those below it, and is given
 * the ones that it needs. What it has to report upwards comes through daemon.c.
 */
#pragma once

#include "daemon/accounts/accounts.h"
#include "daemon/api/server.h"
#include "daemon/dns/names.h"
#include "daemon/dns/resets.h"

struct daemon {
	struct server server;
	struct vetting vetting;
	struct requests requests;
	struct holds holds;
	struct managed_files managed;
	struct accounts accounts;
	struct names names;
	struct resets resets;
	struct audit audit;
	struct sessions sessions;
	struct table_store tables;
	struct mount_watch mounts;
	struct cgroup_tree tree;
	struct maps maps;
	struct log log;
	struct workers workers;
};

/* Where the daemon leaves what its successor needs. */
struct daemon_directories {
	const char *sessions;
	const char *vetters[VETTER_DIRECTORIES];
};

/* Connects the parts of a zeroed daemon, and makes the loop. It starts none of them. */
int daemon_init(struct daemon *daemon, const struct daemon_directories *directories);
