#include "daemon/ask/approval.h"

#include "base/redact.h"
#include "daemon/session/envelope.h"
#include "rules/command.h"
#include "rules/pattern.h"
#include "table/matcher.h"
#include "table/query.h"

#define COMMAND_MAX_WORDS 64

/* A command's patterns give the first two control characters a meaning. */
static bool words_are_nameable(const struct strv *words)
{
	vec_foreach(word, words)
		if (strpbrk(*word, "\x01\x02"))
			return false;
	return words->count && words->count <= COMMAND_MAX_WORDS;
}

bool target_is_nameable(const struct target *target)
{
	if (target->is_cut)
		return false;
	switch (target->kind) {
	case TARGET_FILE:
		return *target->name == '/';
	case TARGET_ABSTRACT:
		return *target->name == KEY_ABSTRACT;
	case TARGET_COMMAND:
		return words_are_nameable(&target->words);
	case TARGET_DESTINATION:
		return target->name || !address_is_placeholder(target->destination.address);
	default:
		return false;
	}
}

static __u32 table_decide(const struct table *table, const struct target *target,
			  enum access_class class)
{
	const struct destination *destination = &target->destination;
	_cleanup_free_ char *arguments = NULL;
	char *name = target->name;
	const struct query_file file = { .names = { &name, 1, 1 },
					 .directory = target->flags & REFUSAL_DIRECTORY,
					 .is_private = target->flags & REFUSAL_PRIVATE,
					 .is_own = target->flags & REFUSAL_OWN };
	__u32 by_name;

	switch (target->kind) {
	case TARGET_FILE:
		return query_path(table, class, &file);
	case TARGET_ABSTRACT:
		return query_abstract(table, name + 1);
	case TARGET_COMMAND:
		arguments = command_encode(target->words.at + 1, target->words.count - 1);
		return query_command(table, target->words.at[0], target->words.at[0], arguments);
	default:
		by_name = name ? query_name(table, name, destination->port, destination->udp) : 0;
		if (address_is_placeholder(destination->address))
			return by_name;
		return decision_with_name(query_destination(table, destination), by_name);
	}
}

/* The verdict of the layers that refuse, from this number on. */
static enum verdict layers_judge(const struct session *session, size_t first,
				 const struct target *target, enum access_class class)
{
	size_t unused = target->flags & REFUSAL_AS_AGENT ? LAYER_OWN : AGENT_LAYER;
	__u32 decision = DECISION_FREE;

	if (!target_is_nameable(target))
		return VERDICT_ASK;
	for (size_t i = first; i < FIRST_WATCHING_LAYER; i++)
		if (i != unused && envelope_table(session, i))
			decision = decision_stricter(
				decision, table_decide(envelope_table(session, i), target, class));
	return DECISION_VERDICT(decision);
}

enum verdict approval_judge(const struct session *session, const struct target *target)
{
	return layers_judge(session, 0, target, target->class);
}

/* What cannot be read cannot be written or run, so such an approval may have to open both. */
static bool needs_read(const struct session *session, const struct target *target)
{
	return (target->class == CLASS_WRITE || target->class == CLASS_EXEC) &&
	       layers_judge(session, 0, target, CLASS_READ) == VERDICT_ASK;
}

/* A grant is saved for the outermost session's workspace, and some profiles read none. */
static bool session_reads_saved_grants(const struct session *session)
{
	const struct description *own = &session->description;

	if (streq(own->profile ?: "", "none") || streq(own->profile ?: "", "strict"))
		return false;
	return !session->parent || (session_reads_saved_grants(session->parent) &&
				    streq(own->workspace, session->parent->description.workspace));
}

void approval_offer(const struct session *session, const struct target *target,
		    struct request *request)
{
	/* Neither makes a grant. The session's scope waives undo wherever it fails. */
	if (request_is_undo(request) || request_is_for_role(request)) {
		vec_push(&request->scopes, SCOPE_ONCE);
		vec_push(&request->scopes, SCOPE_SESSION);
		return;
	}
	vec_push(&request->grants, target->class);
	if (needs_read(session, target))
		vec_push(&request->grants, CLASS_READ);

