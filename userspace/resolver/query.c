#include "resolver/query.h"

#include <sys/socket.h>

#include "resolver/question.h"
#include "resolver/upstream.h"

#define PENDING_PER_SESSION 256
#define PENDING_IN_ALL 8192

struct query {
	query_reply_fn *reply;
	void *context;
	bool udp;
	struct dns_question question;
	struct lookup lookup;
	struct dns_name asked; /* the name, or an alias of it */
	struct dns_answer answer;
};

/* The queries that wait for a server. */
static VEC(struct query *) pending;

/* The resolver is of no use without its daemon, and the next daemon starts its own. */
static void daemon_call(struct lookup *lookup)
{
	if (TEMP_FAILURE_RETRY(send(RESOLVER_FD_DAEMON, lookup, sizeof(*lookup), MSG_NOSIGNAL)) !=
		    sizeof(*lookup) ||
	    TEMP_FAILURE_RETRY(recv(RESOLVER_FD_DAEMON, lookup, sizeof(*lookup), 0)) !=
		    sizeof(*lookup))
		exit(EXIT_SUCCESS);
}

__u64 query_identify(const struct destination *client)
{
	struct lookup lookup = { .call = LOOKUP_IDENTIFY, .client = *client };

	daemon_call(&lookup);
	return lookup.session;
}

static void query_finish(struct query *query)
{
	_cleanup_(buf_clear) struct buf reply = { 0 };

	dns_build_reply(&query->question, &query->answer, query->udp, &reply);
	query->reply(query->context, &reply);
	dns_answer_clear(&query->answer);
	free(query);
}

/* The kernel has to know the addresses before the client does. */
static bool query_admit(struct query *query)
{
	struct lookup *lookup = &query->lookup;

	if (!query->answer.records.count ||
	    (query->question.type != ns_t_a && query->question.type != ns_t_aaaa))
		return true;
	lookup->call = LOOKUP_ADMIT;
	lookup->address_count = 0;
	vec_foreach(record, &query->answer.records)
		dns_record_address(record, lookup->addresses[lookup->address_count++]);
	daemon_call(lookup);
	return lookup->allowed;
}

_Static_assert(DNS_MAX_RECORDS <= LOOKUP_MAX_ADDRESSES,
	       "every address of an answer can be admitted");

static void on_answer(void *context, const uint8_t *message, size_t length)
{
	struct query *query = context;
	struct dns_answer *answer = &query->answer;
	uint16_t type = query->question.type;
	int aliases =
		message ? dns_parse_answer(message, length, type, &query->asked, answer) : -EIO;

	/* A server may give an alias and leave the rest to the asker. */
	if (aliases > 0 && !answer->records.count && answer->code == ns_r_noerror) {
		upstream_ask(query->asked.text, type, on_answer, query);
		return;
	}
	if (aliases < 0 || !query_admit(query)) {
		dns_answer_clear(answer);
		answer->code = ns_r_servfail;
	}
	vec_forget(&pending, query);
	query_finish(query);
}

void query_start(__u64 session, bool udp, const uint8_t *message, size_t length,
		 query_reply_fn *reply, void *context)
{
	struct dns_question question;
	int code = dns_parse_query(message, length, &question);
	struct query *query;

	if (code < 0) {
		reply(context, NULL);
		return;
	}
	query = xcalloc(1, sizeof(*query));
	*query = (struct query){ reply, context, udp, question, .lookup.session = session };
	query->asked = question.name;
	query->answer.code = session ? code : ns_r_refused;

	if (query->answer.code == ns_r_noerror &&
	    question_plan(&question, upstream_refresh(), daemon_call, &query->lookup,
			  &query->answer)) {
		size_t own = 0;

		vec_foreach(other, &pending)
			own += (*other)->lookup.session == session;
		if (own < PENDING_PER_SESSION && pending.count < PENDING_IN_ALL) {
			vec_push(&pending, query);
			upstream_ask(question.name.text, question.type, on_answer, query);
			return;
		}
		query->answer.code = ns_r_servfail;
	}
	query_finish(query);
}
