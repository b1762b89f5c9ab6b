#include <resolv.h>

#include "resolver/dns.h"
#include "support/rows.h"

#define BYTES(text) (const uint8_t *)(text), sizeof(text) - 1

#define HEADER(flags, questions, answers, additions) \
	"\0\7" flags "\0" questions "\0" answers "\0\0\0" additions
#define ASKING HEADER("\1\0", "\1", "\0", "\0")
#define NAME "\4Good\4test\0"
#define IN(type) "\0" type "\0\1"
#define ANSWER(count) HEADER("\201\200", "\1", count, "\0") NAME IN("\1")
#define ASKED "\300\14"
#define RECORD(owner, type, length, data) owner IN(type) "\0\0\0\74\0" length data
#define ADDRESS(owner) RECORD(owner, "\1", "\4", "\300\0\2\2")

static const struct query_case {
	const char *name;
	const uint8_t *message;
	size_t length;
	int code;
	const char *asked;
} queries[] = {
	{ "plain", BYTES(ASKING NAME IN("\1")), ns_r_noerror, "good.test" },
	{ "short", BYTES("\0\7\1"), -1, "" },
	{ "a response", BYTES(ANSWER("\0")), -1, "" },
	{ "cut", BYTES(ASKING NAME), ns_r_formerr, "" },
	{ "bytes after it", BYTES(ASKING NAME IN("\1") "x"), ns_r_formerr, "" },
	{ "a pointer to itself", BYTES(ASKING ASKED IN("\1")), ns_r_formerr, "" },
	{ "two questions", BYTES(HEADER("\1\0", "\2", "\0", "\0") NAME IN("\1") NAME IN("\1")),
	  ns_r_formerr, "" },
	{ "an update", BYTES(HEADER("\50\0", "\1", "\0", "\0") NAME IN("\1")), ns_r_notimpl, "" },
	{ "another class", BYTES(ASKING NAME "\0\1\0\3"), ns_r_notimpl, "" },
	{ "a dot in a label", BYTES(ASKING "\11good.test\0" IN("\1")), ns_r_nxdomain, "" },
	{ "a zero in a label", BYTES(ASKING "\4good\6test\0x\0" IN("\1")), ns_r_nxdomain, "" },
	{ "the root", BYTES(ASKING "\0" IN("\2")), ns_r_nxdomain, "" },
};

static void test_query(void **state)
{
	const struct query_case *row = *state;
	struct dns_question question;

	assert_int_equal(dns_parse_query(row->message, row->length, &question), row->code);
	assert_string_equal(question.name.text, row->asked);
}

static const struct answer_case {
	const char *name;
	const uint8_t *message;
	size_t length;
	uint16_t type;
	int result;
	size_t records;
} answers[] = {
	{ "two addresses", BYTES(ANSWER("\2") ADDRESS(ASKED) ADDRESS(NAME)), ns_t_a, 0, 2 },
	{ "another's address", BYTES(ANSWER("\1") ADDRESS("\1x\0")), ns_t_a, 0, 0 },
	{ "another type", BYTES(ANSWER("\1") ADDRESS(ASKED)), ns_t_aaaa, 0, 0 },
	{ "aliases out of order",
	  BYTES(ANSWER("\3") ADDRESS("\1y\0") RECORD("\1x\0", "\5", "\3", "\1y\0")
			RECORD(ASKED, "\5", "\3", "\1x\0")),
	  ns_t_a, 2, 1 },
	{ "an alias that was asked for", BYTES(ANSWER("\1") RECORD(ASKED, "\5", "\3", "\1x\0")),
	  ns_t_cname, 0, 1 },
	{ "a circle", BYTES(ANSWER("\1") RECORD(ASKED, "\5", "\2", ASKED)), ns_t_a, -EBADMSG, 0 },
	{ "a short address", BYTES(ANSWER("\1") RECORD(ASKED, "\1", "\1", "x")), ns_t_a, -EBADMSG,
	  0 },
	{ "a missing record", BYTES(ANSWER("\2") ADDRESS(ASKED)), ns_t_a, -EBADMSG, 0 },
	{ "text", BYTES(ANSWER("\1") RECORD(ASKED, "\20", "\4", "\1x\1y")), ns_t_txt, 0, 1 },
	{ "text that overruns", BYTES(ANSWER("\1") RECORD(ASKED, "\20", "\2", "\2x")), ns_t_txt,
	  -EBADMSG, 0 },
	{ "no text", BYTES(ANSWER("\1") RECORD(ASKED, "\20", "\0", "")), ns_t_txt, -EBADMSG, 0 },
	{ "a service", BYTES(ANSWER("\1") RECORD(ASKED, "\41", "\10", "\0\0\0\0\0\1" ASKED)),
	  ns_t_srv, 0, 1 },
	{ "a service with no host", BYTES(ANSWER("\1") RECORD(ASKED, "\41", "\6", "\0\0\0\0\0\1")),
	  ns_t_srv, -EBADMSG, 0 },
};

