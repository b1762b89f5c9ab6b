#include "rules/pattern.h"

#include <netinet/in.h>

#include "base/buf.h"
#include "shared/command.h"

const __u8 pattern_bytes[UCHAR_MAX + 1] = {
	[0] = PATTERN_ENDS_LITERAL | PATTERN_ENDS_NAME,
	['/'] = PATTERN_ENDS_NAME,
	['*'] = PATTERN_ENDS_LITERAL,
	['?'] = PATTERN_ENDS_LITERAL,
	['['] = PATTERN_ENDS_LITERAL,
	['\\'] = PATTERN_ENDS_LITERAL,
};

static void tokens_add(struct tokens *tokens, enum token_kind kind, char low, char high)
{
	vec_push(tokens, (struct token){ kind, low, high });
}

/* Parses a run of stars, and returns what follows it. */
static const char *parse_stars(const char *text, struct tokens *out)
{
	size_t stars = strspn(text, "*");
	const struct token *last = &vec_last(out);
	bool whole_name = (token_is(last, '/') || last->kind == TOKEN_LEVELS) &&
			  (!text[stars] || text[stars] == '/');

	if (token_is(last, '/') && stars == 3 && text[stars] == '/' && text[stars + 1] == '[') {
		tokens_add(out, TOKEN_OPTIONS, TAG_MAYBE_VALUE, TAG_OPTION);
		return text + stars + 1;
	}
	if (whole_name && stars == 2 && text[stars]) {
		if (last->kind != TOKEN_LEVELS)
			tokens_add(out, TOKEN_LEVELS, 0, 0);
		if (text[stars + 1])
			return text + stars + 1;
	}
	/* No name is empty. Without this, a directory would match the pattern for its entries. */
	if (whole_name)
		tokens_add(out, TOKEN_ANY, 0, 0);
	tokens_add(out, TOKEN_STAR, 0, 0);
	return text + stars;
}

/* Takes one byte whatever it is, and the plain ones after it. Returns what follows them. */
static const char *parse_literal(const char *text, struct tokens *out)
{
	size_t length = 1 + pattern_plain_length(text + 1);
	struct token *token;

	vec_reserve(out, length);
	token = out->at + out->count;
	out->count += length;
	for (const char *end = text + length; text < end; text++)
		*token++ = (struct token){ TOKEN_BYTES, *text, *text };
	return text;
}

int pattern_parse(const char *pattern, struct tokens *out)
{
	static const char starts[] = { '/',	   KEY_ABSTRACT, KEY_ADDRESS, KEY_NAME,
				       KEY_LISTEN, KEY_COMMAND,	 '\0' };
	const char *at = pattern + 1;

	out->count = 0;
	if (!*pattern || !strchr(starts, *pattern) || strlen(pattern) > PATTERN_MAX_BYTES)
		return -EINVAL;
	tokens_add(out, TOKEN_BYTES, *pattern, *pattern);

	while (*at) {
		if (*at == '*') {
			at = parse_stars(at, out);
		} else if (*at == '?') {
			tokens_add(out, TOKEN_ANY, 0, 0);
			at++;
		} else if (*at == '[') {
			if (at[1] < 'a' || at[2] != '-' || at[3] < at[1] || at[4] != ']')
				return -EINVAL;
			tokens_add(out, TOKEN_BYTES, at[1], at[3]);
			at += 5;
		} else {
			if (*at == '\\' && !*++at)
				return -EINVAL;
			at = parse_literal(at, out);
		}
	}
	return 0;
}

void tokens_clear(struct tokens *tokens)
{
	vec_clear(tokens);
}

size_t pattern_plain_length(const char *text)
{
	const char *at = text;

	while (!pattern_ends_literal(*at))
		at++;
	return at - text;
}

char *pattern_quote(const char *literal)
{
	struct buf out = { 0 };

	if (!literal[pattern_plain_length(literal)])
		return xstrdup(literal);
	for (; *literal; literal++) {
		if (pattern_ends_literal(*literal))
			buf_add_char(&out, '\\');
		buf_add_char(&out, *literal);
	}
	return buf_take(&out);
}

/* Whether every byte that inner may stand for is one that outer accepts. */
static bool token_covers(const struct token *outer, const struct token *inner)
{
	if (outer->kind == TOKEN_BYTES)
		return inner->kind == TOKEN_BYTES && outer->low <= inner->low &&
		       inner->high <= outer->high;
	if (inner->kind == TOKEN_LEVELS || inner->kind == TOKEN_OPTIONS || token_is(inner, '/'))
		return false;
	return outer->kind == TOKEN_STAR || inner->kind != TOKEN_STAR;
}

/* Lets TOKEN_OPTIONS pass over each whole word whose tag it accepts. */
static void skip_options(const struct token *token, const struct tokens *inner, bool *reached)
{
	bool skipping = false;

	for (size_t i = 0; i < inner->count; i++) {
		const struct token *text = &inner->at[i];

		skipping |= reached[i] && text->kind == TOKEN_BYTES && text->low >= token->low &&
			    text->high <= token->high;
		if (token_is(text, '/')) {
			reached[i + 1] |= skipping;
			skipping = false;
		}
	}
}

