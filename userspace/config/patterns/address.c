#include "config/patterns/address.h"

#include <arpa/inet.h>

#include "base/ipv4.h"
#include "rules/name.h"

#define DIGITS "0123456789"
#define IPV4_BITS (8 * IPV4_OFFSET)

/* The pieces of a destination, cut out of one string. Absent ones are NULL. */
struct parts {
	char *host;
	char *bits;
	char *ports;
	bool bracketed;
};

/* Ends text at the first separator, and returns what followed it. */
static char *cut(char *text, char separator)
{
	char *at = strchr(text, separator);

	if (!at)
		return NULL;
	*at = '\0';
	return at + 1;
}

static bool parse_number(const char *text, unsigned int max, unsigned int *ret)
{
	size_t length = strlen(text);

	if (!length || length > 5 || strspn(text, DIGITS) != length)
		return false;
	*ret = strtoul(text, NULL, 10);
	return *ret <= max;
}

static int cut_protocol(char *text, struct address_range *range, struct diag *diag)
{
	char *slash = strrchr(text, '/');

	range->tcp = range->udp = true;
	if (!slash || !isalpha((unsigned char)slash[1]))
		return 0;
	range->tcp = !strcasecmp(slash, "/tcp");
	range->udp = !strcasecmp(slash, "/udp");
	if (!range->tcp && !range->udp)
		return diag_refuse(diag, "an unknown protocol", "end with /tcp, /udp or neither");
	*slash = '\0';
	return 0;
}

static int split(char *text, struct parts *parts, struct diag *diag)
{
	parts->bracketed = *text == '[';
	parts->host = text + parts->bracketed;
	if (parts->bracketed) {
		char *after = cut(text, ']');

		parts->bits = cut(parts->host, '/');
		if (after)
			parts->ports = cut(after, ':');
		if (after && *after == '/' && !parts->bits)
			parts->bits = after + 1;
		else if (!after || *after)
			return diag_refuse(diag, "a malformed IPv6 destination",
					   "write it like [2001:db8::1]:443 or [2001:db8::]/32");
		return 0;
	}

	parts->bits = cut(text, '/');
	if (parts->bits)
		parts->ports = cut(parts->bits, ':');
	else if (strchr(text, ':') == strrchr(text, ':'))
		parts->ports = cut(text, ':');
	return 0;
}

static int parse_ports(char *text, struct address_range *range, struct diag *diag)
{
	unsigned int first = 0, last = UINT16_MAX;

	if (text && !streq(text, "*")) {
		const char *second = cut(text, '-') ?: text;

		if (!parse_number(text, UINT16_MAX, &first) ||
		    !parse_number(second, UINT16_MAX, &last) || first > last)
			return diag_refuse(
				diag, "a bad port",
				"write a number up to 65535, or a rising range such as 3000-3010");
	}
	range->first_port = first;
	range->last_port = last;
	return 0;
}

/* In "::1:8080" the last group is a valid part of the address, and more likely a port. */
static int check_bare_ipv6(const char *host, struct diag *diag)
{
	const char *last = strrchr(host, ':') + 1;
	_cleanup_free_ char *front = xstrndup(host, last - 1 - host);
	struct in6_addr address;
	unsigned int port;

	if (!parse_number(last, UINT16_MAX, &port) || inet_pton(AF_INET6, front, &address) != 1)
		return 0;
	return diag_refuse(diag, "an IPv6 address with a port needs brackets",
			   "write \"[%s]:%s\", or \"[%s]\" if that is all address", front, last,
			   host);
}

static int not_an_address(const char *host, struct diag *diag)
{
	if (streq(host, "*") || !*host)
		return diag_refuse(diag, "a destination needs a name or an address",
				   "for every address, write both 0.0.0.0/0 and \"[::]/0\"");
	if (!host[strspn(host, DIGITS)])
		return diag_refuse(diag, "a port alone is no destination", "write localhost:PORT");
	return diag_refuse(diag, "not an IP address",
			   "write it like 192.0.2.1:443, 192.0.2.0/24 or \"[2001:db8::1]:443\"");
}

static int parse_name(const struct parts *parts, struct address_ranges *ret, struct diag *diag)
{
	char *name = (char *)(startswith(parts->host, "*.") ?: parts->host);

	if (parts->bits)
		return diag_refuse(
			diag, "a host name has no path or prefix length",
			"write the name alone, or NAME:PORT; Cordon cannot see a URL's path");
	if (*name == '.')
		return diag_refuse(diag, "a host name cannot start with '.'",
				   "for every name below it, write \"*%s\"", name);
	if (strchr(name, '*'))
		return diag_refuse(
			diag, "'*' can only be the whole first label of a name",
			"write \"*.example.org\", which covers names of any depth below it");
	for (const char *at = name; *at; at++)
		if (!isascii(*at))
			return diag_refuse(diag, "a host name is written in ASCII",
					   "use its xn-- form, which is what programs look up");
	if (!name_canonicalise(name))
		return diag_refuse(
			diag, "not a host name",
			"use letters, digits, '-' and '_', in labels of up to 63 between dots");
	if (streq(strrchr(name, '.') ?: "", ".localhost") || streq(name, "localhost"))
		return diag_refuse(diag,
				   "names below localhost are loopback, which no name can open",
				   "write localhost:PORT");
	snprintf(ret->name, sizeof(ret->name), "%s", parts->host);
	return 0;
}

