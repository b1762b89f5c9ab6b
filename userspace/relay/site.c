#include "relay/site.h"

#include <arpa/inet.h>

#include "base/ipv4.h"
#include "rules/admissible.h"
#include "rules/name.h"

#define DIGITS "0123456789"

static int parse_number(const char *text, unsigned int max)
{
	size_t length = strlen(text);

	if (!length || length > 5 || text[strspn(text, DIGITS)] || strtoul(text, NULL, 10) > max)
		return -EINVAL;
	return (int)strtoul(text, NULL, 10);
}

static bool address_is_unspecified(const struct in6_addr *address)
{
	return IN6_IS_ADDR_UNSPECIFIED(address) ||
	       (IN6_IS_ADDR_V4MAPPED(address) && !address->s6_addr32[3]);
}

/* The kernel has judged "127.1" as a name, and 0.0.0.0 as itself. Both lead somewhere else. */
static bool name_is_odd_address(const char *name)
{
	struct in_addr address;

	return inet_aton(name, &address) &&
	       (!address.s_addr || inet_pton(AF_INET, name, &address) != 1);
}

int site_parse(const char *text, size_t length, struct site *ret)
{
	_cleanup_free_ char *copy = xstrndup(text, length);
	bool is_bracketed = *copy == '[';
	char *name = copy + is_bracketed, *end = strchrnul(name, is_bracketed ? ']' : ':');
	const char *after = end + (is_bracketed && *end);
	int port = *after == ':' ? parse_number(after + 1, UINT16_MAX) : ret->port;
	struct in6_addr address;

	if (strlen(copy) != length || (is_bracketed && !*end) ||
	    (*after && (*after != ':' || port <= 0)))
		return -EINVAL;
	*end = '\0';
	if (is_bracketed ? inet_pton(AF_INET6, name, &address) != 1 : !name_canonicalise(name))
		return -EINVAL;
	if (is_bracketed ? address_is_unspecified(&address) : name_is_odd_address(name))
		return -EINVAL;
	if (!is_bracketed)
		snprintf(ret->name, sizeof(ret->name), "%s", name);
	else if (IN6_IS_ADDR_V4MAPPED(&address))
		inet_ntop(AF_INET, address.s6_addr + IPV4_OFFSET, ret->name, sizeof(ret->name));
	else
		inet_ntop(AF_INET6, &address, ret->name, sizeof(ret->name));
	ret->port = port;
	return 0;
}

int site_parse_url(const char *url, struct site *ret, size_t *length)
{
	size_t start;

	ret->tls = strncasecmp(url, "https://", strlen("https://")) == 0;
	if (!ret->tls && strncasecmp(url, "http://", strlen("http://")) != 0)
		return -EINVAL;
	ret->port = ret->tls ? HTTPS_PORT : HTTP_PORT;
	start = strlen("http://") + ret->tls;
	*length = start + strcspn(url + start, "/?");
	return site_parse(url + start, *length - start, ret);
}

char *site_text(const struct site *site)
{
	return credential_host_text(
		&(struct credential_host){ (char *)site->name, .port = site->port });
}

bool site_name_is_localhost(const char *name)
{
	return streq(name, "localhost") || streq(name, "127.0.0.1") || streq(name, "::1");
}

bool site_name_is_address(const char *name)
{
	__u8 address[16];

	return address_from_text(name, address);
}

bool site_name_is_literal(const char *name)
{
	return streq(name, "localhost") || site_name_is_address(name);
}

bool site_names_agree(const char *one, const char *other)
{
	return streq(one, other) || (site_name_is_localhost(one) && site_name_is_localhost(other));
}

static bool name_is_below(const char *name, const char *domain)
{
	size_t length = strlen(name), suffix = strlen(domain);

	return length > suffix + 1 && name[length - suffix - 1] == '.' &&
	       streq(name + length - suffix, domain) && !site_name_is_literal(name);
}

bool site_is_host(const struct site *site, const struct credential_host *host)
{
	const char *domain = startswith(host->name, "*.");

	return site->port == host->port && (domain ? name_is_below(site->name, domain) :
						     site_names_agree(site->name, host->name));
}

static bool is_in_network(const char *name, const char *network, const char *width)
{
	__u8 address[16], first[16];
	int bits = width ? parse_number(width, 128) : 128;

	if (bits < 0 || !address_from_text(name, address) || !address_from_text(network, first) ||
	    address_is_ipv4(address) != address_is_ipv4(first))
		return false;
	if (width && !strchr(network, ':'))
		bits += 8 * IPV4_OFFSET;
	for (int bit = 0; bit < MIN(bits, 128); bit++)
		if ((address[bit / 8] ^ first[bit / 8]) & 0x80 >> bit % 8)
			return false;
	return true;
}

/* The list has no standard. This takes each form that curl or Go does. */
bool site_is_listed(const struct site *site, const char *list)
{
	_cleanup_free_ char *copy = xstrdup(list);
	char *rest = copy;

	while (rest) {
		char *width = strsep(&rest, ", \t"), *entry = strsep(&width, "/");
		const char *name = entry + strspn(entry, "*.");
		struct site listed = { .port = site->port };

		if (streq(entry, "*") || is_in_network(site->name, entry, width))
			return true;
		if (!width && site_parse(name, strlen(name), &listed) == 0 &&
		    listed.port == site->port &&
		    (streq(site->name, listed.name) || name_is_below(site->name, listed.name)))
			return true;
	}
	return false;
}
