/* What vetting keeps in the user's state directory. Each format has a version. */
#pragma once

#include <jansson.h>

#include "base/diag.h"
#include "config/parse/vet_section.h"
#include "vet/file.h"

/* A directory for each session, with a record for each change that is not vetted yet. */
#define STORE_JOURNAL "journal"
/* The same for the changes that were held back. */
#define STORE_HELD "held"
#define STORE_HISTORY "history"

/* One file before and after a change. On disk it is a line of JSON, and then the bytes of both. */
struct store_record {
	char *path;
	enum vet_format format;
	struct contents old;
	/* In a journal these are contents that have passed already, or none. */
	struct contents new;
	struct strv lines;
	char *workspace;
	ino_t directory; /* by which a journal finds the file if its directory has moved */
	/* For a directory that was moved: the time after which its files are unvetted, or 0. */
	time_t scanned;
};

/* The directory of one session below STORE_JOURNAL or STORE_HELD, or with NULL that of them all. */
char *store_directory(const char *home, const char *part, const char *session) _allocates_;
/* Opens a file of a part, and makes the directories on the way. */
int store_open(const char *home, const char *part, const char *name, int flags);
/* The same for the one file that a part has for a workspace. */
int store_open_for(const char *home, const char *part, const char *workspace, int flags);
/* That file as JSON. Reading gives NULL if it is missing, torn or longer than most. */
json_t *store_read_note(const char *home, const char *part, const char *workspace, size_t most);
void store_write_note(const char *home, const char *part, const char *workspace,
		      const json_t *note);
/* Sets or clears a lock on one byte, with a command of fcntl(). */
bool store_lock_byte(int fd, int command, short type, off_t byte);

/* Makes the directory if need be. With is_durable, the record outlasts a power cut. */
int store_write(const char *directory, unsigned int number, const struct store_record *record,
		bool is_durable);
/* The caller clears ret, also on failure. */
int store_read_record(const char *directory, unsigned int number, struct store_record *ret,
		      struct diag *diag);
struct store_numbers {
	VEC(unsigned int) all;
};
/* In rising order. */
int store_list(const char *directory, struct store_numbers *ret);
void store_numbers_clear(struct store_numbers *numbers);
void store_remove(const char *directory, unsigned int number);
void store_record_clear(struct store_record *record);

/* The note of a survey (vet/survey.h). Reading returns when it was written, or 0. */
time_t store_read_survey(const char *home, const char *workspace, struct strv *places);
void store_write_survey(const char *home, const char *workspace, const struct strv *places);

/* The stamps (vet/inspect.h) of the contents that the user has approved. */
void store_read_approvals(const char *home, struct strv *out);
void store_add_approval(const char *home, const char *stamp);
