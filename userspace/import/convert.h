/* Turns other tools' paths, hosts and commands into rules of a draft. */
#pragma once

#include "import/draft.h"

#define WORKSPACE "${workspace}"

/*
 * Adds the rules that stand for a path that is absolute, starts with "~", or is relative to anchor,
 * which is rule text. Where the meaning cannot be kept, a restriction grows, an opening is left
 * out, and either is reported.
 */
void paths_convert(const struct item *item, const char *anchor, const char *path, struct strv *ret);
/* Adds those as rules. An allow also becomes an opening, and for reading it is only that. */
void paths_add(const struct item *item, enum access_class class, const char *anchor,
	       const char *path);
bool paths_is_below_any(const char *path, const char *const *roots, size_t count);
/* For section_each(): opens the item's path for writing. */
void paths_add_writable(struct item *item, void *unused);

/* "*" is every host, "*.name" what is below a name, and "**.name" the name too. */
void hosts_add(const struct item *item, const char *domain);
void hosts_add_socket(const struct item *item, const char *path);
/* Adds "HOST:PORT" for the URL of an API, or reports why not. The URL is never repeated. */
void hosts_from_url(const struct item *item, const char *url, struct strv *ret);
/* Whether a connect rule covers the first address and port of a destination. */
bool hosts_cover(const char *rule, const char *destination);

/* Shell text in which '*' matches anything, spaces too, and a final ":*" any arguments. */
void commands_add_line(const struct item *item, const char *line);
/* A prefix of literal arguments. */
void commands_add_prefix(const struct item *item, const struct strv *arguments);
