#include "daemon/log/record_line.h"

/* Shorter texts are not worth halving. */
#define MIN_TEXT_BYTES 64

static const char *largest_member(json_t *record)
{
	const char *key, *largest = NULL;
	size_t most = 0;
	json_t *value;

	json_object_foreach(record, key, value) {
		size_t size = json_dumpb(value, NULL, 0, JSON_ENCODE_ANY | JSON_ENSURE_ASCII);

		if (size >= most) {
			most = size;
			largest = key;
		}
	}
	return largest;
}

/* Returns the first half of a list or a text, or NULL if it is too short to halve. */
static json_t *halve(const json_t *value)
{
	_cleanup_free_ char *text = json_to_bytes(value);
	size_t count = json_array_size(value);
	json_t *half;

	if (text && strlen(text) >= MIN_TEXT_BYTES) {
		memcpy(text + strlen(text) / 2, "...", sizeof("..."));
		return json_bytes(text);
	}
	half = count > 1 ? json_array() : NULL;
	for (size_t i = 0; i < count / 2; i++)
		json_array_append(half, json_array_get(value, i));
	return half;
}

char *record_line(json_t *record, size_t limit)
{
	for (;;) {
		char *line = json_line(record);
		const char *key;
		json_t *half;

		if (strlen(line) <= limit)
			return line;
		free(line);
		key = largest_member(record);
		half = halve(json_object_get(record, key));
		if (half)
			json_object_set_new(record, key, half);
		else
			json_object_del(record, key);
		json_object_set_new(record, "truncated", json_true());
	}
}
