#include "proto/message.h"

#define HEAD_BYTES 9

json_t *message_attach(struct buf *attached, const struct policy *policy)
{
	size_t offset = attached->count;

	policy_pack(policy, attached);
	return json_pack("[II]", (json_int_t)offset, (json_int_t)(attached->count - offset));
}

void message_write(const struct buf *attached, const json_t *line, struct buf *out)
{
	_cleanup_free_ char *text = json_line(line);

	if (attached && attached->count) {
		buf_addf(out, "+%08zx", attached->count);
		vec_reserve(out, attached->count + strlen(text) + 1);
		buf_add(out, attached->at, attached->count);
	}
	buf_add_str(out, text);
}

size_t message_line_start(const char *bytes, size_t length)
{
	size_t head = MIN(length, HEAD_BYTES);
	char digits[HEAD_BYTES] = "";

	if (!length || *bytes != '+')
		return 0;
	memcpy(digits, bytes + 1, head - 1);
	/* A malformed head is left to be refused as JSON. */
	if (strspn(digits, "0123456789abcdef") + 1 < head)
		return 0;
	return HEAD_BYTES + (length < HEAD_BYTES ? 0 : strtoul(digits, NULL, 16));
}

int message_detach(const char *bytes, size_t length, const json_t *member, struct policy *ret,
		   struct diag *diag)
{
	size_t end = message_line_start(bytes, length);
	json_int_t offset, size;

	if (!end || end > length || json_unpack((json_t *)member, "[II!]", &offset, &size) < 0 ||
	    (size_t)offset > end - HEAD_BYTES || (size_t)size > end - HEAD_BYTES - offset)
		return diag_set(diag, -EINVAL, "a policy is missing from the message");
	return policy_unpack(bytes + HEAD_BYTES + offset, size, ret, diag);
}
