/* The YAML that policies use, as a tree with positions: no aliases, tags or repeated keys. */
#pragma once

#include "base/diag.h"
#include "base/strv.h"

#define NODE_MAX_DEPTH 16
#define NODE_MAX_COUNT 400000

enum node_kind {
	NODE_NULL,
	NODE_TEXT,
	NODE_LIST,
	NODE_MAP,
};

struct node {
	enum node_kind kind;
	bool quoted;
	bool multiline;
	bool is_shipped; /* It is part of a profile that was built in. */
	struct position at;
	char *text; /* of NODE_TEXT, which includes a bare '~' */
	/* In a map, each key is followed by its value. Keys are NODE_TEXT. */
	VEC(struct node) items;
};

/* Declares key as a pointer to each key of a map in turn. Its value is key + 1. */
#define node_foreach_key(key, map)                     \
	for (const struct node *key = (map)->items.at; \
	     (key) && (key) < (map)->items.at + (map)->items.count; (key) += 2)

/* Declares item as a pointer to each item of a list, or to any other node. That may be NULL. */
#define node_foreach_item(item, list)                                              \
	for (const struct node *item, *item##_end = node_items_end(list, &(item)); \
	     (item) != item##_end; (item)++)

/* Positions borrow the file's name. The caller clears ret, also on failure. */
int node_parse(const char *file, const char *bytes, size_t length, struct node *ret,
	       struct diag *diag);
/* Gives the items of a list, and returns their count. Any other value is a list of one. */
size_t node_items(const struct node *node, const struct node **ret);
const struct node *node_items_end(const struct node *node, const struct node **first);
/* The value of a key. It is NULL if there is none, or if map is NULL or no map. */
const struct node *node_member(const struct node *map, const char *name);
const char *node_member_text(const struct node *map, const char *name);
void node_clear(struct node *node);
