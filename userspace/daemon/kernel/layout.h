/* The fields of a type, as BTF gives them. By these, one release reads the maps of another. */
#pragma once

#include <bpf/btf.h>

#include "base/vec.h"

/* A number, or an array of numbers. */
struct layout_field {
	char *path; /* such as ".launch.streams.0.file" */
	size_t offset;
	size_t width; /* of one number */
	size_t size;
};

struct layout VEC_OF(struct layout_field);

/* Appends the fields of the type that has this id. The id 0 has none. */
void layout_read(const struct btf *btf, __u32 id, struct layout *out);
bool layouts_are_equal(const struct layout *one, const struct layout *other);
/*
 * Copies each field that both layouts have, cut or filled with zeros, and leaves the others alone.
 * Where a path starts with wrapper, the source may have it without that.
 */
void layout_convert(const struct layout *from, const void *source, const struct layout *to,
		    void *target, const char *wrapper);
void layout_clear(struct layout *layout);
