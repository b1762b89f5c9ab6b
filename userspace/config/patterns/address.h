/* The network destinations of connect rules: HOST[/BITS][:PORT[-PORT]][/tcp|/udp]. */
#pragma once

#include "base/diag.h"
#include "rules/pattern.h"

/* "localhost" is one range in each family, and each holds the usual loopback address. */
struct address_ranges {
	struct address_range at[2];
	size_t count;
	/* A host name or "*.name", or "". With one, only the ports of the first range count. */
	char name[NAME_MAX_BYTES + sizeof("*.")];
};

int address_parse(const char *text, struct address_ranges *ret, struct diag *diag);
/* "HOST:PORT" for an http or https URL of one host, or NULL. The caller frees it. */
char *address_from_url(const char *url);
/* The name, "localhost" or the first address of what address_parse() gave. The caller frees it. */
char *address_name(const struct address_ranges *ranges) _allocates_;
/* Adds the patterns of what address_parse() gave. */
void address_add_patterns(struct strv *patterns, const struct address_ranges *ranges);
/* The rules of listen: PORT[-PORT][/tcp|/udp]. */
int address_parse_ports(const char *text, struct address_range *ret, struct diag *diag);
