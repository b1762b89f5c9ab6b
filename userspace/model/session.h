/* A session and its grants, as clients and the audit log see them. */
#pragma once

#include "model/credential.h"

#define SESSION_ID_LENGTH 8
#define SESSION_NAME_MAX 64
/* This stands for the id in a record that is about no session. */
#define SESSION_NONE "outside"

/* From the strictest to the loosest. */
enum ask_mode {
	ASK_UNSET,
	ASK_NEVER,
	ASK_AUTO,
	ASK_WAIT,
	ASK_MODES,
};

enum session_mode {
	MODE_NORMAL,
	MODE_READ_ONLY,
	SESSION_MODES,
};

struct session_name {
	char *id;
	char *name; /* or NULL */
};

/* The session that a record or a request belongs to. */
struct identity {
	struct session_name self;
	uid_t uid;
	VEC(struct session_name) parents; /* The outermost comes first. */
};

/* What a launcher says about its session. */
struct description {
	char *profile;
	char *workspace;
	char *tmp;
	struct strv command;
	struct strv lost; /* Each guarantee that is given up, as "CAUSE: WHAT IS LOST". */
	uint64_t limits[LIMIT_KINDS];
	bool learn;
	struct credentials credentials;
	char *roots; /* This directory has the certificates by which clients trust the relay. */
};

/* A row of 'cordon ps'. */
struct session_info {
	struct session_name self;
	uid_t uid;
	pid_t launcher;
	char *cgroup; /* The processes are in its child "run", and nested sessions beside that. */
	uint64_t processes;
	uint64_t refusals;
	enum session_mode mode;
	enum ask_mode ask;
	uint64_t ask_timeout;
	char *parent;
	struct description description;
	uint64_t started;
};

/* What a running session was given, or was refused by a person. */
struct grant {
	enum access_class class;
	char *target;
	char *source; /* "grant", or "request ID" */
	uint64_t time;
	uint64_t expires; /* or 0 */
	struct strv lost;
};

struct grants {
	struct grant *at;
	size_t count;
	size_t capacity;
};

/* All that is in force in a running session. The layers have the grants in them. */
struct session_view {
	struct session_info info;
	struct layers layers;
	struct grants grants;
	struct grants refused;
};

extern const char *const ask_mode_names[ASK_MODES];
extern const char *const session_mode_names[SESSION_MODES];

extern const struct codec ask_mode_codec, session_mode_codec, identity_codec, session_info_codec,
	grants_codec;
DECLARE_CODEC(description)
DECLARE_CODEC(grant)
DECLARE_CODEC(session_view)

/* Whether a session may have this name, which then needs no escaping anywhere. */
bool session_name_is_valid(const char *name);
bool identity_is_nested_in(const struct identity *identity, const char *id);
