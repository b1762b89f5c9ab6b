#include "daemon/mounts/watch.h"

#include "base/io.h"
#include "base/timestamp.h"
#include "daemon/mounts/table.h"

#define MOUNTINFO_MAX_BYTES (64U << 20)
/* However fast mounts change, following them takes a fifth of the daemon's time at most. */
#define REST_FACTOR 4
#define BURST_USEC USEC_PER_SEC
#define RETRY_USEC USEC_PER_SEC

static void on_rested(void *context);

static void filesystems_add(const struct maps *maps, const struct mounts *mounts)
{
	vec_foreach(mount, mounts) {
		int flags = mount_flags(mounts, mount);
		int r = flags < 0 ? 0 : maps_put_filesystem(maps, mount_device(mount), flags);

		if (r < 0)
			loop_warn(r, "sessions cannot use %s", mount->point);
	}
}

static void filesystems_drop_others(const struct maps *maps, const struct mounts *mounts)
{
	_cleanup_(words_clear) struct words mounted = { 0 };

	vec_foreach(mount, mounts)
		if (mount_flags(mounts, mount) >= 0)
			vec_push(&mounted, mount_device(mount));
	words_sort(&mounted);
	maps_drop_other_filesystems(maps, &mounted);
}

/*
 * The kernel forgets a filesystem when it is destroyed. If its number has come back, the old table
 * still gives it the old names, so it is admitted only after the new table.
 */
static int mounts_publish(struct mount_watch *watch, struct buf *mountinfo)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };
	int r = mounts_load(MOUNTS_SELF, &mounts);

	if (r < 0)
		return r;
	filesystems_drop_others(watch->maps, &mounts);
	r = mount_map_publish(&watch->map, watch->maps, &mounts);
	if (r < 0)
		return r;
	filesystems_add(watch->maps, &mounts);

	mounts_clear(&watch->mounts);
	watch->mounts = mounts;
	mounts = (struct mounts){ 0 };
	buf_clear(&watch->mountinfo);
	watch->mountinfo = *mountinfo;
	*mountinfo = (struct buf){ 0 };
	return 0;
}

int mount_watch_refresh(struct mount_watch *watch)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = io_read_file(AT_FDCWD, MOUNTS_SELF, MOUNTINFO_MAX_BYTES, &text);

	if (r == 0 && watch->mountinfo.at && streq(text.at, watch->mountinfo.at))
		return 0;
	r = r ?: mounts_publish(watch, &text);
	if (r == 0)
		return 0;
	/* The old table may give a file a name that it has lost, or lack one that is denied. */
	mount_map_withdraw(&watch->map, watch->maps);
	buf_clear(&watch->mountinfo);
	timer_within(&watch->timer, RETRY_USEC, on_rested, watch);
	return r;
}

static void on_rested(void *context)
{
	struct mount_watch *watch = context;
	uint64_t begun = timestamp_boot(), now;
	int r = mount_watch_refresh(watch);

	if (r < 0)
		loop_warn(
			r,
			"cannot follow a change of mounts, so sessions are refused every file for now");
	now = timestamp_boot();
	/* A few changes in a row, as of an automount, are followed at once. */
	watch->rests_until = MAX(watch->rests_until, begun - MIN(begun, BURST_USEC)) +
			     (REST_FACTOR + 1) * (now - begun);
}

static int on_change(sd_event_source *source, int fd, uint32_t events, void *context)
{
	struct mount_watch *watch = context;

	/* A filesystem that was replaced can read exactly as its predecessor did. */
	buf_clear(&watch->mountinfo);
	if (timestamp_boot() >= watch->rests_until)
		on_rested(watch);
	else
		timer_set(&watch->timer, watch->rests_until, on_rested, watch);
	return 0;
}

int mount_watch_start(struct mount_watch *watch, struct diag *diag)
{
	int fd = open(MOUNTS_SELF, O_RDONLY | O_CLOEXEC);
	sd_event_source *source = NULL;
	int r = fd < 0 ? -errno :
			 sd_event_add_io(loop_get(), &source, fd, EPOLLPRI, on_change, watch);

	/* Sessions cannot use a new filesystem until it is published, so this has priority. */
	if (r >= 0)
		r = sd_event_source_set_priority(source, SD_EVENT_PRIORITY_IMPORTANT);
	if (r >= 0)
		r = mount_watch_refresh(watch);
	return r < 0 ? diag_set_errno(diag, r, "cannot tell the kernel about the mounts") : 0;
}
