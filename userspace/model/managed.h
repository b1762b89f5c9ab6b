/* The managed policy: where an administrator's files are, and what they demand. */
#pragma once

#include "model/policy.h"

#define MANAGED_DIRECTORY "/etc/cordon"
#define MANAGED_POLICY MANAGED_DIRECTORY "/managed.yaml"
#define MANAGED_STATE_DIRECTORY "/var/lib/cordon"
/* "cordon bundle install" puts a bundle here once it has verified it. */
#define MANAGED_BUNDLE MANAGED_STATE_DIRECTORY "/bundle.yaml"
/* cordond keeps the last good text of each file here. */
#define MANAGED_LAST_GOOD(name) MANAGED_STATE_DIRECTORY "/" name ".last-good.yaml"

#define MANAGED_FILES 2
#define MANAGED_MAX_BYTES (4U << 20)

extern const struct managed_path {
	const char *path;
	const char *last_good;
} managed_paths[MANAGED_FILES];

/* What one file demands of one tree of sessions, or of the processes outside all sessions. */
struct managed_part {
	bool present;
	bool monitor;
	struct policy policy;
	struct strv env_set; /* NAME=VALUE */
	uint64_t limits[LIMIT_KINDS];
};

struct managed_policy {
	struct managed_part files[MANAGED_FILES];
};

/* The name is NULL for a file that is no bundle. */
struct bundle_id {
	char *name;
	uint64_t serial;
	uint64_t expires;
};

/* What a worker finds in a valid file. The part has the programs that need a session. */
struct managed_facts {
	struct managed_part require;
	struct bundle_id bundle;
};

/* How cordond is doing with one file. */
struct managed_status {
	char *file;
	bool in_force;
	bool monitor;
	struct bundle_id bundle;
	char *error;
};

/* What a worker is given: the good text of some files, and for a session its directories. */
struct managed_job {
	char *texts[MANAGED_FILES];
	char *workspace;
	char *tmp;
	/* Unless this is 0, the directories of one session after another come as jobs on it. */
	uint32_t socket;
};

extern const struct codec managed_part_codec, managed_status_codec;
DECLARE_CODEC(managed_policy)
DECLARE_CODEC(managed_facts)
DECLARE_CODEC(managed_job)

/* The job as a worker reads it. The caller frees the line. */
char *managed_job_line(const struct managed_job *job) _allocates_;

static inline bool managed_part_refuses(const struct managed_part *part)
{
	return part->present && !part->monitor;
}

void managed_policy_add_layers(const struct managed_policy *managed, struct layers *out);
