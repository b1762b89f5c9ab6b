#include "config/parse/vet_section.h"

#include "config/parse/document.h"

#define SUM_DIGITS 64

const char *const vet_format_names[] = { "text", "git-config", "git-pointer",
					 "json", "lines",      "dotenv" };

static int read_texts(const struct node *node, struct texts *ret, struct diag *diag)
{
	return document_read_texts(node, true, &ret->at, &ret->count, diag);
}

static int read_sums(const struct node *node, struct texts *ret, struct diag *diag)
{
	int r = read_texts(node, ret, diag);

	for (size_t i = 0; i < ret->count && r == 0; i++)
		if (strlen(ret->at[i].text) != SUM_DIGITS ||
		    strspn(ret->at[i].text, "0123456789abcdefABCDEF") != SUM_DIGITS)
			r = diag_refuse_at(diag, ret->at[i].at, "not a SHA-256 sum",
					   "give the 64 digits that 'sha256sum FILE' prints");
	return r;
}

static int read_word(const struct node *node, const char *what, const char *const *words,
		     size_t count, struct diag *diag)
{
	if (node->kind != NODE_TEXT)
		return diag_refuse_at(diag, node->at, "expected one word",
				      "see 'cordon profile show workspace-write'");
	for (size_t i = 0; i < count; i++)
		if (strcasecmp(node->text, words[i]) == 0)
			return (int)i;
	return document_unknown_word(diag, node, what, words, count);
}

static int read_member(const struct node *key, struct vet_entry *entry, struct diag *diag)
{
	static const char *const keys[] = { "match",	     "except",	"format",
					    "harmless",	     "watched", "known",
					    "names_scripts", "why",	"where" };
	static const char *const places[VET_PLACES] = { "outside-packages", "in-packages",
							"everywhere" };
	static const char *const truths[] = { "false", "true" };
	static const char *const list_keys[] = { "match", "except", "harmless", "watched" };
	struct texts *lists[] = { &entry->match, &entry->except, &entry->harmless,
				  &entry->watched };
	const struct node *value = key + 1;
	int index = name_index(list_keys, key->text), r;

	if (index >= 0)
		return read_texts(value, lists[index], diag);
	if (streq(key->text, "known"))
		return read_sums(value, &entry->known, diag);
	if (streq(key->text, "why"))
		return document_read_why(value, &entry->why, diag);
	if (streq(key->text, "format")) {
		r = read_word(value, "format", vet_format_names, VET_FORMATS, diag);
		entry->format = r < 0 ? VET_FORMAT_TEXT : r;
	} else if (streq(key->text, "where")) {
		r = read_word(value, "place", places, VET_PLACES, diag);
		entry->place = r < 0 ? VET_EVERYWHERE : r;
	} else if (streq(key->text, "names_scripts")) {
		r = read_word(value, "value", truths, ARRAY_SIZE(truths), diag);
		entry->names_scripts = r > 0;
	} else {
		r = document_unknown_word(diag, key, "key", keys, ARRAY_SIZE(keys));
	}
	return r < 0 ? r : 0;
}

static int read_entry(const struct node *node, struct vet_entry *entry, struct diag *diag)
{
	int r = 0;

	*entry = (struct vet_entry){ .at = node->at };
	if (node->kind == NODE_LIST)
		return diag_refuse_at(diag, node->at, "a list inside a list",
				      "remove the inner brackets");
	if (node->kind != NODE_MAP)
		return read_texts(node, &entry->match, diag);
	node_foreach_key(key, node)
		r = r ?: read_member(key, entry, diag);
	if (r < 0)
		return r;
	if (!entry->match.count && !entry->known.count && entry->format != VET_FORMAT_GIT_CONFIG)
		return diag_refuse_at(diag, node->at, "this rule has no 'match'",
				      "write {match: ..., why: ...}");
	if (entry->harmless.count &&
	    (entry->format == VET_FORMAT_TEXT || entry->format == VET_FORMAT_GIT_POINTER))
		return diag_refuse_at(diag, node->at, "this format has no 'harmless' parts",
				      "set 'format' to git-config, json, lines or dotenv");
	if (entry->watched.count && entry->format != VET_FORMAT_JSON &&
	    entry->format != VET_FORMAT_DOTENV && entry->format != VET_FORMAT_GIT_CONFIG)
		return diag_refuse_at(diag, node->at, "this format has no 'watched' parts",
				      "set 'format' to git-config, json or dotenv");
	return 0;
}

static int read_files(const struct node *list, struct vet_section *section, struct diag *diag)
{
	const struct node *items;
	size_t count = node_items(list, &items);
	int r = 0;

	for (size_t i = 0; i < count && r == 0; i++) {
		struct vet_entry entry;

		r = read_entry(&items[i], &entry, diag);
		vec_push(&section->files, entry);
	}
	return r;
}

int vet_section_read(const struct node *key, struct vet_section *ret, struct diag *diag)
{
	static const char *const keys[] = { "files", "packages" };
	const struct node *map = key + 1;
	int r = 0;

	if (map->kind == NODE_NULL)
		return 0;
	if (map->kind != NODE_MAP)
		return diag_refuse_at(diag, map->at, "expected a mapping",
				      "write vet: {files: [...]}");
	ret->key = key;
	node_foreach_key(member, map) {
		if (streq(member->text, "files"))
			r = r ?: read_files(member + 1, ret, diag);
		else if (streq(member->text, "packages"))
			r = r ?: read_texts(member + 1, &ret->packages, diag);
		else
			r = r ?: document_unknown_word(diag, member, "key", keys, ARRAY_SIZE(keys));
	}
	return r;
}
