/* What a session tried to do, who tried it, and which rule stood in the way. */
#pragma once

#include "model/policy.h"
#include "shared/access.h"

/* The target is written as in docs/reference/audit-log.md, so a path is real and absolute. */
struct access {
	enum access_class class;
	char *target;
	bool directory;
	enum operation operation;
	char *address;	  /* This is the other end, if the target does not name it. */
	char *credential; /* With CLASS_CREDENTIAL, this is its name. */
};

struct caller {
	pid_t pid;
	char *program;
};

/* A layer, as records name it. */
enum cause_layer {
	CAUSE_BUILT_IN,
	CAUSE_MANAGED,
	CAUSE_PARENT,
	CAUSE_OWN,
	CAUSE_MODE,
	CAUSE_PROJECT,
	CAUSE_VET,
	CAUSE_UNDO,
	CAUSE_AGENT,
	CAUSE_LAYERS,
};

/* For a default, the rule and the source are both "default". */
struct cause {
	enum cause_layer layer;
	char *layer_session; /* With CAUSE_PARENT, this is the id of that session. */
	char *rule;
	char *source;
	char *why;
};

/* The agent's tool calls that were open at the time. One has the id, and several have the list. */
struct tool_label {
	char *id;
	struct strv ids;
};

extern const char *const access_class_names[CLASS_CREDENTIAL + 1];
extern const char *const operation_names[OP_COUNT];
extern const char *const reason_names[REASON_COUNT];
extern const char *const cause_layer_names[CAUSE_LAYERS];

extern const struct codec access_class_codec, reason_codec, caller_codec, cause_codec,
	tool_label_codec;
DECLARE_CODEC(access)

enum cause_layer cause_layer_of(const struct layer *layer);
