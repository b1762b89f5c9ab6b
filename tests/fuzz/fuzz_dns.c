/* What the resolver parses: a message as a session's query, and as the answer to its question. */
#include <assert.h>
#include <resolv.h>

#include "base/cleanup.h"
#include "resolver/dns.h"
#include "rules/name.h"

#define RESPONSE_BIT 0x80

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_reply(const struct dns_question *question, const struct dns_answer *answer,
			bool udp)
{
	_cleanup_(dns_answer_clear) struct dns_answer again = { 0 };
	_cleanup_(buf_clear) struct buf reply = { 0 };
	struct dns_name name = question->name;
	const uint8_t *bytes;
	ns_msg parsed;

	dns_build_reply(question, answer, udp, &reply);
	bytes = (const uint8_t *)reply.at;
	assert(!udp || reply.count <= NS_PACKETSZ || reply.count <= question->udp_size);
	assert(ns_initparse(bytes, (int)reply.count, &parsed) == 0);
	assert(dns_parse_answer(bytes, reply.count, question->type, &name, &again) >= 0);
	assert(again.aliases.count == (again.records.count ? answer->aliases.count : 0));
	for (size_t i = 0; i < again.aliases.count; i++)
		assert(streq(again.aliases.at[i], answer->aliases.at[i]));
	assert(again.records.count ==
	       (ns_msg_getflag(parsed, ns_f_tc) ? 0 : answer->records.count));
	for (size_t i = 0; i < again.records.count; i++) {
		const struct buf *sent = &answer->records.at[i], *read = &again.records.at[i];

		assert(sent->count == read->count && !memcmp(sent->at, read->at, sent->count));
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	_cleanup_(dns_answer_clear) struct dns_answer answer = { 0 };
	_cleanup_(buf_clear) struct buf query = { 0 };
	struct dns_question question;
	struct dns_name name;
	int code;

	buf_add(&query, data, size);
	if (size > 2)
		query.at[2] &= ~RESPONSE_BIT;
	code = dns_parse_query((const uint8_t *)query.at, size, &question);
	if (code < 0)
		return 0;
	assert(code != ns_r_noerror || name_is_canonical(question.name.text));

	name = question.name;
	if (code != ns_r_noerror ||
	    dns_parse_answer(data, size, question.type, &name, &answer) < 0) {
		dns_answer_clear(&answer);
		answer.code = code ?: ns_r_servfail;
	}
	check_reply(&question, &answer, true);
	check_reply(&question, &answer, false);
	return 0;
}