	vec_push(&request->scopes, SCOPE_ONCE);
	if (!target_is_nameable(target))
		return;
	vec_push(&request->scopes, SCOPE_SESSION);
	if (target->class <= CLASS_EXEC && target->name &&
	    strrchr(target->name, '/') != target->name)
		vec_push(&request->scopes, SCOPE_DIRECTORY);
	/* No saved grant acts on a managed layer, and none may hold a secret. */
	if (session_reads_saved_grants(session) && !strstr(request->access.target, REDACTED) &&
	    layers_judge(session, FIRST_MANAGED_LAYER, target, target->class) == VERDICT_ALLOW)
		vec_push(&request->scopes, SCOPE_ALWAYS);
}

/* Returns the patterns of the new rule. */
static struct strv *rule_add(struct policy *policy, enum access_class class, const char *text,
			     const struct answer *answer)
{
	vec_push(&policy->rules,
		 (struct rule){ .class = class,
				.effect = EFFECT_GRANT,
				.origin = ORIGIN_ANSWER,
				.text = xstrdup(text),
				.source = xasprintf("request %" PRIu64, answer->id) });
	return &policy->rules.at[policy->rules.count - 1].match;
}

static void rule_add_path(struct policy *policy, enum access_class class, const char *path,
			  const struct answer *answer)
{
	struct strv *patterns = rule_add(policy, class, path, answer);

	vec_push(patterns, pattern_quote(path));
}

static void patterns_add_command(struct strv *patterns, const struct strv *words)
{
	_cleanup_(strv_clear) struct strv literal = { 0 };

	vec_foreach(word, words)
		vec_push(&literal, pattern_quote(*word));
	command_add_whole(patterns, &literal);
}

static bool address_has_ask_rule(const struct session *session,
				 const struct destination *destination)
{
	for (size_t i = 0; i < FIRST_WATCHING_LAYER; i++)
		if (envelope_table(session, i) &&
		    DECISION_RANK(query_destination(envelope_table(session, i), destination)) ==
			    RANK_ASK)
			return true;
	return false;
}

/* A rule for a name never beats one for its address, so the address may need a grant too. */
static void rules_add_destination(const struct session *session, const struct target *target,
				  const struct answer *answer, struct strv *patterns,
				  struct policy *ret)
{
	const struct destination *destination = &target->destination;
	struct address_range range = { .prefix_bits = 128,
				       .first_port = destination->port,
				       .last_port = destination->port,
				       .tcp = !destination->udp,
				       .udp = destination->udp };
	_cleanup_free_ char *name = xasprintf("%c%s", KEY_NAME, target->name ?: "");
	_cleanup_free_ char *address = target_address(target);

	memcpy(range.address, destination->address, sizeof(range.address));
	if (!target->name) {
		patterns_add_addresses(patterns, &range);
		return;
	}
	patterns_add_ports(patterns, name, &range);
	if (address && address_has_ask_rule(session, destination))
		patterns_add_addresses(rule_add(ret, CLASS_CONNECT, address, answer), &range);
}

void approval_add_rules(const struct session *session, const struct target *target,
			const struct answer *answer, struct policy *ret)
{
	_cleanup_free_ char *text = target_text(target), *parent = NULL;
	struct strv *patterns = rule_add(ret, target->class, text, answer);
	bool with_read = needs_read(session, target);

	if (!target_is_nameable(target))
		return;
	if (target->kind == TARGET_COMMAND)
		patterns_add_command(patterns, &target->words);
	else if (target->kind == TARGET_DESTINATION)
		rules_add_destination(session, target, answer, patterns, ret);
	else
		vec_push(patterns, pattern_quote(target->name));
	if (!target->name || target->kind != TARGET_FILE)
		return;
	if (with_read)
		rule_add_path(ret, CLASS_READ, target->name, answer);
	if (answer->scope != SCOPE_DIRECTORY)
		return;

	/* A directory's grant lifts only rules that cover all of it. The target keeps its own. */
	parent = xstrndup(target->name, strrchr(target->name, '/') - target->name);
	rule_add_path(ret, target->class, answer->directory ?: parent, answer);
	if (with_read)
		rule_add_path(ret, CLASS_READ, answer->directory ?: parent, answer);
}
