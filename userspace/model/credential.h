/* A key that a session can use and cannot read. This is all that is no secret about it. */
#pragma once

#include "model/policy.h"

#define CREDENTIALS_MAX 64
#define CREDENTIAL_MAX_HOSTS 64
#define CREDENTIAL_MAX_RULES 256

struct credential_host {
	char *name; /* This is a canonical name, "*.name", "localhost" or an address. */
	uint32_t port;
	bool tls;
	bool plain; /* The key may travel in plain HTTP. */
};

struct credential_rule {
	enum verdict verdict;
	char *text; /* rules/http_rule.h */
	char *source;
};

struct credential {
	char *name; /* The variable of this name holds the stand-in. */
	char *from; /* This describes where the value comes from. */
	bool for_agent;
	char *header; /* The key may go in this one too. It is usually NULL. */
	VEC(struct credential_host) hosts;
	bool has_allow; /* A request that no rule covers is refused. */
	VEC(struct credential_rule) rules;
};

struct credentials VEC_OF(struct credential);

DECLARE_CODEC(credential)
DECLARE_CODEC(credentials)

/* "HOST:PORT", as a connect rule has it. The caller frees it. */
char *credential_host_text(const struct credential_host *host) _allocates_;
/* Whether a canonical name or address means this machine, wherever it is read. */
bool credential_name_is_loopback(const char *name);
/* "HOST:PORT, HOST:PORT". The caller frees it. */
char *credential_hosts_text(const struct credential *credential) _allocates_;
/* The credential of this name, or NULL. */
const struct credential *credentials_find(const struct credentials *credentials, const char *name);
