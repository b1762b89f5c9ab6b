/* A request and its answer, as docs/reference/requests.md describes them. */
#pragma once

#include "model/access.h"
#include "model/session.h"

enum scope {
	SCOPE_NONE,
	SCOPE_ONCE,
	SCOPE_SESSION,
	SCOPE_DIRECTORY,
	SCOPE_ALWAYS,
	SCOPE_COUNT,
};

enum outcome {
	OUTCOME_PENDING,
	OUTCOME_APPROVED,
	OUTCOME_DENIED,
	OUTCOME_EXPIRED,
	OUTCOME_CANCELLED,
	OUTCOME_COUNT,
};

/* Why a request has ended. */
enum ending {
	ENDING_NONE,
	ENDING_ANSWER,
	ENDING_GRANT,
	ENDING_TIMEOUT,
	ENDING_CALLER_GONE,
	ENDING_INTERRUPTED,
	ENDING_NO_APPROVER,
	ENDING_POLICY,
	ENDING_CHANGED,
	ENDING_SESSION_END,
	ENDING_RESTART,
	ENDING_COUNT,
};

/* Who has answered, and through which front end. */
struct approver {
	uid_t uid;
	pid_t pid;
	char *via;
};

struct request {
	uint64_t id;
	struct identity session;
	char *workspace; /* This is the outermost session's. */
	struct caller caller;
	struct strv arguments;
	struct access access;
	struct cause cause;
	struct tool_label tools;
	struct strv change; /* For a vetted file, these lines say what would change. */
	VEC(enum scope) scopes;
	VEC(enum access_class) grants;
	bool held;
	bool is_watched; /* Only a launcher is told this: the user has a watch open. */
	uint64_t raised;
	uint64_t expires;
	uint64_t count;

	/* These are set when it ends. */
	enum outcome outcome;
	enum ending ending;
	uint64_t waited;
	enum scope scope;
	struct approver by;
	struct strv lost;
};

struct request_list {
	struct request *at;
	size_t count;
	size_t capacity;
};

struct answer {
	uint64_t id;
	bool approve;
	enum scope scope; /* SCOPE_NONE means SCOPE_SESSION. */
	char *via;
	char *directory; /* SCOPE_DIRECTORY covers this, or with NULL the target's own directory. */
	struct strv lost;
};

extern const char *const scope_names[SCOPE_COUNT];
extern const char *const outcome_names[OUTCOME_COUNT];
extern const char *const ending_names[ENDING_COUNT];

/* A record has the session and the tool calls itself, and leaves the change out. */
extern const struct codec logged_request_codec, answer_codec;
DECLARE_CODEC(request)
DECLARE_CODEC(request_list)

/* Adds a pending request, replaces one, or removes one that has ended. It may take the contents
 * over. */
void request_list_update(struct request_list *pending, struct request *request);
bool request_offers(const struct request *request, enum scope scope);

/* Whether it is about a change to a watched file, and not about an access. */
static inline bool request_is_change(const struct request *request)
{
	return request->cause.layer == CAUSE_VET;
}

/* Whether a command has started the agent anew. An approval makes that process the agent. */
static inline bool request_is_for_role(const struct request *request)
{
	return request->cause.layer == CAUSE_AGENT;
}

/* Whether it is about a call that is allowed, but whose old contents cannot be kept. */
static inline bool request_is_undo(const struct request *request)
{
	return request->cause.layer == CAUSE_UNDO;
}

/* Whether it is about an HTTP request that the relay holds, and not about a system call. */
static inline bool request_is_relayed(const struct request *request)
{
	return request->access.class == CLASS_CREDENTIAL;
}

/* The request with this id, or NULL. */
static inline struct request *request_list_find(const struct request_list *list, uint64_t id)
{
	vec_foreach(request, list)
		if (request->id == id)
			return request;
	return NULL;
}
