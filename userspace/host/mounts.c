#include "host/mounts.h"

#include <sys/sysmacros.h>

#include "base/io.h"
#include "base/path.h"

/* The kernel writes a space, a tab, a newline and a backslash as \ooo. */
static char *field_decode(const char *field, const char *end)
{
	char *text = xstrndup(field, end - field), *to = text;

	for (const char *from = text; *from; from++) {
		if (*from == '\\' && strspn(from + 1, "01234567") >= 3) {
			*to++ = (char)((from[1] - '0') << 6 | (from[2] - '0') << 3 |
				       (from[3] - '0'));
			from += 3;
		} else {
			*to++ = *from;
		}
	}
	*to = '\0';
	return text;
}

/* Parses a line as proc(5) has it. With libmount, every launch would have to load that library. */
static int mounts_add_line(struct mounts *mounts, char *line)
{
	const char *id = strsep(&line, " "), *parent = strsep(&line, " ");
	const char *device = strsep(&line, " "), *root = strsep(&line, " ");
	const char *point = strsep(&line, " "), *type = line ? strstr(line, " - ") : NULL;
	struct mount mount;
	unsigned long major;
	char *minor;

	if (!type)
		return -EBADMSG;
	type += strlen(" - ");
	major = strtoul(device, &minor, 10);
	if (*minor++ != ':')
		return -EBADMSG;
	/* A namespace file has no path. A removed root keeps the one that it had. */
	if (*root != '/')
		return 0;

	mount.id = (int)strtol(id, NULL, 10);
	mount.parent_id = (int)strtol(parent, NULL, 10);
	mount.device = makedev(major, strtoul(minor, NULL, 10));
	mount.root = field_decode(root, strstr(root, "//deleted") ?: strchr(root, '\0'));
	mount.point = field_decode(point, strchr(point, '\0'));
	mount.type = field_decode(type, strchrnul(type, ' '));
	vec_push(mounts, mount);
	return 0;
}

int mounts_load(const char *mountinfo, struct mounts *ret)
{
	_cleanup_(buf_clear) struct buf text = { 0 };
	int r = io_read_file(AT_FDCWD, mountinfo, SIZE_MAX, &text);

	*ret = (struct mounts){ 0 };
	for (char *rest = text.at; r == 0 && rest && *rest;)
		r = mounts_add_line(ret, strsep(&rest, "\n"));
	if (r < 0)
		mounts_clear(ret);
	return r;
}

void mounts_clear(struct mounts *mounts)
{
	vec_foreach(mount, mounts) {
		free(mount->root);
		free(mount->point);
		free(mount->type);
	}
	vec_clear(mounts);
}

const struct mount *mounts_find(const struct mounts *mounts, const char *path)
{
	const struct mount *found = NULL;

	/* Descend as a lookup does, so that a mount hidden by a later one is passed over. */
	for (size_t steps = 0; steps < mounts->count; steps++) {
		const struct mount *next = NULL;

		vec_foreach(mount, mounts) {
			if (found && (mount->parent_id != found->id || mount == found))
				continue;
			if (path_below(path, mount->point) &&
			    (!next || strlen(mount->point) < strlen(next->point)))
				next = mount;
		}
		if (!next)
			break;
		found = next;
	}
	return found;
}

void mounts_names_inside(const struct mounts *mounts, dev_t device, const char *inside,
			 struct strv *names)
{
	vec_foreach(mount, mounts) {
		const char *rest = path_below(inside, mount->root);

		if (mount->device == device && rest)
			strv_take_unique(names, path_extend(mount->point, rest));
	}
}

void mounts_names(const struct mounts *mounts, const char *path, struct strv *names)
{
	const struct mount *mount = mounts_find(mounts, path);
	_cleanup_free_ char *inside = NULL;

	if (!mount)
		return;
	inside = path_extend(mount->root, path_below(path, mount->point));
	mounts_names_inside(mounts, mount->device, inside, names);
}

bool mount_ignores_case(const struct mount *mount)
{
	static const char *const types[] = { "vfat", "msdos", "exfat",	 "cifs", "smb3",
					     "ntfs", "ntfs3", "hfsplus", "hfs",	 "fuseblk" };

	return name_index(types, mount->type) >= 0;
}
