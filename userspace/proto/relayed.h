/* An HTTP request that would carry a credential, as the relay describes it to cordond. */
#pragma once

#include "model/access.h"

/* A longer path is cut short in the log, and nobody is asked about it. */
#define RELAYED_PATH_MAX 1024

struct relayed {
	char *credential; /* This is its name. */
	char *method;	  /* It is NULL, like the path, if the relay failed before it read one. */
	char *host;
	uint32_t port;
	char *path;
	uint64_t cgroup; /* That of the client's socket tells nested sessions apart. It may be 0. */

	/*
	 * A refusal has one of these reasons: REASON_POLICY for a deny, REASON_DEFAULT if no rule
	 * allows it, REASON_FAULT with the cause in 'why', or the one that METHOD_RELAY_ASK gave.
	 */
	bool is_allowed;
	enum reason reason;
	char *rule; /* The rule that refuses or asks has these three. Each may be NULL. */
	char *source;
	char *why;
};

struct relayed_answer {
	bool is_allowed;
	enum reason reason; /* This says why not. */
};

extern const struct codec relayed_codec, relayed_answer_codec;

bool relayed_is_valid(const struct relayed *relayed);
/* The length of the path without its query. */
size_t relayed_path_length(const struct relayed *relayed);
/* The path that cordond gets: with no query, and one byte beyond the limit if it is too long. */
char *relayed_cut_path(const struct relayed *relayed) _allocates_;
/* Describes it for a record or a request, without a query or what looks like a secret. */
void relayed_describe(const struct relayed *relayed, struct access *access, struct cause *cause);
