/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Writes a command as the text that command patterns match. The text has the form of a path, so
 * that the path automaton serves for it too. "git -C dir push -fu --repo=x" becomes
 *
 *   !git /q-C /pdir /opush /q-fu /q--repo=x   /m   /s/+C/e/=dir /s/+f/+u/e /lrepo/=x
 *
 * without the spaces. The first pass writes each word behind a tag. The second repeats the options,
 * taken apart and with what may be their values. They come after the operands so that the automaton
 * need track options only for the few rules whose operands have matched. If the path that was run
 * has a directory, the text ends with "/d" and the last component of that directory.
 */
#pragma once

#include "shared/table.h"

/* Arguments beyond this many bytes are not inspected. */
#define COMMAND_MAX_BYTES (256U << 10)

/* The tags are consecutive letters, so that a pattern can name a range of them. */
#define TAG_OPERAND 'o'
#define TAG_MAYBE_VALUE 'p' /* follows an option, which may or may not take a value */
#define TAG_OPTION 'q'

#define MARK_OPTIONS 'm'
#define MARK_SHORT 's'
#define MARK_LETTER '+'
#define MARK_SHORT_END 'e'
#define MARK_LONG 'l'
#define MARK_DIRECTORY 'd'
#define DIRECTORY_MAX_BYTES (CHUNK_BYTES - 2)
/* Stands for a '/' inside a word. */
#define MARK_SLASH '\x01'

#define HEAD_DASHES 0x2d2dULL	/* "--" */
#define HEAD_NO 0x2d2d6e6f2dULL /* "--no-" */

/* The state of the encoding of one command. It starts zeroed. */
struct encoder {
	__u64 head;   /* the word's first five bytes */
	__u32 length; /* of the word so far */
	__u8 second_pass;
	__u8 option;
	__u8 long_option;
	__u8 has_value;
	__u8 value_may_follow;
	__u8 options_ended;
};

#define CHUNK_SET(chunk, ...)                                         \
	do {                                                          \
		const __u8 set_[] = { __VA_ARGS__ };                  \
		__builtin_memcpy((chunk)->bytes, set_, sizeof(set_)); \
		(chunk)->length = sizeof(set_);                       \
	} while (0)

MATCH_INLINE __u8 encoder_tag(const struct encoder *encoder)
{
	return encoder->option		 ? TAG_OPTION :
	       encoder->value_may_follow ? TAG_MAYBE_VALUE :
					   TAG_OPERAND;
}

MATCH_INLINE void encoder_write_word(const struct encoder *encoder, __u8 tag, __u8 byte,
				     struct chunk *out)
{
	if (!encoder->length && byte)
		CHUNK_SET(out, '/', tag, byte);
	else if (!encoder->length)
		CHUNK_SET(out, '/', tag);
	else if (byte)
		CHUNK_SET(out, byte);
}

MATCH_INLINE void encoder_write_option(const struct encoder *encoder, __u8 byte, struct chunk *out)
{
	if (!encoder->long_option) {
		if (encoder->length == 1 && byte)
			CHUNK_SET(out, '/', MARK_SHORT, '/', MARK_LETTER, byte);
		else if (byte)
			CHUNK_SET(out, '/', MARK_LETTER, byte);
		else if (encoder->length > 1)
			CHUNK_SET(out, '/', MARK_SHORT_END);
	} else if (encoder->length == 1) {
		CHUNK_SET(out, '/', MARK_LONG);
	} else if (byte == '=' && !encoder->has_value) {
		CHUNK_SET(out, '/', '=');
	} else if (byte) {
		CHUNK_SET(out, byte);
	}
}

/* "--" ends the options, and neither "-" nor "--no-anything" takes a value. */
MATCH_INLINE void encoder_end_word(struct encoder *encoder)
{
	bool dashes = encoder->option && encoder->length == 2 && encoder->head == HEAD_DASHES;

	encoder->options_ended |= dashes && !encoder->value_may_follow;
	encoder->value_may_follow = encoder->option && encoder->length > 1 && !dashes &&
				    !encoder->has_value && encoder->head != HEAD_NO;
	encoder->head = encoder->length = encoder->has_value = 0;
}

/* Takes the next byte of the arguments, or the NUL that ends one, and writes its text to out. */
MATCH_INLINE void encoder_take(struct encoder *encoder, __u8 byte, struct chunk *out)
{
	if (byte == '/')
		byte = MARK_SLASH;
	if (encoder->length == 0)
		encoder->option = byte == '-' && !encoder->options_ended;
	else if (encoder->length == 1)
		encoder->long_option = byte == '-';

	out->length = 0;
	if (!encoder->second_pass)
		encoder_write_word(encoder, encoder_tag(encoder), byte, out);
	else if (encoder->option && encoder->length)
		encoder_write_option(encoder, byte, out);
	else if (encoder_tag(encoder) == TAG_MAYBE_VALUE)
		encoder_write_word(encoder, '=', byte, out);

	if (!byte) {
		encoder_end_word(encoder);
		return;
	}
	if (encoder->length++ < 5)
		encoder->head = encoder->head << 8 | byte;
	encoder->has_value |= byte == '=';
}

MATCH_INLINE void encoder_start_second_pass(struct encoder *encoder, struct chunk *out)
{
	*encoder = (struct encoder){ .second_pass = true };
	CHUNK_SET(out, '/', MARK_OPTIONS);
}

/*
 * A program has three names: that of the path that was run, that of the real file, and argv[0]. The
 * caller chooses argv[0] freely, and a script's real name is gone by the second check. So a match
 * by either of those, or by a forked cursor, can only refuse.
 */
MATCH_INLINE __u32 command_merge(__u32 so_far, __u32 by_other)
{
	if (DECISION_VERDICT(by_other) == VERDICT_ALLOW || DECISION_RANK(by_other) == RANK_DEFAULT)
		return so_far;
	return decision_merge(so_far, by_other);
}
