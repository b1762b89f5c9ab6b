/* One call to cordond. A client fills it with borrowed values, but a parsed one owns its own. */
#pragma once

#include "base/buf.h"
#include "base/diag.h"
#include "model/record.h"
#include "proto/relayed.h"
#include "proto/vet_action.h"
#include "proto/wire.h"
#include "shared/relay.h"

/* The policies of one session. In 'watched', a write that asks is one that the launcher vets. */
struct session_policies {
	struct policy layers[LAYER_KINDS];
	bool has_layer[LAYER_KINDS];
	struct policy watched;
	struct policy programs; /* It tells the agent from its commands, as in shared/role.h. */
	struct policy relayed;	/* It allows the destinations that go through the relay. */
};

struct open_call {
	char *name;
	struct description description;
	bool allow_root;
	bool read_only; /* The mode layer is in force from the start, and cannot be lifted. */
	bool undo;	/* A nested session has undo on exactly if its parent has. */
	/* A nested session inherits each of these two that is 0. */
	enum ask_mode ask;
	uint64_t ask_timeout;
	struct relay_ports relay; /* A nested session has that of the outermost one. */
};

/* 'session' in the call may also be one that has ended. A name selects all that have had it. */
struct log_call {
	uint64_t after; /* Only records with a higher seq are selected. */
	uint64_t since;
	enum record_event event; /* RECORD_UNKNOWN selects every event. */
	bool wait;		 /* An empty batch is held back until the log grows. */
};

/* A revocation takes back every grant and approval that the rules cover. */
struct grant_call {
	struct policy grants;
	uint64_t span; /* 0 lasts for the session. */
	struct strv lost;
};

enum tool_phase {
	TOOL_START,
	TOOL_END,
	TOOL_RESET, /* No tool call can be running. */
};

struct tool_report {
	enum tool_phase phase;
	char *id;      /* or NULL */
	bool alone;    /* The agent runs nothing beside this call, and may not report its end. */
	char *prompt;  /* Unless it is NULL, the user has sent a prompt that starts so. */
	char *blocked; /* Unless it is NULL, the hook has stopped the call for this file. */
	bool blocked_write;
};

struct call {
	enum method method;
	char *session; /* This is an id, or the name of one of the caller's sessions. */
	struct session_policies policies; /* METHOD_OPEN has all, and METHOD_VET_MORE 'watched'. */
	union {
		struct open_call open;
		struct log_call log;
		struct grant_call grant;
		bool read_only;
		char *label; /* of a checkpoint, or NULL */
		struct answer answer;
		struct tool_report tool;
		struct vet_action vet;
		struct relayed relayed; /* client/relayed.h makes its two calls. */
	};
};

/* Such an id needs no escaping anywhere. */
bool tool_use_id_is_valid(const char *id);

/* These two put the policies among the attachments of a message, and name them in its object. */
void session_policies_attach(const struct session_policies *policies, struct buf *message,
			     json_t *object);
int session_policies_detach(const char *bytes, size_t length, const json_t *object,
			    struct session_policies *ret, struct diag *diag);
/* Has the policies borrow their texts from a copy of a message that they were attached to. */
void session_policies_borrow_texts(struct session_policies *policies, const struct buf *message,
				   const json_t *object, const char *copy);
void session_policies_clear(struct session_policies *policies);

void call_pack(const struct call *call, struct buf *ret);
/* The bytes are untrusted. The caller clears ret, also on failure. */
int call_parse(const char *bytes, size_t length, struct call *ret, struct diag *diag);
void call_clear(struct call *call);
