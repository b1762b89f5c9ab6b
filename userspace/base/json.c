#include "base/json.h"

#include "base/concat.h"
#include "base/escape.h"

json_t *json_bytes(const char *bytes)
{
	_cleanup_free_ char *text = bytes ? escape_utf8(bytes) : NULL;

	return text ? json_string_nocheck(text) : NULL;
}

json_t *json_strv(const struct strv *strv)
{
	json_t *array = json_array();

	vec_foreach(item, strv)
		json_array_append_new(array, json_bytes(*item));
	return array;
}

char *json_to_bytes(const json_t *value)
{
	return json_is_string(value) ? unescape_utf8(json_string_value(value)) : NULL;
}

int json_to_strv(const json_t *array, struct strv *out)
{
	if (!json_is_array(array))
		return -EINVAL;
	for (size_t i = 0; i < json_array_size(array); i++) {
		char *bytes = json_to_bytes(json_array_get(array, i));

		if (!bytes)
			return -EINVAL;
		vec_push(out, bytes);
	}
	return 0;
}

const char *json_member_text(const json_t *object, const char *key)
{
	return json_string_value(json_object_get(object, key));
}

char *json_line(const json_t *value)
{
	_cleanup_free_ char *text =
		json_dumps(value, JSON_COMPACT | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(15));

	return xconcat(text ?: "{}", "\n");
}
