/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
#include "verdict/copy.h"

#include "verdict/arguments.h"
#include "path/walk.h"

__noinline __u32 copy_begin(struct copy *copy, const struct refusal *refusal)
{
	struct dentry *dentry;

	if (!copy || !refusal)
		return 0;
	if (refusal->kind == TARGET_FILE) {
		copy->dentry = refusal->object;
		dentry = (struct dentry *)copy->dentry;
		return filesystem_device(BPF_CORE_READ(dentry, d_sb));
	}
	copy->text = refusal->object;
	copy->text_length = refusal->text_length;
	if (refusal->kind == TARGET_COMMAND) {
		copy->words = refusal->command.words;
		copy->words_left = refusal->command.count;
		copy->width = refusal->command.width;
	}
	return 0;
}

/* These reads must not fault, because a reserved ring record holds up all those behind it. */
static __always_inline void copy_argument(struct copy *copy, struct name_buffer *out)
{
	long length;

	if (!copy->word) {
		copy->word = copy->width ? arguments_pointer(copy->words, copy->width, 0, false) :
					   copy->words;
		copy->words += copy->width;
	}
	length = bpf_probe_read_user_str(out->bytes, NAME_BYTES, (const void *)copy->word);
	if (length <= 0) {
		copy->words_left = 0;
	} else if (length == NAME_BYTES) {
		copy->word += length - 1;
		copy->used += length - 1;
	} else {
		if (!copy->width)
			copy->words = copy->word + length;
		copy->word = 0;
		copy->used += length;
		copy->words_left--;
	}
}

__noinline int copy_step(struct copy *copy, struct name_buffer *out)
{
	struct dentry *dentry, *parent;
	long length;

	if (!copy || !out)
		return true;
	if (copy->text) {
		length = copy->text_length;
		if (!length)
			length = bpf_probe_read_kernel_str(out->bytes, NAME_BYTES,
							   (const void *)copy->text);
		else if (bpf_probe_read_kernel(out->bytes, length, (const void *)copy->text))
			length = 0;
		copy->used += length > 0 ? length : 0;
		copy->text = 0;
		return !copy->words_left;
	}
	if (copy->words_left) {
		copy_argument(copy, out);
		return !copy->words_left;
	}

	dentry = (struct dentry *)copy->dentry;
	parent = BPF_CORE_READ(dentry, d_parent);
	length = bpf_probe_read_kernel_str(out->bytes, NAME_BYTES,
					   BPF_CORE_READ(dentry, d_name.name));
	copy->dentry = parent == dentry ? 0 : (__u64)parent;
	/* A root's name is "/" and is left out. A memfd or the like has a name worth showing. */
	if (length > 1 && out->bytes[0] != '/') {
		out->bytes[(length - 1) & (NAME_BYTES - 1)] = '/';
		copy->used += length;
	}
	return !copy->dentry;
}
