/* The calls in a .rules file of Codex. */
#include "import/convert.h"
#include "import/readers.h"

#define MAX_COMBINATIONS 256

/* An element of a pattern is a word, or a list of alternatives. */
static size_t alternative_count(const json_t *element)
{
	return json_is_array(element) ? json_array_size(element) : 1;
}

static const char *alternative(const json_t *element, size_t index)
{
	return json_string_value(json_is_array(element) ? json_array_get(element, index) : element);
}

/* How many prefixes the pattern spells, or 0 if it is malformed. It stops counting at too many. */
static size_t count_prefixes(const json_t *pattern)
{
	size_t total = json_array_size(pattern) ? 1 : 0;

	for (size_t i = 0; i < json_array_size(pattern) && total <= MAX_COMBINATIONS; i++) {
		const json_t *element = json_array_get(pattern, i);

		for (size_t k = 0; k < alternative_count(element); k++)
			if (!alternative(element, k))
				return 0;
		total *= alternative_count(element);
	}
	return total;
}

static void add_prefix_rule(const struct item *item, const json_t *pattern)
{
	size_t total = count_prefixes(pattern);

	if (!total || total > MAX_COMBINATIONS) {
		draft_skip(item, total ? "it has too many alternatives" :
					 "its pattern is not a list of words");
		return;
	}
	for (size_t number = 0; number < total; number++) {
		_cleanup_(strv_clear) struct strv words = { 0 };
		size_t left = total;

		for (size_t i = 0; i < json_array_size(pattern); i++) {
			const json_t *element = json_array_get(pattern, i);
			size_t count = alternative_count(element);

			left /= count;
			strv_add(&words, alternative(element, number / left % count));
		}
		commands_add_prefix(item, &words);
	}
}

static bool read_decision(struct item *item, const json_t *arguments)
{
	static const char *const decisions[] = { "allow", "prompt", "forbidden", "deny" };
	static const enum effect effects[] = { EFFECT_ALLOW, EFFECT_ASK, EFFECT_DENY, EFFECT_DENY };
	static const char *const known[] = { "pattern",	  "decision", "justification", "match",
					     "not_match", "host",     "protocol" };
	const json_t *decision = json_object_get(arguments, "decision"), *value;
	int index = decision ? name_index(decisions, json_string_value(decision) ?: "") : 0;
	const char *name;

	/* A misspelt 'decision' would turn a deny into an allow. */
	json_object_foreach((json_t *)arguments, name, value) {
		if (name_index(known, name) < 0) {
			item->text = name;
			return draft_fail(item, "an unknown argument",
					  "correct its name, or remove it");
		}
	}
	if (index < 0)
		return draft_fail(item, "an unknown decision", "write allow, prompt or forbidden");
	item->effect = effects[index];
	return true;
}

/* Returns whether it is an allow that needs no rule. */
static bool read_statement(struct draft *draft, const json_t *statement)
{
	const json_t *arguments = json_object_get(statement, "arguments");
	const json_t *pattern = json_object_get(arguments, "pattern");
	const char *host = json_member_text(arguments, "host");
	_cleanup_free_ char *shown = json_dumps(pattern, JSON_ENCODE_ANY);
	struct item item = {
		.draft = draft,
		.key = json_member_text(statement, "call") ?: "statement",
		.text = shown ?: (host ?: json_member_text(statement, "text")),
		.effect = EFFECT_DENY,
		.why = json_member_text(arguments, "justification"),
		.line = json_integer_value(json_object_get(statement, "line")),
	};
	bool is_prefix = streq(item.key, "prefix_rule");

	if (streq(item.key, "host_executable"))
		draft_report(&item, false, "not carried: a rule covers a program in any directory");
	else if (!is_prefix && !(streq(item.key, "network_rule") && host))
		draft_skip(&item, "Cordon cannot evaluate it, and it may restrict the agent");
	else if (!read_decision(&item, arguments))
		return false;
	else if (!is_prefix)
		hosts_add(&item, host);
	else if (item_restricts(&item))
		add_prefix_rule(&item, pattern);
	else
		return true;
	return false;
}

void codex_read_rules(struct draft *draft, json_t *statements)
{
	const struct item item = { draft, "prefix_rule", "allow", .effect = EFFECT_ALLOW };
	size_t idle_allows = 0;

	for (size_t i = 0; i < json_array_size(statements); i++)
		idle_allows += read_statement(draft, json_array_get(statements, i));
	if (idle_allows)
		draft_report(&item, false,
			     "%zu left out, as commands are allowed unless a rule says otherwise, "
			     "and none leaves a session",
			     idle_allows);
}
