/* Parts of replies and records as output. Nothing here lets a control character through. */
#pragma once

#include "base/json.h"

/* A word in a column of this width, in colour if it is a verdict or a status. */
void print_label(int width, const char *label);
/* One line with a label in a column of this width. The text is escaped. */
void print_field(int width, const char *label, const char *format, ...) _printf_(3, 4);
/* Indented, each on a line of its own. */
void print_lines(const struct strv *lines);
/* One line of JSON. */
void print_json(const json_t *value, FILE *stream);
/* A member as text for a terminal: a list as shell words, and "" if it is absent. */
char *print_member(const json_t *object, const char *key) _allocates_;
/* The id of an object's session, with its name if it has one, as in "5f0c1a2b/lint". */
char *print_session(const json_t *object) _allocates_;
/* A member that holds a uid, as the user's name if it has one. */
char *print_user(const json_t *object, const char *key) _allocates_;
/* A member that holds a time, as local time to the second. */
char *print_time(const json_t *object, const char *key) _allocates_;
/* What an access record refused, as in "read /etc/shadow". */
char *print_access(const json_t *record) _allocates_;
/* Why, as in "rule ~/.ssh (policy.yaml:4): private keys". */
char *print_cause(const json_t *record) _allocates_;
/* " [tool call ID]" for a record or a request that has one, or "". */
char *print_tool_call(const json_t *object) _allocates_;
/* What a limit record counts, as in "the pids limit of 64 refused 2 forks". */
char *print_limit(const json_t *record) _allocates_;
/* A number of bytes as a policy writes it, such as "64M". */
char *print_size(json_int_t bytes) _allocates_;
