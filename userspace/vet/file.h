/*
 * A watched file, as its user reads and replaces it. A session chooses these names, so no symbolic
 * link is followed, and the directory is held open in case the session renames it.
 */
#pragma once

#include "base/buf.h"

#define CONTENTS_MAX_BYTES (64U << 20)

struct contents {
	mode_t mode;	  /* 0 if there is no file */
	struct buf bytes; /* of a regular file, or the text of a link */
	bool is_cut;	  /* it is too large or unreadable, and the bytes are only its start */
};

struct vet_file {
	int directory; /* -1 while it is closed */
	char *name;
};

#define VET_FILE_CLOSED ((struct vet_file){ .directory = -1 })

/* Opens the directory of an absolute path. The caller closes ret, also on failure. */
int vet_file_open(const char *path, struct vet_file *ret);
void vet_file_close(struct vet_file *file);
/* Returns the file's present path, which follows a rename of its directory. */
char *vet_file_path(const struct vet_file *file) _allocates_;
/* The status of an absent file is all zeroes. */
struct stat vet_file_stat(const struct vet_file *file);
struct contents vet_file_read(const struct vet_file *file);
/* A file whose directory cannot be opened reads as absent. */
struct contents vet_file_read_path(const char *path);
/* Returns 1 or 0, or a negative errno where the filesystem cannot tell. */
int vet_file_has_writer(const struct vet_file *file);
/* Returns once each call that has begun to change the directory's names has ended. */
void vet_file_await_directory(const struct vet_file *file);
/* Replaces a regular file by a copy, which no descriptor, mapping or other name reaches. */
int vet_file_renew(const struct vet_file *file);
/* Replaces or removes the file, even if the directory's mode forbids that. */
int vet_file_write(const struct vet_file *file, const struct contents *contents);
/* Renames the file to a name that nothing runs. */
int vet_file_move_aside(const struct vet_file *file, const char *suffix);

bool contents_equal(const struct contents *a, const struct contents *b);
struct contents contents_copy(const struct contents *contents);
/* Gives the SHA-256 of some bytes, as sha256sum prints it. */
char *bytes_sum(const char *bytes, size_t length) _allocates_;
void contents_clear(struct contents *contents);
