#include "config/patterns/proxy.h"
#include "relay/dial.h"
#include "rules/admissible.h"
#include "support/rows.h"

static const struct listed_case {
	const char *name, *list, *site;
	bool is_listed;
} lists[] = {
	{ "nothing", "", "a.example:443", false },
	{ "everything", "x, *", "a.example:443", true },
	{ "itself", "b.example A.Example.", "a.example:443", true },
	{ "below a name", "example", "a.example:443", true },
	{ "below a dot", ".example", "a.example:443", true },
	{ "below a star", "*.example", "a.example:443", true },
	{ "not within a label", "ample", "a.example:443", false },
	{ "a port", "a.example:443", "a.example:443", true },
	{ "another port", "a.example:80", "a.example:443", false },
	{ "an address", "192.0.2.1", "192.0.2.1:443", true },
	{ "not the end of an address", "2.1", "192.0.2.1:443", false },
	{ "a network", "10.0.0.0/9", "10.127.0.1:443", true },
	{ "beyond a network", "10.0.0.0/9", "10.128.0.1:443", false },
	{ "bare IPv6", "2001:db8::1", "[2001:DB8:0::1]:443", true },
	{ "an IPv6 network", "2001:db8::/32", "[2001:db8::1]:443", true },
	{ "all of IPv6 is no IPv4", "::/0", "192.0.2.1:443", false },
};

static void test_listed(void **state)
{
	const struct listed_case *row = *state;
	struct site site = { 0 };

	assert_int_equal(site_parse(row->site, strlen(row->site), &site), 0);
	assert_int_equal(site_is_listed(&site, row->list), row->is_listed);
}

static const char *const odd_addresses[] = { "167772161:22",	  "0xa.0.0.1:22", "127.1:1",
					     "010.0.0.1:1",	  "0.0.0.0:1",	  "[::]:1",
					     "[::ffff:0.0.0.0]:1" };

static void test_odd_address(void **state)
{
	const char *text = *(const char **)*state;

	assert_int_equal(site_parse(text, strlen(text), &(struct site){ 0 }), -EINVAL);
}

static const struct proxy_case {
	const char *url;
	int result;
	const char *host;
	unsigned int port;
	const char *login;
} proxies[] = {
	{ "Proxy.Example:3128", 0, "proxy.example", 3128, NULL },
	{ "HTTP://proxy/", 0, "proxy", 80, NULL },
	{ "https://me@[2001:db8::1]", 0, "2001:db8::1", 443, "me:" },
	{ "http://dom%5Cme:a%40b@localhost:1/", 0, "localhost", 1, "dom\\me:a@b" },
	{ "http://me:a@b/c@proxy:1", 0, "proxy", 1, "me:a@b/c" },
	{ "socks5h://proxy", -EPROTONOSUPPORT, "proxy", 1080, NULL },
	{ "http://proxy:1-2", -EINVAL, NULL, 0, NULL },
	{ "http://", -EINVAL, NULL, 0, NULL },
};

static void test_proxy(void **state)
{
	const struct proxy_case *row = *state;
	_cleanup_(proxy_clear) struct proxy proxy = { 0 };

	assert_int_equal(proxy_parse("A", row->url, &proxy), row->result);
	assert_string_equal(proxy.host ?: "", row->host ?: "");
	assert_int_equal(proxy.port, row->port);
	assert_string_equal(proxy.login ?: "", row->login ?: "");
}

static const struct passage_case {
	const char *name, *own[7], *shared[2], *kept[2];
} passages[] = {
	{ "public", { "198.51.100.1" }, { "198.51.100.2" }, { "198.51.100.1" } },
	{ "shared comes first",
	  { "198.51.100.1", "198.51.100.2" },
	  { "198.51.100.2" },
	  { "198.51.100.2" } },
	{ "private and shared", { "10.9.8.7" }, { "10.9.8.7" }, { "10.9.8.7" } },
	{ "private",
	  { "10.9.8.7", "172.31.8.7", "192.168.8.7", "100.100.100.200", "198.19.8.7",
	    "fd00:ec2::254" },
	  { "10.9.8.6" },
	  { NULL } },
	{ "never loopback", { "127.0.0.1", "::1" }, { "127.0.0.1" }, { NULL } },
	{ "never link-local", { "169.254.8.7" }, { "169.254.8.7" }, { NULL } },
};

static void add_all(struct addresses *out, const char *const *texts)
{
	for (; *texts; texts++) {
		vec_push(out, in6addr_any);
		assert_true(address_from_text(*texts, vec_last(out).s6_addr));
	}
}

static void test_passage(void **state)
{
	const struct passage_case *row = *state;
	_cleanup_(addresses_clear) struct addresses own = { 0 }, shared = { 0 }, kept = { 0 };

	add_all(&own, row->own);
	add_all(&shared, row->shared);
	add_all(&kept, row->kept);
	dial_keep_passable(&own, &shared);
	assert_int_equal(own.count, kept.count);
	assert_memory_equal(own.at, kept.at, kept.count * sizeof(*kept.at));
}

int main(void)
{
	return rows_run(lists, test_listed) + rows_run(odd_addresses, test_odd_address) +
	       rows_run(proxies, test_proxy) + rows_run(passages, test_passage);
}
