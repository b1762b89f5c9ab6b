#include "vet/repository_note.h"

#include "vet/store.h"

#define NOTES "repositories-1" /* the number is the version of the format */

struct buf noted_repository_pack(const struct noted_repository *repository)
{
	struct buf bytes = { 0 };

	packed_add_text(&bytes, repository->tree);
	packed_add_text(&bytes, repository->common);
	packed_add(&bytes, repository->log);
	packed_add(&bytes, repository->git_stamp);
	packed_add(&bytes, repository->file_stamp);
	packed_add(&bytes, repository->index_lacks);
	packed_add(&bytes, repository->tips);
	packed_add_part(&bytes, repository->directories);
	packed_add_part(&bytes, repository->files);
	return bytes;
}

struct noted_repository noted_repository_unpack(struct packed entry)
{
	struct noted_repository repository;

	repository.tree = packed_take_text(&entry);
	repository.common = packed_take_text(&entry);
	packed_take(&entry, repository.log);
	packed_take(&entry, repository.git_stamp);
	packed_take(&entry, repository.file_stamp);
	packed_take(&entry, repository.index_lacks);
	packed_take(&entry, repository.tips);
	repository.directories = packed_take_part(&entry);
	repository.files = packed_take_part(&entry);
	return repository;
}

struct packed_note repository_note_read(const char *home, const char *workspace)
{
	_cleanup_free_ char *directory = store_directory(home, NOTES, NULL);

	return packed_note_read(directory, workspace);
}

bool repository_note_covers(const struct packed_note *note, const char *common, struct digest log,
			    uint64_t ended)
{
	for (struct packed rest = note->body; packed_size(rest);) {
		struct noted_repository entry = noted_repository_unpack(packed_take_part(&rest));

		if (streq(entry.common, common) && digest_equals(entry.log, log))
			return note->seal == ended;
	}
	return false;
}

void repository_note_write(const char *home, const char *workspace,
			   const struct packed_list *entries, uint64_t ended,
			   const struct packed_note *old)
{
	_cleanup_free_ char *directory = store_directory(home, NOTES, NULL);

	packed_note_write(directory, workspace, entries, ended, old);
}
