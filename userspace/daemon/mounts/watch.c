#include "daemon/mounts/watch.h"

#include <fcntl.h>
#include <sys/param.h>

#include "base/intern.h"
#include "base/io.h"
#include "base/timestamp.h"
#include "daemon/mounts/table.h"

#define MOUNTINFO_MAX_BYTES (64U << 20)
/* However fast mounts change, following them takes a fifth of the daemon's time at most. */
#define REST_FACTOR 4
#define BURST_USEC USEC_PER_SEC

static void filesystems_add(struct daemon *daemon, const struct mounts *mounts)
{
	vec_foreach(mount, mounts) {
		__u32 device = mount_device(mount);
		int flags = mount_flags(mounts, mount), known, r;

		/* Replacing an entry could show a walk the memory of another. */
		if (flags < 0 ||
		    (bpf_map_lookup_elem(daemon->maps.filesystems, &device, &known) == 0 &&
		     known == flags))
			continue;
		r = bpf_map_update_elem(daemon->maps.filesystems, &device, &flags, BPF_ANY);
		if (r < 0)
			daemon_warn(r, "sessions cannot use %s", mount->point);
	}
}

static void filesystems_drop_others(struct daemon *daemon, const struct mounts *mounts)
{
	_cleanup_(words_clear) struct words gone = { 0 }, mounted = { 0 };
	int map = daemon->maps.filesystems;
	__u32 device;

	vec_foreach(mount, mounts)
		if (mount_flags(mounts, mount) >= 0)
			vec_push(&mounted, mount_device(mount));
	words_sort(&mounted);
	for (int r = bpf_map_get_next_key(map, NULL, &device); r == 0;
	     r = bpf_map_get_next_key(map, &device, &device))
		if (!words_have(&mounted, device))
			vec_push(&gone, device);
	vec_foreach(doomed, &gone)
		bpf_map_delete_elem(map, doomed);
}

/*
 * The kernel forgets a filesystem when it is destroyed. If its number has come back, the old table
 * still gives it the old names, so it is admitted only after the new table.
 */
static int mounts_publish(struct daemon *daemon, struct buf *mountinfo)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };
	int r = mounts_load(MOUNTS_SELF, &mounts);

	if (r < 0)
		return r;
	filesystems_drop_others(daemon, &mounts);
	r = mount_map_publish(&daemon->mount_map, &daemon->maps, &mounts);
	if (r < 0)
		return r;
	filesystems_add(daemon, &mounts);

	mounts_clear(&daemon->mounts);
	daemon->mounts = mounts;
	mounts = (struct mounts){ 0 };
	buf_clear(&daemon->mountinfo);
	daemon->mountinfo = *mountinfo;
	*mountinfo = (struct buf){ 0 };
	return 0;
}

int mount_watch_refresh(struct daemon *daemon)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = io_read_file(AT_FDCWD, MOUNTS_SELF, MOUNTINFO_MAX_BYTES, &text);

	if (r < 0 || (daemon->mountinfo.at && streq(text.at, daemon->mountinfo.at)))
		return r;
	return mounts_publish(daemon, &text);
}

static int on_rested(sd_event_source *source, uint64_t due, void *context)
{
	struct daemon *daemon = context;
	uint64_t begun = timestamp_boot(), now;
	int r = mount_watch_refresh(daemon);

	if (r < 0)
		daemon_warn(r, "cannot follow a change of mounts");
	now = timestamp_boot();
	/* A few changes in a row, as of an automount, are followed at once. */
	daemon->mounts_rest_until = MAX(daemon->mounts_rest_until, begun - MIN(begun, BURST_USEC)) +
				    (REST_FACTOR + 1) * (now - begun);
	return 0;
}

static int on_change(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct daemon *daemon = context;

	/* A filesystem that was replaced can read exactly as its predecessor did. */
	buf_clear(&daemon->mountinfo);
	if (timestamp_boot() >= daemon->mounts_rest_until)
		return on_rested(NULL, 0, daemon);
	daemon_set_timer(daemon, &daemon->mounts_timer, daemon->mounts_rest_until, on_rested,
			 daemon);
	return 0;
}

int mount_watch_start(struct daemon *daemon, struct diag *diag)
{
	int fd = open(MOUNTS_SELF, O_RDONLY | O_CLOEXEC);
	sd_event_source *source = NULL;
	int r = fd < 0 ? -errno :
			 sd_event_add_io(daemon->loop, &source, fd, EPOLLPRI, on_change, daemon);

	/* A session is refused a new filesystem until it is published, so this comes first. */
	if (r >= 0)
		r = sd_event_source_set_priority(source, SD_EVENT_PRIORITY_IMPORTANT);
	if (r >= 0)
		r = mount_watch_refresh(daemon);
	return r < 0 ? diag_set_errno(diag, r, "cannot tell the kernel about the mounts") : 0;
}
