/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * Reads what an exec has started. The words are those on the new program's stack, which no other
 * thread can change. A page that cannot be read ends the scan, and the program is then a command.
 */
#include "hooks/agent.h"
#include "verdict/subject.h"

#define STARTED_MAX_STEPS (1U << 23)

enum stage {
	STAGE_NAME,
	STAGE_SCRIPT, /* an interpreter's options, up to its script */
	STAGE_ARGUMENTS,
	STAGE_VARIABLES,
	STAGE_DONE,
};

struct word_scan {
	struct started result;
	__u64 at;
	__u64 filename; /* the script's, if the kernel has read a "#!" line */
	__u64 hash;
	__u32 slot;
	struct place place;
	__u32 index;
	__u32 argc;
	__u32 count;
	__u32 length;
	__u32 recent; /* the word's latest bytes */
	__u8 stage;
	__u8 file; /* the kinds of the file that runs */
	__u8 by_wrapper;
	__u8 first;
	__u8 has_dots;
	__u8 differs; /* from the filename */
	__u8 in_value;
	__u8 after_option;
};

static __always_inline __u32 kinds_of(const __u32 *decisions)
{
	__u32 kinds = 0;

	for (int i = 0; i < PATH_CLASSES; i++)
		kinds |= decision_allows(decisions[i]) << i;
	kinds |= (DECISION_RANK(decisions[IS_PLANTED]) == RANK_DENY) << IS_LAUNCHED;
	return kinds & BIT(IS_PLANTED) ?: kinds;
}

__noinline __u32 kinds_of_word(const struct word_scan *scan)
{
	struct judgement judgement = { 0 };

	for_rolled(int i = 0; scan && i < PLACE_CURSORS && scan->place.cursors[i]; i++)
		if (!matcher_judge(scan->slot, scan->place.cursors[i], FILE_ORDINARY, &judgement))
			return 0;
	return kinds_of(judgement.decisions);
}

__noinline int word_feed(struct word_scan *scan, __u32 byte)
{
	if (!scan)
		return 0;
	if (byte == '/' && matcher_has_forks(scan->slot) && !matcher_fork(scan->slot, &scan->place))
		scan->place = (struct place){ { STATE_LOST } };
	for_rolled(int i = 0; i < PLACE_CURSORS && scan->place.cursors[i]; i++) {
		__u32 *cursor = &scan->place.cursors[i];

		*cursor = matcher_feed_word(scan->slot, *cursor, byte) & ~CURSOR_SKIPS;
	}
	return 0;
}

static __always_inline void word_start(struct word_scan *scan, __u32 mark)
{
	scan->place = (struct place){ { matcher_start(scan->slot, false) } };
	word_feed(scan, '/');
	if (mark)
		word_feed(scan, mark);
}

/* Whether the latest bytes are "//", "/./" or "/../", which could hide a planted place. */
static __always_inline bool text_is_detour(__u32 recent)
{
	return (__u16)recent == 0x2f2f || (recent & 0xffffff) == 0x2f2e2f || recent == 0x2f2e2e2f;
}

static __always_inline void word_take(struct word_scan *scan, __u32 byte)
{
	if (scan->stage == STAGE_ARGUMENTS)
		return;
	if (!scan->length) {
		scan->first = byte;
		word_start(scan, scan->stage == STAGE_NAME   ? MARK_NAME :
				 scan->stage == STAGE_SCRIPT ? MARK_WORD :
							       MARK_VARIABLE);
	}
	scan->recent = scan->recent << 8 | byte;
	scan->has_dots |= text_is_detour(scan->recent);
	scan->in_value |= scan->stage == STAGE_VARIABLES && byte == '=';
	if (scan->in_value)
		return;
	if (byte != '/' || (scan->stage == STAGE_SCRIPT && scan->first == '/' && scan->length))
		word_feed(scan, byte);
	else if (scan->stage == STAGE_NAME)
		word_start(scan, MARK_NAME);
	else if (!scan->length)
		word_start(scan, 0);
	else
		word_feed(scan, WORD_SLASH);
}

