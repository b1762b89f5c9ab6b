/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Finds the hosts that each HTTP/1 request of a flow names: in its request line, and in its Host
 * field. It follows the bodies only to find the next request, and takes any framing on which
 * servers disagree for unreadable.
 */
#pragma once

#include "shared/flow_name.h"

#define FLOW_KEYWORDS "host:\0content-length:\0transfer-encoding:\0chunked\0"
#define KEYWORD_HOST 0
#define KEYWORD_LENGTH 6
#define KEYWORD_CODING 22
#define KEYWORD_CHUNKED 41

/* The end of flow_request.word after each of these texts. */
#define WORD_GET 0x676574ULL
#define WORD_PRI 0x707269ULL
#define WORD_CONNECT 0x636f6e6e656374ULL
#define WORD_VERSION 0x20687474702fULL /* " http/" */
#define WORD_SLASHES 0x3a2f2fULL       /* "://" */

#define HTTP_PORT 80
#define HTTPS_PORT 443
#define LENGTH_MAX_DIGITS 15

enum flow_method {
	FLOW_ANY_METHOD,
	FLOW_GET,
	FLOW_CONNECT,
	FLOW_HTTP2,
};

/* Some servers take each of these for a space in the request line. */
MATCH_INLINE bool http_is_space(__u8 byte)
{
	return byte == ' ' || (byte >= '\t' && byte <= '\r' && byte != '\n');
}

MATCH_INLINE bool http_is_token(__u8 byte)
{
	__u64 bits = byte < 64 ? 0x03ff6cfa00000000ULL : byte < 128 ? 0x57ffffffc7fffffeULL : 0;

	return bits >> (byte & 63) & 1;
}

MATCH_INLINE __u8 http_keyword_byte(__u8 offset)
{
	static const char keywords[64] = FLOW_KEYWORDS;

	return keywords[offset & 63];
}

/* A first line with no version is of another protocol, unless a server could take it for HTTP. */
MATCH_INLINE enum flow_result http_end_request_line(struct flow *flow)
{
	struct flow_request *request = &flow->request;
	bool has_target = flow->name.is_target && flow->name.part != NAME_BAD;

	flow->phase = FLOW_OVER;
	/* HTTP/2 compresses its fields, so it counts as a request with no name. */
	if (request->method == FLOW_HTTP2) {
		flow_name_start(flow);
		return flow->is_web ? FLOW_NAME : FLOW_MORE;
	}
	if (!request->has_version && !(flow->is_web && request->has_path) &&
	    !(has_target && (flow->is_web || request->method)))
		return FLOW_MORE;
	if (request->is_bad || !request->has_version || !(request->has_path || has_target))
		return FLOW_UNREADABLE;
	flow->phase = FLOW_FIELD_START;
	if (!has_target)
		return FLOW_MORE;
	request->has_host = true;
	if (!flow->name.port)
		flow->name.port = request->length;
	return flow_name_end(flow);
}

/* Until the line ends, request->length holds the scheme's port. */
MATCH_INLINE void http_take_target(struct flow *flow, __u8 byte)
{
	struct flow_request *request = &flow->request;

	if (flow->phase == FLOW_TARGET) {
		if (byte == ' ')
			return;
		flow->name.is_target = request->method == FLOW_CONNECT;
		request->length = HTTPS_PORT;
		request->has_path = !flow->name.is_target && (byte == '/' || byte == '*');
		flow->phase = flow->name.is_target ? FLOW_AUTHORITY :
			      request->has_path	   ? FLOW_PATH :
						     FLOW_SCHEME;
	}
	if (byte == ' ' || (flow->phase == FLOW_AUTHORITY && request->method != FLOW_CONNECT &&
			    (byte == '/' || byte == '?'))) {
		flow->phase = FLOW_PATH;
	} else if (flow->phase == FLOW_AUTHORITY) {
		flow_name_take(flow, byte);
	} else if (flow->phase == FLOW_SCHEME && (request->word & 0xffffff) == WORD_SLASHES) {
		request->length = (__u8)(request->word >> 24) == 's' ? HTTPS_PORT : HTTP_PORT;
		flow->name.is_target = true;
		flow->phase = FLOW_AUTHORITY;
	} else if (flow->phase == FLOW_SCHEME && byte == '/' && (__u8)(request->word >> 8) != ':') {
		flow->phase = FLOW_PATH;
	}
}

