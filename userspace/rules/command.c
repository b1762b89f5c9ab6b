#include "rules/command.h"

#include "base/buf.h"
#include "base/concat.h"
#include "rules/pattern.h"
#include "shared/command.h"

/* Options may come in any order, and each order is a pattern. */
#define MAX_OPTIONS 5
/* Each word with two readings (operand or value, with or without a slash) doubles the patterns. */
#define MAX_PATTERNS 1024
/* "-rf" is two options. "-delete" is one. */
#define MAX_BUNDLE 3
#define MAX_WORDS 64
/* Stands for any number of operands. */
#define ANY_WORDS "**"

/* Stands for a wildcard while a rule's word goes through the encoder. */
#define WILDCARD '\x02'
#define TEXT_OF(...) ((const char[]){ __VA_ARGS__, '\0' })

static void encode_word(struct encoder *encoder, const char *word, struct buf *out)
{
	struct chunk chunk;

	do {
		encoder_take(encoder, *word, &chunk);
		buf_add(out, chunk.bytes, chunk.length);
	} while (*word++);
}

char *command_encode(char *const *arguments, size_t count)
{
	struct encoder encoder = { 0 };
	struct buf out = { 0 };
	struct chunk chunk;

	for (size_t i = 0; i < count; i++)
		encode_word(&encoder, arguments[i], &out);
	encoder_start_second_pass(&encoder, &chunk);
	buf_add(&out, chunk.bytes, chunk.length);
	for (size_t i = 0; i < count; i++)
		encode_word(&encoder, arguments[i], &out);
	return buf_take(&out);
}

char *command_encode_directory(const char *path)
{
	const char *end = strrchr(path, '/'), *start = end;

	while (start && start > path && start[-1] != '/')
		start--;
	if (start == end || end - start > DIRECTORY_MAX_BYTES)
		return xstrdup("");
	return xasprintf("/%c%.*s", MARK_DIRECTORY, (int)(end - start), start);
}

void command_keep_to_directory(struct strv *patterns, size_t first, const char *name)
{
	_cleanup_free_ char *quoted = pattern_quote(name);

	for (size_t i = first; i < patterns->count; i++) {
		_cleanup_free_ char *anywhere = patterns->at[i];

		patterns->at[i] = xconcat(anywhere, "/**/", TEXT_OF(MARK_DIRECTORY), quoted);
	}
}

/* Drops the backslashes of a word, and marks its wildcards. */
static char *word_unescape(const char *word, size_t length)
{
	struct buf out = { 0 };

	for (size_t i = 0; i < length; i++) {
		bool escaped = word[i] == '\\' && i + 1 < length;

		i += escaped;
		buf_add_char(&out, (char)(word[i] == '*' && !escaped ? WILDCARD : word[i]));
	}
	return buf_take(&out);
}

/* Encoded text as a pattern. Where letters stand alone, a wildcard is any number of them. */
static void add_as_pattern(struct buf *out, const char *text)
{
	for (; *text; text++) {
		if (text[0] == '/' && text[1] == MARK_LETTER && text[2] == WILDCARD) {
			buf_add_str(out, "/**");
			text += 2;
			continue;
		}
		if (pattern_ends_literal(*text))
			buf_add_char(out, '\\');
		buf_add_char(out, (char)(*text == WILDCARD ? '*' : *text));
	}
}

static void add_word(struct buf *out, const char *word)
{
	_cleanup_free_ char *text = word_unescape(word, strlen(word));

	for (char *slash = text; (slash = strchr(slash, '/'));)
		*slash = MARK_SLASH;
	add_as_pattern(out, text);
}

/* Every rule is a prefix, so a final "*" says nothing more. */
static size_t words_count(const struct strv *words)
{
	size_t count = words->count;

	while (count > 1 && streq(words->at[count - 1], "*"))
		count--;
	return count;
}

void command_add_prefix(struct strv *patterns, const struct strv *words)
{
	struct encoder encoder = { 0 };
	struct buf pattern = { 0 };
	bool literal = true;

	buf_add_char(&pattern, KEY_COMMAND);
	add_word(&pattern, words->at[0]);
	for (size_t i = 1; i < words_count(words); i++) {
		_cleanup_free_ char *word = word_unescape(words->at[i], strlen(words->at[i]));
		_cleanup_(buf_clear) struct buf text = { 0 };

		/* A tag that no command can have here would only add states. */
		literal &= !strchr(word, WILDCARD);
		encode_word(&encoder, word, &text);
		buf_addf(&pattern, "/[%c-%c]", literal ? text.at[1] : TAG_OPERAND,
			 literal ? text.at[1] : TAG_OPTION);
		add_word(&pattern, words->at[i]);
	}
	strv_take_unique(patterns, buf_take(&pattern));
}

