#include "rules/admissible.h"

#include <arpa/inet.h>
#include <string.h>

#include "base/ipv4.h"

static __u32 address_word(const __u8 *address, size_t index)
{
	__u32 word;

	memcpy(&word, address + index * sizeof(word), sizeof(word));
	return ntohl(word);
}

void address_placeholders(__u32 number, __u8 *ipv4, __u8 *ipv6)
{
	const __u32 words[4] = { htonl(PLACEHOLDER_IPV6), 0, 0,
				 htonl(PLACEHOLDER_IPV4 | (number & ~PLACEHOLDER_MASK)) };

	memcpy(ipv6, words, sizeof(words));
	memcpy(ipv4, words, sizeof(words));
	address_make_ipv4(ipv4);
}

static bool interface_has(const struct ifaddrs *interface, const __u8 *address)
{
	const struct sockaddr_in6 *ipv6 = (const void *)interface->ifa_addr;
	const struct sockaddr_in *ipv4 = (const void *)interface->ifa_addr;

	if (ipv4 && ipv4->sin_family == AF_INET)
		return address_is_ipv4(address) && memcmp(&ipv4->sin_addr, address + 12, 4) == 0;
	return ipv6 && ipv6->sin6_family == AF_INET6 && memcmp(&ipv6->sin6_addr, address, 16) == 0;
}

bool address_is_admissible(const __u8 *address, const struct ifaddrs *interfaces)
{
	__u32 first = address_word(address, 0), ipv4 = address_word(address, 3);

	if (address_is_ipv4(address) ?
		    ipv4 >> 24 == 0 || ipv4 >> 24 == 127 || ipv4 >> 16 == 0xa9fe ||
			    IN_MULTICAST(ipv4) || ipv4 == INADDR_BROADCAST :
		    first == 0 || first >> 22 == 0xfe80 >> 6 || first >> 24 == 0xff)
		return false;
	for (; interfaces; interfaces = interfaces->ifa_next)
		if (interface_has(interfaces, address))
			return false;
	return !address_is_placeholder(address);
}

bool address_from_text(const char *text, __u8 *ret)
{
	address_make_ipv4(ret);
	return inet_pton(AF_INET, text, ret + 12) == 1 || inet_pton(AF_INET6, text, ret) == 1;
}
