/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Finds the server's name in each ClientHello of a flow, however it is cut into records.
 *
 * An Encrypted Client Hello is judged by its outer name. Browsers add a decoy to every hello, which
 * by design cannot be told from a real one.
 */
#pragma once

#include "shared/flow_name.h"

#define TLS_CHANGE_CIPHER 20
#define TLS_HANDSHAKE 22
#define TLS_APPLICATION_DATA 23
#define TLS_RECORD_HEAD_BYTES 5
#define TLS_CLIENT_HELLO 1
#define TLS_VERSION_AND_RANDOM_BYTES 34
#define TLS_SERVER_NAME 0
#define TLS_EARLY_DATA 42

enum hello_field {
	HELLO_TYPE,
	HELLO_LENGTH,
	HELLO_SESSION,
	HELLO_CIPHERS,
	HELLO_COMPRESSION,
	HELLO_EXTENSIONS,
	HELLO_EXTENSION_TYPE,
	HELLO_EXTENSION_LENGTH,
	HELLO_NAMES,
	HELLO_NAME_TYPE,
	HELLO_NAME_LENGTH,
	HELLO_NAME,
};

/* The width in bytes of each field before HELLO_NAME, with a digit for each, the first lowest. */
#define HELLO_WIDTHS 0x21222212131ULL

MATCH_INLINE bool tls_is_record_type(__u8 byte)
{
	return byte >= TLS_CHANGE_CIPHER && byte <= TLS_APPLICATION_DATA;
}

/* A list of names must have exactly one, and fill its extension. Servers differ on any other. */
MATCH_INLINE bool hello_take_number(struct flow *flow, __u32 number)
{
	struct flow_hello *hello = &flow->hello;

	switch (hello->field++) {
	case HELLO_LENGTH:
		hello->left = number;
		flow->skip = TLS_VERSION_AND_RANDOM_BYTES;
		return true;
	case HELLO_EXTENSIONS:
		return number == hello->left;
	case HELLO_EXTENSION_TYPE:
		hello->extension = number;
		hello->has_early_data |= number == TLS_EARLY_DATA;
		return true;
	case HELLO_EXTENSION_LENGTH:
		hello->extension_length = number;
		if (hello->extension == TLS_SERVER_NAME)
			return true;
		hello->field = HELLO_EXTENSION_TYPE;
		flow->skip = number;
		return true;
	case HELLO_NAMES:
		return number + 2 == hello->extension_length;
	case HELLO_NAME_TYPE:
		return !number;
	case HELLO_NAME_LENGTH:
		hello->extension_length -= 5;
		flow_name_start(flow);
		return number && number == hello->extension_length;
	default:
		flow->skip = number;
		return true;
	}
}

MATCH_INLINE enum flow_result hello_take_field(struct flow *flow, __u8 byte)
{
	struct flow_hello *hello = &flow->hello;
	__u32 number = hello->number << 8 | byte;

	if (flow->skip) {
		flow->skip--;
		return FLOW_MORE;
	}
	if (hello->field == HELLO_NAME) {
		flow_name_take(flow, byte);
		if (--hello->extension_length)
			return FLOW_MORE;
		hello->field = HELLO_EXTENSION_TYPE;
		hello->has_name = true;
		return flow->name.part == NAME_HOST ? flow_name_end(flow) : FLOW_UNREADABLE;
	}
	hello->number = number;
	if (++hello->digits < (HELLO_WIDTHS >> 4 * (hello->field & 0xf) & 0xf))
		return FLOW_MORE;
	hello->number = hello->digits = 0;
	return hello_take_number(flow, number) ? FLOW_MORE : FLOW_UNREADABLE;
}

/* A server may ask for a second hello. After any other message it takes no further one. */
MATCH_INLINE enum flow_result hello_take(struct flow *flow, __u8 byte)
{
	struct flow_hello *hello = &flow->hello;
	enum flow_result result;

	if (hello->field == HELLO_TYPE) {
		if (byte != TLS_CLIENT_HELLO)
			flow->phase = FLOW_OVER;
		hello->field = HELLO_LENGTH;
		hello->has_name = false;
		return FLOW_MORE;
	}
	hello->left -= hello->field != HELLO_LENGTH;
	result = hello_take_field(flow, byte);
	if (result == FLOW_UNREADABLE || hello->field == HELLO_LENGTH || hello->left)
		return result;

	hello->count++;
	hello->field = HELLO_TYPE;
	hello->number = hello->digits = 0;
	flow->skip = 0;
	if (hello->has_name)
		return result;
	flow_name_start(flow);
	return FLOW_NAME;
}

/*
 * Encrypted data ends the flow, unless it may be early data, after which a second hello can still
 * come. Before a hello, a server rejects it, and so this is another protocol.
 */
MATCH_INLINE enum flow_result record_begin(struct flow *flow)
{
	const struct flow_hello *hello = &flow->hello;
	bool is_data = flow->record_type == TLS_APPLICATION_DATA;

	flow->position = 0;
	if (!flow->record_left)
		return FLOW_MORE;
	flow->phase = FLOW_RECORD_BODY;
	if (is_data ? hello->count == 1 && hello->has_early_data :
		      tls_is_record_type(flow->record_type))
		return FLOW_MORE;
	flow->phase = FLOW_OVER;
	return !hello->count && hello->field ? FLOW_UNREADABLE : FLOW_MORE;
}

MATCH_INLINE enum flow_result flow_tls_take(struct flow *flow, __u8 byte)
{
	if (flow->phase == FLOW_RECORD_BODY) {
		if (!--flow->record_left)
			flow->phase = FLOW_RECORD_HEAD;
		return flow->record_type == TLS_HANDSHAKE ? hello_take(flow, byte) : FLOW_MORE;
	}
	if (!flow->position)
		flow->record_type = byte;
	flow->record_left = (__u16)(flow->record_left << 8 | byte);
	return ++flow->position < TLS_RECORD_HEAD_BYTES ? FLOW_MORE : record_begin(flow);
}

/* A hello in the format of SSL 2 has two bytes of length, its type and a version, and no name. */
MATCH_INLINE enum flow_result flow_ssl2_take(struct flow *flow, __u8 byte)
{
	if (++flow->position <= 2 || (flow->position == 3 && byte == TLS_CLIENT_HELLO))
		return FLOW_MORE;
	flow->phase = FLOW_OVER;
	flow_name_start(flow);
	return flow->position == 4 && byte == 3 ? FLOW_NAME : FLOW_MORE;
}
