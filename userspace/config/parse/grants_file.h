/* The text of grants.yaml, and edits to it that keep a person's comments. No file is touched. */
#pragma once

#include "base/buf.h"
#include "config/parse/document.h"

/* A grant borrows its strings. */
struct saved_grant {
	const char *workspace;
	enum access_class class;
	const char *text;
	struct position at;
};

struct grants_file {
	struct buf text; /* as text_decode() gives it */
	struct node root;
	VEC(struct saved_grant) grants;
};

/* Positions borrow the file's name. The caller clears ret, also on failure. */
int grants_file_parse(const char *name, const char *bytes, size_t length, struct grants_file *ret,
		      struct diag *diag);
/* Moves the grants of one workspace into a document, and with them the text that they borrow. */
void grants_file_select(struct grants_file *file, const char *workspace, struct document *ret);
/* Each returns how many grants it changed and, unless that is 0, gives the new text. */
int grants_file_add(const struct grants_file *file, const struct saved_grant *grant,
		    struct buf *out);
int grants_file_remove(const struct grants_file *file, const struct saved_grant *grant,
		       struct buf *out);
void grants_file_clear(struct grants_file *file);
