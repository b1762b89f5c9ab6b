#include "base/buf.h"

/* Enough for most paths, which are built a few bytes at a time. */
#define FIRST_CAPACITY 60

/* Apart from its callers, it leaves them with few registers to save. */
__attribute__((noinline)) static void buf_grow(struct buf *buf, size_t more)
{
	if (!buf->at && more < FIRST_CAPACITY)
		more = FIRST_CAPACITY;
	vec_reserve(buf, more);
}

void buf_add(struct buf *buf, const void *bytes, size_t length)
{
	char *end;

	if (!buf->at || buf->count + length >= buf->capacity)
		buf_grow(buf, length + 1);
	end = buf->at + buf->count;
	buf->count += length;
	end[length] = '\0';
	if (length)
		memcpy(end, bytes, length);
}

void buf_add_char(struct buf *buf, char c)
{
	char *end;

	if (!buf->at || buf->count + 1 >= buf->capacity)
		buf_grow(buf, 2);
	end = buf->at + buf->count++;
	end[0] = c;
	end[1] = '\0';
}

void buf_add_str(struct buf *buf, const char *text)
{
	buf_add(buf, text, strlen(text));
}

void buf_addf(struct buf *buf, const char *format, ...)
{
	_cleanup_free_ char *text = format_arguments(format);

	buf_add_str(buf, text);
}

void buf_add_quoted(struct buf *buf, const char *text)
{
	buf_add_char(buf, '\'');
	for (; *text; text++)
		if (*text == '\'')
			buf_add_str(buf, "'\\''");
		else
			buf_add_char(buf, *text);
	buf_add_char(buf, '\'');
}

void buf_consume(struct buf *buf, size_t length)
{
	if (length >= buf->count) {
		buf_clear(buf);
		return;
	}
	buf->count -= length;
	memmove(buf->at, buf->at + length, buf->count + 1);
}

char *buf_take(struct buf *buf)
{
	char *text = buf->at ?: xstrdup("");

	*buf = (struct buf){ 0 };
	return text;
}

void buf_clear(struct buf *buf)
{
	vec_clear(buf);
}
