/*
 * DNS messages. Nothing is ever passed through: a query yields a name and a type, an answer yields
 * checked records, and every message that goes out is built anew from those.
 */
#pragma once

#include <arpa/nameser.h>

#include "base/buf.h"
#include "base/strv.h"
#include "shared/table.h"

#define DNS_MAX_RECORDS 64
#define DNS_MAX_ALIASES 12

struct dns_name {
	char text[NAME_MAX_BYTES + 2]; /* canonical (rules/name.h), or empty */
};

struct dns_question {
	uint16_t id;
	uint16_t type;
	uint16_t udp_size; /* 0 without EDNS */
	bool recursion_desired;
	struct dns_name name;
	/* The question as it came, since a client may vary the case and compare. */
	uint8_t wire[NS_MAXCDNAME + NS_QFIXEDSZ];
	size_t wire_length;
};

/* The data of records of the asked type, each as it goes on the wire. */
struct dns_answer {
	ns_rcode code;
	uint32_t ttl;
	/* The question's name leads through these, in order, to the last, which has the records. */
	struct strv aliases;
	VEC(struct buf) records;
};

/* Returns ns_r_noerror, another code to answer with, or -1 for what deserves no answer. */
int dns_parse_query(const uint8_t *message, size_t length, struct dns_question *ret);
/*
 * Follows aliases from name, which becomes the last of them, and adds them and its records. Returns
 * how many it followed, or -EBADMSG, also if the answer then has more than DNS_MAX_ALIASES.
 */
int dns_parse_answer(const uint8_t *message, size_t length, uint16_t type, struct dns_name *name,
		     struct dns_answer *answer);
/* Adds an address given as 16 bytes, if it is of the family that the type asks for. */
void dns_answer_add_address(struct dns_answer *answer, uint16_t type, const uint8_t *address);
/* Adds a record whose data is a name, such as one of type PTR. */
void dns_answer_add_name(struct dns_answer *answer, const char *name);
/* The reverse of dns_answer_add_address(), for a record of type A or AAAA. */
void dns_record_address(const struct buf *record, uint8_t *ret);
void dns_answer_clear(struct dns_answer *answer);
/* A reply that does not fit a datagram has no records and is marked as truncated. */
void dns_build_reply(const struct dns_question *question, const struct dns_answer *answer, bool udp,
		     struct buf *out);