/* Returns the next stage. A wrapper's "env" is not yet the interpreter, and stays a wrapper. */
__noinline __u32 word_end_before_script(struct word_scan *scan, __u32 kinds)
{
	struct started *result;
	bool after_option;

	if (!scan)
		return STAGE_DONE;
	result = &scan->result;
	after_option = scan->after_option;
	scan->after_option = scan->first == '-';
	/* This word is from the script's own first line. */
	if (scan->filename && scan->index == 1 && scan->differs) {
		scan->after_option = false;
		return STAGE_SCRIPT;
	}
	if (scan->first == '-' && scan->by_wrapper)
		return kinds & BIT(IS_TEXT_OPTION) ? STAGE_DONE : STAGE_SCRIPT;
	if (scan->first == '-')
		return kinds & BIT(IS_HARMLESS) ? STAGE_SCRIPT : STAGE_DONE;
	result->script = kinds & BIT(IS_LAUNCHED) ? 0 : scan->hash;
	if (!scan->by_wrapper)
		return (kinds & BIT(IS_PROGRAM)) && scan->first == '/' && !scan->has_dots ?
			       STAGE_ARGUMENTS :
			       STAGE_DONE;

	if (kinds & BIT(IS_PROGRAM)) {
		result->is_wrapper = true;
		return scan->file & BIT(IS_INTERPRETER) ? STAGE_ARGUMENTS : STAGE_DONE;
	}
	/* After an option the word may be its value, but it may also be what runs. */
	result->is_wrapper &= (kinds & BIT(IS_WRAPPER)) != 0;
	return after_option ? STAGE_SCRIPT : STAGE_DONE;
}

__noinline int word_end(struct word_scan *scan)
{
	__u32 kinds;

	if (!scan)
		return true;
	kinds = scan->length && scan->stage != STAGE_ARGUMENTS ? kinds_of_word(scan) : 0;
	if (scan->stage == STAGE_NAME && (scan->file & BIT(IS_PROGRAM))) {
		scan->result.is_named =
			(kinds & BIT(IS_PROGRAM)) && !(scan->file & BIT(IS_INTERPRETER));
		scan->stage = STAGE_ARGUMENTS;
	} else if (scan->stage == STAGE_NAME) {
		scan->result.is_named = true;
		scan->stage = STAGE_SCRIPT;
	} else if (scan->stage == STAGE_SCRIPT) {
		scan->stage = word_end_before_script(scan, kinds);
	} else if (scan->stage == STAGE_ARGUMENTS) {
		scan->result.arguments = hash_mix(scan->result.arguments, scan->hash);
	} else if (kinds & BIT(IS_PROGRAM)) {
		/* A sum does not depend on the order, which shells change. */
		scan->result.variables += scan->hash;
	}

	if (++scan->index == scan->argc)
		scan->stage = scan->stage == STAGE_ARGUMENTS ? STAGE_VARIABLES : STAGE_DONE;
	scan->result.is_program = scan->stage == STAGE_VARIABLES && scan->index == scan->count;
	scan->hash = scan->result.seed;
	scan->length = scan->recent = 0;
	scan->first = scan->has_dots = scan->differs = scan->in_value = 0;
	return scan->stage == STAGE_DONE || scan->index == scan->count;
}

__noinline int word_step(struct word_scan *scan)
{
	__u8 byte;

	if (!scan)
		return true;
	if (bpf_probe_read_user(&byte, 1, (const void *)scan->at++)) {
		scan->result.is_wrapper = false;
		return true;
	}
	if (scan->filename && scan->index == 1 && !scan->differs)
		scan->differs = byte != kernel_read(__u8, scan->filename + scan->length);
	if (!byte)
		return word_end(scan);
	scan->hash = hash_mix(scan->hash, byte);
	word_take(scan, byte);
	scan->length++;
	return false;
}

static long word_callback(__u32 index, struct word_scan **scan)
{
	return loop_result(word_step(*scan));
}

__noinline int started_scan(struct started *started, __u32 slot, __u64 binprm, __u32 file,
			    __u32 by_wrapper)
{
	struct linux_binprm *bprm = (struct linux_binprm *)binprm;
	struct word_scan scan = { .slot = slot, .file = file }, *context = &scan;

	if (!started)
		return 0;
	if (BPF_CORE_READ(bprm, interp) != BPF_CORE_READ(bprm, filename))
		scan.filename = (__u64)BPF_CORE_READ(bprm, filename);
	scan.hash = scan.result.seed = started->seed;
	scan.at = BPF_CORE_READ(bprm, p);
	scan.argc = BPF_CORE_READ(bprm, argc);
	scan.count = scan.argc + BPF_CORE_READ(bprm, envc);
	scan.by_wrapper = by_wrapper;
	scan.result.is_wrapper = (file & BIT(IS_WRAPPER)) != 0;
	if (file & (BIT(IS_PROGRAM) | BIT(IS_INTERPRETER)) ||
	    ((file & BIT(IS_WRAPPER)) && scan.filename))
		bpf_loop(STARTED_MAX_STEPS, word_callback, &context, 0);
	*started = scan.result;
	return 0;
}

__noinline __u32 kinds_of_file(__u64 layer, __u64 dentry)
{
	struct judgement judgement = { 0 };

	program_judge(layer, dentry, &judgement);
	return kinds_of(judgement.decisions);
}
