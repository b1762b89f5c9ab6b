/* Parts of sessions, requests and records as text. None of it has a control character. */
#pragma once

#include "model/record.h"

/* A list as shell words. */
char *words_text(const struct strv *words) _allocates_;
/* The id with the name, if there is one, as in "5f0c1a2b/lint". */
char *session_text(const struct session_name *session) _allocates_;
char *user_text(uid_t uid) _allocates_;
/* Local time to the second, or "" for 0. */
char *time_text(uint64_t time) _allocates_;
/* A number of bytes as a policy writes it, such as "64M". */
char *size_text(uint64_t bytes) _allocates_;

/* As in "read /etc/shadow". */
char *access_text(const struct access *access) _allocates_;
char *grant_text(const struct grant *grant) _allocates_;
/* As in "rule ~/.ssh (policy.yaml:4): private keys". A refusal adds how its request ended. */
char *cause_text(const struct cause *cause, const struct access_record *refusal) _allocates_;
/* " [tool call ID]", or "" for an empty label. */
char *tool_label_text(const struct tool_label *label) _allocates_;
/* What a limit record counts, as in "the pids limit of 64 refused 2 forks". */
char *limit_text(const struct record *record) _allocates_;
/* How a request ended, as in "approved for the session, through watch". */
char *request_end_text(const struct request *request) _allocates_;
