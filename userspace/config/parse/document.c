#include "config/parse/document.h"

#include "base/suggest.h"
#include "config/parse/text.h"

#define WHY_MAX_BYTES 1024

const char *const managed_key_names[] = { "monitor", "require", "bundle" };
static const char *const kind_names[] = { "nothing", "text", "a list", "a mapping" };

static int wrong_type(struct diag *diag, const struct node *node, const char *expected,
		      const char *fix)
{
	diag_set_at(diag, node->at, "expected %s, found %s", expected, kind_names[node->kind]);
	return diag_fix(diag, -EINVAL, "%s", fix);
}

int document_unknown_word(struct diag *diag, const struct node *word, const char *what,
			  const char *const *known, size_t count)
{
	_cleanup_free_ char *fix = suggest_fix(word->text, known, count);

	diag_set_at(diag, word->at, "unknown %s '%s'", what, word->text);
	return diag_fix(diag, -EINVAL, "%s", fix);
}

/* YAML spells null as '~' too. That reading is taken only where no path can stand. */
static bool is_absent(const struct node *node)
{
	return node->kind == NODE_NULL ||
	       (node->kind == NODE_TEXT && !node->quoted && streq(node->text, "~"));
}

/* An absent value and "[]" pass for a mapping, and node_foreach_key() finds no key in them. */
static bool is_mapping(const struct node *node)
{
	return node->kind == NODE_MAP || is_absent(node) ||
	       (node->kind == NODE_LIST && !node->items.count);
}

/* Catches valid YAML that would silently become one rule which matches nothing. */
static int check_text(const struct node *node, bool command, struct diag *diag)
{
	static const char *const curly_quotes[] = { "\u2018", "\u2019", "\u201c", "\u201d" };
	const char *text = node->text;
	size_t length;

	if (node->kind == NODE_NULL || (node->kind == NODE_TEXT && !*text))
		return diag_refuse_at(diag, node->at, "an empty entry", "remove it, or fill it in");
	if (node->kind != NODE_TEXT)
		return wrong_type(diag, node, "text",
				  "if the brackets or the colon are part of it, put it in quotes");
	if (node->multiline)
		return diag_refuse_at(
			diag, node->at, "this entry runs over several lines",
			"give each entry one line that starts with '- ', indented alike");
	if (node->quoted)
		return 0;

	length = strlen(text);
	if (strchr(text, ',') ||
	    (!command && strchr(text, ' ') && (strstr(text, " ~/") || strstr(text, " /"))))
		return diag_refuse_at(
			diag, node->at, "this reads as one entry, not as several",
			"write a list as [a, b]; if it is one entry, put it in quotes");
	if (*text == '-')
		return diag_refuse_at(
			diag, node->at, "this entry starts with '-'",
			"put a space after the '-'; if it is part of the entry, use quotes");
	for (size_t i = 0; i < ARRAY_SIZE(curly_quotes) && !isascii(*text); i++)
		if (startswith(text, curly_quotes[i]))
			return diag_refuse_at(diag, node->at, "YAML does not know curly quotes",
					      "use straight ones: \"...\"");
	if (startswith(text, NO_BREAK_SPACE) ||
	    (length >= 2 && streq(text + length - 2, NO_BREAK_SPACE)))
		return diag_refuse_at(diag, node->at,
				      "this entry starts or ends with a no-break space",
				      "remove it");
	return 0;
}

int document_read_texts(const struct node *node, bool command, const struct node **items,
			size_t *count, struct diag *diag)
{
	int r = 0;

	*count = node_items(node, items);
	/* The tests read each shipped profile as a user's file, so no launch has to check it. */
	for (size_t i = 0; i < *count && r == 0 && !node->is_shipped; i++)
		r = check_text(&(*items)[i], command, diag);
	return r;
}

/* Adds a clause for each entry of match. */
static int add_clauses(struct document *document, struct clause clause, const struct node *match,
		       struct diag *diag)
{
	const struct node *items;
	size_t count;
	int r = document_read_texts(match, clause.class == CLASS_COMMAND, &items, &count, diag);

