#include "support/flows.h"

#include <arpa/inet.h>

#include "shared/flow.h"

static void add_result(const struct flow *flow, enum flow_result result, struct buf *out)
{
	struct destination destination = { 0 };
	char text[INET6_ADDRSTRLEN];

	if (result == FLOW_UNREADABLE)
		buf_addf(out, "?");
	else if (flow_name_address(flow, &destination))
		buf_addf(out, "[%s]", inet_ntop(AF_INET6, destination.address, text, sizeof(text)));
	else if (flow->name.length)
		buf_add(out, flow->text, flow->name.length);
	else
		buf_addf(out, "-");
	if (result == FLOW_NAME && flow->name.is_target)
		buf_addf(out, ":%u", flow->name.port);
	buf_add_char(out, ' ');
}

void flows_read(const char *bytes, size_t length, size_t segment, bool is_web, struct buf *out)
{
	struct flow flow = { .is_web = is_web };

	for (size_t at = 0; at < length;) {
		size_t end = segment ? MIN(length, at - at % segment + segment) : at;
		enum flow_result result;

		at += flow_skip(&flow, end - at);
		if (segment && at == end)
			continue;
		result = flow_take(&flow, bytes[at++]);
		if (result != FLOW_MORE)
			add_result(&flow, result, out);
	}
	buf_addf(out, flow.phase == FLOW_OVER ? "over" : "open");
}
