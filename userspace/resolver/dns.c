#include "resolver/dns.h"

#include <resolv.h>

#include "base/ipv4.h"
#include "base/strv.h"
#include "rules/name.h"

#define FLAG_RESPONSE 0x8000
#define FLAG_TRUNCATED 0x0200
#define FLAG_RECURSION_DESIRED 0x0100
#define FLAG_RECURSION_AVAILABLE 0x0080
#define POINTER 0xc000

#define EDNS_UDP_SIZE 1232
#define EDNS_RECORD_BYTES 11
#define SRV_FIXED_BYTES 6
#define ALIAS_FIXED_BYTES (NS_INT16SZ + NS_RRFIXEDSZ)
/* The header, the question and the aliases. */
#define HEAD_MAX_BYTES (NS_HFIXEDSZ + (1 + DNS_MAX_ALIASES) * (ALIAS_FIXED_BYTES + NS_MAXCDNAME))
/* Clients ask again after this long, and so keep their addresses among the recently used. */
#define MAX_TTL 300

/* libresolv escapes odd bytes with a backslash, which no canonical name has. */
static bool name_set(struct dns_name *name, const char *text)
{
	if (strlen(text) < sizeof(name->text)) {
		memcpy(name->text, text, strlen(text) + 1);
		if (name_canonicalise(name->text))
			return true;
	}
	name->text[0] = '\0';
	return false;
}

int dns_parse_query(const uint8_t *message, size_t length, struct dns_question *ret)
{
	ns_msg parsed;
	ns_rr record;
	int size;

	*ret = (struct dns_question){ 0 };
	if (length < NS_HFIXEDSZ || length > NS_MAXMSG || (ns_get16(message + 2) & FLAG_RESPONSE))
		return -1;
	ret->id = ns_get16(message);
	ret->recursion_desired = ns_get16(message + 2) & FLAG_RECURSION_DESIRED;
	if (ns_initparse(message, (int)length, &parsed) < 0 || ns_msg_count(parsed, ns_s_qd) != 1 ||
	    ns_parserr(&parsed, ns_s_qd, 0, &record) < 0)
		return ns_r_formerr;

	size = dn_comp(ns_rr_name(record), ret->wire, NS_MAXCDNAME, NULL, NULL);
	if (size < 0)
		return ns_r_formerr;
	ret->type = ns_rr_type(record);
	ns_put16(ret->type, ret->wire + size);
	ns_put16(ns_rr_class(record), ret->wire + size + NS_INT16SZ);
	ret->wire_length = size + NS_QFIXEDSZ;
	if (ns_msg_getflag(parsed, ns_f_opcode) != ns_o_query || ns_rr_class(record) != ns_c_in)
		return ns_r_notimpl;
	name_set(&ret->name, ns_rr_name(record));

	for (int i = 0; i < ns_msg_count(parsed, ns_s_ar); i++)
		if (ns_parserr(&parsed, ns_s_ar, i, &record) == 0 && ns_rr_type(record) == ns_t_opt)
			ret->udp_size = ns_rr_class(record) ?: 1;
	return *ret->name.text ? ns_r_noerror : ns_r_nxdomain;
}

static bool record_is_for(const ns_rr *record, const struct dns_name *name, uint16_t type)
{
	struct dns_name owner;

	return record->type == type && record->rr_class == ns_c_in &&
	       name_set(&owner, record->name) && streq(owner.text, name->text);
}

/* The name that ends a record's data. */
static bool record_read_name(const ns_msg *parsed, const ns_rr *record, size_t offset, char *text)
{
	return record->rdlength > offset &&
	       dn_expand(ns_msg_base(*parsed), ns_msg_end(*parsed), record->rdata + offset, text,
			 NS_MAXDNAME) == (int)(record->rdlength - offset);
}