	if (r < 0)
		return r;
	for (size_t i = 0; i < count; i++) {
		if (document->clauses.count == POLICY_MAX_RULES) {
			diag_set_at(diag, items[i].at, "more than %d rules", POLICY_MAX_RULES);
			return diag_fix(diag, -EINVAL, "name directories instead of their files");
		}
		clause.match = items[i].text;
		clause.at = items[i].at;
		clause.is_shipped = items[i].is_shipped;
		vec_push(&document->clauses, clause);
	}
	return 0;
}

int document_read_why(const struct node *value, const char **ret, struct diag *diag)
{
	if (value->kind > NODE_TEXT)
		return wrong_type(diag, value, "text", "put the reason in quotes");
	if (value->kind == NODE_TEXT && strlen(value->text) > WHY_MAX_BYTES)
		return diag_refuse_at(diag, value->at, "the reason is too long for an audit record",
				      "move the detail to a comment");
	if (!is_absent(value))
		*ret = value->text;
	return 0;
}

static int read_when(struct clause *clause, const struct node *value, struct diag *diag)
{
	static const char *const words[] = { "not-own", "private", "made-private", "no-undo" };
	int word = name_index(words, value->text);

	if (value->kind != NODE_TEXT)
		return wrong_type(diag, value, "text",
				  "use one of: not-own, private, made-private, no-undo");
	if (word < 0)
		return document_unknown_word(diag, value, "condition", words, ARRAY_SIZE(words));
	clause->needs_no_undo = streq(value->text, "no-undo");
	if (clause->needs_no_undo && clause->class == CLASS_COMMAND && clause->effect == EFFECT_ASK)
		return 0;
	if (clause->needs_no_undo)
		return diag_refuse_at(diag, value->at,
				      "only a rule in command.ask can have 'when: no-undo'",
				      "move the rule there, or remove 'when'");
	if (clause->class != CLASS_READ || clause->effect != (word ? EFFECT_ASK : EFFECT_DENY)) {
		diag_set_at(diag, value->at, "only a rule in read.%s can have 'when: %s'",
			    word ? "ask" : "deny", value->text);
		return diag_fix(diag, -EINVAL, "move the rule there, or remove 'when'");
	}
	clause->when = word ? WHEN_PRIVATE : WHEN_NOT_OWN;
	clause->needs_open_umask = streq(value->text, "made-private");
	return 0;
}

static int read_for(struct clause *clause, const struct node *value, struct diag *diag)
{
	static const char *const words[] = { "agent" };

	if (value->kind != NODE_TEXT)
		return wrong_type(diag, value, "text", "write 'for: agent'");
	if (!streq(value->text, words[0]))
		return document_unknown_word(diag, value, "value of 'for'", words,
					     ARRAY_SIZE(words));
	if (clause->class == CLASS_ENV)
		return diag_refuse_at(diag, value->at,
				      "an agent hands its environment to its commands",
				      "list the variable under the key 'agent', in 'keys'");
	if (clause->class > CLASS_WRITE && clause->class != CLASS_CONNECT)
		return diag_refuse_at(diag, value->at,
				      "only read, write and connect can have 'for: agent'",
				      "remove 'for'");
	if (clause->effect == EFFECT_DENY || clause->effect == EFFECT_ASK)
		return diag_refuse_at(diag, value->at,
				      "the agent could get round this rule by running a command",
				      "remove 'for', or use it in allow, grant or quiet");
	clause->for_agent = true;
	return 0;
}

static int read_long_rule(struct document *document, struct clause clause, const struct node *map,
			  struct diag *diag)
{
	static const char *const keys[] = { "match", "except", "why", "when", "for" };
	const struct node *match = NULL;

	node_foreach_key(key, map) {
		const struct node *value = key + 1;
		int r = 0;

		if (streq(key->text, "match"))
			match = value;
		else if (streq(key->text, "except"))
			r = document_read_texts(value, clause.class == CLASS_COMMAND,
						&clause.except, &clause.except_count, diag);
		else if (streq(key->text, "when"))
			r = read_when(&clause, value, diag);
		else if (streq(key->text, "for"))
			r = read_for(&clause, value, diag);
		else if (!streq(key->text, "why"))
			r = document_unknown_word(diag, key, "key", keys, ARRAY_SIZE(keys));
		else
			r = document_read_why(value, &clause.why, diag);
		if (r < 0)
			return r;
	}
	if (!match || match->kind == NODE_NULL)
		return diag_refuse_at(diag, map->at, "this rule has no 'match'",
				      "write {match: ..., except: [...], why: ...}");
	return add_clauses(document, clause, match, diag);
}