static void test_answer(void **state)
{
	const struct answer_case *row = *state;
	_cleanup_(dns_answer_clear) struct dns_answer answer = { 0 };
	struct dns_name name = { "good.test" };

	assert_int_equal(dns_parse_answer(row->message, row->length, row->type, &name, &answer),
			 row->result);
	assert_int_equal(answer.records.count, row->records);
	if (row->records)
		assert_int_equal(answer.ttl, 60);
}

#define PLAIN BYTES(ASKING NAME IN("\34"))
#define EDNS BYTES(HEADER("\1\0", "\1", "\0", "\1") NAME IN("\34") "\0\0\51\20\0\0\0\0\0\0\0")

static const struct reply_case {
	const char *name;
	const uint8_t *query;
	size_t length;
	int records;
	bool udp, truncated;
} replies[] = {
	{ "fits", PLAIN, 16, true, false },	{ "too large", PLAIN, 18, true, true },
	{ "with EDNS", EDNS, 42, true, false }, { "too large for EDNS", EDNS, 43, true, true },
	{ "by TCP", PLAIN, 64, false, false },
};

static void test_reply(void **state)
{
	const struct reply_case *row = *state;
	_cleanup_(dns_answer_clear) struct dns_answer answer = { 0 };
	_cleanup_(buf_clear) struct buf reply = { 0 };
	struct dns_question question;
	ns_msg parsed;

	assert_int_equal(dns_parse_query(row->query, row->length, &question), ns_r_noerror);
	for (int i = 0; i < row->records; i++)
		dns_answer_add_address(&answer, ns_t_aaaa, in6addr_loopback.s6_addr);
	dns_build_reply(&question, &answer, row->udp, &reply);

	assert_int_equal(ns_initparse((const uint8_t *)reply.at, (int)reply.count, &parsed), 0);
	assert_int_equal(ns_msg_id(parsed), 7);
	assert_int_equal(ns_msg_getflag(parsed, ns_f_tc), row->truncated);
	assert_int_equal(ns_msg_count(parsed, ns_s_an), row->truncated ? 0 : row->records);
	assert_memory_equal(reply.at + NS_HFIXEDSZ, NAME, sizeof(NAME) - 1);
}

#define ALIAS(owner, length, target) RECORD(owner, "\5", length, target)

/* The domain "test" is at offset 17, and the first record's data at 39. */
static const struct chain_case {
	const char *name;
	const uint8_t *upstream;
	size_t upstream_length;
	const uint8_t *reply;
	size_t reply_length;
} chains[] = {
	{ "in order, and compressed",
	  BYTES(ANSWER("\3") ADDRESS("\1y\0") ALIAS("\1x\4test\0", "\3", "\1y\0")
			ALIAS(ASKED, "\10", "\1x\4test\0")),
	  BYTES(ANSWER("\3") ALIAS(ASKED, "\4", "\1x\300\21") ALIAS("\300\47", "\3", "\1y\0")
			ADDRESS("\300\67")) },
	{ "an alias that ends the question",
	  BYTES(ANSWER("\2") ALIAS(ASKED, "\6", "\4test\0") ADDRESS("\4test\0")),
	  BYTES(ANSWER("\2") ALIAS(ASKED, "\2", "\300\21") ADDRESS("\300\21")) },
	{ "a stranger's alias", BYTES(ANSWER("\2") ALIAS("\1x\0", "\3", "\1y\0") ADDRESS(ASKED)),
	  BYTES(ANSWER("\1") ADDRESS(ASKED)) },
	{ "no record at the end", BYTES(ANSWER("\1") ALIAS(ASKED, "\3", "\1x\0")),
	  BYTES(ANSWER("\0")) },
};

static void test_chain(void **state)
{
	const struct chain_case *row = *state;
	_cleanup_(dns_answer_clear) struct dns_answer answer = { 0 };
	_cleanup_(buf_clear) struct buf reply = { 0 };
	struct dns_name name = { "good.test" };
	struct dns_question question;

	assert_int_equal(dns_parse_query(BYTES(ASKING NAME IN("\1")), &question), ns_r_noerror);
	assert_true(dns_parse_answer(row->upstream, row->upstream_length, ns_t_a, &name, &answer) >=
		    0);
	dns_build_reply(&question, &answer, true, &reply);
	assert_int_equal(reply.count, row->reply_length);
	assert_memory_equal(reply.at, row->reply, reply.count);
}

int main(void)
{
	return rows_run(queries, test_query) + rows_run(answers, test_answer) +
	       rows_run(replies, test_reply) + rows_run(chains, test_chain);
}
