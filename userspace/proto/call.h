/* One request of proto/wire.h, parsed and checked. The input is untrusted. */
#pragma once

#include <stdint.h>

#include "proto/policy_json.h"
#include "proto/vet_action.h"

enum method {
	METHOD_OPEN,
	METHOD_ENTER,
	METHOD_KILL,
	METHOD_PS,
	METHOD_STATUS,
	METHOD_POLICY,
	METHOD_LOG,
	METHOD_GRANT,
	METHOD_REVOKE,
	METHOD_MODE,
	METHOD_REQUESTS,
	METHOD_WATCH,
	METHOD_ANSWER,
	METHOD_TOOL,
	METHOD_VET,
	METHOD_VET_MORE,
	METHOD_WATCHED,
	METHOD_COUNT,
};

enum tool_phase {
	TOOL_START,
	TOOL_END,
	TOOL_RESET,
	TOOL_PHASES,
};

/* From strictest to loosest. */
enum ask_mode {
	ASK_NEVER,
	ASK_AUTO,
	ASK_WAIT,
	ASK_MODES,
};

enum scope {
	SCOPE_ONCE,
	SCOPE_SESSION,
	SCOPE_DIRECTORY,
	SCOPE_ALWAYS,
	SCOPE_COUNT,
};

extern const char *const ask_mode_names[ASK_MODES];
extern const char *const scope_names[SCOPE_COUNT];
extern const char *const tool_phase_names[TOOL_PHASES];

/* The texts belong to json. */
struct request {
	json_t *json;
	enum method method;
	const char *session;

	/* open */
	struct policy policies[LAYER_KINDS];
	struct policy watched; /* also for vet-more */
	/* name, profile, workspace, tmp, command, lost and limits, each of bounded size */
	json_t *description;
	bool has_policy[LAYER_KINDS];
	bool allow_root;
	int ask;	/* an ask_mode, or -1 */
	bool read_only; /* also for mode */
	uint64_t span;	/* ask_timeout, or a grant's "for". 0 if absent. */

	/* grant, revoke and answer */
	json_t *rules;
	json_t *lost;
	uint64_t id; /* 0 if it cannot be one */
	bool approve;
	enum scope scope;
	const char *via;
	const json_t
		*directory; /* that the scope of that name covers, or NULL for the target's own */

	/* log */
	uint64_t after;
	uint64_t since;
	const char *event;
	bool wait;

	/* tool */
	enum tool_phase phase;
	const char *tool_use_id; /* or NULL */
	bool alone;

	/* vet */
	struct vet_action action;
};

/* Such an id needs no escaping anywhere. */
bool tool_use_id_is_valid(const char *id);

/* Takes a parcel. ret starts zeroed, and needs request_clear() whatever the result. */
int request_parse(const char *bytes, size_t length, struct request *ret, struct diag *diag);
void request_clear(struct request *request);

json_t *failure_to_json(int error, const struct diag *diag);
/* Fills diag from such a reply, and returns its negative errno. */
int failure_from_json(const json_t *reply, struct diag *diag);
