#include "resolver/question.h"

#include <netinet/in.h>

#include "base/ipv4.h"
#include "resolver/reverse.h"

#define LOCAL_TTL 5

/* The length of what name has in front of the domain, or 0. */
static size_t name_within(const char *name, const char *domain)
{
	size_t length = strlen(name), suffix = strlen(domain);

	if (length <= suffix + 1 || name[length - suffix - 1] != '.' ||
	    !streq(name + length - suffix, domain))
		return 0;
	return length - suffix - 1;
}

_printf_(3, 4) static bool name_allowed(daemon_call_fn *call, struct lookup *lookup,
					const char *format, ...)
{
	va_list args;
	int length;

	va_start(args, format);
	length = vsnprintf(lookup->name, sizeof(lookup->name), format, args);
	va_end(args);
	if (length > NAME_MAX_BYTES)
		return false;
	lookup->call = LOOKUP_JUDGE;
	call(lookup);
	return lookup->allowed;
}

/* The host in "_service._tcp.host", or NULL. The service is short, to carry next to no data out. */
static const char *service_host(const char *name)
{
	size_t length = strcspn(name, ".");

	if (*name != '_' || length > 16)
		return NULL;
	return startswith(name + length, "._tcp.") ?: startswith(name + length, "._udp.");
}

static void answer_with_addresses(const struct lookup *lookup, uint16_t type,
				  struct dns_answer *answer)
{
	for (size_t i = 0; i < lookup->address_count && i < LOOKUP_MAX_ADDRESSES; i++)
		dns_answer_add_address(answer, type, lookup->addresses[i]);
}

/*
 * A client tries each search domain in turn, and stops at the first name that has an address. A
 * placeholder must not stop it short of a name that is allowed.
 */
static bool search_must_go_on(const char *name, const struct strv *search, daemon_call_fn *call,
			      struct lookup *lookup)
{
	vec_foreach(domain, search) {
		int base = (int)name_within(name, *domain);

		if (!base)
			continue;
		if (name_allowed(call, lookup, "%.*s", base, name))
			return true;
		vec_foreach(other, search)
			if (other > domain &&
			    name_allowed(call, lookup, "%.*s.%s", base, name, *other))
				return true;
	}
	return false;
}

/* True if the name is a host in a search domain and a rule names the bare host. Sets lookup. */
static bool search_finds_rule(const char *name, const struct strv *search, daemon_call_fn *call,
			      struct lookup *lookup)
{
	const char *dot = strchr(name, '.');
	struct lookup bare = *lookup;

	if (!dot || !strv_contains(search, dot + 1))
		return false;
	name_allowed(call, &bare, "%.*s", (int)(dot - name), name);
	if (bare.has_rule)
		*lookup = bare;
	return bare.has_rule;
}

/* A client sends the name as the user has written it, and the rule may have the other spelling. */
static void note_other_spelling(const char *asked, const char *judged, const struct strv *search,
				struct lookup *lookup)
{
	size_t length = streq(asked, judged) ? 0 : strlen(asked);

	vec_foreach(domain, search)
		length = length ?: name_within(asked, *domain);
	snprintf(lookup->other, sizeof(lookup->other), "%.*s", (int)length, asked);
}

/* An address is 4 or 16 bytes of the session's choice, so no reverse lookup goes upstream. */
static void answer_in_reverse(const char *name, daemon_call_fn *call, struct lookup *lookup,
			      struct dns_answer *answer)
{
	uint8_t *address = lookup->addresses[0];

	answer->code = ns_r_nxdomain;
	if (!reverse_name_to_address(name, address))
		return;
	if (memcmp(address, ipv4_loopback, NS_IN6ADDRSZ) == 0 ||
	    memcmp(address, &in6addr_loopback, NS_IN6ADDRSZ) == 0) {
		dns_answer_add_name(answer, "localhost");
	} else {
		lookup->call = LOOKUP_REVERSE;
		call(lookup);
		if (lookup->allowed)
			dns_answer_add_name(answer, lookup->name);
	}
	if (answer->records.count)
		answer->code = ns_r_noerror;
}

bool question_plan(const struct dns_question *question, const struct strv *search,
		   daemon_call_fn *call, struct lookup *lookup, struct dns_answer *answer)
{
	const char *name = question->name.text;
	uint16_t type = question->type;
	const char *host = type == ns_t_srv ? service_host(name) : NULL;
	bool address = type == ns_t_a || type == ns_t_aaaa, allowed, go_on = false;
	struct dns_name bare;

	*answer = (struct dns_answer){ .code = ns_r_noerror, .ttl = LOCAL_TTL };
	if (type == ns_t_ptr) {
		answer_in_reverse(name, call, lookup, answer);
		return false;
	}
	if (streq(name, "localhost") || name_within(name, "localhost")) {
		dns_answer_add_address(answer, type, ipv4_loopback);
		dns_answer_add_address(answer, type, in6addr_loopback.s6_addr);
		return false;
	}

	allowed = name_allowed(call, lookup, "%s", name);
	if (address && lookup->address_count) {
		answer_with_addresses(lookup, type, answer);
		lookup->call = LOOKUP_ADMIT;
		call(lookup);
		return false;
	}
	/* A name that a rule covers has that verdict, whatever else it could be read as. */
	if (!lookup->has_rule && search_finds_rule(name, search, call, lookup)) {
		allowed = lookup->allowed;
		name = memcpy(bare.text, lookup->name, sizeof(bare.text));
	} else if (!lookup->has_rule && !allowed) {
		allowed = host && name_allowed(call, lookup, "%s", host);
		go_on = !allowed && search_must_go_on(name, search, call, lookup);
	}
	note_other_spelling(question->name.text, name, search, lookup);
	if (allowed && (address || type == ns_t_srv || type == ns_t_txt || type == ns_t_cname))
		return true;

	if (go_on) {
		answer->code = ns_r_nxdomain;
	} else if (!allowed) {
		snprintf(lookup->name, sizeof(lookup->name), "%s", name);
		lookup->call = LOOKUP_REFUSE;
		call(lookup);
		answer_with_addresses(lookup, type, answer);
	}
	return false;
}
