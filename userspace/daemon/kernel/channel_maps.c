#include "daemon/kernel/channel_maps.h"

#include <sys/mman.h>

static int map_install(int outer, __u32 slot, int map, __u32 *id)
{
	struct bpf_map_info info = { 0 };
	int r = map < 0 ? map : bpf_obj_get_info_by_fd(map, &info, &(__u32){ sizeof(info) });

	*id = info.id;
	return r ?: bpf_map_update_elem(outer, &slot, &map, BPF_ANY);
}

int maps_make_channel(const struct maps *maps, __u32 slot, uid_t uid)
{
	LIBBPF_OPTS(bpf_map_create_opts, options, .map_flags = BPF_F_MMAPABLE);
	_cleanup_close_ int channel =
		bpf_map_create(BPF_MAP_TYPE_ARRAY, "cordon_channel", sizeof(__u32),
			       sizeof(struct channel), 1, &options);
	_cleanup_close_ int doorbell = bpf_map_create(BPF_MAP_TYPE_RINGBUF, "cordon_doorbell", 0, 0,
						      MAX(DOORBELL_BYTES, getpagesize()), NULL);
	struct channel_owner owner = { .uid = uid };
	int r;

	/* The slot counts as empty until both maps are in place. */
	maps->channel_owners[slot].channel_id = 0;
	r = map_install(maps->channels, slot, channel, &owner.channel_id) ?:
		    map_install(maps->doorbells, slot, doorbell, &owner.doorbell_id);
	if (r == 0)
		maps->channel_owners[slot] = owner;
	return r;
}

int maps_open_channel(const struct maps *maps, __u32 slot, int ret[static 2])
{
	ret[0] = bpf_map_get_fd_by_id(maps->channel_owners[slot].channel_id);
	ret[1] = bpf_map_get_fd_by_id(maps->channel_owners[slot].doorbell_id);
	return MIN(0, MIN(ret[0], ret[1]));
}

struct channel *maps_view_channel(const struct maps *maps, __u32 slot)
{
	_cleanup_close_ int fd = bpf_map_get_fd_by_id(maps->channel_owners[slot].channel_id);
	void *memory =
		mmap(NULL, sizeof(struct channel), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	return memory == MAP_FAILED ? NULL : memory;
}

void maps_unview_channel(struct channel *channel)
{
	munmap(channel, sizeof(*channel));
}
