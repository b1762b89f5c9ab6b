#include "cli/run/acp/message.h"

#define ESCAPE_BYTES 6

/* The code unit of a \uXXXX at the start of the text, or 0. */
static unsigned long escaped_unit(const char *text, size_t length)
{
	char digits[5] = "";

	if (length < ESCAPE_BYTES || text[0] != '\\' || text[1] != 'u')
		return 0;
	memcpy(digits, text + 2, 4);
	return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtoul(digits, NULL, 16) : 0;
}

/*
 * JavaScript writes half of a surrogate pair when it cuts a string short, and jansson refuses that.
 * So each half that stands alone becomes U+FFFD in a copy of the line, which is made only if
 * needed. Returns an upper bound on the number of values.
 */
static size_t line_scan(const char *line, size_t length, struct buf *mended)
{
	bool in_string = false;
	size_t values = 1;

	for (size_t i = 0; i < length; i++) {
		unsigned long unit;

		if (line[i] == '"')
			in_string = !in_string;
		else if (!in_string)
			values += line[i] == ',' || line[i] == '[' || line[i] == '{';
		if (!in_string || line[i] != '\\')
			continue;
		unit = escaped_unit(line + i, length - i) & 0xfc00;
		if (unit == 0xd800 &&
		    (escaped_unit(line + i + ESCAPE_BYTES, length - i - ESCAPE_BYTES) & 0xfc00) ==
			    0xdc00) {
			i += ESCAPE_BYTES;
		} else if (unit == 0xd800 || unit == 0xdc00) {
			if (!mended->count)
				buf_add(mended, line, length);
			memset(mended->at + i + 2, 'f', 3);
			mended->at[i + 5] = 'd';
		}
		i++;
	}
	return values;
}

/* A line with a flaw is still read if it can be, so that its sender can be answered. */
static json_t *line_load(const char *line, size_t length, const char **flaw)
{
	size_t flags = JSON_ALLOW_NUL | JSON_REJECT_DUPLICATES;

	for (;;) {
		json_error_t error;
		json_t *root = json_loadb(line, length, flags, &error);

		if (root)
			return root;
		if (json_error_code(&error) == json_error_duplicate_key) {
			*flaw = "it has the same key twice";
			flags &= ~JSON_REJECT_DUPLICATES;
		} else if (json_error_code(&error) == json_error_numeric_overflow &&
			   !(flags & JSON_DECODE_INT_AS_REAL)) {
			flags |= JSON_DECODE_INT_AS_REAL;
		} else {
			return NULL;
		}
	}
}

/* Some parsers ignore the case of a key, so "Method" could stand in for "method". */
static const char *envelope_flaw(const struct acp_message *message)
{
	static const char *const known[] = {
		"jsonrpc", "id", "method", "params", "result", "error"
	};
	const json_t *method = json_object_get(message->root, "method"), *value;
	const char *key;

	json_object_foreach(message->root, key, value)
		if (name_index(known, key) < 0)
			return "it has a member that JSON-RPC does not define";
	if (method && (!message->method || strlen(message->method) != json_string_length(method)))
		return "its method is no name";
	if (!!method + !!message->result + !!json_object_get(message->root, "error") != 1)
		return "it needs exactly one of method, result and error";
	if (message->id && !json_is_string(message->id) && !json_is_number(message->id) &&
	    !json_is_null(message->id))
		return "its id is neither a string nor a number";
	return NULL;
}

void acp_message_parse(const char *line, size_t length, struct acp_message *ret)
{
	_cleanup_(buf_clear) struct buf mended = { 0 };
	json_auto_t *root = NULL;

	*ret = (struct acp_message){ 0 };
	if (line_scan(line, length, &mended) > ACP_VALUES_MAX) {
		ret->flaw = "it has too many values";
		return;
	}
	/* jansson skips a NUL that follows a number or a word. */
	if (!memchr(line, '\0', length))
		root = line_load(mended.at ?: line, length, &ret->flaw);
	if (!json_is_object(root)) {
		ret->flaw = root ? "it is a batch, which the protocol does not have" :
				   "it is not a JSON object";
		return;
	}
	ret->method = json_member_text(root, "method");
	ret->id = json_object_get(root, "id");
	ret->params = json_object_get(root, "params");
	ret->result = json_object_get(root, "result");
	ret->root = TAKE_PTR(root);
	/* To JSON this is white space, but many readers end a line there. */
	if (memchr(line, '\r', length - 1))
		ret->flaw = "it has a carriage return inside";
	ret->flaw = ret->flaw ?: envelope_flaw(ret);
}

void acp_message_clear(struct acp_message *message)
{
	json_decref(message->root);
	*message = (struct acp_message){ 0 };
}

static bool value_mentions(json_t *value, const char *text)
{
	const char *key;
	json_t *inner;
	size_t i;

	json_object_foreach(value, key, inner)
		if (value_mentions(inner, text))
			return true;
	json_array_foreach(value, i, inner)
		if (value_mentions(inner, text))
			return true;
	return json_is_string(value) && startswith(json_string_value(value), text);
}

bool acp_message_mentions(const struct acp_message *message, const char *text)
{
	return value_mentions(message->root, text);
}

void acp_message_write(const json_t *root, struct buf *out)
{
	_cleanup_free_ char *line = json_line(root);

	buf_add_str(out, line);
}

void acp_message_write_call(const char *id, const char *method, json_t *params, struct buf *out)
{
	json_auto_t *root = json_pack("{ss ss* ss so}", "jsonrpc", "2.0", "id", id, "method",
				      method, "params", params);

	acp_message_write(root, out);
}

void acp_message_write_error(json_t *id, int code, const char *text, struct buf *out)
{
	bool is_id = json_is_string(id) || json_is_number(id);
	json_auto_t *root =
		json_pack("{ss sO? s{si so}}", "jsonrpc", "2.0", "id", is_id ? id : NULL, "error",
			  "code", code, "message", json_bytes(text));

	acp_message_write(root, out);
}