/* Matches outer against the tokens of inner as if they were text. Both end in '/'. */
static bool tokens_cover(const struct tokens *outer, const struct tokens *inner)
{
	/* reached[i]: the tokens of outer so far can account for the first i of inner. */
	_cleanup_free_ bool *reached = xcalloc(inner->count + 1, sizeof(bool));
	bool any = true;

	reached[0] = true;
	for (size_t o = 0; o < outer->count && any; o++) {
		const struct token *token = &outer->at[o];
		bool before = reached[0];
		bool earlier = reached[0];

		if (token->kind == TOKEN_OPTIONS) {
			skip_options(token, inner, reached);
			continue;
		}
		if (token->kind != TOKEN_STAR && token->kind != TOKEN_LEVELS)
			reached[0] = false;
		any = reached[0];
		for (size_t i = 1; i <= inner->count; i++) {
			const struct token *text = &inner->at[i - 1];
			bool was = reached[i];

			if (token->kind == TOKEN_LEVELS)
				reached[i] |= earlier &&
					      (text->kind == TOKEN_LEVELS || token_is(text, '/'));
			else if (token->kind == TOKEN_STAR)
				reached[i] |= reached[i - 1] && token_covers(token, text);
			else
				reached[i] = before && token_covers(token, text);
			before = was;
			earlier |= was;
			any |= reached[i];
		}
	}
	return any;
}

static int parse_as_directory(const char *pattern, struct tokens *out)
{
	int r = pattern_parse(pattern, out);

	if (r == 0 && !token_is(&vec_last(out), '/'))
		tokens_add(out, TOKEN_BYTES, '/', '/');
	return r;
}

/* The bytes before the first wildcard settle most pairs. Otherwise this returns -1. */
static int literals_cover(const char *pattern, const char *target)
{
	const char *a = pattern, *b = target;

	while (*a == *b && !pattern_ends_literal(*a))
		a++, b++;
	if (!pattern_ends_literal(*a) && !pattern_ends_literal(*b))
		return false;
	if (*pattern != '/' || *target != '/' || b[pattern_plain_length(b)] ||
	    strlen(target) > PATTERN_MAX_BYTES)
		return -1;
	if (!*a)
		return !*b || *b == '/' || a[-1] == '/';
	if (*b || pattern_ends_literal(*a))
		return -1;
	/* The target has ended. The pattern names more, unless that is a final '/' or no levels. */
	return *a == '/' && (!a[1] || a[1] == '*') ? -1 : false;
}

bool patterns_cover(const struct strv *patterns, const char *target)
{
	_cleanup_(tokens_clear) struct tokens outer = { 0 }, inner = { 0 };

	vec_foreach(pattern, patterns) {
		int covers = literals_cover(*pattern, target);

		if (covers < 0)
			covers = parse_as_directory(*pattern, &outer) == 0 &&
				 parse_as_directory(target, &inner) == 0 &&
				 tokens_cover(&outer, &inner);
		if (covers)
			return true;
	}
	return false;
}

static void add_nibbles(struct buf *out, unsigned int low, unsigned int high)
{
	if (low == high)
		buf_add_char(out, (char)KEY_NIBBLE(low));
	else if (high - low == 15)
		buf_add_char(out, '?');
	else
		buf_addf(out, "[%c-%c]", KEY_NIBBLE(low), KEY_NIBBLE(high));
}

void patterns_add_addresses(struct strv *patterns, const struct address_range *range)
{
	_cleanup_(buf_clear) struct buf host = { 0 };
	struct in6_addr address;
	bool ipv4;

	memcpy(&address, range->address, sizeof(address));
	ipv4 = IN6_IS_ADDR_V4MAPPED(&address) && range->prefix_bits >= 96;
	buf_addf(&host, "%c%c", KEY_ADDRESS, ipv4 ? '4' : '6');
	for (unsigned int bit = ipv4 ? 96 : 0; bit < 128; bit += 4) {
		unsigned int nibble = range->address[bit / 8] >> (bit % 8 ? 0 : 4) & 0xf;
		unsigned int fixed = range->prefix_bits > bit ? range->prefix_bits - bit : 0;
		unsigned int loose = fixed < 4 ? 0xf >> fixed : 0;

		add_nibbles(&host, nibble & ~loose, nibble | loose);
	}
	patterns_add_ports(patterns, host.at, range);
}

void patterns_add_ports(struct strv *patterns, const char *start, const struct address_range *range)
{
	const char *protocol = range->tcp && range->udp ? "?" : range->udp ? "u" : "t";

	/* Each pattern takes the longest run of the largest aligned blocks of ports that fits. */
	for (unsigned int port = range->first_port, end = range->last_port + 1U; port < end;) {
		struct buf pattern = { 0 };
		unsigned int shift = 12, last;

		while (port % (1U << shift) || port + (1U << shift) > end)
			shift -= 4;
		last = port + (1U << shift) - 1;
		while ((last >> shift & 0xf) != 0xf && last + (1U << shift) < end)
			last += 1U << shift;

		buf_addf(&pattern, "%s:%s", start, protocol);
		for (int at = 12; at >= 0; at -= 4)
			add_nibbles(&pattern, port >> at & 0xf, last >> at & 0xf);
		strv_take_unique(patterns, buf_take(&pattern));
		port = last + 1;
	}
}
