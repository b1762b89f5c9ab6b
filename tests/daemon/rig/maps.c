#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/eventfd.h>
#include <sys/mman.h>

#include "base/io.h"
#include "daemon/rig/kernel.h"
#include "support/rows.h"

/* A map is a memfd, which holds the values of an array. */
struct map {
	int fd;
	ino_t inode;
	enum bpf_map_type type;
	__u32 key_size, value_size, max_entries;
	struct buf entries; /* Each key is followed by its value. */
};

static VEC(struct map) all;
static VEC(struct buf) queued;
static struct ring_buffer {
	int fd;
	ring_buffer_sample_fn take;
	void *context;
} reader;

static int fail_with(int error)
{
	errno = error;
	return -error;
}

static struct map *map_of(int fd)
{
	struct stat st;

	assert_int_equal(fstat(fd, &st), 0);
	vec_foreach(map, &all)
		if (map->inode == st.st_ino)
			return map;
	abort();
}

int bpf_map_create(enum bpf_map_type map_type, const char *map_name, __u32 key_size,
		   __u32 value_size, __u32 max_entries, const struct bpf_map_create_opts *opts)
{
	int fd = memfd_create("map", MFD_CLOEXEC);
	struct stat st;

	assert_int_equal(ftruncate(fd, (off_t)value_size * max_entries) | fstat(fd, &st), 0);
	vec_push(&all, (struct map){ fd, st.st_ino, map_type, key_size, value_size,
				     .max_entries = max_entries });
	return fcntl(fd, F_DUPFD_CLOEXEC, 0);
}

/* The key of a task's storage is a pidfd, which stands for its process. */
static char *map_find(const struct map *map, const void **key)
{
	static int pid;

	if (map->type == BPF_MAP_TYPE_TASK_STORAGE) {
		_cleanup_free_ char *path = xasprintf("/proc/self/fdinfo/%d", *(const int *)*key);
		_cleanup_(buf_clear) struct buf info = { 0 };

		assert_int_equal(io_read_file(AT_FDCWD, path, 4096, &info), 0);
		pid = (int)strtol(strstr(info.at, "Pid:") + strlen("Pid:"), NULL, 10);
		*key = &pid;
	}
	for (size_t at = 0; at < map->entries.count; at += map->key_size + map->value_size)
		if (memcmp(map->entries.at + at, *key, map->key_size) == 0)
			return map->entries.at + at;
	return NULL;
}

int bpf_map_update_elem(int fd, const void *key, const void *value, __u64 flags)
{
	struct map *map = map_of(fd);
	char *entry = map_find(map, &key);

	if (map->type == BPF_MAP_TYPE_ARRAY)
		return pwrite(fd, value, map->value_size,
			      (off_t)map->value_size * *(const __u32 *)key) < 0 ?
			       -errno :
			       0;
	if (entry && flags == BPF_NOEXIST)
		return fail_with(EEXIST);
	if (entry) {
		memcpy(entry + map->key_size, value, map->value_size);
	} else {
		buf_add(&map->entries, key, map->key_size);
		buf_add(&map->entries, value, map->value_size);
	}
	return 0;
}

int bpf_map_lookup_elem(int fd, const void *key, void *value)
{
	const struct map *map = map_of(fd);
	const char *entry = map_find(map, &key);

	if (entry)
		memcpy(value, entry + map->key_size, map->value_size);
	return entry ? 0 : fail_with(ENOENT);
}

int bpf_map_delete_elem(int fd, const void *key)
{
	struct map *map = map_of(fd);
	char *entry = map_find(map, &key);

	if (!entry)
		return fail_with(ENOENT);
	map->entries.count -= map->key_size + map->value_size;
	memmove(entry, map->entries.at + map->entries.count, map->key_size + map->value_size);
	return 0;
}

int bpf_map_get_next_key(int fd, const void *key, void *next_key)
{
	const struct map *map = map_of(fd);
	const char *entry = key ? map_find(map, &key) : NULL;
	size_t next = entry ? entry - map->entries.at + map->key_size + map->value_size : 0;

	if (next >= map->entries.count)
		return fail_with(ENOENT);
	memcpy(next_key, map->entries.at + next, map->key_size);
	return 0;
}

int bpf_map_freeze(int fd)
{
	return 0;
}

int bpf_obj_get_info_by_fd(int bpf_fd, void *info, __u32 *info_len)
{
	const struct map *map = map_of(bpf_fd);

	*(struct bpf_map_info *)info =
		(struct bpf_map_info){ .id = map - all.at + 1, .max_entries = map->max_entries };
	return 0;
}

int bpf_map_get_fd_by_id(__u32 id)
{
	return id ? fcntl(all.at[id - 1].fd, F_DUPFD_CLOEXEC, 0) : fail_with(ENOENT);
}

struct ring_buffer *ring_buffer__new(int map_fd, ring_buffer_sample_fn sample_cb, void *ctx,
				     const struct ring_buffer_opts *opts)
{
	reader = (struct ring_buffer){ map_fd, sample_cb, ctx };
	return &reader;
}

int ring_buffer__consume(struct ring_buffer *rb)
{
	int r = 0;

	while (queued.count && r == 0) {
		_cleanup_(buf_clear) struct buf event = queued.at[0];

		eventfd_read(rb->fd, &(eventfd_t){ 0 });
		r = rb->take(rb->context, event.at, event.count);
		vec_remove(&queued, 0);
	}
	return r;
}

void fake_ring_send(const struct maps *maps, const void *event, size_t size)
{
	struct buf copy = { 0 };

	buf_add(&copy, event, size);
	vec_push(&queued, copy);
	eventfd_write(maps->events, 1);
}

size_t fake_map_count(int map)
{
	return map_of(map)->entries.count / (map_of(map)->key_size + map_of(map)->value_size);
}

#define HASH(key, value) bpf_map_create(BPF_MAP_TYPE_HASH, "", sizeof(key), sizeof(value), 0, NULL)

void fake_maps_reset(struct maps *ret)
{
	vec_foreach(event, &queued)
		buf_clear(event);
	vec_clear(&queued);
	*ret = (struct maps){
		.sessions = HASH(__u64, struct session_roles),
		.tables = HASH(__u32, int),
		.own_pages = HASH(__u32, struct own_page),
		.launchers = bpf_map_create(BPF_MAP_TYPE_TASK_STORAGE, "", sizeof(int),
					    sizeof(__u64), 0, NULL),
		.ipc_makers = HASH(__u64, __u64),
		.signal_owners = HASH(__u64, __u64),
		.hosts = HASH(struct host_key, struct host),
		.answers = HASH(struct answer_key, struct answer_entry),
		.mark_slots = HASH(struct mark_key, __u32),
		.channels = HASH(__u32, int),
		.doorbells = HASH(__u32, int),
		.events = eventfd(0, EFD_SEMAPHORE | EFD_NONBLOCK | EFD_CLOEXEC),
		.tallies = xcalloc(SESSION_SLOTS, sizeof(struct tally)),
		.envelopes = xcalloc(SESSION_SLOTS, sizeof(struct envelope)),
		.table_ids = xcalloc(MOUNT_TABLE_SLOT + 1, sizeof(__u64)),
		.marks = xcalloc(MARK_SLOTS, sizeof(struct mark)),
		.channel_owners = xcalloc(CHANNEL_SLOTS, sizeof(struct channel_owner)),
		.mark_summary = xcalloc(1, sizeof(struct mark_summary)),
	};
}
