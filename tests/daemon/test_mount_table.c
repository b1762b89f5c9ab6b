#include "base/buf.h"
#include "daemon/mounts/table.h"
#include "shared/abi.h"
#include "support/mountinfo.h"
#include "support/rows.h"
#include "table/matcher.h"

#define DISK (8 << 20 | 1)
#define LONG_POINT "/a-mount-point-that-takes-more-than-one-chunk/to-write-down"

static const char host[] = "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
			   "2 1 0:30 /@home /home rw - btrfs /dev/sda2 rw\n"
			   "3 2 0:31 / /home/a/tmp rw - tmpfs tmpfs rw\n"
			   "4 1 8:1 /srv/data /one rw - ext4 /dev/sda1 rw\n"
			   "5 1 8:1 /srv/data " LONG_POINT " rw - ext4 /dev/sda1 rw\n"
			   "6 1 0:5 / /proc rw - proc proc rw\n"
			   "7 1 0:6 / /jail/proc rw - proc proc rw\n"
			   "8 1 8:17 / /usb rw - vfat /dev/sdb1 rw\n"
			   "9 1 0:50 / /net/alone rw - nfs4 a:/x rw\n"
			   "10 1 0:51 / /net/x rw - nfs b:/x rw\n"
			   "11 1 0:51 / /net/y rw - nfs b:/y rw\n"
			   "12 1 0:7 / /sys rw - sysfs sysfs rw\n";

static const struct place_case {
	const char *name;
	unsigned long device;
	const char *inside;
	const char *points; /* each ends in ';', and the root is empty */
	bool pinned;
} places[] = {
	{ "the root", DISK, "", ";", true },
	{ "an ordinary directory", DISK, "/etc", "", false },
	{ "a directory that is bound twice", DISK, "/srv/data", "/one;" LONG_POINT ";", true },
	{ "above it", DISK, "/srv", "", true },
	{ "below it", DISK, "/srv/data/f", "", false },
	{ "the start of its name", DISK, "/srv/dat", "", false },
	{ "above a mount point", DISK, "/jail", "", true },
	{ "a subvolume", 30, "/@home", "/home;", true },
	{ "the top of its pool", 30, "", "", false },
	{ "above a mount point in a subvolume", 30, "/@home/a", "", true },
	{ "every proc is one", DEVICE_PROC, "", "/proc;/jail/proc;", true },
	{ "sysfs", DEVICE_SYSFS, "", "/sys;", true },
	{ "an unknown device", 99, "", "", false },
};

static void test_place(void **state)
{
	const struct place_case *row = *state;
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };
	_cleanup_(table_clear) struct table table = { 0 };
	_cleanup_(buf_clear) struct buf points = { 0 };
	const struct mount_record *record;
	struct chunk key;
	__u32 at;

	mountinfo_load(host, &mounts);
	assert_int_equal(mount_table_build(&mounts, 0, &table), 0);

	device_key(row->device, &key);
	at = cursor_feed(&table, table_start(&table), &key);
	for (const char *byte = row->inside; *byte; byte++)
		at = state_step(&table, at, *byte);
	at = state_record_index(&table, at);
	record = &table_record(&table, at)->mount;
	for (__u32 i = 1; i <= record->chunk_count; i++) {
		const struct chunk *chunk = &table_record(&table, at + i)->chunk;

		buf_addf(&points, "%.*s%s", chunk->length, chunk->bytes, chunk->last ? ";" : "");
	}
	assert_string_equal(points.at ?: "", row->points);
	assert_int_equal(record->flags, row->pinned ? MOUNT_PINNED : 0);
}

static const struct flags_case {
	const char *name;
	const char *point;
	int flags;
} flags[] = {
	{ "ext4", "/", 0 },
	{ "vfat ignores case", "/usb", FILESYSTEM_FOLDS },
	{ "one NFS export", "/net/alone", FILESYSTEM_ANY_ROOT },
	{ "NFS exports that share a superblock", "/net/x", -EOPNOTSUPP },
};

static void test_flags(void **state)
{
	const struct flags_case *row = *state;
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };

	mountinfo_load(host, &mounts);
	assert_int_equal(mount_flags(&mounts, mounts_find(&mounts, row->point)), row->flags);
}

int main(void)
{
	return rows_run(places, test_place) + rows_run(flags, test_flags);
}