void command_add_whole(struct strv *patterns, const struct strv *words)
{
	_cleanup_(strv_clear) struct strv prefix = { 0 };

	command_add_prefix(&prefix, words);
	strv_take_unique(patterns, xasprintf("%s/%c", prefix.at[0], MARK_OPTIONS));
}

char *command_least(const char *prefix)
{
	_cleanup_(strv_clear) struct strv words = { 0 };
	size_t program = strcspn(prefix, "/");
	_cleanup_free_ char *text = NULL;
	struct buf pattern = { 0 };

	for (const char *at = prefix + program; *at && at[1] != MARK_OPTIONS;
	     at = strchrnul(at + 1, '/')) {
		size_t length = strcspn(at + 1, "/"), tag = strlen("[o-q]");

		vec_push(&words, word_unescape(at + 1 + tag, length > tag ? length - tag : 0));
	}
	text = command_encode(words.at, words.count);
	buf_add(&pattern, prefix, program);
	add_as_pattern(&pattern, text);
	return buf_take(&pattern);
}

/* An option's text in the second pass, as a pattern. The value may be NULL. */
static char *option_pattern(const char *option, const char *value)
{
	struct encoder encoder = { .second_pass = true };
	_cleanup_(buf_clear) struct buf text = { 0 };
	struct buf pattern = { 0 };

	encode_word(&encoder, option, &text);
	if (value)
		encode_word(&encoder, value, &text);
	add_as_pattern(&pattern, text.at);
	return buf_take(&pattern);
}

static void add_orders(struct strv *patterns, const char *so_far, const struct strv *options,
		       unsigned int left)
{
	if (!left)
		strv_add(patterns, so_far);
	for (size_t i = 0; i < options->count; i++) {
		if (left & 1U << i) {
			_cleanup_free_ char *longer = xconcat(so_far, "/**", options->at[i]);

			add_orders(patterns, longer, options, left & ~(1U << i));
		}
	}
}

/* One way to read a rule's words, as far as it has got. */
struct reading {
	const char *operands; /* the pattern so far */
	char *options[MAX_OPTIONS];
	size_t option_count;
	bool options_ended;
	bool anywhere; /* the next operand follows ANY_WORDS */
};

struct rule_words {
	char *const *end;
	struct strv *patterns;
	size_t limit;
	bool exact;
};

static int read_words(const struct rule_words *rule, char *const *word, struct reading reading);

static int read_operand(const struct rule_words *rule, char *const *next, struct reading reading,
			const char *text)
{
	const char last = streq(text, "-") ? TAG_OPTION : TAG_MAYBE_VALUE;
	_cleanup_(buf_clear) struct buf operands = { 0 };

	buf_add_str(&operands, reading.operands);
	buf_add_str(&operands, rule->exact ? "/" : reading.anywhere ? "/**/" : "/***/");
	buf_add_str(&operands,
		    rule->exact ? TEXT_OF(TAG_OPERAND) : TEXT_OF('[', TAG_OPERAND, '-', last, ']'));
	reading.anywhere = false;
	add_word(&operands, text);
	reading.operands = operands.at;
	return read_words(rule, next, reading);
}

/* Takes the pattern over, and goes on at the next word. */
static int read_option(const struct rule_words *rule, char *const *next, struct reading reading,
		       char *pattern)
{
	_cleanup_free_ char *owned = pattern;

	if (reading.option_count == MAX_OPTIONS)
		return -E2BIG;
	reading.options[reading.option_count++] = owned;
	return read_words(rule, next, reading);
}

static bool word_is_option(const char *word)
{
	return *word == '-' && word[1];
}

/*
 * "-n prod" may be an option and an operand, an option and its value, or the same as "-nprod". All
 * are read. A letter is the end of a bundle's pattern, so the mark that starts one is cut off.
 */
static int read_option_and_value(const struct rule_words *rule, char *const *word,
				 struct reading reading, const char *option, bool letter)
{
	size_t cut = letter ? strlen("/s") : 0;
	_cleanup_free_ char *alone = option_pattern(option, NULL), *value = NULL, *apart = NULL;
	_cleanup_free_ char *joined = NULL, *attached = NULL;
	int r;

