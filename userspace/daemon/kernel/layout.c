#include "daemon/kernel/layout.h"

#include "base/strv.h"

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "a number keeps its first bytes");

static void add_type(const struct btf *btf, __u32 id, const char *path, size_t offset,
		     struct layout *out);

static void add_member(const struct btf *btf, __u32 id, const char *path, const char *name,
		       size_t offset, struct layout *out)
{
	_cleanup_free_ char *below = xasprintf("%s%s%s", path, *name ? "." : "", name);

	add_type(btf, id, below, offset, out);
}

static const struct btf_type *type_at(const struct btf *btf, __u32 id)
{
	return btf__type_by_id(btf, btf__resolve_type(btf, id));
}

static void add_array(const struct btf *btf, const struct btf_array *array, const char *path,
		      size_t offset, struct layout *out)
{
	const struct btf_type *item = type_at(btf, array->type);
	size_t width = btf__resolve_size(btf, array->type);

	if (!btf_is_composite(item) && !btf_is_array(item)) {
		vec_push(out, (struct layout_field){ xstrdup(path), offset, width,
						     width * array->nelems });
		return;
	}
	for (__u32 i = 0; i < array->nelems; i++) {
		_cleanup_free_ char *index = xasprintf("%u", i);

		add_member(btf, array->type, path, index, offset + i * width, out);
	}
}

static void add_type(const struct btf *btf, __u32 id, const char *path, size_t offset,
		     struct layout *out)
{
	const struct btf_type *type = type_at(btf, id);
	size_t size = btf__resolve_size(btf, id);

	if (btf_is_array(type)) {
		add_array(btf, btf_array(type), path, offset, out);
	} else if (btf_is_composite(type)) {
		for (__u16 i = 0; i < btf_vlen(type); i++)
			add_member(btf, btf_members(type)[i].type, path,
				   btf__name_by_offset(btf, btf_members(type)[i].name_off),
				   offset + btf_member_bit_offset(type, i) / CHAR_BIT, out);
	} else if (btf_is_datasec(type)) {
		for (__u16 i = 0; i < btf_vlen(type); i++)
			add_type(btf, btf_var_secinfos(type)[i].type, path,
				 offset + btf_var_secinfos(type)[i].offset, out);
	} else {
		vec_push(out, (struct layout_field){ xstrdup(path), offset, size, size });
	}
}

void layout_read(const struct btf *btf, __u32 id, struct layout *out)
{
	if (btf && id && type_at(btf, id))
		add_type(btf, id, "", 0, out);
}

bool layouts_are_equal(const struct layout *one, const struct layout *other)
{
	for (size_t i = 0; i < one->count && i < other->count; i++) {
		const struct layout_field *a = &one->at[i], *b = &other->at[i];

		if (!streq(a->path, b->path) || a->offset != b->offset || a->width != b->width ||
		    a->size != b->size)
			return false;
	}
	return one->count == other->count;
}

static const struct layout_field *layout_find(const struct layout *layout, const char *path)
{
	vec_foreach(field, layout)
		if (path && streq(field->path, path))
			return field;
	return NULL;
}

void layout_convert(const struct layout *from, const void *source, const struct layout *to,
		    void *target, const char *wrapper)
{
	vec_foreach(field, to) {
		const struct layout_field *old =
			layout_find(from, field->path) ?:
				layout_find(from, startswith(field->path, wrapper));
		size_t count = old && old->width ?
				       MIN(old->size / old->width, field->size / field->width) :
				       0;

		for (size_t i = 0; i < count; i++) {
			char *number = (char *)target + field->offset + i * field->width;

			memset(number, 0, field->width);
			memcpy(number, (const char *)source + old->offset + i * old->width,
			       MIN(old->width, field->width));
		}
	}
}

void layout_clear(struct layout *layout)
{
	vec_foreach(field, layout)
		free(field->path);
	vec_clear(layout);
}