static bool record_read(const ns_msg *parsed, const ns_rr *record, struct buf *out)
{
	uint8_t target[NS_MAXCDNAME];
	char text[NS_MAXDNAME];
	size_t at = 0;
	int size;

	if (record->type == ns_t_srv || record->type == ns_t_cname) {
		at = record->type == ns_t_srv ? SRV_FIXED_BYTES : 0;
		if (!record_read_name(parsed, record, at, text) ||
		    (size = dn_comp(text, target, sizeof(target), NULL, NULL)) < 0)
			return false;
		buf_add(out, record->rdata, at);
		buf_add(out, target, size);
		return true;
	}
	while (record->type == ns_t_txt && at < record->rdlength)
		at += 1 + record->rdata[at];
	if (record->type == ns_t_a || record->type == ns_t_aaaa)
		at = record->type == ns_t_a ? NS_INADDRSZ : NS_IN6ADDRSZ;
	if (!at || record->rdlength != at)
		return false;
	buf_add(out, record->rdata, record->rdlength);
	return true;
}

/* Returns 1 if name had an alias and now is that, 0 if it has none, or -EBADMSG. */
static int alias_follow(ns_msg *parsed, struct dns_name *name, struct dns_answer *answer)
{
	char text[NS_MAXDNAME];
	ns_rr record;

	for (int i = 0; i < ns_msg_count(*parsed, ns_s_an); i++) {
		if (ns_parserr(parsed, ns_s_an, i, &record) < 0)
			return -EBADMSG;
		if (!record_is_for(&record, name, ns_t_cname))
			continue;
		answer->ttl = MIN(answer->ttl, record.ttl);
		if (!record_read_name(parsed, &record, 0, text) || !name_set(name, text) ||
		    answer->aliases.count == DNS_MAX_ALIASES)
			return -EBADMSG;
		strv_add(&answer->aliases, name->text);
		return 1;
	}
	return 0;
}

int dns_parse_answer(const uint8_t *message, size_t length, uint16_t type, struct dns_name *name,
		     struct dns_answer *answer)
{
	int aliases = 0, r = 0;
	ns_msg parsed;
	ns_rr record;

	if (length > NS_MAXMSG || ns_initparse(message, (int)length, &parsed) < 0)
		return -EBADMSG;
	answer->code = ns_msg_getflag(parsed, ns_f_rcode);
	if (!answer->aliases.count)
		answer->ttl = MAX_TTL;
	while (type != ns_t_cname && (r = alias_follow(&parsed, name, answer)) > 0)
		aliases++;
	if (r < 0)
		return r;

	/* Records for any other name are ignored, so an answer cannot smuggle an address in. */
	for (int i = 0;
	     i < ns_msg_count(parsed, ns_s_an) && answer->records.count < DNS_MAX_RECORDS; i++) {
		struct buf data = { 0 };

		if (ns_parserr(&parsed, ns_s_an, i, &record) < 0)
			return -EBADMSG;
		if (!record_is_for(&record, name, type))
			continue;
		if (!record_read(&parsed, &record, &data))
			return -EBADMSG;
		answer->ttl = MIN(answer->ttl, record.ttl);
		vec_push(&answer->records, data);
	}
	return aliases;
}

void dns_answer_add_address(struct dns_answer *answer, uint16_t type, const uint8_t *address)
{
	size_t skipped = address_is_ipv4(address) ? IPV4_OFFSET : 0;
	struct buf data = { 0 };

	if (type != (skipped ? ns_t_a : ns_t_aaaa))
		return;
	buf_add(&data, address + skipped, NS_IN6ADDRSZ - skipped);
	vec_push(&answer->records, data);
}

void dns_answer_add_name(struct dns_answer *answer, const char *name)
{
	uint8_t wire[NS_MAXCDNAME];
	int size = dn_comp(name, wire, sizeof(wire), NULL, NULL);
	struct buf data = { 0 };

	if (size < 0)
		return;
	buf_add(&data, wire, size);
	vec_push(&answer->records, data);
}

void dns_record_address(const struct buf *record, uint8_t *ret)
{
	address_make_ipv4(ret);
	memcpy(ret + NS_IN6ADDRSZ - record->count, record->at, record->count);
}

