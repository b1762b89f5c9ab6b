/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * A flow is what a client sends on one TCP connection. This reads it a byte at a time, and finds
 * each host that a server or a proxy could take it to name. The kernel and the tests compile it.
 *
 * Whatever follows a whole HTTP request is read from the start again. That covers the next request,
 * a tunnel and a WebSocket alike, with no need to know how the server has answered. Reading ends at
 * the first byte that every server of TLS or HTTP would reject.
 */
#pragma once

#include "shared/flow_http.h"
#include "shared/flow_tls.h"

/* Sets the phase that will read the byte. Servers skip blank space before a request. */
MATCH_INLINE void flow_choose(struct flow *flow, __u8 byte)
{
	flow->position = 0;
	if (tls_is_record_type(byte)) {
		flow->phase = FLOW_RECORD_HEAD;
	} else if (byte & 0x80) {
		flow->phase = flow->after_request ? FLOW_OVER : FLOW_SSL2;
	} else if (byte != '\n' && !http_is_space(byte)) {
		flow->phase = FLOW_METHOD;
		flow->request = (struct flow_request){ 0 };
		flow_name_start(flow);
	}
}

/* After FLOW_UNREADABLE the flow is over. */
MATCH_INLINE enum flow_result flow_take(struct flow *flow, __u8 byte)
{
	enum flow_result result;

	if (flow->phase == FLOW_START)
		flow_choose(flow, byte);
	if (flow->phase <= FLOW_OVER)
		return FLOW_MORE;
	if (flow->phase == FLOW_SSL2)
		result = flow_ssl2_take(flow, byte);
	else if (flow->phase <= FLOW_RECORD_BODY)
		result = flow_tls_take(flow, byte);
	else
		result = flow_http_take(flow, byte);
	if (result == FLOW_UNREADABLE)
		flow->phase = FLOW_OVER;
	return result;
}

/* Whether a request has begun to name a host, and its line has not ended. */
MATCH_INLINE bool flow_is_naming(const struct flow *flow)
{
	return flow->phase == FLOW_FIELD_HOST ||
	       (flow->name.is_target &&
		(flow->phase == FLOW_AUTHORITY || flow->phase == FLOW_PATH));
}

MATCH_INLINE __u64 flow_short_of(__u64 count, __u64 left)
{
	return !left ? 0 : count < left ? count : left - 1;
}

/*
 * Passes up to so many bytes whose values do not matter, and returns how many. It leaves the last
 * of a run to flow_take(), which ends the run.
 */
MATCH_INLINE __u32 flow_skip(struct flow *flow, __u32 available)
{
	__u32 count;

	if (flow->phase == FLOW_BODY) {
		count = flow_short_of(available, flow->skip);
		flow->skip -= count;
		return count;
	}
	if (flow->phase != FLOW_RECORD_BODY)
		return 0;
	count = flow_short_of(available, flow->record_left);
	if (flow->record_type == TLS_HANDSHAKE) {
		count = flow_short_of(flow_short_of(count, flow->skip), flow->hello.left);
		flow->skip -= count;
		flow->hello.left -= count;
	}
	flow->record_left -= count;
	return count;
}
