#include "base/codec.h"

#include <assert.h>
#include <sodium.h>

#include "base/timestamp.h"

const struct codec codec_flag = { CODEC_FLAG, .size = sizeof(bool) };
const struct codec codec_u32 = { CODEC_NUMBER, .size = sizeof(uint32_t) };
const struct codec codec_u64 = { CODEC_NUMBER, .size = sizeof(uint64_t) };
const struct codec codec_bits = { CODEC_BYTES, .size = sizeof(uint64_t) };
const struct codec codec_digits = { CODEC_DIGITS, .size = sizeof(uint64_t) };
const struct codec codec_time = { CODEC_TIME, .size = sizeof(uint64_t) };
const struct codec codec_seconds = { CODEC_SECONDS, .size = sizeof(uint64_t) };
const struct codec codec_text = { CODEC_TEXT, .size = sizeof(char *) };
const struct codec codec_texts = LIST_CODEC(codec_text);

/* Any VEC(). */
struct __attribute__((may_alias)) list {
	char *at;
	size_t count;
	size_t capacity;
};

static size_t item_count(const struct codec *codec, const void *value)
{
	return codec->kind == CODEC_LIST ? ((const struct list *)value)->count : codec->name_count;
}

static void *item_at(const struct codec *codec, const void *value, size_t index)
{
	const char *first = codec->kind == CODEC_LIST ? ((const struct list *)value)->at : value;

	return (char *)first + index * codec->item->size;
}

/* The members of an object, or of the part that a choice selects. Other kinds have none. */
static const struct member *members_of(const struct codec *codec, const void *value)
{
	static const struct member none = { 0 };

	codec = codec->kind == CODEC_CHOICE ? codec->choose(value) : codec;
	return codec && codec->members ? codec->members : &none;
}

/* Calls a function for each member or item that a value has. */
static void codec_visit(const struct codec *codec, void *value,
			void (*visit)(const struct codec *codec, void *value))
{
	for (const struct member *member = members_of(codec, value); member->codec; member++)
		visit(member->codec, (char *)value + member->offset);
	for (size_t i = 0; codec->item && i < item_count(codec, value); i++)
		visit(codec->item, item_at(codec, value, i));
}

static bool value_is_empty(const struct codec *codec, const void *value)
{
	if (codec->kind == CODEC_LIST)
		return !item_count(codec, value);
	for (const struct member *member = codec->members; member && member->codec; member++)
		if (!value_is_empty(member->codec, (const char *)value + member->offset))
			return false;
	for (size_t i = 0; codec->item && i < codec->name_count; i++)
		if (!value_is_empty(codec->item, item_at(codec, value, i)))
			return false;
	for (size_t i = 0; codec->kind < CODEC_OBJECT && i < codec->size; i++)
		if (((const char *)value)[i])
			return false;
	return true;
}

void codec_encode_into(const struct codec *codec, const void *value, json_t *object)
{
	for (const struct member *member = members_of(codec, value); member->codec; member++) {
		const void *field = (const char *)value + member->offset;

		assert(member->size == member->codec->size);
		if (!member->key)
			codec_encode_into(member->codec, field, object);
		else if (member->presence != OPTIONAL || !value_is_empty(member->codec, field))
			json_object_set_new_nocheck(object, member->key,
						    codec_encode(member->codec, field));
	}
}

static json_t *items_encode(const struct codec *codec, const void *value)
{
	json_t *json = codec->kind == CODEC_LIST ? json_array() : json_object();

	for (size_t i = 0; i < item_count(codec, value); i++) {
		const void *item = item_at(codec, value, i);

		if (codec->kind == CODEC_LIST)
			json_array_append_new(json, codec_encode(codec->item, item));
		else if (codec->item_presence != OPTIONAL || !value_is_empty(codec->item, item))
			json_object_set_new(json, codec->names[i], codec_encode(codec->item, item));
	}
	return json;
}

json_t *codec_encode(const struct codec *codec, const void *value)
{
	_cleanup_free_ char *text = NULL;
	const uint64_t *wide = value;
	json_t *object;

	switch (codec->kind) {
	case CODEC_FLAG:
		return json_boolean(*(const bool *)value);
	case CODEC_NUMBER:
		return json_integer(codec == &codec_u32 ? *(const uint32_t *)value : *wide);
	case CODEC_DIGITS:
		return json_sprintf("%" PRIu64, *wide);
	case CODEC_TIME:
		return json_string(timestamp_format(*wide).text);
	case CODEC_SECONDS:
		return json_real((double)*wide / USEC_PER_SEC);
	case CODEC_NAME:
		return json_string_nocheck(codec->names[*(const int *)value]);
	case CODEC_TEXT:
		return json_bytes(*(char *const *)value ?: "");
	case CODEC_BYTES:
		text = xcalloc(2 * codec->size + 1, 1);
		return json_string(sodium_bin2hex(text, 2 * codec->size + 1, value, codec->size));
	case CODEC_LIST:
	case CODEC_MAP:
		return items_encode(codec, value);
	default:
		object = json_object();
		codec_encode_into(codec, value, object);
		return object;
	}
}