void dns_answer_clear(struct dns_answer *answer)
{
	vec_foreach(record, &answer->records)
		buf_clear(record);
	vec_clear(&answer->records);
	strv_clear(&answer->aliases);
}

static void add_numbers(struct buf *out, const uint16_t *numbers, size_t count)
{
	for (size_t i = 0; i < count; i++)
		buf_add(out, &(uint16_t){ htons(numbers[i]) }, sizeof(uint16_t));
}

#define ADD_NUMBERS(out, ...)                               \
	add_numbers(out, (const uint16_t[]){ __VA_ARGS__ }, \
		    ARRAY_SIZE(((const uint16_t[]){ __VA_ARGS__ })))

/*
 * Writes the aliases as records that follow the question. Their names are compressed, so that what
 * came from upstream in one datagram also leaves in one. Returns a pointer to the last name.
 */
static uint16_t aliases_write(const struct dns_question *question, const struct dns_answer *answer,
			      struct buf *out)
{
	uint8_t head[HEAD_MAX_BYTES] = { 0 };
	uint8_t *names[DNS_MAX_ALIASES + 3] = { head, head + NS_HFIXEDSZ };
	uint8_t *at = mempcpy(head + NS_HFIXEDSZ, question->wire, question->wire_length);
	uint16_t owner = POINTER | NS_HFIXEDSZ;

	vec_foreach(alias, &answer->aliases) {
		uint8_t *target = at + ALIAS_FIXED_BYTES;
		/* A canonical name always fits. */
		int size = dn_comp(*alias, target, NS_MAXCDNAME, names, names + ARRAY_SIZE(names));

		ADD_NUMBERS(out, owner, ns_t_cname, ns_c_in, answer->ttl >> 16, answer->ttl, size);
		buf_add(out, target, size);
		/* Some clients follow no pointer that leads straight to another. */
		owner = *target >= NS_CMPRSFLGS ? ns_get16(target) : POINTER | (target - head);
		at = target + size;
	}
	return owner;
}

void dns_build_reply(const struct dns_question *question, const struct dns_answer *answer, bool udp,
		     struct buf *out)
{
	size_t limit = udp ? MIN(MAX(question->udp_size, NS_PACKETSZ), EDNS_UDP_SIZE) : NS_MAXMSG;
	size_t size = NS_HFIXEDSZ + question->wire_length + EDNS_RECORD_BYTES,
	       count = answer->records.count;
	uint16_t flags = FLAG_RESPONSE | FLAG_RECURSION_AVAILABLE | answer->code, owner;
	_cleanup_(buf_clear) struct buf aliases = { 0 };

	/*
	 * A client that got aliases and no record would look the last alias up itself. No rule may
	 * cover that name, and its placeholder would then stand beside the other family's
	 * addresses.
	 */
	owner = count ? aliases_write(question, answer, &aliases) : 0;
	size += aliases.count;
	vec_foreach(record, &answer->records)
		size += NS_INT16SZ + NS_RRFIXEDSZ + record->count;
	if (size > limit) {
		flags |= FLAG_TRUNCATED;
		count = 0;
	}
	if (question->recursion_desired)
		flags |= FLAG_RECURSION_DESIRED;

	ADD_NUMBERS(out, question->id, flags, question->wire_length != 0,
		    count ? answer->aliases.count + count : 0, 0, question->udp_size != 0);
	buf_add(out, question->wire, question->wire_length);
	if (count)
		buf_add(out, aliases.at, aliases.count);
	for (size_t i = 0; i < count; i++) {
		const struct buf *record = &answer->records.at[i];

		ADD_NUMBERS(out, owner, question->type, ns_c_in, answer->ttl >> 16, answer->ttl,
			    record->count);
		buf_add(out, record->at, record->count);
	}
	if (question->udp_size) {
		buf_add_char(out, '\0');
		ADD_NUMBERS(out, ns_t_opt, EDNS_UDP_SIZE, 0, 0, 0);
	}
}
