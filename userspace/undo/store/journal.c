#include "undo/store/journal.h"

#include <sys/mman.h>
/* A shared library would be loaded at every launch. */
#define XXH_INLINE_ALL
#include <xxhash.h>

#define MAGIC_BYTES 16
#define MAGIC_START "cordon-undo "

static const char magic[MAGIC_BYTES] = MAGIC_START "1\n";

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
	       "entries are stored as they are in memory");

uint64_t undo_hash(const void *bytes, size_t length, uint64_t seed)
{
	return XXH64(bytes, length, seed);
}

static size_t entry_bytes(const struct entry_head *head)
{
	return sizeof(*head) + roundup((size_t)head->length, 8);
}

static uint32_t entry_sum(const struct entry_head *head)
{
	return undo_hash(&head->length, entry_bytes(head) - sizeof(head->sum), 0);
}

int undo_journal_create(struct undo_journal *journal)
{
	journal->fd = openat(journal->directory, UNDO_JOURNAL,
			     O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	return journal->fd < 0 ? -errno : 0;
}

static uint64_t entries_read(const char *bytes, uint64_t length, size_t limit, entry_fn *take,
			     void *context)
{
	uint64_t at = MAGIC_BYTES;

	while (limit-- && length - at >= sizeof(struct entry_head)) {
		const struct entry_head *head = (const void *)(bytes + at);

		if (entry_bytes(head) > length - at || entry_sum(head) != head->sum ||
		    !take(context, head, (const char *)(head + 1), at + sizeof(*head)))
			break;
		at += entry_bytes(head);
	}
	return at;
}

int undo_journal_read(struct undo_journal *journal, size_t limit, entry_fn *take, void *context)
{
	struct stat st;
	char *bytes;
	int r = 0;

	if (journal->fd < 0)
		journal->fd = openat(journal->directory, UNDO_JOURNAL, O_RDWR | O_CLOEXEC);
	if (journal->fd < 0 || fstat(journal->fd, &st) < 0)
		return -errno;
	if (st.st_size < MAGIC_BYTES)
		return -ENOENT;
	bytes = mmap(NULL, st.st_size, PROT_READ, MAP_PRIVATE, journal->fd, 0);
	if (bytes == MAP_FAILED)
		return -errno;
	if (memcmp(bytes, magic, MAGIC_BYTES) == 0)
		journal->length = entries_read(bytes, st.st_size, limit, take, context);
	else
		r = memcmp(bytes, MAGIC_START, strlen(MAGIC_START)) == 0 ? -EPROTO : -EBADMSG;
	munmap(bytes, st.st_size);
	journal->pending.count = 0;
	return r;
}

uint64_t undo_journal_add(struct undo_journal *journal, struct entry_head head, const void *body)
{
	struct buf *pending = &journal->pending;
	struct entry_head *added;
	size_t start;

	if (!journal->length && !pending->count)
		buf_add(pending, magic, MAGIC_BYTES);
	start = pending->count;
	vec_reserve(pending, entry_bytes(&head) + 1);
	pending->count += entry_bytes(&head);
	memset(pending->at + pending->count - 8, 0, 8);
	added = (void *)(pending->at + start);
	*added = head;
	if (head.length)
		memcpy(added + 1, body, head.length);
	added->sum = entry_sum(added);
	return journal->length + start + sizeof(head);
}

/* The next flush overwrites the part of an entry that a failed one has left. */
int undo_journal_flush(struct undo_journal *journal)
{
	struct buf *pending = &journal->pending;

	for (size_t done = 0; done < pending->count;) {
		ssize_t put = pwrite(journal->fd, pending->at + done, pending->count - done,
				     (off_t)(journal->length + done));

		if (put < 0)
			return -errno;
		done += put;
	}
	journal->length += pending->count;
	pending->count = 0;
	return 0;
}

void undo_journal_retract(struct undo_journal *journal, uint64_t offset)
{
	journal->pending.count = offset - sizeof(struct entry_head) - journal->length;
}

void undo_journal_close(struct undo_journal *journal)
{
	closep(&journal->fd);
	closep(&journal->directory);
	buf_clear(&journal->pending);
	*journal = UNDO_JOURNAL_CLOSED;
}