static int read_rules(struct document *document, struct clause clause, const struct node *list,
		      struct diag *diag)
{
	bool paths = clause.class <= CLASS_EXEC, command = clause.class == CLASS_COMMAND;
	const struct node *items;
	size_t count = node_items(list, &items);
	int r = 0;

	if (!paths && is_absent(list))
		return 0;
	for (size_t i = 0; i < count && r == 0; i++)
		if (items[i].kind == NODE_MAP)
			r = read_long_rule(document, clause, &items[i], diag);
		else
			r = check_text(&items[i], command, diag) ?:
				    add_clauses(document, clause, &items[i], diag);
	return r;
}

static int cannot_ask(struct diag *diag, const struct node *node, enum access_class class)
{
	diag_set_at(diag, node->at, "'%s' has no 'ask'", class_names[class]);
	return diag_fix(diag, -EINVAL, "use 'allow' or 'deny'");
}

static int read_default(struct document *document, enum access_class class,
			const struct node *value, struct diag *diag)
{
	int verdict = name_index(verdict_names, value->text);

	if (value->kind != NODE_TEXT)
		return wrong_type(diag, value, "a verdict", "use one of: deny, ask, allow");
	if (verdict < 0)
		return document_unknown_word(diag, value, "verdict", verdict_names,
					     ARRAY_SIZE(verdict_names));
	if (verdict == VERDICT_ASK && !class_can_ask(class))
		return cannot_ask(diag, value, class);
	document->has_default[class] = true;
	document->defaults[class] = verdict;
	return 0;
}

static bool is_git_key(const char *key)
{
	const char *dot = strrchr(key, '.');

	return dot && isalnum((unsigned char)*key) && isalpha((unsigned char)dot[1]);
}

static int read_settings(const struct node *map, bool for_git, const struct node **ret,
			 struct diag *diag)
{
	if (!is_mapping(map))
		return wrong_type(diag, map, "a mapping", "write {NAME: value}");
	node_foreach_key(key, map) {
		if (for_git && !is_git_key(key->text))
			return diag_refuse_at(diag, key->at, "not a git setting",
					      "write section.name: value");
		if (!for_git && (!*key->text || strpbrk(key->text, "= \t\n")))
			return diag_refuse_at(diag, key->at, "not a variable's name",
					      "write NAME: value");
		if (key[1].kind != NODE_TEXT)
			return wrong_type(diag, &key[1], "text",
					  "put the value in quotes; an empty one is \"\"");
	}
	*ret = map->kind == NODE_MAP ? map : NULL;
	return 0;
}

static int read_class(struct document *document, enum access_class class, const struct node *map,
		      struct diag *diag)
{
	/* Each class takes a run of these: 'ask' is first and the keys of env are last. */
	static const char *const keys[] = { "ask",   "allow",	"deny", "grant",
					    "quiet", "default", "set",	"git_config" };
	size_t first = !class_can_ask(class), end = ARRAY_SIZE(keys) - (class == CLASS_ENV ? 0 : 2);

	if (!is_mapping(map))
		return wrong_type(diag, map, "a mapping",
				  "put rules under 'allow:' or 'deny:', and a verdict under "
				  "'default:'");

	node_foreach_key(key, map) {
		int effect = name_index(effect_names, key->text), r;
		struct clause clause = { .class = class, .effect = effect };

		if (effect == EFFECT_ASK && !class_can_ask(class))
			r = cannot_ask(diag, key, class);
		else if (name_find(keys + first, end - first, key->text) < 0)
			r = document_unknown_word(diag, key, "key", keys + first, end - first);
		else if (effect >= 0)
			r = read_rules(document, clause, key + 1, diag);
		else if (streq(key->text, "default"))
			r = read_default(document, class, key + 1, diag);
		else if (streq(key->text, "set"))
			r = read_settings(key + 1, false, &document->env_set, diag);
		else
			r = read_settings(key + 1, true, &document->git_config, diag);
		if (r < 0)
			return r;
	}
	return 0;
}

