/* What vetting keeps in the user's state directory. Each format has a version. */
#pragma once

#include "base/diag.h"
#include "base/json.h"
#include "config/parse/vet_section.h"
#include "vet/file.h"

/* A directory for each session, with a record for each change that is not vetted yet. */
#define STORE_JOURNAL "journal"
/* A directory for each session, with a record for each change that was held back. */
#define STORE_HELD "held"
#define STORE_HISTORY "history"
#define STORE_SURVEYS "survey-1"

/* One file before and after a change. On disk it is a line of JSON, and then the bytes of both. */
struct store_record {
	char *path;
	enum vet_format format;
	struct contents old;
	/* In a journal, this is empty or holds contents that have already passed. */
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
/* Opens the one file that a part has for a workspace: its note. */
int store_open_for(const char *home, const char *part, const char *workspace, int flags);
/* Returns NULL if the note is missing, half written or longer than most bytes. */
json_t *store_read_note(const char *home, const char *part, const char *workspace, size_t most);
void store_write_note(const char *home, const char *part, const char *workspace,
		      const json_t *note);
/* Waits until no other launcher updates a file that they share. */
bool store_begin_update(int fd);
/* The same, but it fails where that would wait. */
bool store_try_update(int fd);
/* Ends the update, and counts the caller among the running sessions until fd is closed. */
bool store_join_sessions(int fd);
bool store_is_last_session(int fd);

/* Makes the directory if need be. With is_durable, the record outlasts a power cut. */
int store_write(const char *directory, unsigned int number, const struct store_record *record,
		bool is_durable);
/* The caller clears ret, also on failure. */
int store_read_record(const char *directory, unsigned int number, struct store_record *ret,
		      struct diag *diag);
/* Gives the records' numbers in rising order. Returns how many, or a negative errno. */
int store_list(const char *directory, unsigned int **ret);
void store_remove(const char *directory, unsigned int number);
void store_record_clear(struct store_record *record);

/* Reads the note of a survey (vet/survey.h). Returns when it was written, or 0. */
time_t store_read_survey(const char *home, const char *workspace, struct strv *places);

/* The stamps (vet/inspect.h) of the contents that the user has approved. */
void store_read_approvals(const char *home, struct strv *out);
void store_add_approval(const char *home, const char *stamp);
