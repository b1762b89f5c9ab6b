#include "config/parse/node.h"

#include "config/parse/syntax.h"
#include "config/parse/text.h"

struct reader {
	yaml_parser_t parser;
	yaml_event_t event;
	const char *file;
	struct buf text;
	size_t node_count;
	struct diag *diag;
};

static void reader_clear(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	yaml_parser_delete(&reader->parser);
	buf_clear(&reader->text);
}

static int reader_advance(struct reader *reader)
{
	yaml_event_delete(&reader->event);
	if (yaml_parser_parse(&reader->parser, &reader->event))
		return 0;
	return syntax_explain(&reader->parser, reader->file, reader->text.at, reader->diag);
}

static int compare_keys(const void *left, const void *right)
{
	const struct node *a = *(const struct node *const *)left;
	const struct node *b = *(const struct node *const *)right;

	return strcmp(a->text, b->text) ?: (a > b) - (a < b);
}

static int check_keys(const struct reader *reader, const struct node *map)
{
	_cleanup_free_ const struct node **keys = xcalloc(map->items.count + 1, sizeof(void *));
	size_t count = 0;

	node_foreach_key(key, map) {
		/* This is how an unquoted [::1]:80 parses. */
		if (key->kind == NODE_LIST)
			return syntax_needs_quotes(reader->text.at, key->at, reader->diag);
		if (key->kind != NODE_TEXT)
			return diag_refuse_at(reader->diag, key->at, "a key must be a word",
					      "if this is a rule, put it in quotes");
		keys[count++] = key;
	}

	qsort(keys, count, sizeof(void *), compare_keys);
	for (size_t i = 1; i < count; i++) {
		if (!streq(keys[i - 1]->text, keys[i]->text))
			continue;
		diag_set_at(reader->diag, keys[i]->at, "duplicate key '%s'", keys[i]->text);
		return diag_fix(reader->diag, -EINVAL, "merge it with the one on line %u",
				keys[i - 1]->at.line);
	}
	return 0;
}

static int read_scalar(const struct reader *reader, struct node *node)
{
	const yaml_event_t *event = &reader->event;
	const char *value = (const char *)event->data.scalar.value;

	if (strlen(value) != event->data.scalar.length)
		return diag_refuse_at(reader->diag, node->at, "this text holds a NUL",
				      "remove the escape that stands for it");
	if (event->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
	    (!*value || streq(value, "null") || streq(value, "Null") || streq(value, "NULL")))
		return 0;

	node->kind = NODE_TEXT;
	node->text = xstrdup(value);
	node->quoted = event->data.scalar.style == YAML_SINGLE_QUOTED_SCALAR_STYLE ||
		       event->data.scalar.style == YAML_DOUBLE_QUOTED_SCALAR_STYLE;
	node->multiline = event->end_mark.line != event->start_mark.line;
	return 0;
}

/* Whether the event is an alias, or has an anchor or a tag. */
static bool event_is_decorated(const yaml_event_t *event)
{
	switch (event->type) {
	case YAML_SCALAR_EVENT:
		return event->data.scalar.anchor || event->data.scalar.tag;
	case YAML_SEQUENCE_START_EVENT:
		return event->data.sequence_start.anchor || event->data.sequence_start.tag;
	case YAML_MAPPING_START_EVENT:
		return event->data.mapping_start.anchor || event->data.mapping_start.tag;
	default:
		return true;
	}
}

/* Reads the node that starts at the current event, and stops on its last event. */
static int read_node(struct reader *reader, unsigned int depth, struct node *node)
{
	const yaml_event_t *event = &reader->event;
	int r;

	node->at = syntax_position(reader->file, event->start_mark);
	if (event_is_decorated(event))
		return syntax_needs_quotes(reader->text.at, node->at, reader->diag);
	if (++reader->node_count > NODE_MAX_COUNT) {
		diag_set_at(reader->diag, node->at, "more than %d values", NODE_MAX_COUNT);
		return diag_fix(reader->diag, -EINVAL, "name directories instead of their files");
	}
	if (event->type == YAML_SCALAR_EVENT)
		return read_scalar(reader, node);
	if (depth == NODE_MAX_DEPTH) {
		diag_set_at(reader->diag, node->at, "nested more than %d deep", NODE_MAX_DEPTH);
		return diag_fix(reader->diag, -EINVAL, "write each class as flat lists of rules");
	}

	node->kind = event->type == YAML_MAPPING_START_EVENT ? NODE_MAP : NODE_LIST;
	while ((r = reader_advance(reader)) == 0) {
		if (event->type == YAML_SEQUENCE_END_EVENT)
			return 0;
		if (event->type == YAML_MAPPING_END_EVENT)
			return check_keys(reader, node);
		vec_push(&node->items, (struct node){ 0 });
		r = read_node(reader, depth + 1, &vec_last(&node->items));
		if (r < 0)
			break;
	}
	return r;
}

/* Empty documents, as a stray "---" makes them, are passed over. */
static int read_stream(struct reader *reader, struct node *root)
{
	int r;

	while ((r = reader_advance(reader)) == 0 && reader->event.type != YAML_STREAM_END_EVENT) {
		struct position start = syntax_position(reader->file, reader->event.start_mark);
		_cleanup_(node_clear) struct node extra = { 0 };

		if (reader->event.type != YAML_DOCUMENT_START_EVENT)
			continue;
		r = reader_advance(reader) ?:
			    read_node(reader, 0, root->kind == NODE_NULL ? root : &extra);
		if (r < 0)
			break;
		if (extra.kind != NODE_NULL)
			return diag_refuse_at(
				reader->diag, start, "a second YAML document",
				"merge the two, or move this one to a file named in 'extends'");
	}
	return r;
}

int node_parse(const char *file, const char *bytes, size_t length, struct node *ret,
	       struct diag *diag)
{
	_cleanup_(reader_clear) struct reader reader = { .file = file, .diag = diag };
	int r;

	*ret = (struct node){ 0 };
	r = text_decode(file, bytes, length, &reader.text, diag);
	if (r < 0)
		return r;
	if (!yaml_parser_initialize(&reader.parser))
		return diag_set_errno(diag, -ENOMEM, "cannot read %s", file);
	yaml_parser_set_encoding(&reader.parser, YAML_UTF8_ENCODING);
	yaml_parser_set_input_string(&reader.parser, (const unsigned char *)reader.text.at,
				     reader.text.count);
	return read_stream(&reader, ret);
}

size_t node_items(const struct node *node, const struct node **ret)
{
	*ret = node->kind == NODE_LIST ? node->items.at : node;
	return node->kind == NODE_LIST ? node->items.count : node->kind != NODE_NULL;
}

const struct node *node_items_end(const struct node *node, const struct node **first)
{
	size_t count = node ? node_items(node, first) : 0;

	if (!count)
		*first = NULL;
	return count ? *first + count : NULL;
}

const struct node *node_member(const struct node *map, const char *name)
{
	if (!map || map->kind != NODE_MAP)
		return NULL;
	node_foreach_key(key, map)
		if (streq(key->text, name))
			return key + 1;
	return NULL;
}

const char *node_member_text(const struct node *map, const char *name)
{
	const struct node *value = node_member(map, name);

	return value ? value->text : NULL;
}

void node_clear(struct node *node)
{
	vec_foreach(item, &node->items)
		node_clear(item);
	vec_clear(&node->items);
	free(node->text);
	*node = (struct node){ 0 };
}