static int read_limits(struct document *document, const struct node *map, struct diag *diag)
{
	static const char form[] = "write limits: {memory: 8G, pids: 4096}";

	if (!is_mapping(map))
		return wrong_type(diag, map, "a mapping", form);
	node_foreach_key(key, map) {
		int kind = name_index(limit_names, key->text);
		_cleanup_(diag_clear) struct diag cause = { 0 };

		if (kind < 0)
			return document_unknown_word(diag, key, "limit", limit_names, LIMIT_KINDS);
		if (key[1].kind != NODE_TEXT)
			return wrong_type(diag, key + 1, "an amount", form);
		if (limit_parse(kind, key[1].text, &document->limits[kind], &cause) < 0)
			return diag_refuse_at(diag, key[1].at, cause.message, "%s", cause.fix);
	}
	return 0;
}

int document_read_version(const struct node *value, const char *format, struct diag *diag)
{
	if (is_absent(value) ||
	    (value->kind == NODE_TEXT && (streq(value->text, "1") || streq(value->text, "1.0"))))
		return 0;
	diag_set_at(diag, value->at, "this release reads only version 1 of %s", format);
	return diag_fix(diag, -EINVAL, "write 'version: 1', or upgrade Cordon");
}

static int unknown_top_key(const struct node *key, bool managed, struct diag *diag)
{
	const char *keys[7 + CLASS_COUNT + MANAGED_KEYS] = { "version",	   "extends", "limits",
							     "vet",	   "undo",    "agent",
							     "credentials" };

	if (name_index(managed_key_names, key->text) >= 0) {
		diag_set_at(diag, key->at, "only a managed file has '%s'", key->text);
		return diag_fix(diag, -EINVAL, "remove it: here it would not be enforced");
	}
	memcpy(keys + 7, class_names, sizeof(class_names));
	memcpy(keys + 7 + CLASS_COUNT, managed_key_names, sizeof(managed_key_names));
	document_unknown_word(diag, key, "key", keys,
			      ARRAY_SIZE(keys) - (managed ? 0 : MANAGED_KEYS));
	if (name_index(effect_names, key->text) >= 0 || streq(key->text, "default"))
		diag_fix(diag, -EINVAL, "indent it under a class, such as 'read:'");
	return -EINVAL;
}

int document_read(bool managed, struct document *ret, struct diag *diag)
{
	int r = 0;

	if (is_absent(&ret->root))
		return 0;
	if (ret->root.kind != NODE_MAP)
		return wrong_type(diag, &ret->root, "a mapping",
				  "a policy looks like this: read: {deny: [~/Documents]}");

	node_foreach_key(key, &ret->root) {
		int class = name_index(class_names, key->text);
		int extra = managed ? name_index(managed_key_names, key->text) : -1;

		if (class >= 0)
			r = read_class(ret, class, key + 1, diag);
		else if (extra >= 0)
			ret->managed[extra] = key + 1;
		else if (streq(key->text, "version"))
			r = document_read_version(key + 1, "the policy language", diag);
		else if (streq(key->text, "limits"))
			r = read_limits(ret, key + 1, diag);
		else if (streq(key->text, "vet"))
			r = vet_section_read(key, &ret->vet, diag);
		else if (streq(key->text, "undo"))
			r = undo_section_read(key, &ret->undo, diag);
		else if (streq(key->text, "credentials"))
			r = credentials_section_read(key, &ret->credentials, diag);
		else if (streq(key->text, "agent"))
			r = agent_section_check(ret->agent = key + 1, diag);
		else if (!streq(key->text, "extends"))
			r = unknown_top_key(key, managed, diag);
		else if (!is_absent(key + 1))
			r = document_read_texts(key + 1, false, &ret->extends, &ret->extends_count,
						diag);
		if (r < 0)
			return r;
	}
	return 0;
}

int document_parse(const char *file, const char *bytes, size_t length, struct document *ret,
		   struct diag *diag)
{
	*ret = (struct document){ 0 };
	return node_parse(file, bytes, length, &ret->root, diag) ?: document_read(false, ret, diag);
}

void document_clear(struct document *document)
{
	if (document->nodes)
		document->root = (struct node){ 0 };
	free(TAKE_PTR(document->nodes));
	node_clear(&document->root);
	vec_clear(&document->clauses);
	vec_clear(&document->vet.files);
	vec_clear(&document->credentials.entries);
}
