#include <arpa/inet.h>
#include <resolv.h>

#include "resolver/question.h"
#include "support/rows.h"

static const struct question_case {
	const char *name, *asked, *outcome;
	uint16_t type;
	bool default_allows;
} cases[] = {
#define ROW(name, asked, type, outcome)                  \
	{                                                \
		name, asked, outcome, ns_t_##type, false \
	}
#define OPEN_ROW(name, asked, type, outcome)            \
	{                                               \
		name, asked, outcome, ns_t_##type, true \
	}
	ROW("allowed", "good.test", a, "upstream good.test"),
	ROW("allowed text", "good.test", txt, "upstream good.test"),
	ROW("another type", "good.test", mx, "empty"),
	ROW("unlisted", "other.test", a, "refuse other.test 240.64.0.1"),
	ROW("unlisted IPv6", "other.test", aaaa, "refuse other.test 100::f040:1"),
	ROW("unlisted text", "other.test", txt, "refuse other.test empty"),
	ROW("an alias", "good.test", cname, "upstream good.test"),
	ROW("reverse", "2.2.0.192.in-addr.arpa", ptr, "reverse ::ffff:192.0.2.2 good.test"),
	ROW("reverse, not given", "3.2.0.192.in-addr.arpa", ptr,
	    "reverse ::ffff:192.0.2.3 nxdomain"),
	ROW("reverse IPv6",
	    "2.a.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.0.8.b.d.0.1.0.0.2.ip6.arpa", ptr,
	    "reverse 2001:db8::a2 nxdomain"),
	ROW("reverse loopback", "1.0.0.127.in-addr.arpa", ptr, "localhost"),
	ROW("reverse of a network", "2.0.192.in-addr.arpa", ptr, "nxdomain"),
	ROW("reverse of an IPv6 network", "8.b.d.0.1.0.0.2.ip6.arpa", ptr, "nxdomain"),
	ROW("reverse of no address", "256.2.0.192.in-addr.arpa", ptr, "nxdomain"),
	ROW("reverse elsewhere", "2.2.0.192.in-addr.arpa.good.test", ptr, "nxdomain"),
	OPEN_ROW("reverse by default", "good.test", ptr, "nxdomain"),
	ROW("localhost", "localhost", a, "127.0.0.1"),
	ROW("below localhost", "a.localhost", aaaa, "::1"),
	ROW("in the hosts file", "listed.test", a, "admit listed.test 192.0.2.2"),
	ROW("the other family there", "listed.test", aaaa, "admit listed.test empty"),
	ROW("a service", "_db._tcp.good.test", srv, "upstream good.test"),
	ROW("a service's address", "_db._tcp.good.test", a, "refuse _db._tcp.good.test 240.64.0.1"),
	ROW("a long service", "_0123456789abcdef._tcp.good.test", srv,
	    "refuse _0123456789abcdef._tcp.good.test empty"),
	ROW("a denied service", "_no._tcp.good.test", srv, "refuse _no._tcp.good.test empty"),
	ROW("before the allowed domain", "web.one.test", a, "nxdomain"),
	ROW("an allowed name and a domain", "good.test.one.test", a, "nxdomain"),
	ROW("allowed in no domain", "x.one.test", a, "refuse x.one.test 240.64.0.1"),
	ROW("a bare host", "db.one.test", a, "upstream db"),
	ROW("a bare host elsewhere", "db.three.test", a, "refuse db.three.test 240.64.0.1"),
	ROW("a bare host, denied in full", "db.two.test", a, "refuse db.two.test 240.64.0.1"),
	OPEN_ROW("by default", "x.one.test", a, "upstream x.one.test"),
	OPEN_ROW("denied", "evil.test", a, "refuse evil.test 240.64.0.1"),
	OPEN_ROW("a denied bare host", "evil.two.test", a, "refuse evil 240.64.0.1"),
};

static char *allowed_names[] = { "good.test", "listed.test", "web.two.test", "db" };
static char *denied_names[] = { "evil", "evil.test", "db.two.test", "_no._tcp.good.test" };
static char *domains[] = { "one.test", "two.test" };

#define STRV_OF(array) (&(const struct strv){ .at = (array), .count = ARRAY_SIZE(array) })

static bool default_allows;
static struct buf outcome;

static void fake_call(struct lookup *lookup)
{
	if (lookup->call == LOOKUP_JUDGE) {
		bool listed = strv_contains(STRV_OF(allowed_names), lookup->name);

		lookup->has_rule = listed || strv_contains(STRV_OF(denied_names), lookup->name);
		lookup->allowed = lookup->has_rule ? listed : default_allows;
		lookup->address_count = streq(lookup->name, "listed.test");
		inet_pton(AF_INET6, "::ffff:192.0.2.2", lookup->addresses[0]);
	} else if (lookup->call == LOOKUP_REFUSE) {
		buf_addf(&outcome, "refuse %s ", lookup->name);
		inet_pton(AF_INET6, "::ffff:240.64.0.1", lookup->addresses[0]);
		inet_pton(AF_INET6, "100::240.64.0.1", lookup->addresses[1]);
		lookup->address_count = 2;
	} else if (lookup->call == LOOKUP_REVERSE) {
		char text[INET6_ADDRSTRLEN];

		inet_ntop(AF_INET6, lookup->addresses[0], text, sizeof(text));
		buf_addf(&outcome, "reverse %s ", text);
		lookup->allowed = streq(text, "::ffff:192.0.2.2");
		snprintf(lookup->name, sizeof(lookup->name), "good.test");
	} else {
		buf_addf(&outcome, "admit %s ", lookup->name);
	}
}

static void test_plan(void **state)
{
	const struct question_case *row = *state;
	_cleanup_(dns_answer_clear) struct dns_answer answer = { 0 };
	struct dns_question question = { .type = row->type };
	struct lookup lookup = { 0 };
	char text[INET6_ADDRSTRLEN];

	buf_clear(&outcome);
	default_allows = row->default_allows;
	snprintf(question.name.text, sizeof(question.name.text), "%s", row->asked);
	if (question_plan(&question, STRV_OF(domains), fake_call, &lookup, &answer))
		buf_addf(&outcome, "upstream %s", lookup.name);
	else if (!answer.records.count)
		buf_add_str(&outcome, answer.code == ns_r_nxdomain ? "nxdomain" : "empty");
	vec_foreach(record, &answer.records) {
		if (row->type == ns_t_ptr)
			ns_name_ntop((const uint8_t *)record->at, text, sizeof(text));
		else
			inet_ntop(record->count == NS_INADDRSZ ? AF_INET : AF_INET6, record->at,
				  text, sizeof(text));
		buf_add_str(&outcome, text);
	}
	assert_string_equal(outcome.at, row->outcome);
}

int main(void)
{
	return rows_run(cases, test_plan);
}
