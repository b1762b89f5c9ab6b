/*
 * Patterns: the one form in which every rule reaches the compiler.
 *
 * A path pattern starts with '/', has no empty, "." or ".." component, and covers what it matches
 * and all below. '?' is any byte but '/', '*' any run of them, and a component "**" any number of
 * components (at the end, at least one). A trailing '/' matches directories only. A backslash makes
 * the next byte literal. "[a-d]" is a range of bytes, which only address patterns use, so literal
 * brackets need a backslash. Other kinds of target start with a KEY_* byte (shared/table.h).
 */
#pragma once

#include "base/strv.h"
#include "shared/table.h"

#define PATTERN_MAX_BYTES 16384
/* A path pattern with this ending covers a file of that name, and nothing below a directory. */
#define PATTERN_EXACT "/."

enum token_kind {
	TOKEN_BYTES, /* one byte from low to high */
	TOKEN_ANY,
	TOKEN_STAR,
	TOKEN_OPTIONS, /* "***" in a command: zero or more options and their possible values */
	TOKEN_LEVELS,  /* zero or more names, each with its '/' */
};

struct token {
	__u8 kind;
	__u8 low;
	__u8 high;
};

struct tokens VEC_OF(struct token);

/* Replaces the contents of out. Returns 0, or -EINVAL for a malformed pattern. */
int pattern_parse(const char *pattern, struct tokens *out);
void tokens_clear(struct tokens *tokens);

static inline bool token_is(const struct token *token, char byte)
{
	return token->kind == TOKEN_BYTES && token->low == (__u8)byte && token->high == (__u8)byte;
}

#define PATTERN_ENDS_LITERAL 1
#define PATTERN_ENDS_NAME 2
extern const __u8 pattern_bytes[UCHAR_MAX + 1];

/* Whether the byte is a wildcard, a backslash or the final NUL. */
static inline bool pattern_ends_literal(char byte)
{
	return pattern_bytes[(__u8)byte] & PATTERN_ENDS_LITERAL;
}

static inline bool pattern_ends_name(char byte)
{
	return pattern_bytes[(__u8)byte] & PATTERN_ENDS_NAME;
}

/* Returns the first byte that ends either. */
static inline const char *pattern_skip_plain_name(const char *text)
{
	while (!pattern_bytes[(__u8)*text])
		text++;
	return text;
}

/* How many of the first bytes stand for themselves with no backslash. */
size_t pattern_plain_length(const char *text);
/* The pattern that matches exactly these bytes. The caller frees it. */
char *pattern_quote(const char *literal) _allocates_;

/*
 * Whether one of the patterns covers all that target, another pattern, matches. A trailing '/' is
 * disregarded. With wildcards in the target the answer errs towards false.
 */
bool patterns_cover(const struct strv *patterns, const char *target);

/* The destinations that one connect rule names. */
struct address_range {
	__u8 address[16];	  /* IPv4 as ::ffff:a.b.c.d */
	unsigned int prefix_bits; /* of all 128, so 120 for an IPv4 /24 */
	__u16 first_port;
	__u16 last_port;
	bool tcp;
	bool udp;
};

/* Adds the patterns that match exactly the range. IPv6 ranges never include IPv4. */
void patterns_add_addresses(struct strv *patterns, const struct address_range *range);
/* The same for the range's ports and protocols alone, after the start of a key. */
void patterns_add_ports(struct strv *patterns, const char *start,
			const struct address_range *range);
