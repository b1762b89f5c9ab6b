#include "relay/message.h"

#define TOKEN_MARKS "!#$%&'*+-.^_`|~"

static void field_clear(struct field *field)
{
	buf_clear(&field->name);
	buf_clear(&field->value);
}

static void fields_clear(struct fields *fields)
{
	vec_foreach(field, fields)
		field_clear(field);
	vec_clear(fields);
}

bool field_is(const struct field *field, const char *name)
{
	const char *at = field->name.at;

	for (; *at && *name; at++, name++)
		if ((*at == '_' ? '-' : tolower((unsigned char)*at)) !=
		    tolower((unsigned char)*name))
			return false;
	return *at == *name;
}

const char *fields_find(const struct fields *fields, const char *name)
{
	vec_foreach(field, fields)
		if (field_is(field, name))
			return field->value.at;
	return NULL;
}

void fields_add(struct fields *fields, const char *name, const char *value)
{
	vec_push(fields, (struct field){ 0 });
	buf_add_str(&vec_last(fields).name, name);
	buf_add_str(&vec_last(fields).value, value);
}

void fields_remove(struct fields *fields, const char *name)
{
	for (size_t i = fields->count; i-- > 0;) {
		if (!field_is(&fields->at[i], name))
			continue;
		field_clear(&fields->at[i]);
		vec_remove(fields, i);
	}
}

void fields_write(const struct fields *fields, struct buf *out)
{
	vec_foreach(field, fields)
		buf_addf(out, "%s: %s\r\n", field->name.at, field->value.at);
	buf_add_str(out, "\r\n");
}

static void write_first_line(const struct message *message, struct buf *out)
{
	if (message->answers)
		buf_addf(out, "HTTP/1.%u %03u %s\r\n", message->minor_version, message->status,
			 message->reason.at);
	else
		buf_addf(out, "%s %s HTTP/1.%u\r\n", message->method, message->target.at,
			 message->minor_version);
}

void message_write_head(const struct message *message, struct buf *out)
{
	write_first_line(message, out);
	fields_write(&message->fields, out);
}

static struct fields *fields_under_way(struct message *message)
{
	return message->state == MESSAGE_IN_HEAD ? &message->fields : &message->trailers;
}

static int on_target(http_parser *parser, const char *bytes, size_t length)
{
	buf_add(&((struct message *)parser->data)->target, bytes, length);
	return 0;
}

static int on_reason(http_parser *parser, const char *bytes, size_t length)
{
	buf_add(&((struct message *)parser->data)->reason, bytes, length);
	return 0;
}

static int on_name(http_parser *parser, const char *bytes, size_t length)
{
	struct message *message = parser->data;
	struct fields *fields = fields_under_way(message);

	if (message->is_in_value || !fields->count)
		fields_add(fields, "", "");
	message->is_in_value = false;
	buf_add(&vec_last(fields).name, bytes, length);
	return 0;
}

static int on_value(http_parser *parser, const char *bytes, size_t length)
{
	struct message *message = parser->data;
	struct fields *fields = fields_under_way(message);

	if (!fields->count)
		return -1;
	message->is_in_value = true;
	buf_add(&vec_last(fields).value, bytes, length);
	return 0;
}

/* The parser cannot tell by itself which responses have no body. To return 1 tells it. */
static int on_head(http_parser *parser)
{
	struct message *message = parser->data;
	unsigned int status = parser->status_code;
	bool has_none = message->answers && (status < 200 || status == 204 || status == 304 ||
					     streq(message->answers, "HEAD") ||
					     (status < 300 && streq(message->answers, "CONNECT")));
	bool has_length = parser->flags & F_CONTENTLENGTH;

	message->state = MESSAGE_IN_BODY;
	message->method = message->answers ? NULL : http_method_str(parser->method);
	message->status = status;
	message->minor_version = parser->http_minor;
	message->is_chunked = !has_none && (parser->flags & F_CHUNKED);
	message->has_body =
		message->is_chunked ||
		(!has_none && (has_length ? parser->content_length > 0 : message->answers != NULL));
	http_parser_pause(parser, 1);
	return has_none;
}

static int on_body(http_parser *parser, const char *bytes, size_t length)
{
	buf_add(&((struct message *)parser->data)->body, bytes, length);
	return 0;
}

static int on_end(http_parser *parser)
{
	struct message *message = parser->data;

	message->state = MESSAGE_COMPLETE;
	message->keeps_alive = http_should_keep_alive(parser);
	http_parser_pause(parser, 1);
	return 0;
}

static const http_parser_settings settings = {
	.on_url = on_target,
	.on_status = on_reason,
	.on_header_field = on_name,
	.on_header_value = on_value,
	.on_headers_complete = on_head,
	.on_body = on_body,
	.on_message_complete = on_end,
};

