/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/* The state of a flow (flow.h), and how it collects a host name, an address or a port. */
#pragma once

#include "shared/table.h"

enum flow_result {
	FLOW_MORE,
	FLOW_NAME,	 /* the flow has named a host, or with an empty name has failed to */
	FLOW_UNREADABLE, /* a server could take this for something other than Cordon would */
};

/* Each protocol's phases are in the order in which it passes them. */
enum flow_phase {
	FLOW_START,
	FLOW_OVER, /* no further byte can name a host */
	FLOW_SSL2,
	FLOW_RECORD_HEAD,
	FLOW_RECORD_BODY,
	FLOW_METHOD,
	FLOW_TARGET,
	FLOW_SCHEME,
	FLOW_AUTHORITY,
	FLOW_PATH,
	FLOW_FIELD_START,
	FLOW_FIELD_NAME,
	FLOW_FIELD_OTHER,
	FLOW_FIELD_HOST,
	FLOW_FIELD_LENGTH,
	FLOW_FIELD_CODING,
	FLOW_BODY,
	FLOW_CHUNK_SIZE,
	FLOW_CHUNK_EXTENSION,
	FLOW_CHUNK_END,
};

enum name_part {
	NAME_HOST,
	NAME_IPV6,
	NAME_AFTER_IPV6,
	NAME_PORT,
	NAME_BAD,
};

/* A host as a client writes it: a name, a dotted address or one in brackets, and maybe a port. */
struct flow_name {
	__u16 groups[8];
	__u16 last_groups[8]; /* those after "::", which end at the last element */
	__u32 ipv4;
	__u32 number; /* the octet or group under way */
	__u32 port;
	__u8 part;
	__u8 digits;
	__u8 separators;
	__u8 has_gap;
	__u8 has_letter;
	__u8 previous;
	__u8 length;
	__u8 is_target; /* a request line names it, as for a proxy, and then it has a port */
};

struct flow_hello {
	__u32 left; /* of the message */
	__u32 extension_length;
	__u32 number;
	__u16 extension;
	__u8 field;
	__u8 digits;
	__u8 has_name;
	__u8 has_early_data;
	__u8 count; /* of the hellos that are complete */
};

struct flow_request {
	__u64 word; /* the latest bytes in lower case, with the last one lowest */
	__u64 length;
	__u8 method;
	__u8 keyword; /* an offset in FLOW_KEYWORDS */
	__u8 digits;
	__u8 value_ended;
	__u8 after_return;
	__u8 has_path;
	__u8 has_version;
	__u8 has_host;
	__u8 has_length;
	__u8 is_chunked;
	__u8 is_bad;
};

/* A zeroed flow stands at the start of a connection. */
struct flow {
	__u64 skip; /* so many bytes of a body or a hello do not matter */
	__u32 record_left;
	__u8 record_type;
	__u8 position;
	__u8 phase;
	__u8 is_web; /* the port is 80 or 443, where what is nearly HTTP counts as HTTP */
	__u8 after_request;
	struct flow_hello hello;
	struct flow_request request;
	struct flow_name name;
	char text[256]; /* the name, in lower case */
};

MATCH_INLINE __u8 flow_lower(__u8 byte)
{
	return (__u8)(byte - 'A') < 26 ? byte | 0x20 : byte;
}

MATCH_INLINE bool flow_is_digit(__u8 byte)
{
	return (__u8)(byte - '0') < 10;
}

/* Returns 16 for any other byte. */
MATCH_INLINE __u32 flow_hex_value(__u8 byte)
{
	byte = flow_lower(byte);
	return flow_is_digit(byte) ? byte - '0' : (__u8)(byte - 'a') < 6 ? byte - 'a' + 10 : 16;
}

MATCH_INLINE void flow_name_start(struct flow *flow)
{
	flow->name = (struct flow_name){ 0 };
}

