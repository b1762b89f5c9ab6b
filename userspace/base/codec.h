/*
 * A codec is a table that says how a struct is written as JSON. The same table also reads, copies
 * and frees the struct, so a new member needs one new row.
 */
#pragma once

#include "base/json.h"

enum codec_kind {
	CODEC_FLAG,    /* bool */
	CODEC_NUMBER,  /* 4 or 8 bytes, never negative */
	CODEC_DIGITS,  /* uint64_t, as a string */
	CODEC_TIME,    /* microseconds since 1970, as a timestamp */
	CODEC_SECONDS, /* microseconds, as seconds with a fraction */
	CODEC_NAME,    /* an enum, as one of the names */
	CODEC_TEXT,    /* char *, which may hold any bytes */
	CODEC_BYTES,   /* opaque bytes of a fixed size, in hexadecimal */
	CODEC_OBJECT,  /* a struct */
	CODEC_LIST,    /* a VEC() of items */
	CODEC_MAP,     /* an array of items, as an object that has the names as its keys */
	CODEC_CHOICE,  /* the part of a struct that depends on the members before it */
};

enum presence {
	OPTIONAL, /* It is left out if it is zero or empty. */
	ALWAYS,	  /* It is always written. If it is absent, it reads as zero or "". */
	REQUIRED, /* It is always written, and reading fails without it. */
};

struct member {
	const char *key; /* With NULL, the members of this object stand among those of its owner. */
	size_t offset;
	size_t size;
	const struct codec *codec;
	enum presence presence;
};

struct codec {
	enum codec_kind kind;
	size_t size;
	const struct member *members; /* The last is zeroed. */
	const struct codec *item;
	enum presence item_presence;
	const char *const *names;
	size_t name_count;
	/* Returns an object codec for the whole struct, or NULL if there is no such part. */
	const struct codec *(*choose)(const void *value);
};

/* The offset and the size of a member. WHOLE is for a choice. */
#define FIELD(owner, field) offsetof(struct owner, field), sizeof(((struct owner *)0)->field)
#define WHOLE 0, 0

#define OBJECT_CODEC(owner, ...)                                                       \
	{                                                                              \
		CODEC_OBJECT, sizeof(struct owner), .members = (const struct member[]) \
		{                                                                      \
			__VA_ARGS__                                                    \
			{                                                              \
				0                                                      \
			}                                                              \
		}                                                                      \
	}
#define NAME_CODEC(list)                                                                 \
	{                                                                                \
		CODEC_NAME, sizeof(int), .names = (list), .name_count = ARRAY_SIZE(list) \
	}
#define LIST_CODEC(of)                                         \
	{                                                      \
		CODEC_LIST, sizeof(struct strv), .item = &(of) \
	}
#define MAP_CODEC(type, of, list, count, when)                                          \
	{                                                                               \
		CODEC_MAP, sizeof(type[count]), .item = &(of), .item_presence = (when), \
						.names = (list), .name_count = (count)  \
	}

extern const struct codec codec_flag, codec_u32, codec_u64, codec_bits, codec_digits, codec_time,
	codec_seconds, codec_text, codec_texts;

json_t *codec_encode(const struct codec *codec, const void *value);
/* Adds the members of a struct to an object that may have others. */
void codec_encode_into(const struct codec *codec, const void *value, json_t *object);
/* Fills a zeroed value, which the caller clears whatever the result. Returns 0 or -EINVAL. */
int codec_decode(const struct codec *codec, const json_t *json, void *value);
void codec_copy(const struct codec *codec, const void *value, void *ret);
/* Frees what the value owns, and zeroes it. */
void codec_clear(const struct codec *codec, void *value);

/* Defines NAME_clear() for struct NAME, whose codec is NAME_codec. */
#define DECLARE_CODEC(name)                                 \
	extern const struct codec name##_codec;             \
	static inline void name##_clear(struct name *value) \
	{                                                   \
		codec_clear(&name##_codec, value);          \
	}