void message_clear(struct message *message)
{
	buf_clear(&message->target);
	buf_clear(&message->reason);
	buf_clear(&message->body);
	buf_clear(&message->first_line);
	fields_clear(&message->fields);
	fields_clear(&message->trailers);
	*message = (struct message){ 0 };
}

void message_start(struct message *message, const char *answers)
{
	message_clear(message);
	message->answers = answers;
	buf_add_str(&message->target, "");
	buf_add_str(&message->reason, "");
	http_parser_init(&message->parser, answers ? HTTP_RESPONSE : HTTP_REQUEST);
	message->parser.data = message;
}

static bool has_control(const struct buf *text, bool spares_tab)
{
	vec_foreach(byte, text)
		if (iscntrl((unsigned char)*byte) && !(spares_tab && *byte == '\t'))
			return true;
	return false;
}

static const char *check_fields(struct fields *fields)
{
	vec_foreach(field, fields) {
		struct buf *value = &field->value;

		while (value->count && isblank((unsigned char)vec_last(value)))
			value->at[--value->count] = '\0';
		vec_foreach(byte, &field->name)
			if (!isalnum((unsigned char)*byte) &&
			    (!*byte || !strchr(TOKEN_MARKS, *byte)))
				return "a header's name is malformed";
		if (!field->name.count || has_control(value, true))
			return "a header has a control character";
	}
	return NULL;
}

/* The parser and the header that goes on must agree on where the body ends. */
static const char *check_framing(const struct message *message)
{
	const http_parser *parser = &message->parser;
	size_t lengths = 0, codings = 0;

	vec_foreach(field, &message->fields) {
		const char *value = field->value.at;

		if (field_is(field, "Content-Length") &&
		    (lengths++ || !(parser->flags & F_CONTENTLENGTH) ||
		     value[strspn(value, "0123456789")]))
			return "its Content-Length is malformed";
		if (field_is(field, "Transfer-Encoding") &&
		    (codings++ || !(parser->flags & F_CHUNKED) ||
		     (!message->answers && !message->minor_version) ||
		     strcasecmp(value, "chunked") != 0))
			return "it has a Transfer-Encoding other than HTTP/1.1's 'chunked'";
	}
	if (lengths + codings > 1 || !lengths != !(parser->flags & F_CONTENTLENGTH) ||
	    !codings != !(parser->flags & F_CHUNKED))
		return "the length of its body is ambiguous";
	return NULL;
}

/*
 * The library takes request lines that the kernel's check of names would not take for HTTP, such as
 * one with a misspelt version. So the line must be exactly as it is written anew.
 */
static const char *check_head(struct message *message)
{
	_cleanup_(buf_clear) struct buf line = { 0 };

	if (message->parser.http_major != 1 || message->minor_version > 1)
		return "it is not HTTP/1.0 or HTTP/1.1";
	if (has_control(&message->target, false) || has_control(&message->reason, true) ||
	    (message->answers && message->status < 100))
		return "its first line is malformed";
	write_first_line(message, &line);
	if (!message->answers && !streq(line.at, message->first_line.at))
		return "its first line is malformed";
	return check_fields(&message->fields) ?: check_framing(message);
}

static void keep_first_line(struct buf *line, const char *bytes, size_t length)
{
	for (size_t i = 0; i < length && !(line->count && vec_last(line) == '\n'); i++)
		if (line->count || (bytes[i] != '\r' && bytes[i] != '\n'))
			buf_add_char(line, bytes[i]);
}

ssize_t message_take(struct message *message, const char *bytes, size_t length)
{
	http_parser *parser = &message->parser;
	bool was_in_head = message->state == MESSAGE_IN_HEAD;
	size_t count = http_parser_execute(parser, &settings, bytes, length);

	if (was_in_head)
		keep_first_line(&message->first_line, bytes, count);
	if (HTTP_PARSER_ERRNO(parser) == HPE_PAUSED)
		http_parser_pause(parser, 0);
	if (HTTP_PARSER_ERRNO(parser) != HPE_OK)
		message->flaw = http_errno_description(HTTP_PARSER_ERRNO(parser));
	else if (!length && message->state != MESSAGE_COMPLETE)
		message->flaw = "it ends too soon";
	else if (was_in_head && message->state != MESSAGE_IN_HEAD)
		message->flaw = check_head(message);
	else if (message->state == MESSAGE_COMPLETE)
		message->flaw = check_fields(&message->trailers);
	if (message->flaw)
		return -EBADMSG;

	/* The parser has paused before the head's last byte, with which an empty body ends too. */
	if (was_in_head && message->state == MESSAGE_IN_BODY && count < length) {
		ssize_t last = message_take(message, bytes + count, 1);

		return last < 0 ? last : (ssize_t)count + last;
	}
	return (ssize_t)count;
}