/* Servers read "010" as octal or as decimal, so a leading zero makes the host a name. */
MATCH_INLINE void name_take_octet(struct flow_name *name, __u8 byte)
{
	if (byte == '.' && name->digits && name->separators < 3) {
		name->ipv4 = name->ipv4 << 8 | name->number;
		name->separators++;
		name->number = name->digits = 0;
		return;
	}
	if (!flow_is_digit(byte) || (name->digits && !name->number))
		name->has_letter = true;
	name->number = name->number * 10 + (byte - '0');
	name->digits = 1;
	if (name->number > 255)
		name->has_letter = true;
}

MATCH_INLINE bool name_take_host(struct flow *flow, __u8 byte)
{
	struct flow_name *name = &flow->name;

	if (byte == ':' || (byte == '[' && !name->length)) {
		name->part = byte == ':' ? NAME_PORT : NAME_IPV6;
		return true;
	}
	if (name->length > NAME_MAX_BYTES || (byte == '.' && name->previous == '.') ||
	    !(flow_is_digit(byte) || (__u8)(byte - 'a') < 26 || byte == '-' || byte == '_' ||
	      (byte == '.' && name->length)))
		return false;
	name_take_octet(name, byte);
	flow->text[name->length++] = (char)byte;
	return true;
}

MATCH_INLINE bool name_take_group(struct flow_name *name, __u8 byte)
{
	if (flow_hex_value(byte) < 16) {
		name->number = name->number << 4 | flow_hex_value(byte);
		return ++name->digits <= 4;
	}
	if (byte != ':' && byte != ']')
		return false;
	if (name->digits && name->has_gap) {
		for (int i = 0; i < 7; i++)
			name->last_groups[i] = name->last_groups[i + 1];
		name->last_groups[7] = name->number;
	} else if (name->digits) {
		name->groups[name->separators & 7] = name->number;
	} else if (byte == ':' && name->previous == ':') {
		if (name->has_gap++)
			return false;
	}
	name->separators += name->digits != 0;
	name->number = name->digits = 0;
	if (byte == ']')
		name->part = NAME_AFTER_IPV6;
	name->has_letter = false;
	return name->separators + name->has_gap <= 8 &&
	       (byte == ':' || name->has_gap || name->separators == 8);
}

MATCH_INLINE void flow_name_take(struct flow *flow, __u8 byte)
{
	struct flow_name *name = &flow->name;
	bool is_good = false;

	byte = flow_lower(byte);
	if (name->part == NAME_HOST) {
		is_good = name_take_host(flow, byte);
	} else if (name->part == NAME_IPV6) {
		is_good = name_take_group(name, byte);
	} else if (name->part == NAME_AFTER_IPV6) {
		is_good = byte == ':';
		name->part = NAME_PORT;
	} else if (name->part == NAME_PORT) {
		name->port = name->port * 10 + (byte - '0');
		is_good = flow_is_digit(byte) && name->port <= 0xffff;
	}
	name->previous = byte;
	if (!is_good)
		name->part = NAME_BAD;
}

MATCH_INLINE enum flow_result flow_name_end(struct flow *flow)
{
	struct flow_name *name = &flow->name;

	if (name->length && flow->text[(__u8)(name->length - 1)] == '.')
		name->length--;
	return name->part == NAME_BAD || name->part == NAME_IPV6 || name->length > NAME_MAX_BYTES ?
		       FLOW_UNREADABLE :
		       FLOW_NAME;
}

/* Whether the host is an address. If so, this stores it, with IPv4 as ::ffff:a.b.c.d. */
MATCH_INLINE bool flow_name_address(const struct flow *flow, struct destination *ret)
{
	const struct flow_name *name = &flow->name;
	__u16 *groups = (__u16 *)ret->address;
	__u32 ipv4 = name->ipv4 << 8 | name->number;

	if (name->length ? name->has_letter || name->separators != 3 || !name->digits :
			   !(name->separators | name->has_gap))
		return false;
	for (int i = 0; i < 8; i++)
		groups[i] = __builtin_bswap16(name->groups[i] | name->last_groups[i]);
	if (name->length) {
		groups[5] = 0xffff;
		groups[6] = __builtin_bswap16(ipv4 >> 16);
		groups[7] = __builtin_bswap16(ipv4);
	}
	return true;
}
