/*
 * One HTTP/1 request or response, as http-parser reads it. The relay writes each message anew from
 * these parts, so that no peer can see another beginning or end in it.
 */
#pragma once

#include <http_parser.h>

#include "base/buf.h"
#include "base/strv.h"

enum message_state {
	MESSAGE_IN_HEAD,
	MESSAGE_IN_BODY,
	MESSAGE_COMPLETE,
};

struct field {
	struct buf name;
	struct buf value;
};

struct fields VEC_OF(struct field);

struct message {
	enum message_state state;
	/* These are there once the head has been read. */
	const char *method;
	struct buf target;
	unsigned int status;
	struct buf reason;
	unsigned int minor_version;
	struct fields fields;
	bool has_body;
	bool is_chunked;
	bool keeps_alive;

	struct buf body; /* This has no framing. The caller takes from it as it grows. */
	struct fields trailers;
	const char *flaw; /* This says why reading failed. */

	http_parser parser;
	const char *answers;
	struct buf first_line;
	bool is_in_value;
};

/* It reads a request, or the response to one of this method. The message is zeroed, or was used. */
void message_start(struct message *message, const char *answers);
void message_clear(struct message *message);
/*
 * Takes bytes up to the end of the head or of the message, and returns how many, or -EBADMSG. With
 * no bytes, it takes the end of the input.
 */
ssize_t message_take(struct message *message, const char *bytes, size_t length);

void message_write_head(const struct message *message, struct buf *out);
void fields_write(const struct fields *fields, struct buf *out);

/* Compares without case. Servers that follow CGI also take '_' for '-'. */
bool field_is(const struct field *field, const char *name);
/* The first field of this name, or NULL. */
const char *fields_find(const struct fields *fields, const char *name);
void fields_add(struct fields *fields, const char *name, const char *value);
void fields_remove(struct fields *fields, const char *name);
