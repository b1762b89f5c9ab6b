/* The host and the port that a connection or a request is for. */
#pragma once

#include "model/credential.h"
#include "shared/table.h"

#define HTTP_PORT 80
#define HTTPS_PORT 443

struct site {
	char name[NAME_MAX_BYTES + 1]; /* a canonical name, or an address as inet_ntop() gives it */
	uint16_t port;
	bool tls;
};

/* Reads "HOST[:PORT]" and leaves the port alone if there is none. Returns 0 or -EINVAL. */
int site_parse(const char *text, size_t length, struct site *ret);
/* Reads "http[s]://HOST[:PORT]", and gives the length of that. Returns 0 or -EINVAL. */
int site_parse_url(const char *url, struct site *ret, size_t *length);
/* "HOST:PORT". The caller frees it. */
char *site_text(const struct site *site) _allocates_;
/* Whether a name is one of the three usual ones for this machine. They count as one host. */
bool site_name_is_localhost(const char *name);
bool site_name_is_address(const char *name);
/* Whether the name is an address or "localhost", and so needs no lookup. */
bool site_name_is_literal(const char *name);
bool site_names_agree(const char *one, const char *other);
/* Whether the site is a credential's host, whatever its scheme. */
bool site_is_host(const struct site *site, const struct credential_host *host);
/* Whether a list in the form of NO_PROXY names the site. */
bool site_is_listed(const struct site *site, const char *list);
