/* Turns an event from the kernel into the members of an "access" record (docs/audit-log.md). */
#pragma once

#include "base/json.h"
#include "host/mounts.h"
#include "rules/layer.h"
#include "shared/abi.h"

/* Returns NULL for an event that is malformed. The workspace picks among a file's names. */
json_t *describe_event(const struct event *event, size_t size, const struct layer *layer,
		       const struct mounts *mounts, const char *workspace);
/* The old name in a change that moves a file, or NULL. The caller frees it. */
char *describe_source(const struct ask_event *event, const struct mounts *mounts,
		      const char *workspace);
/* The start of the asking process's arguments, as a list. */
json_t *describe_arguments(const struct ask_event *event);
/* Each word is ended by a NUL, but perhaps the last. */
void describe_split_words(const char *bytes, size_t length, struct strv *words);
