#include "proto/message.h"

#define HEAD_BYTES 9

json_t *message_attach(struct buf *message, const struct policy *policy)
{
	size_t start;

	if (!message->count)
		buf_add(message, "+00000000", HEAD_BYTES);
	start = message->count;
	policy_pack(policy, message);
	return json_pack("[II]", (json_int_t)(start - HEAD_BYTES),
			 (json_int_t)(message->count - start));
}

void message_finish(struct buf *message, const json_t *line)
{
	_cleanup_free_ char *text = json_line(line), *head = NULL;

	if (message->count) {
		head = xasprintf("+%08zx", message->count - HEAD_BYTES);
		memcpy(message->at, head, HEAD_BYTES);
	}
	buf_add_str(message, text);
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

const char *message_find(const char *bytes, size_t length, const json_t *member, size_t *ret_size)
{
	size_t end = message_line_start(bytes, length);
	json_int_t offset, size;

	if (!end || end > length || json_unpack((json_t *)member, "[II!]", &offset, &size) < 0 ||
	    (size_t)offset > end - HEAD_BYTES || (size_t)size > end - HEAD_BYTES - offset)
		return NULL;
	*ret_size = size;
	return bytes + HEAD_BYTES + offset;
}

int message_detach(const char *bytes, size_t length, const json_t *member, struct policy *ret,
		   struct diag *diag)
{
	size_t size;
	const char *packed = message_find(bytes, length, member, &size);

	if (!packed)
		return diag_set(diag, -EINVAL, "a policy is missing from the message");
	return policy_unpack(packed, size, ret, diag);
}
