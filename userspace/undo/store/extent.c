#include "undo/store/extent.h"

#include <sys/mman.h>
#include <sys/uio.h>

#include "undo/store/opener.h"

#define PIECE_BYTES (128U << 10)
/* One sync of a whole large file would look like a saver that has stopped. */
#define SYNC_BYTES (32U << 20)

char *copy_name(uint64_t number)
{
	return xasprintf("%" PRIu64, number);
}

int extent_of_file(int fd, struct extent *ret)
{
	struct stat st;

	*ret = (struct extent){ .fd = fd };
	if (fd < 0)
		return fd;
	if (fstat(fd, &st) < 0 || !S_ISREG(st.st_mode))
		return -ESTALE;
	ret->size = st.st_size;
	return 0;
}

struct extent extent_of_attributes(const struct undo_tree *tree, const struct version *version)
{
	return (struct extent){ tree->journal.fd, version->offset, version->state.attribute_bytes,
				.is_borrowed = true };
}

int extent_of_version(const struct undo_tree *tree, const struct version *version,
		      struct extent *ret)
{
	const struct file_state *state = &version->state;
	_cleanup_free_ char *name = NULL;

	if (state->keeping == KEEPS_INLINE) {
		*ret = (struct extent){ tree->journal.fd, version->offset + state->attribute_bytes,
					state->size, .is_borrowed = true };
		return 0;
	}
	name = copy_name(state->copy);
	return extent_of_file(name_open(tree->journal.directory, name, O_RDONLY, true), ret) ?:
		       ret->size == state->size						     ? 0 :
						  -ESTALE;
}

void extent_close(struct extent *extent)
{
	if (!extent->is_borrowed)
		closep(&extent->fd);
}

/* The kernel copies from the mapping, so a file that has shrunk gives an error and no SIGBUS. */
static ssize_t read_mapped(int fd, void *bytes, size_t length, uint64_t at)
{
	void *mapping = mmap(NULL, length, PROT_READ, MAP_PRIVATE | MAP_POPULATE, fd, (off_t)at);
	ssize_t got;

	if (mapping == MAP_FAILED)
		return -1;
	got = process_vm_readv(getpid(), &(struct iovec){ bytes, length }, 1,
			       &(struct iovec){ mapping, length }, 1, 0);
	munmap(mapping, length);
	return got < 0 && errno == EFAULT ? 0 : got;
}

/* Reads the piece that starts at 'at', and returns its length or a negative errno. */
static ssize_t piece_read(const struct extent *extent, uint64_t at, char *bytes)
{
	size_t length = MIN(PIECE_BYTES, extent->size - at);
	ssize_t got = extent->needs_mapping ?
			      read_mapped(extent->fd, bytes, length, at) :
			      pread(extent->fd, bytes, length, (off_t)(extent->offset + at));

	if (extent->progress)
		__atomic_fetch_add(extent->progress, 1, __ATOMIC_RELAXED);
	return got < 0 ? -errno : (size_t)got < length ? -ESTALE : got;
}

int extent_read(const struct extent *extent, struct buf *out)
{
	vec_reserve(out, extent->size + 1);
	for (uint64_t at = 0; at < extent->size; at += PIECE_BYTES) {
		ssize_t got = piece_read(extent, at, out->at + out->count);

		if (got < 0)
			return (int)got;
		out->count += got;
	}
	out->at[out->count] = '\0';
	return 0;
}

static int piece_write(int fd, const char *bytes, size_t length, uint64_t at)
{
	for (size_t done = 0; done < length;) {
		ssize_t put = pwrite(fd, bytes + done, length - done, (off_t)(at + done));

		if (put < 0)
			return -errno;
		done += put;
	}
	return 0;
}

int extent_copy(const struct extent *extent, int fd, bool syncs)
{
	static char piece[PIECE_BYTES];

	for (uint64_t at = 0; at < extent->size; at += PIECE_BYTES) {
		ssize_t got = piece_read(extent, at, piece);
		int r = (int)MIN(got, 0);

		/* The last piece is always written, and so gives the file its size. */
		if (r == 0 &&
		    (at + got == extent->size || *piece || memcmp(piece, piece + 1, got - 1) != 0))
			r = piece_write(fd, piece, got, at);
		if (r == 0 && syncs && (at + got == extent->size || (at + got) % SYNC_BYTES == 0) &&
		    fdatasync(fd) < 0)
			r = -errno;
		if (r < 0)
			return r;
	}
	return 0;
}

bool extent_equal(const struct extent *a, const struct extent *b)
{
	static char pieces[2][PIECE_BYTES];

	if (a->size != b->size)
		return false;
	for (uint64_t at = 0; at < a->size; at += PIECE_BYTES) {
		ssize_t got = piece_read(a, at, pieces[0]);

		if (got < 0 || piece_read(b, at, pieces[1]) != got ||
		    memcmp(pieces[0], pieces[1], got) != 0)
			return false;
	}
	return true;
}
