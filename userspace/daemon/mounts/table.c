#include "daemon/mounts/table.h"

#include <sys/sysmacros.h>

#include "base/path.h"
#include "shared/abi.h"
#include "table/builder.h"
#include "table/matcher.h"

enum {
	RECORD_PLAIN,
	RECORD_PINNED
};
#define START 1

__u32 mount_device(const struct mount *mount)
{
	if (streq(mount->type, "proc"))
		return DEVICE_PROC;
	if (streq(mount->type, "sysfs"))
		return DEVICE_SYSFS;
	return major(mount->device) << 20 | minor(mount->device);
}

int mount_flags(const struct mounts *mounts, const struct mount *mount)
{
	if (!streq(mount->type, "nfs") && !streq(mount->type, "nfs4"))
		return mount_ignores_case(mount) ? FILESYSTEM_FOLDS : 0;

	/* NFS exports share a superblock, each with a root that mountinfo calls "/". */
	vec_foreach(other, mounts)
		if (other != mount && other->device == mount->device)
			return -EOPNOTSUPP;
	return FILESYSTEM_ANY_ROOT;
}

static __u32 trie_follow(struct builder *builder, __u32 state, __u8 byte)
{
	__u32 next = builder_find_edge(builder, state, byte);

	if (!next) {
		next = builder_add_state(builder);
		builder_add_edge(builder, state, byte, next);
	}
	return next;
}

/* Adds a path inside a mount's filesystem, and pins it with all its ancestors. */
static __u32 trie_pin(struct builder *builder, const struct mount *mount, const char *path)
{
	__u32 state = START;
	struct chunk key;

	device_key(mount_device(mount), &key);
	for (size_t i = 0; i < key.length; i++)
		state = trie_follow(builder, state, key.bytes[i]);
	for (path += streq(path, "/"); *path; path++) {
		state = trie_follow(builder, state, *path);
		if (!path[1] || path[1] == '/')
			builder->states.at[state].record = RECORD_PINNED;
	}
	return state;
}

static void trie_pin_mount_point(struct builder *builder, const struct mounts *mounts,
				 const struct mount *mount)
{
	vec_foreach(parent, mounts) {
		const char *rest = parent->id == mount->parent_id ?
					   path_below(mount->point, parent->point) :
					   NULL;

		if (rest) {
			_cleanup_free_ char *inside = path_extend(parent->root, rest);

			trie_pin(builder, parent, inside);
			return;
		}
	}
}

static void records_add_point(struct builder *builder, size_t owner, const char *point)
{
	point += streq(point, "/");
	do {
		size_t name = *point ? 1 + strcspn(point + 1, "/") : 0;
		union table_record record = { .chunk = { .length = MIN(name, CHUNK_BYTES) } };

		memcpy(record.chunk.bytes, point, record.chunk.length);
		point += record.chunk.length;
		record.chunk.last = !*point;
		vec_push(&builder->records, record);
		builder->records.at[owner].mount.chunk_count++;
	} while (*point);
}

int mount_table_build(const struct mounts *mounts, __u32 first_page, struct table *ret)
{
	_cleanup_(builder_clear) struct builder builder = { .first_page = first_page };
	_cleanup_free_ __u32 *roots = xcalloc(mounts->count, sizeof(*roots));

	builder_add_state(&builder);
	builder_add_state(&builder);
	vec_push(&builder.records, (union table_record){ .mount = { 0 } });
	vec_push(&builder.records, (union table_record){ .mount = { .flags = MOUNT_PINNED } });

	for (size_t i = 0; i < mounts->count; i++) {
		roots[i] = trie_pin(&builder, &mounts->at[i], mounts->at[i].root);
		trie_pin_mount_point(&builder, mounts, &mounts->at[i]);
	}

	for (size_t i = 0; i < mounts->count; i++) {
		size_t owner = builder.records.count;

		if (builder.states.at[roots[i]].record > RECORD_PINNED)
			continue;
		builder.states.at[roots[i]].record = owner;
		vec_push(&builder.records, builder.records.at[RECORD_PINNED]);
		for (size_t j = i; j < mounts->count; j++)
			if (roots[j] == roots[i])
				records_add_point(&builder, owner, mounts->at[j].point);
	}
	return builder_finish(&builder, START, ret);
}