MATCH_INLINE enum flow_result http_take_request_line(struct flow *flow, __u8 byte)
{
	struct flow_request *request = &flow->request;
	__u64 before = request->word;

	if (byte == '\n')
		return http_end_request_line(flow);
	request->is_bad |= request->after_return || !byte;
	request->after_return = byte == '\r';
	byte = http_is_space(byte) ? ' ' : flow_lower(byte);
	request->word = before << 8 | byte;
	request->has_version |= (request->word & 0xffffffffffff) == WORD_VERSION;

	if (flow->phase != FLOW_METHOD) {
		http_take_target(flow, byte);
	} else if (byte == ' ') {
		request->method = before == WORD_GET	 ? FLOW_GET :
				  before == WORD_CONNECT ? FLOW_CONNECT :
				  before == WORD_PRI	 ? FLOW_HTTP2 :
							   FLOW_ANY_METHOD;
		flow->phase = FLOW_TARGET;
	} else if (!http_is_token(byte)) {
		flow->phase = FLOW_OVER;
	}
	return FLOW_MORE;
}

/* A proxy ignores the body of a CONNECT, so a hello could hide in one. */
MATCH_INLINE enum flow_result http_end_fields(struct flow *flow)
{
	struct flow_request *request = &flow->request;
	bool is_chunked = request->is_chunked == 1;

	flow->after_request = request->method != FLOW_CONNECT;
	flow->skip = request->has_length && !request->is_chunked ? request->length : 0;
	flow->phase = is_chunked ? FLOW_CHUNK_SIZE : flow->skip ? FLOW_BODY : FLOW_START;
	request->length = request->digits = 0;
	if (!flow->after_request && flow->phase != FLOW_START)
		return FLOW_UNREADABLE;
	if (request->has_host)
		return FLOW_MORE;
	request->has_host = true;
	flow_name_start(flow);
	return FLOW_NAME;
}

MATCH_INLINE enum flow_result http_take_field_name(struct flow *flow, __u8 byte)
{
	struct flow_request *request = &flow->request;
	__u8 keyword = request->keyword;

	if (flow->phase == FLOW_FIELD_START)
		keyword = byte == 'c' ? KEYWORD_LENGTH :
			  byte == 't' ? KEYWORD_CODING :
					KEYWORD_HOST;
	flow->phase = FLOW_FIELD_NAME;
	if (byte != ':') {
		/* After a difference, the offset rests on a NUL. */
		request->keyword =
			http_keyword_byte(keyword) == byte ? keyword + 1 : KEYWORD_LENGTH - 1;
		return http_is_token(byte) ? FLOW_MORE : FLOW_UNREADABLE;
	}

	flow->phase = FLOW_FIELD_OTHER;
	request->digits = request->value_ended = 0;
	if (http_keyword_byte(keyword) != ':')
		return FLOW_MORE;
	if (keyword < KEYWORD_LENGTH) {
		flow->phase = FLOW_FIELD_HOST;
		flow_name_start(flow);
		return FLOW_MORE;
	}
	flow->phase = keyword < KEYWORD_CODING ? FLOW_FIELD_LENGTH : FLOW_FIELD_CODING;
	request->keyword = KEYWORD_CHUNKED;
	request->length = 0;
	return request->has_length++ ? FLOW_UNREADABLE : FLOW_MORE;
}