	r = read_option(rule, word + 1, reading, xstrndup(alone + cut, strlen(alone) - 2 * cut));
	if (r < 0 || word + 1 == rule->end || word_is_option(word[1]) ||
	    streq(word[1], ANY_WORDS) || strchr(option, '='))
		return r;
	value = word_unescape(word[1], strlen(word[1]));
	apart = option_pattern(option, value);
	r = read_option(rule, word + 2, reading, xstrdup(apart + cut));
	if (r < 0 || !letter || !*value)
		return r;
	joined = xconcat(option, value);
	attached = option_pattern(joined, NULL);
	return read_option(rule, word + 2, reading, xstrdup(attached + cut));
}

static int read_option_word(const struct rule_words *rule, char *const *word,
			    struct reading reading)
{
	_cleanup_free_ char *plain = word_unescape(*word, strlen(*word));
	char letters[MAX_BUNDLE][sizeof("/+\\x")];
	size_t count = strlen(plain + 1);

	reading.options_ended = streq(plain, "--");
	if (rule->exact || reading.options_ended)
		return read_option(rule, word + 1, reading, option_pattern(plain, NULL));
	if (plain[1] == '-' || count > MAX_BUNDLE || strpbrk(plain, "\x02/="))
		return read_option_and_value(rule, word, reading, plain, false);

	for (size_t i = 1; i < count; i++) {
		if (strchr(plain + i + 1, plain[i]))
			continue;
		if (reading.option_count == MAX_OPTIONS)
			return -E2BIG;
		snprintf(letters[i], sizeof(letters[i]), "/%c\\%c", MARK_LETTER, plain[i]);
		reading.options[reading.option_count++] = letters[i];
	}
	return read_option_and_value(rule, word, reading, (const char[]){ '-', plain[count], '\0' },
				     true);
}

static int read_words(const struct rule_words *rule, char *const *word, struct reading reading)
{
	_cleanup_free_ char *slashed = NULL;
	int r;

	if (word == rule->end) {
		struct strv options = { reading.options, reading.option_count,
					reading.option_count };
		_cleanup_free_ char *start =
			options.count ? xconcat(reading.operands, "/**/", TEXT_OF(MARK_OPTIONS)) :
					xstrdup(reading.operands);

		add_orders(rule->patterns, start, &options, (1U << options.count) - 1);
		return rule->patterns->count > rule->limit ? -E2BIG : 0;
	}
	if (!reading.options_ended && word_is_option(*word))
		return read_option_word(rule, word, reading);
	if (!rule->exact && streq(*word, ANY_WORDS)) {
		reading.anywhere = true;
		return read_words(rule, word + 1, reading);
	}

	r = read_operand(rule, word + 1, reading, *word);
	/* Completion adds a slash to a directory. */
	if (r < 0 || rule->exact || (**word != '/' && **word != '.') ||
	    strchr("/*", (*word)[strlen(*word) - 1]))
		return r;
	slashed = xasprintf("%s/", *word);
	return read_operand(rule, word + 1, reading, slashed);
}

static int add_readings(struct strv *patterns, const struct strv *words, bool exact,
			struct diag *diag)
{
	struct rule_words rule = { words->at + words_count(words), patterns,
				   patterns->count + MAX_PATTERNS, exact };
	_cleanup_(buf_clear) struct buf program = { 0 };

	buf_add_char(&program, KEY_COMMAND);
	add_word(&program, words->at[0]);
	if (words->count <= MAX_WORDS &&
	    read_words(&rule, words->at + 1, (struct reading){ .operands = program.at }) == 0)
		return 0;
	diag_set(diag, -EINVAL, "the rule has more than %d options, or too many words",
		 MAX_OPTIONS);
	return diag_fix(diag, -EINVAL, "keep those that make the command dangerous");
}

int command_add_loose(struct strv *patterns, const struct strv *words, struct diag *diag)
{
	return add_readings(patterns, words, false, diag);
}

int command_add_exact(struct strv *patterns, const struct strv *words, struct diag *diag)
{
	for (size_t i = 2; i < words_count(words); i++) {
		/* Only its place tells whether this word is a value. */
		if (*words->at[i - 1] == '-' && !word_is_option(words->at[i])) {
			command_add_prefix(patterns, words);
			return 0;
		}
	}
	return add_readings(patterns, words, true, diag);
}
