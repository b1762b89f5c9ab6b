#include "relay/swap.h"

#include <sodium.h>

#include "base/redact.h"

#define BASIC "Basic "
/* A shorter text would also turn up by chance, as in a date. */
#define SECRET_MIN_BYTES 8

static const char *const carriers[] = { "Authorization", "X-Api-Key", "X-Goog-Api-Key", "Api-Key",
					"Private-Token" };

/* Unlike field_is(), this takes no '_', since a server could treat that as any other header. */
static bool is_carrier(const struct field *field, const char *header)
{
	for (size_t i = 0; i < ARRAY_SIZE(carriers); i++)
		if (strcasecmp(field->name.at, carriers[i]) == 0)
			return true;
	return header && strcasecmp(field->name.at, header) == 0;
}

static char *base64_encode(const char *text)
{
	size_t size = sodium_base64_encoded_len(strlen(text), sodium_base64_VARIANT_ORIGINAL);

	return sodium_bin2base64(xcalloc(size, 1), size, (const uint8_t *)text, strlen(text),
				 sodium_base64_VARIANT_ORIGINAL);
}

/* "USER:PASSWORD" from a header with Basic, or NULL. The caller frees it. */
static char *basic_decode(const struct field *field)
{
	const struct buf *value = &field->value;
	_cleanup_free_ char *login = xcalloc(value->count + 1, 1);
	size_t length;

	if (strncasecmp(value->at, BASIC, strlen(BASIC)) != 0 ||
	    sodium_base642bin((uint8_t *)login, value->count, value->at + strlen(BASIC),
			      value->count - strlen(BASIC), " =", &length, NULL,
			      sodium_base64_VARIANT_ORIGINAL_NO_PADDING) < 0 ||
	    strlen(login) != length)
		return NULL;
	return TAKE_PTR(login);
}

static char *percent_encode(const char *text)
{
	struct buf out = { 0 };

	for (; *text; text++) {
		if (isalnum((unsigned char)*text) || strchr("-._~", *text))
			buf_add_char(&out, *text);
		else
			buf_addf(&out, "%%%02X", (unsigned char)*text);
	}
	return buf_take(&out);
}

static void swaps_add_form(struct swaps *swaps, const char *secret, const char *shown)
{
	vec_foreach(pair, &swaps->pairs)
		if (streq(pair->value, secret))
			return;
	vec_push(&swaps->pairs, (struct key){ xstrdup(secret), xstrdup(shown) });
	swaps->longest = MAX(swaps->longest, strlen(secret));
}

/* A server that repeats a secret in a URL encodes it. */
static void swaps_add(struct swaps *swaps, const char *secret, const char *shown)
{
	_cleanup_free_ char *encoded = percent_encode(secret);

	if (strlen(secret) < SECRET_MIN_BYTES)
		return;
	swaps_add_form(swaps, secret, shown);
	swaps_add_form(swaps, encoded, shown);
}

static void replace(struct buf *text, const char *old, const char *new, size_t limit)
{
	const char *rest = text->at;
	struct buf out = { 0 };

	if (!strstr(rest, old))
		return;
	for (const char *at; limit-- > 0 && (at = strstr(rest, old)); rest = at + strlen(old)) {
		buf_add(&out, rest, at - rest);
		buf_add_str(&out, new);
	}
	buf_add_str(&out, rest);
	buf_clear(text);
	*text = out;
}

static void set_basic(struct buf *value, const char *login, struct swaps *swaps)
{
	_cleanup_free_ char *encoded = base64_encode(login);

	buf_clear(value);
	buf_addf(value, BASIC "%s", encoded);
	*strchrnul(encoded, '=') = '\0';
	swaps_add(swaps, encoded, REDACTED);
}

bool swap_finds(const struct fields *fields, const struct key *key, const char *header)
{
	vec_foreach(field, fields) {
		_cleanup_free_ char *login = is_carrier(field, header) ? basic_decode(field) : NULL;

		if (is_carrier(field, header) && (strstr(field->value.at, key->stand_in) ||
						  (login && strstr(login, key->stand_in))))
			return true;
	}
	return false;
}

void swap_in(struct fields *fields, const struct key *key, const char *header, struct swaps *swaps)
{
	swaps_add(swaps, key->value, key->stand_in);
	vec_foreach(field, fields) {
		_cleanup_free_ char *decoded =
			is_carrier(field, header) ? basic_decode(field) : NULL;
		_cleanup_(buf_clear) struct buf login = { 0 };

		if (decoded && strstr(decoded, key->stand_in)) {
			buf_add_str(&login, decoded);
			replace(&login, key->stand_in, key->value, 1);
			set_basic(&field->value, login.at, swaps);
		} else if (is_carrier(field, header)) {
			replace(&field->value, key->stand_in, key->value, 1);
		}
	}
}

bool swap_in_login(struct fields *fields, const struct proxy *proxy, struct swaps *swaps)
{
	if (!proxy->login || fields_find(fields, "Proxy-Authorization"))
		return false;
	fields_add(fields, "Proxy-Authorization", "");
	set_basic(&vec_last(fields).value, proxy->login, swaps);
	swaps_add(swaps, proxy->login, REDACTED);
	return true;
}

void swap_out(const struct swaps *swaps, struct buf *text)
{
	vec_foreach(pair, &swaps->pairs)
		replace(text, pair->value, pair->stand_in, SIZE_MAX);
}

void swap_out_fields(const struct swaps *swaps, struct fields *fields)
{
	vec_foreach(field, fields) {
		/* A server may have changed the case of a name. */
		vec_foreach(pair, &swaps->pairs) {
			size_t length = strlen(pair->value);

			for (char *at = field->name.at; (at = strcasestr(at, pair->value));
			     at += length)
				memset(at, '*', length);
		}
		swap_out(swaps, &field->value);
	}
}

/* How much is held back does not depend on the bytes, or its timing would reveal a secret. */
size_t swap_mask(const struct swaps *swaps, size_t shortest, struct buf *part)
{
	vec_foreach(pair, &swaps->pairs) {
		size_t length = strlen(pair->value);
		char *at = part->at, *end = part->count ? part->at + part->count : at;

		if (length < shortest)
			continue;
		for (; at != end && (at = memmem(at, end - at, pair->value, length)); at += length)
			memset(at, '*', length);
	}
	return part->count - MIN(part->count, swaps->longest);
}

void swaps_clear(struct swaps *swaps)
{
	vec_foreach(pair, &swaps->pairs) {
		free(pair->value);
		free(pair->stand_in);
	}
	vec_clear(&swaps->pairs);
	swaps->longest = 0;
}