static int members_decode(const struct codec *codec, const json_t *object, void *value)
{
	int r = 0;

	for (const struct member *member = members_of(codec, value); r == 0 && member->codec;
	     member++) {
		const json_t *json = member->key ? json_object_get(object, member->key) : NULL;
		void *field = (char *)value + member->offset;

		if (!member->key)
			r = members_decode(member->codec, object, field);
		else if (json || member->presence == REQUIRED)
			r = codec_decode(member->codec, json, field);
		else if (member->presence == ALWAYS && member->codec->kind == CODEC_TEXT)
			*(char **)field = xstrdup("");
	}
	return r;
}

static int items_decode(const struct codec *codec, const json_t *json, void *value)
{
	size_t found = 0, count = json_array_size(json);
	int r = 0;

	if (codec->kind == CODEC_LIST && count)
		*(struct list *)value =
			(struct list){ xcalloc(count, codec->item->size), count, count };
	for (size_t i = 0; r == 0 && i < item_count(codec, value); i++) {
		const json_t *item = codec->kind == CODEC_LIST ?
					     json_array_get(json, i) :
					     json_object_get(json, codec->names[i]);

		found += item != NULL;
		if (item || codec->item_presence == REQUIRED)
			r = codec_decode(codec->item, item, item_at(codec, value, i));
	}
	return r ?: found == count + json_object_size(json) ? 0 : -EINVAL;
}

static bool scalar_decode(const struct codec *codec, const json_t *json, void *value)
{
	json_int_t number = json_is_integer(json) ? json_integer_value(json) : -1;
	const char *text = json_string_value(json);
	uint64_t *wide = value;

	switch (codec->kind) {
	case CODEC_FLAG:
		*(bool *)value = json_is_true(json);
		return json_is_boolean(json);
	case CODEC_NUMBER:
		if (codec == &codec_u32)
			return (*(uint32_t *)value = number) == number;
		*wide = number;
		return number >= 0;
	case CODEC_DIGITS:
		*wide = text && !text[strspn(text, "0123456789")] ? strtoull(text, NULL, 10) : 0;
		return text;
	case CODEC_TIME:
		return text && timestamp_parse(text, 0, wide) == 0;
	case CODEC_SECONDS:
		if (!json_is_number(json) || json_number_value(json) > UINT32_MAX)
			return false;
		if (json_number_value(json) > 0)
			*wide = (uint64_t)(json_number_value(json) * USEC_PER_SEC + 0.25);
		return true;
	case CODEC_NAME:
		number = name_find(codec->names, codec->name_count, text);
		*(int *)value = number < 0 ? 0 : (int)number;
		return number >= 0;
	case CODEC_TEXT:
		return (*(char **)value = json_to_bytes(json));
	default:
		if (!text || strlen(text) != 2 * codec->size)
			return false;
		return !sodium_hex2bin(value, codec->size, text, strlen(text), NULL, NULL, NULL);
	}
}

int codec_decode(const struct codec *codec, const json_t *json, void *value)
{
	if (codec->kind < CODEC_OBJECT)
		return scalar_decode(codec, json, value) ? 0 : -EINVAL;
	if (codec->kind == CODEC_LIST ? !json_is_array(json) : !json_is_object(json))
		return -EINVAL;
	return codec->item ? items_decode(codec, json, value) : members_decode(codec, json, value);
}

/* Replaces each pointer in a value with one to a copy. */
static void value_unshare(const struct codec *codec, void *value)
{
	struct list *list = value;
	char **text = value;

	if (codec->kind == CODEC_TEXT && *text)
		*text = xstrdup(*text);
	if (codec->kind == CODEC_LIST) {
		list->capacity = list->count;
		list->at = !list->count ? NULL :
					  memcpy(xcalloc(list->count, codec->item->size), list->at,
						 list->count * codec->item->size);
	}
	codec_visit(codec, value, value_unshare);
}

void codec_copy(const struct codec *codec, const void *value, void *ret)
{
	value_unshare(codec, memcpy(ret, value, codec->size));
}

static void value_free(const struct codec *codec, void *value)
{
	codec_visit(codec, value, value_free);
	if (codec->kind == CODEC_TEXT)
		free(TAKE_PTR(*(char **)value));
	else if (codec->kind == CODEC_LIST)
		free(TAKE_PTR(((struct list *)value)->at));
}

void codec_clear(const struct codec *codec, void *value)
{
	value_free(codec, value);
	memset(value, 0, codec->size);
}
