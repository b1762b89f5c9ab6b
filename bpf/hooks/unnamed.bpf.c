/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "hooks/unnamed.h"

#define PATH_BYTES 192
#define COMPONENT_BYTES 48

/*
 * Returns the first word of a command's text: KEY_COMMAND, and the start of the path's last
 * component. If that cannot be read at once, the word has no name, and so fits every rule.
 */
__noinline __u64 unnamed_key(__u64 path, __u32 in_kernel)
{
	__u8 text[PATH_BYTES];
	__u64 head = 0;
	long size = in_kernel ? bpf_probe_read_kernel_str(text, sizeof(text), (const void *)path) :
				bpf_probe_read_user_str(text, sizeof(text), (const void *)path);

	if (size <= 0 || size >= PATH_BYTES)
		return KEY_COMMAND;
	for_rolled(__u64 back = 0; back < COMPONENT_BYTES; back++) {
		/* The size counts the NUL. */
		__u64 at = size - 2 - back;

		barrier_var(at);
		if (at >= PATH_BYTES || text[at] == '/')
			return head << 8 | KEY_COMMAND;
		head = head << 8 | text[at];
	}
	return KEY_COMMAND;
}

static __always_inline bool key_is_unnamed(__u32 slot, __u32 start, __u64 key)
{
	return (matcher_feed_word(slot, start, key) & ~CURSOR_SKIPS) == STATE_DEAD;
}

__noinline int unnamed_allows_in(__u32 slot, __u64 filename, __u64 real_name, __u64 first_word)
{
	__u32 start = matcher_start(slot, false);

	return key_is_unnamed(slot, start, filename) &&
	       (real_name == filename || key_is_unnamed(slot, start, real_name)) &&
	       (first_word == filename || key_is_unnamed(slot, start, first_word)) &&
	       decision_allows(matcher_decide(slot, STATE_DEAD, CLASS_COMMAND));
}

/* The agent's tables need no look, because they allow all that those of its commands do. */
__noinline int unnamed_allows(__u64 filename, __u64 real_name, __u64 first_word)
{
	const volatile struct envelope *envelope = envelope_current();
	__u32 left;

	if (!envelope)
		return false;
	filename = unnamed_key(filename, true);
	real_name = unnamed_key(real_name, true);
	first_word = unnamed_key(first_word, false);
	left = envelope->layers | 1;
	for_rolled(int i = 0; i < MAX_LAYERS && left; i++, left &= left - 1) {
		__u64 layer = layer_at(envelope, lowest_bit(left));

		if (!unnamed_allows_in(TABLE_SLOT(layer), filename, real_name, first_word))
			return false;
		/* A sleepable program may be held up until the table's slot is reused. */
		if (layer_at(envelope, lowest_bit(left)) != layer)
			return false;
	}
	return true;
}
