#include "resolver/reverse.h"

#include <arpa/inet.h>

#include "base/ipv4.h"
#include "base/strv.h"

#define NIBBLES 32

static bool ipv4_read(const char *name, uint8_t *ret)
{
	size_t length = strspn(name, "0123456789.");
	char text[INET_ADDRSTRLEN + 1];
	uint32_t reversed;

	if (length > INET_ADDRSTRLEN || !length || !streq(name + length - 1, ".in-addr.arpa"))
		return false;
	snprintf(text, sizeof(text), "%.*s", (int)length - 1, name);
	if (inet_pton(AF_INET, text, &reversed) != 1)
		return false;
	address_make_ipv4(ret);
	memcpy(ret + IPV4_OFFSET, &(uint32_t){ __builtin_bswap32(reversed) }, sizeof(reversed));
	return true;
}

static bool ipv6_read(const char *name, uint8_t *ret)
{
	memset(ret, 0, NIBBLES / 2);
	for (size_t i = 0; i < NIBBLES; i++, name += 2) {
		if (!isxdigit((unsigned char)*name) || name[1] != '.')
			return false;
		ret[(NIBBLES - 1 - i) / 2] |= strtoul(name, NULL, 16) << (i % 2 * 4);
	}
	return streq(name, "ip6.arpa");
}

bool reverse_name_to_address(const char *name, uint8_t *ret)
{
	return ipv4_read(name, ret) || ipv6_read(name, ret);
}
