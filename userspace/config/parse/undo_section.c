#include "config/parse/undo_section.h"

#include "base/timestamp.h"
#include "config/parse/document.h"

/* The lists and the limits come first, each in the order of its enum. */
static const char *const keys[] = { "exclude",	   "keep",	"markers", "max_file",
				    "max_session", "max_total", "max_age", "enabled" };

static int read_list(enum undo_list list, const struct node *value, struct texts *ret,
		     struct diag *diag)
{
	int r = value->kind == NODE_NULL ?
			0 :
			document_read_texts(value, false, &ret->at, &ret->count, diag);

	for (size_t i = 0; i < ret->count && r == 0 && list == UNDO_MARKERS; i++)
		if (strpbrk(ret->at[i].text, "/*?") ||
		    !ret->at[i].text[strspn(ret->at[i].text, ".")])
			r = diag_refuse_at(diag, ret->at[i].at, "a marker is the name of one file",
					   "write it like CACHEDIR.TAG, or put the path under "
					   "'exclude'");
	return r;
}

/* A bare number would be seconds, which nobody means here. */
static int read_age(const struct node *value, uint64_t *ret, struct diag *diag)
{
	const char *text = value->text;

	*ret = LIMIT_NONE;
	if (streq(text, "max") ||
	    (text[strspn(text, "0123456789")] && timestamp_parse_span(text, ret) == 0 && *ret))
		return 0;
	diag_set_at(diag, value->at, "'%s' is not a span of time", text);
	return diag_fix(diag, -EINVAL, "write it like 12h, 7d or 2w, or max for no limit");
}

static int read_limit(enum undo_limit limit, const struct node *value, uint64_t *ret,
		      struct diag *diag)
{
	if (value->kind != NODE_TEXT)
		return diag_refuse_at(diag, value->at, "expected an amount",
				      "write it like max_file: 2G or max_age: 7d");
	if (limit == UNDO_MAX_AGE)
		return read_age(value, ret, diag);
	if (limit_parse(LIMIT_MEMORY, value->text, ret, NULL) == 0)
		return 0;
	diag_set_at(diag, value->at, "'%s' is not a size from 1M to 1024T", value->text);
	return diag_fix(diag, -EINVAL, "write it like 512M, 1.5G or 8G, or max for no limit");
}

static int read_enabled(const struct node *value, struct undo_section *section, struct diag *diag)
{
	const char *text = value->kind == NODE_TEXT ? value->text : "";

	section->sets_enabled = true;
	section->enabled = strcasecmp(text, "true") == 0;
	if (section->enabled || strcasecmp(text, "false") == 0)
		return 0;
	return diag_refuse_at(diag, value->at, "expected true or false",
			      "write undo: {enabled: false} to turn undo off");
}

int undo_section_read(const struct node *key, struct undo_section *ret, struct diag *diag)
{
	const struct node *map = key + 1;
	int r = 0;

	if (map->kind == NODE_NULL)
		return 0;
	if (map->kind != NODE_MAP)
		return diag_refuse_at(diag, map->at, "expected a mapping",
				      "write undo: {exclude: [...]}, or undo: {enabled: false}");
	ret->key = key;
	node_foreach_key(member, map) {
		int index = name_index(keys, member->text), limit = index - UNDO_LISTS;

		if (index < 0)
			r = document_unknown_word(diag, member, "key", keys, ARRAY_SIZE(keys));
		else if (index < UNDO_LISTS)
			r = read_list(index, member + 1, &ret->lists[index], diag);
		else if (limit < UNDO_LIMITS)
			r = read_limit(limit, member + 1, &ret->limits[limit], diag);
		else
			r = read_enabled(member + 1, ret, diag);
		if (r < 0)
			break;
	}
	return r;
}
