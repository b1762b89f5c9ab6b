#include "config/workspace/packed.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include "base/io.h"
#include "base/strv.h"

#define NOTE_MAX_BYTES (64U << 20)

struct header {
	uint64_t seal;
	uint64_t sum;
};

static int note_open(const char *directory, const char *workspace, int flags)
{
	_cleanup_free_ char *path =
		xasprintf("%s/%016" PRIx64, directory, XXH3_64bits(workspace, strlen(workspace)));

	return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

struct packed_note packed_note_read(const char *directory, const char *workspace)
{
	_cleanup_close_ int fd = note_open(directory, workspace, O_RDONLY);
	_cleanup_free_ char *bytes = NULL;
	struct header header;
	struct packed body;
	struct stat st;

	if (fd < 0 || fstat(fd, &st) < 0 || st.st_size > NOTE_MAX_BYTES ||
	    st.st_size <= (off_t)sizeof(header))
		return (struct packed_note){ 0 };
	bytes = xreallocarray(NULL, st.st_size, 1);
	if (read(fd, bytes, st.st_size) != st.st_size)
		return (struct packed_note){ 0 };
	body = (struct packed){ bytes, bytes + st.st_size };
	packed_take(&body, header);
	if (header.sum != XXH3_64bits(body.at, packed_size(body)) ||
	    !streq(packed_take_text(&body), workspace))
		return (struct packed_note){ 0 };
	return (struct packed_note){ TAKE_PTR(bytes), body, body, header.seal, header.sum };
}

static struct packed note_seek(struct packed_note *note, struct packed within, const char *name)
{
	while (packed_size(within)) {
		struct packed entry = packed_take_part(&within), start = entry;

		if (streq(packed_take_text(&start), name)) {
			note->unread = within;
			return entry;
		}
	}
	return (struct packed){ 0 };
}

struct packed packed_note_find(struct packed_note *note, const char *name)
{
	struct packed entry = note_seek(note, note->unread, name);

	return entry.at ? entry : note_seek(note, note->body, name);
}

static bool note_has_only(const struct packed_note *note, const struct packed_list *entries)
{
	struct packed rest = note->body;

	vec_foreach(entry, entries) {
		struct packed old = packed_take_part(&rest);

		if (!old.at || packed_size(old) != packed_size(*entry) ||
		    (old.at != entry->at && memcmp(old.at, entry->at, packed_size(old)) != 0))
			return false;
	}
	return !packed_size(rest);
}

static bool note_seal(const char *directory, const char *workspace, struct header header)
{
	_cleanup_close_ int fd = note_open(directory, workspace, O_RDWR);
	struct header old;

	return fd >= 0 && pread(fd, &old, sizeof(old), 0) == sizeof(old) && old.sum == header.sum &&
	       pwrite(fd, &header, sizeof(header), 0) == sizeof(header);
}

/* If two launches write at once, the sum shows it. */
void packed_note_write(const char *directory, const char *workspace,
		       const struct packed_list *entries, uint64_t seal,
		       const struct packed_note *old)
{
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	_cleanup_close_ int fd = -1;
	struct header header = { seal, old->sum };

	if (note_has_only(old, entries) && note_seal(directory, workspace, header))
		return;
	packed_add(&bytes, header);
	packed_add_text(&bytes, workspace);
	vec_foreach(entry, entries)
		packed_add_part(&bytes, *entry);
	header.sum = XXH3_64bits(bytes.at + sizeof(header), bytes.count - sizeof(header));
	memcpy(bytes.at, &header, sizeof(header));
	io_make_directories(directory);
	fd = note_open(directory, workspace, O_WRONLY | O_CREAT | O_TRUNC);
	io_write_fd(fd, bytes.at, bytes.count);
}

void packed_note_clear(struct packed_note *note)
{
	free(note->bytes);
	*note = (struct packed_note){ 0 };
}

void packed_add_text(struct buf *body, const char *text)
{
	buf_add(body, text, strlen(text) + 1);
}

void packed_add_part(struct buf *body, struct packed part)
{
	uint32_t size = packed_size(part);

	packed_add(body, size);
	buf_add(body, part.at, size);
}

const char *packed_take_text(struct packed *packed)
{
	const char *text = packed->at;
	const char *end = packed_size(*packed) ? memchr(text, '\0', packed_size(*packed)) : NULL;

	packed->at = end ? end + 1 : packed->end;
	return end ? text : "";
}

struct packed packed_take_part(struct packed *packed)
{
	struct packed part;
	uint32_t size;

	packed_take(packed, size);
	if (!size || size > packed_size(*packed))
		return (struct packed){ 0 };
	part = (struct packed){ packed->at, packed->at + size };
	packed->at = part.end;
	return part;
}