/* Each value that matters is one word. */
MATCH_INLINE enum flow_result http_take_value(struct flow *flow, __u8 byte)
{
	struct flow_request *request = &flow->request;

	if (byte == ' ' || byte == '\t') {
		request->value_ended = request->digits;
		return FLOW_MORE;
	}
	if (request->value_ended)
		return FLOW_UNREADABLE;
	if (flow->phase == FLOW_FIELD_HOST) {
		request->digits = 1;
		flow_name_take(flow, byte);
		return FLOW_MORE;
	}
	if (++request->digits > LENGTH_MAX_DIGITS)
		return FLOW_UNREADABLE;
	if (flow->phase == FLOW_FIELD_CODING)
		return byte && http_keyword_byte(request->keyword++) == byte ? FLOW_MORE :
									       FLOW_UNREADABLE;
	request->length = request->length * 10 + (byte - '0');
	return flow_is_digit(byte) ? FLOW_MORE : FLOW_UNREADABLE;
}

MATCH_INLINE enum flow_result http_end_field(struct flow *flow)
{
	struct flow_request *request = &flow->request;
	__u8 phase = flow->phase;

	flow->phase = FLOW_FIELD_START;
	switch (phase) {
	case FLOW_FIELD_START:
		return http_end_fields(flow);
	case FLOW_FIELD_OTHER:
		return FLOW_MORE;
	case FLOW_FIELD_HOST:
		/* A proxy goes by the request line, where the port is. */
		if (request->method == FLOW_CONNECT)
			return FLOW_MORE;
		request->has_host = true;
		return flow_name_end(flow);
	case FLOW_FIELD_LENGTH:
		return request->digits ? FLOW_MORE : FLOW_UNREADABLE;
	case FLOW_FIELD_CODING:
		request->is_chunked = 1;
		return http_keyword_byte(request->keyword) ? FLOW_UNREADABLE : FLOW_MORE;
	default:
		return FLOW_UNREADABLE;
	}
}

/* The last chunk is followed by more fields, and is_chunked is then 2. */
MATCH_INLINE enum flow_result http_take_chunk(struct flow *flow, __u8 byte, bool after_return)
{
	struct flow_request *request = &flow->request;

	if (byte == '\n') {
		if (!after_return || (flow->phase != FLOW_CHUNK_END && !request->digits))
			return FLOW_UNREADABLE;
		flow->skip = request->length;
		flow->phase = flow->phase == FLOW_CHUNK_END ? FLOW_CHUNK_SIZE :
			      flow->skip		    ? FLOW_BODY :
							      FLOW_FIELD_START;
		request->is_chunked = flow->phase == FLOW_FIELD_START ? 2 : 1;
		request->length = request->digits = 0;
		return FLOW_MORE;
	}
	if (flow->phase == FLOW_CHUNK_SIZE && byte == ';')
		flow->phase = FLOW_CHUNK_EXTENSION;
	if (flow->phase == FLOW_CHUNK_EXTENSION)
		return FLOW_MORE;
	request->length = request->length << 4 | flow_hex_value(byte);
	return flow->phase == FLOW_CHUNK_SIZE && flow_hex_value(byte) < 16 &&
			       ++request->digits <= LENGTH_MAX_DIGITS ?
		       FLOW_MORE :
		       FLOW_UNREADABLE;
}

MATCH_INLINE enum flow_result flow_http_take(struct flow *flow, __u8 byte)
{
	struct flow_request *request = &flow->request;
	bool after_return = request->after_return;

	if (flow->phase <= FLOW_PATH) {
		enum flow_result result = http_take_request_line(flow, byte);

		request->after_return &= byte != '\n';
		return result;
	}
	if (flow->phase == FLOW_BODY) {
		if (!--flow->skip)
			flow->phase = request->is_chunked ? FLOW_CHUNK_END : FLOW_START;
		return FLOW_MORE;
	}
	request->after_return = byte == '\r';
	if (after_return && byte != '\n')
		return FLOW_UNREADABLE;
	if (byte == '\r')
		return FLOW_MORE;
	if (flow->phase > FLOW_BODY)
		return http_take_chunk(flow, byte, after_return);
	if (byte == '\n')
		return http_end_field(flow);
	if (flow->phase <= FLOW_FIELD_NAME)
		return http_take_field_name(flow, flow_lower(byte));
	return flow->phase == FLOW_FIELD_OTHER ? FLOW_MORE : http_take_value(flow, byte);
}