static int parse_network(const struct parts *parts, struct address_range *range, struct diag *diag)
{
	bool ipv4 = !strchr(parts->host, ':');
	unsigned int width = ipv4 ? 32 : 128, bits = width;

	if (!ipv4 && !parts->bracketed && !parts->bits && check_bare_ipv6(parts->host, diag) < 0)
		return -EINVAL;
	address_make_ipv4(range->address);
	if (inet_pton(ipv4 ? AF_INET : AF_INET6, parts->host,
		      range->address + (ipv4 ? IPV4_OFFSET : 0)) != 1)
		return not_an_address(parts->host, diag);
	if (parts->bits && !parse_number(parts->bits, width, &bits))
		return diag_refuse(diag, "a bad prefix length", "write a number from 0 to %u",
				   width);

	range->prefix_bits = bits + (ipv4 ? IPV4_BITS : 0);
	for (unsigned int bit = range->prefix_bits; bit < 128; bit++)
		if (range->address[bit / 8] & 0x80 >> bit % 8)
			return diag_refuse(
				diag, "the address has bits set beyond its prefix",
				"write the network's first address, or drop the prefix length");

	/* The kernel sends a connection for the unspecified address to loopback. */
	if (bits == width && !memcmp(range->address, ipv4_any, 16))
		memcpy(range->address, ipv4_loopback, 16);
	else if (bits == width && !memcmp(range->address, &in6addr_any, 16))
		memcpy(range->address, &in6addr_loopback, 16);
	return 0;
}

int address_parse(const char *text, struct address_ranges *ret, struct diag *diag)
{
	_cleanup_free_ char *copy = xstrdup(text);
	struct address_range *range = &ret->at[0];
	struct parts parts = { 0 };
	bool is_name;
	int r;

	*ret = (struct address_ranges){ .count = 1 };
	if (strstr(text, "://"))
		return diag_refuse(diag, "a destination is not a URL",
				   "write HOST:PORT, or unix:PATH for a socket");
	if (*text == '/' || *text == '@')
		return diag_refuse(diag, "a socket needs 'unix:' in front", "write unix:%s", text);
	r = cut_protocol(copy, range, diag) ?: split(copy, &parts, diag);
	r = r ?: parse_ports(parts.ports, range, diag);
	if (r < 0)
		return r;
	is_name = !parts.bracketed && !strchr(parts.host, ':') &&
		  parts.host[strspn(parts.host, DIGITS ".*")];
	if (strcasecmp(parts.host, "localhost") != 0 || parts.bits)
		return is_name ? parse_name(&parts, ret, diag) : parse_network(&parts, range, diag);

	ret->at[ret->count++] = *range;
	memcpy(ret->at[0].address, ipv4_loopback, 16);
	ret->at[0].prefix_bits = IPV4_BITS + 8;
	memcpy(ret->at[1].address, &in6addr_loopback, 16);
	ret->at[1].prefix_bits = 128;
	return 0;
}

char *address_name(const struct address_ranges *ranges)
{
	const __u8 *address = ranges->at[0].address;
	bool is_ipv4 = address_is_ipv4(address);
	char name[INET6_ADDRSTRLEN];

	if (*ranges->name || ranges->count > 1)
		return xstrdup(*ranges->name ? ranges->name : "localhost");
	inet_ntop(is_ipv4 ? AF_INET : AF_INET6, address + (is_ipv4 ? IPV4_OFFSET : 0), name,
		  sizeof(name));
	return xstrdup(name);
}

void address_add_patterns(struct strv *patterns, const struct address_ranges *ranges)
{
	for (size_t i = 0; i < ranges->count; i++) {
		/* Each addition searches the list for a duplicate, so this one is kept short. */
		_cleanup_(strv_clear) struct strv found = { 0 };
		_cleanup_free_ char *name = xasprintf("%c%s", KEY_NAME, ranges->name);

		if (*ranges->name)
			patterns_add_ports(&found, name, &ranges->at[i]);
		else
			patterns_add_addresses(&found, &ranges->at[i]);
		strv_add_all(patterns, &found);
	}
}

int address_parse_ports(const char *text, struct address_range *ret, struct diag *diag)
{
	_cleanup_free_ char *copy = xstrdup(text);

	if (strchr(text, ':'))
		return diag_refuse(diag, "listen takes ports, not addresses",
				   "write \"%s\"; a session may bind any address",
				   strrchr(text, ':') + 1);
	return cut_protocol(copy, ret, diag) ?: parse_ports(copy, ret, diag);
}

char *address_from_url(const char *url)
{
	const char *secure = startswith(url, "https://");
	const char *start = secure ?: startswith(url, "http://") ?: "";
	_cleanup_free_ char *authority = xstrndup(start, strcspn(start, "/?#\\")), *rule = NULL;
	const char *user = strrchr(authority, '@'), *host = user ? user + 1 : authority;
	bool has_port = strchr(strrchr(host, ']') ?: host, ':');
	struct address_ranges ranges;

	rule = xasprintf("%s%s", host, has_port ? "" : secure ? ":443" : ":80");
	if (strchr(rule, '*') || startswith(rule, "unix:") ||
	    address_parse(rule, &ranges, NULL) < 0 ||
	    ranges.at[0].first_port != ranges.at[0].last_port)
		return NULL;
	return TAKE_PTR(rule);
}
