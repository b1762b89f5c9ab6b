#include "daemon/ask/approval.h"

#include <sodium.h>

#include "base/redact.h"
#include "daemon/audit/target.h"
#include "daemon/dns/address.h"
#include "rules/command.h"
#include "rules/pattern.h"
#include "table/matcher.h"

#define COMMAND_MAX_WORDS 64

/* The digest of a command that was cut short covers all of it, and the event cannot confirm that.
 */
bool inquiry_matches_digest(const struct hosted *hosted, const struct ask_event *event)
{
	const struct event_name *target = &event->event.target;
	_cleanup_(buf_clear) struct buf bytes = { 0 };
	struct digest_head head;
	__u64 digest;

	if (target->truncated)
		return true;
	digest_head_fill(&head, &event->event.refusal, target->device);
	buf_add(&bytes, &head, sizeof(head));
	buf_add(&bytes, event->payload, target->length);
	crypto_shorthash((void *)&digest, (const void *)bytes.at, bytes.count,
			 (const void *)hosted_envelope(hosted)->digest_key);
	return digest == event->ask.digest;
}

static __u32 inquiry_decide(const struct inquiry *inquiry, const struct table *table,
			    enum access_class class)
{
	const struct destination *destination = &inquiry->destination;
	_cleanup_free_ char *arguments = NULL;
	char *text = inquiry->text;
	__u32 by_name;

	switch (inquiry->kind) {
	case TARGET_FILE:
		return query_path(
			table, class,
			&(struct query_file){ .names = { &text, 1, 1 },
					      .directory = inquiry->flags & REFUSAL_DIRECTORY,
					      .is_private = inquiry->flags & REFUSAL_PRIVATE,
					      .is_own = inquiry->flags & REFUSAL_OWN });
	case TARGET_ABSTRACT:
		return query_abstract(table, text + 1);
	case TARGET_COMMAND:
		text = inquiry->words.at[0];
		arguments = command_encode(inquiry->words.at + 1, inquiry->words.count - 1);
		return query_command(table, text, text, arguments);
	default:
		by_name = text ? query_name(table, text, destination->port, destination->udp) : 0;
		if (address_is_placeholder(destination->address))
			return by_name;
		return decision_with_name(query_destination(table, destination), by_name);
	}
}

static enum verdict inquiry_judge(const struct inquiry *inquiry, const struct hosted *hosted,
				  enum access_class class)
{
	enum verdict strictest = VERDICT_ALLOW;

	if (!inquiry->nameable)
		return VERDICT_ASK;
	for (size_t i = 0; i < FIRST_WATCHING_LAYER; i++) {
		const struct table *table = layering_table(hosted, i);
		enum verdict verdict =
			table ? DECISION_VERDICT(inquiry_decide(inquiry, table, class)) : strictest;

		if (verdict < strictest)
			strictest = verdict;
	}
	return strictest;
}

enum verdict inquiry_verdict(const struct inquiry *inquiry, const struct hosted *hosted)
{
	return inquiry_judge(inquiry, hosted, inquiry->class);
}

static bool inquiry_needs_read(const struct inquiry *inquiry, const struct hosted *hosted)
{
	return (inquiry->class == CLASS_WRITE || inquiry->class == CLASS_EXEC) &&
	       inquiry_judge(inquiry, hosted, CLASS_READ) == VERDICT_ASK;
}

bool inquiry_offers(const struct inquiry *inquiry, enum scope scope)
{
	if (scope == SCOPE_ONCE || !inquiry->nameable)
		return scope == SCOPE_ONCE;
	if (scope == SCOPE_DIRECTORY)
		return inquiry->class <= CLASS_EXEC && inquiry->text &&
		       strrchr(inquiry->text, '/') != inquiry->text;
	return scope == SCOPE_SESSION ||
	       (inquiry->saveable &&
		!strstr(json_member_text(inquiry->members, "target"), REDACTED));
}

/* A command's patterns give the first two control characters a meaning. */
static bool words_are_nameable(const struct strv *words)
{
	vec_foreach(word, words)
		if (strpbrk(*word, "\x01\x02"))
			return false;
	return words->count && words->count <= COMMAND_MAX_WORDS;
}

static void inquiry_read_target(struct inquiry *inquiry, const struct ask_event *event)
{
	_cleanup_free_ char *target = json_to_bytes(json_object_get(inquiry->members, "target"));
	const struct event_name *name = &event->event.target;

	if (inquiry->kind == TARGET_COMMAND) {
		describe_split_words(event->payload, name->length, &inquiry->words);
		inquiry->nameable = words_are_nameable(&inquiry->words);
	} else if (inquiry->kind == TARGET_DESTINATION) {
		inquiry->destination = event->event.refusal.destination;
		inquiry->text = name->length ? xstrndup(event->payload, name->length) : NULL;
		inquiry->nameable =
			inquiry->text || !address_is_placeholder(inquiry->destination.address);
	} else {
		inquiry->text = xstrdup(startswith(target, "unix:") ?: target);
		inquiry->nameable =
			*inquiry->text == (inquiry->kind == TARGET_FILE ? '/' : KEY_ABSTRACT);
	}
	inquiry->nameable &= !name->truncated;
}

/* A grant is saved for the outermost session's workspace, and some profiles read none. */
static bool hosted_reads_saved_grants(const struct hosted *hosted)
{
	const char *profile = json_member_text(hosted->description, "profile") ?: "";

	if (streq(profile, "none") || streq(profile, "strict"))
		return false;
	return !hosted->parent ||
	       (hosted_reads_saved_grants(hosted->parent) &&
		json_equal(json_object_get(hosted->description, "workspace"),
			   json_object_get(hosted->parent->description, "workspace")));
}

