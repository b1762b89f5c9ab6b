#include <sys/sysmacros.h>

#include "host/mounts.h"
#include "support/mountinfo.h"
#include "support/rows.h"

static const char host[] = "1 0 8:1 / / rw - ext4 /dev/sda1 rw\n"
			   "2 1 0:30 /@home /home rw - btrfs /dev/sda2 rw\n"
			   "3 1 0:30 / /pool rw - btrfs /dev/sda2 rw\n"
			   "4 1 8:1 /srv/a\\040b /with\\040space rw - ext4 /dev/sda1 rw\n"
			   "5 1 0:40 / /mnt/hidden rw - tmpfs tmpfs rw\n"
			   "6 1 0:41 / /mnt rw - tmpfs tmpfs rw\n"
			   "7 1 0:42 / /usb rw - tmpfs tmpfs rw\n"
			   "8 7 8:17 / /usb rw - vfat /dev/sdb1 rw\n"
			   "9 1 8:1 /etc/real /etc/bound rw - ext4 /dev/sda1 rw\n"
			   "10 1 0:4 net:[4026531840] /run/netns rw - nsfs nsfs rw\n"
			   "11 1 8:1 /old//deleted /gone rw - ext4 /dev/sda1 rw\n";

static const struct path_case {
	const char *name;
	const char *path;
	int id;
	const char *names;
} paths[] = {
	{ "the root", "/", 1, "/" },
	{ "one name", "/etc/passwd", 1, "/etc/passwd" },
	{ "a mount point ends at a name", "/homely", 1, "/homely" },
	{ "a subvolume and its pool", "/home/a", 2, "/home/a /pool/@home/a" },
	{ "the same from the pool", "/pool/@home", 3, "/home /pool/@home" },
	{ "beside the subvolume", "/pool/@homes", 3, "/pool/@homes" },
	{ "escaped bytes", "/with space/f", 4, "/srv/a b/f /with space/f" },
	{ "a mount under a later one", "/mnt/hidden/f", 6, "/mnt/hidden/f" },
	{ "the top of a stack", "/usb/f", 8, "/usb/f" },
	{ "a bound file", "/etc/real", 1, "/etc/real /etc/bound" },
	{ "a namespace file is left out", "/run/netns", 1, "/run/netns" },
	{ "a removed root keeps its path", "/gone", 11, "/old /gone" },
};

static void test_path(void **state)
{
	const struct path_case *row = *state;
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };
	_cleanup_(strv_clear) struct strv names = { 0 };
	_cleanup_free_ char *joined = NULL;

	mountinfo_load(host, &mounts);
	assert_int_equal(mounts_find(&mounts, row->path)->id, row->id);
	assert_int_equal(mount_ignores_case(mounts_find(&mounts, row->path)), row->id == 8);
	mounts_names(&mounts, row->path, &names);
	joined = mountinfo_join(&names);
	assert_string_equal(joined, row->names);
}

static void test_no_root(void **state)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };
	struct strv names = { 0 };

	assert_int_equal(mounts_load("/nonexistent/mountinfo", &mounts), -ENOENT);
	mountinfo_load("2 1 0:5 / /proc rw - proc proc rw\n", &mounts);
	assert_null(mounts_find(&mounts, "/etc"));
	mounts_names(&mounts, "/etc", &names);
	assert_int_equal(names.count, 0);
}

static void test_fields(void **state)
{
	_cleanup_(mounts_clear) struct mounts mounts = { 0 };

	mountinfo_load(
		"7 6 259:300 /a\\134040 /b\\012\\011- rw shared:1 master:2 - fuse.x\\040y  rw\n",
		&mounts);
	assert_int_equal(mounts.count, 1);
	assert_int_equal(mounts.at[0].parent_id, 6);
	assert_int_equal(mounts.at[0].device, makedev(259, 300));
	assert_string_equal(mounts.at[0].root, "/a\\040");
	assert_string_equal(mounts.at[0].point, "/b\n\t-");
	assert_string_equal(mounts.at[0].type, "fuse.x y");
	mounts_clear(&mounts);
	assert_int_equal(mounts_load("/proc/self/status", &mounts), -EBADMSG);
}

int main(void)
{
	const struct CMUnitTest tests[] = { cmocka_unit_test(test_no_root),
					    cmocka_unit_test(test_fields) };

	return rows_run(paths, test_path) + cmocka_run_group_tests(tests, NULL, NULL);
}
