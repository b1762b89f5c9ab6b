#include "config/parse/credentials_section.h"

#include "base/buf.h"
#include "config/parse/agent_section.h"
#include "config/parse/document.h"
#include "model/credential.h"
#include "rules/http_rule.h"

#define VARIABLE_MAX_BYTES 128
#define FORM "write NAME: {from: {env: NAME}, hosts: [api.example.org]}"

const char *const credential_origin_names[] = { "command", "env", "file" };

bool credential_variable_is_valid(const char *name)
{
	return agent_is_variable(name) && strlen(name) <= VARIABLE_MAX_BYTES;
}

/* The text is not repeated, because it may be the key itself. */
static int check_variable(const struct node *node, struct diag *diag)
{
	if (node->kind != NODE_TEXT || !credential_variable_is_valid(node->text))
		return diag_refuse_at(diag, node->at, "not a variable's name",
				      "write a name like GH_TOKEN, with no '$'");
	return 0;
}

static int read_command(const struct node *list, struct texts *ret, struct diag *diag)
{
	ret->count = node_items(list, &ret->at);
	if (list->kind != NODE_LIST || !ret->count)
		return diag_refuse_at(diag, list->at, "expected a list of words",
				      "write it like [gh, auth, token]; no shell reads it");
	node_foreach_item(word, list)
		if (word->kind != NODE_TEXT || (word == ret->at && !*word->text))
			return diag_refuse_at(diag, word->at, "expected a word",
					      "put it in quotes, or remove it");
	return 0;
}

static int read_from(const struct node *map, struct credential_entry *entry, struct diag *diag)
{
	const struct node *key = map->items.at;
	int origin;

	if (map->kind != NODE_MAP || map->items.count != 2)
		return diag_refuse_at(diag, map->at,
				      "expected one source, and never the key itself",
				      "write {command: [WORD, ...]}, {env: NAME} or {file: PATH}");
	origin = name_index(credential_origin_names, key->text);
	if (origin < 0)
		return document_unknown_word(diag, key, "source", credential_origin_names,
					     CREDENTIAL_ORIGINS);
	entry->origin = origin;
	if (origin == FROM_COMMAND)
		return read_command(key + 1, &entry->from, diag);
	entry->from = (struct texts){ key + 1, 1 };
	if (origin == FROM_ENV)
		return check_variable(key + 1, diag);
	if (key[1].kind != NODE_TEXT || !*key[1].text)
		return diag_refuse_at(diag, key[1].at, "expected one path",
				      "write it like {file: ~/.config/app/token}");
	return 0;
}

static int read_list(const struct node *list, size_t limit, struct texts *ret, struct diag *diag)
{
	int r = list->kind == NODE_NULL ?
			0 :
			document_read_texts(list, true, &ret->at, &ret->count, diag);

	if (r < 0 || ret->count <= limit)
		return r;
	diag_set_at(diag, list->at, "more than %zu entries", limit);
	return diag_fix(diag, -EINVAL, "cover several with a '*'");
}

static int read_rules(const struct node *list, struct texts *ret, struct diag *diag)
{
	int r = read_list(list, CREDENTIAL_MAX_RULES, ret, diag);

	for (size_t i = 0; i < ret->count && r == 0; i++) {
		_cleanup_(diag_clear) struct diag cause = { 0 };

		if (http_rule_check(ret->at[i].text, &cause) < 0)
			r = diag_refuse_at(diag, ret->at[i].at, cause.message, "%s", cause.fix);
	}
	return r;
}

static int read_entry(struct credential_entry *entry, struct diag *diag)
{
	static const char *const keys[] = { "from", "hosts", "allow", "ask", "deny" };
	const struct node *map = entry->name + 1;
	int r = check_variable(entry->name, diag);

	if (r == 0 && map->kind != NODE_MAP)
		r = diag_refuse_at(diag, map->at, "expected a mapping, and never the key itself",
				   FORM);
	if (r < 0)
		return r;
	node_foreach_key(key, map) {
		int verdict = name_index(verdict_names, key->text);

		entry->has_allow |= verdict == VERDICT_ALLOW;
		if (verdict >= 0)
			r = read_rules(key + 1, &entry->rules[verdict], diag);
		else if (streq(key->text, "from"))
			r = read_from(key + 1, entry, diag);
		else if (streq(key->text, "hosts"))
			r = read_list(key + 1, CREDENTIAL_MAX_HOSTS, &entry->hosts, diag);
		else
			r = document_unknown_word(diag, key, "key", keys, ARRAY_SIZE(keys));
		if (r == 0 && streq(key->text, "hosts") && !entry->hosts.count)
			r = diag_refuse_at(diag, key->at, "'hosts' is empty",
					   "list the hosts that may get the key");
		if (r < 0)
			break;
	}
	return r;
}

int credentials_section_read(const struct node *key, struct credentials_section *ret,
			     struct diag *diag)
{
	const struct node *map = key + 1;

	if (map->kind == NODE_NULL)
		return 0;
	if (map->kind != NODE_MAP)
		return diag_refuse_at(diag, map->at, "expected a mapping", FORM);
	ret->key = key;
	node_foreach_key(name, map) {
		struct credential_entry entry = { .name = name };
		int r = read_entry(&entry, diag);

		if (r < 0)
			return r;
		vec_push(&ret->entries, entry);
	}
	return 0;
}

char *credential_entry_from_text(const struct credential_entry *entry)
{
	struct buf out = { 0 };

	buf_add_str(&out, credential_origin_names[entry->origin]);
	for (size_t i = 0; i < entry->from.count; i++)
		buf_addf(&out, " %s", entry->from.at[i].text);
	return buf_take(&out);
}