/* No grant acts on a managed layer. */
static bool inquiry_is_managed(const struct inquiry *inquiry, const struct hosted *hosted)
{
	for (size_t i = FIRST_MANAGED_LAYER; i < FIRST_WATCHING_LAYER && inquiry->nameable; i++) {
		const struct table *table = layering_table(hosted, i);

		if (table && !decision_allows(inquiry_decide(inquiry, table, inquiry->class)))
			return true;
	}
	return false;
}

bool inquiry_read(struct hosted *hosted, const struct ask_event *event, struct inquiry *ret)
{
	const struct refusal *refusal = &event->event.refusal;
	json_t *scopes, *classes;

	*ret = (struct inquiry){ .members = hosted_describe(hosted, &event->event, sizeof(*event)),
				 .digest = event->ask.digest,
				 .saveable = hosted_reads_saved_grants(hosted),
				 .class = refusal->class,
				 .kind = refusal->kind,
				 .flags = refusal->flags };
	if (!ret->members || refusal->class >= TABLE_CLASSES)
		return false;
	inquiry_read_target(ret, event);
	ret->saveable &= !inquiry_is_managed(ret, hosted);

	scopes = json_array();
	for (int scope = 0; scope < SCOPE_COUNT; scope++)
		if (inquiry_offers(ret, scope))
			json_array_append_new(scopes, json_string(scope_names[scope]));
	classes = json_pack("[ss*]", class_names[ret->class],
			    inquiry_needs_read(ret, hosted) ? class_names[CLASS_READ] : NULL);
	json_object_del(ret->members, "verdict");
	json_object_del(ret->members, "reason");
	json_object_update_new(ret->members,
			       json_pack("{so so so}", "arguments", describe_arguments(event),
					 "scopes", scopes, "grants", classes));
	return true;
}

static struct strv *rule_add(struct policy *policy, enum access_class class, const char *text,
			     const char *source)
{
	vec_push(&policy->rules, (struct rule){ .class = class,
						.effect = EFFECT_GRANT,
						.origin = ORIGIN_ANSWER,
						.text = xstrdup(text),
						.source = xstrdup(source) });
	return &policy->rules.at[policy->rules.count - 1].match;
}

static void patterns_add_command(struct strv *patterns, const struct strv *words)
{
	_cleanup_(strv_clear) struct strv literal = { 0 };

	vec_foreach(word, words)
		vec_push(&literal, pattern_quote(*word));
	command_add_whole(patterns, &literal);
}

static bool address_has_ask_rule(const struct hosted *hosted, const struct destination *destination)
{
	for (size_t i = 0; i < FIRST_WATCHING_LAYER; i++)
		if (layering_table(hosted, i) &&
		    DECISION_RANK(query_destination(layering_table(hosted, i), destination)) ==
			    RANK_ASK)
			return true;
	return false;
}

/* No rule for a name beats one for its address, so an ask there has to be lifted as well. */
static void rules_add_destination(const struct inquiry *inquiry, const struct hosted *hosted,
				  struct strv *patterns, const char *source, struct policy *ret)
{
	const struct destination *destination = &inquiry->destination;
	struct address_range range = { .prefix_bits = 128,
				       .first_port = destination->port,
				       .last_port = destination->port,
				       .tcp = !destination->udp,
				       .udp = destination->udp };
	const char *address = json_member_text(inquiry->members, "address");
	_cleanup_free_ char *name = xasprintf("%c%s", KEY_NAME, inquiry->text ?: "");

	memcpy(range.address, destination->address, sizeof(range.address));
	if (!inquiry->text) {
		patterns_add_addresses(patterns, &range);
		return;
	}
	patterns_add_ports(patterns, name, &range);
	if (address && address_has_ask_rule(hosted, destination))
		patterns_add_addresses(rule_add(ret, CLASS_CONNECT, address, source), &range);
}

static void rules_add_path(struct policy *ret, enum access_class class, const char *path,
			   const char *source)
{
	struct strv *patterns = rule_add(ret, class, path, source);

	vec_push(patterns, pattern_quote(path));
}

void inquiry_add_rules(const struct inquiry *inquiry, const struct hosted *hosted, enum scope scope,
		       const char *directory, const char *source, struct policy *ret)
{
	_cleanup_free_ char *target = json_to_bytes(json_object_get(inquiry->members, "target"));
	struct strv *patterns = rule_add(ret, inquiry->class, target, source);
	bool with_read = inquiry_needs_read(inquiry, hosted);
	_cleanup_free_ char *parent = NULL;

	if (!inquiry->nameable)
		return;
	if (inquiry->kind == TARGET_COMMAND)
		patterns_add_command(patterns, &inquiry->words);
	else if (inquiry->kind == TARGET_DESTINATION)
		rules_add_destination(inquiry, hosted, patterns, source, ret);
	else
		vec_push(patterns, pattern_quote(inquiry->text));
	if (with_read)
		rules_add_path(ret, CLASS_READ, inquiry->text, source);
	if (scope != SCOPE_DIRECTORY)
		return;

	/* That lifts only the rules that cover all of it, so the target keeps its own grant. */
	parent = xstrndup(inquiry->text, strrchr(inquiry->text, '/') - inquiry->text);
	directory = directory ?: parent;
	rules_add_path(ret, inquiry->class, directory, source);
	if (with_read)
		rules_add_path(ret, CLASS_READ, directory, source);
}

void inquiry_clear(struct inquiry *inquiry)
{
	json_decref(inquiry->members);
	free(inquiry->text);
	strv_clear(&inquiry->words);
}
