#include <netinet/in.h>

#include "rules/admissible.h"
#include "support/rows.h"

static const struct address_case {
	const char *text;
	bool admissible, placeholder;
} cases[] = {
	{ "192.0.2.2", true, false },
	{ "10.0.0.1", true, false },
	{ "2001:db8::2", true, false },
	{ "fd00::1", true, false },
	{ "::ffff:192.0.2.2", true, false },
	{ "192.0.2.1", false, false },
	{ "::ffff:192.0.2.1", false, false },
	{ "2001:db8::1", false, false },
	{ "2001:db8::c000:201", true, false },
	{ "0.0.0.0", false, false },
	{ "0.1.2.3", false, false },
	{ "::", false, false },
	{ "127.255.0.1", false, false },
	{ "128.0.0.1", true, false },
	{ "::1", false, false },
	{ "::ffff:127.0.0.1", false, false },
	{ "::127.0.0.1", false, false },
	{ "169.254.7.2", false, false },
	{ "169.255.0.1", true, false },
	{ "fe80::2", false, false },
	{ "febf::2", false, false },
	{ "224.0.0.1", false, false },
	{ "255.255.255.255", false, false },
	{ "ff02::1", false, false },
	{ "240.64.0.0", false, true },
	{ "240.127.255.255", false, true },
	{ "240.128.0.0", true, false },
	{ "100::f040:1", false, true },
	{ "2001:db8::f040:1", true, false },
};

static void test_address(void **state)
{
	const struct address_case *row = *state;
	struct sockaddr_in ipv4 = { .sin_family = AF_INET, .sin_addr = { htonl(0xc0000201) } };
	struct sockaddr_in6 ipv6 = { .sin6_family = AF_INET6 };
	struct ifaddrs third = { .ifa_addr = (void *)&ipv6 };
	struct ifaddrs second = { .ifa_next = &third, .ifa_addr = (void *)&ipv4 };
	struct ifaddrs without_address = { .ifa_next = &second };
	__u8 address[16];

	assert_true(address_from_text("2001:db8::1", ipv6.sin6_addr.s6_addr));
	assert_true(address_from_text(row->text, address));
	assert_int_equal(address_is_admissible(address, &without_address), row->admissible);
	assert_int_equal(address_is_placeholder(address), row->placeholder);
}

static const struct placeholder_case {
	const char *ipv4, *ipv6;
	__u32 number;
} placeholders[] = {
	{ "240.64.0.0", "100::f040:0", 0 },
	{ "240.127.255.255", "100::f07f:ffff", UINT32_MAX },
};

static void test_placeholder(void **state)
{
	const struct placeholder_case *row = *state;
	__u8 made[2][16], expected[2][16];

	address_placeholders(row->number, made[0], made[1]);
	assert_true(address_from_text(row->ipv4, expected[0]));
	assert_true(address_from_text(row->ipv6, expected[1]));
	assert_memory_equal(made, expected, sizeof(made));
}

int main(void)
{
	return rows_run(cases, test_address) + rows_run(placeholders, test_placeholder);
}
