#include <arpa/inet.h>

#include "base/buf.h"
#include "config/patterns/address.h"
#include "support/rows.h"

static const struct address_case {
	const char *text, *expected;
} readings[] = {
	{ "192.0.2.1", "::ffff:192.0.2.1/128 0-65535 tu;" },
	{ "192.0.2.1:443", "::ffff:192.0.2.1/128 443-443 tu;" },
	{ "192.0.2.0/24", "::ffff:192.0.2.0/120 0-65535 tu;" },
	{ "192.0.2.0/24:80-90/tcp", "::ffff:192.0.2.0/120 80-90 t;" },
	{ "192.0.2.1/UDP", "::ffff:192.0.2.1/128 0-65535 u;" },
	{ "[2001:db8::1]:4433/udp", "2001:db8::1/128 4433-4433 u;" },
	{ "2001:db8::8888", "2001:db8::8888/128 0-65535 tu;" },
	{ "2001:db8::/32:443", "2001:db8::/32 443-443 tu;" },
	{ "[2001:db8::]/32:443", "2001:db8::/32 443-443 tu;" },
	{ "[2001:db8::/32]:443", "2001:db8::/32 443-443 tu;" },
	{ "[::ffff:192.0.2.1]:*", "::ffff:192.0.2.1/128 0-65535 tu;" },
	{ "localhost:5432", "::ffff:127.0.0.1/104 5432-5432 tu;::1/128 5432-5432 tu;" },
	{ "0.0.0.0:80", "::ffff:127.0.0.1/128 80-80 tu;" },
	{ "[::]:80", "::1/128 80-80 tu;" },
	{ "0.0.0.0/0", "::ffff:0.0.0.0/96 0-65535 tu;" },
	{ "::/0", "::/0 0-65535 tu;" },
};

static void test_reading(void **state)
{
	const struct address_case *row = *state;
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct address_ranges ranges;
	char host[INET6_ADDRSTRLEN];

	assert_int_equal(address_parse(row->text, &ranges, &(struct diag){ 0 }), 0);
	for (const struct address_range *at = ranges.at; at < ranges.at + ranges.count; at++)
		buf_addf(&text, "%s/%u %u-%u %s%s;",
			 inet_ntop(AF_INET6, at->address, host, sizeof(host)), at->prefix_bits,
			 at->first_port, at->last_port, at->tcp ? "t" : "", at->udp ? "u" : "");
	assert_string_equal(text.at, row->expected);
}

static const struct address_case errors[] = {
	{ "http://192.0.2.1", "not a URL" },
	{ "/run/x.sock", "'unix:'" },
	{ "*:443", "needs a name or an address" },
	{ "8080", "a port alone" },
	{ "192.0.2.256", "not an IP address" },
	{ "192.0.2.010", "not an IP address" },
	{ "192.0.2.*", "not an IP address" },
	{ "192.0.2.1/24", "beyond its prefix" },
	{ "192.0.2.0/33", "prefix length" },
	{ "192.0.2.1:65536", "bad port" },
	{ "192.0.2.1:90-80", "bad port" },
	{ "192.0.2.1:", "bad port" },
	{ "192.0.2.1:80/sctp", "protocol" },
	{ "::1:8080", "needs brackets" },
	{ "[::1", "malformed" },
	{ "[::1]80", "malformed" },
	{ "[fe80::1%eth0]", "not an IP address" },
};

static void test_error(void **state)
{
	const struct address_case *row = *state;
	_cleanup_(diag_clear) struct diag diag = { 0 };
	struct address_ranges ranges;

	assert_int_equal(address_parse(row->text, &ranges, &diag), -EINVAL);
	assert_contains(diag.message, row->expected);
	assert_non_null(diag.fix);
}

int main(void)
{
	return rows_run(readings, test_reading) + rows_run(errors, test_error);
}
