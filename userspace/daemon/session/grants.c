#include "daemon/session/grants.h"

#include "base/timestamp.h"
#include "rules/pattern.h"

#define GRANT_OVERHEAD_BYTES 512
#define TEXT_OVERHEAD_BYTES 32
#define MAX_LOST 32
#define LOST_MAX_BYTES 1024

static size_t texts_bytes(const struct strv *texts)
{
	size_t bytes = 0;

	vec_foreach(text, texts)
		bytes += strlen(*text) + TEXT_OVERHEAD_BYTES;
	return bytes;
}

/* A rule is in memory, in the state file and in a compiler's input, and its text is listed too. */
static size_t rule_bytes(const struct rule *rule)
{
	return 3 * (GRANT_OVERHEAD_BYTES + texts_bytes(&rule->match) + texts_bytes(&rule->except) +
		    strlen(rule->why ?: "")) +
	       4 * strlen(rule->text);
}

size_t grant_bytes(const struct policy *rules, const struct strv *lost)
{
	size_t bytes = texts_bytes(lost);

	vec_foreach(rule, &rules->rules)
		bytes += rule_bytes(rule);
	return bytes;
}

static size_t entry_bytes(const struct session_grant *entry)
{
	return rule_bytes(&entry->rule) + texts_bytes(&entry->grant.lost);
}

static struct session_grant *list_add(struct grant_list *list, const struct rule *rule,
				      uint64_t span, const struct strv *lost)
{
	struct session_grant entry = { rule_copy(rule),
				       .deadline = span ? timestamp_boot() + span : 0 };
	uint64_t now = timestamp_now();

	codec_copy(&grant_codec,
		   &(struct grant){ rule->class, rule->text, rule->source, now,
				    span ? now + span : 0, *lost },
		   &entry.grant);
	list->bytes += entry_bytes(&entry);
	vec_push(list, entry);
	return &list->at[list->count - 1];
}

static void list_remove(struct grant_list *list, size_t index)
{
	list->bytes -= entry_bytes(&list->at[index]);
	rule_clear(&list->at[index].rule);
	grant_clear(&list->at[index].grant);
	vec_remove(list, index);
}

static bool rule_includes(const struct rule *rule, const struct rule *other)
{
	if (rule->class != other->class || !other->match.count)
		return false;
	vec_foreach(pattern, &other->match)
		if (!strv_contains(&rule->match, *pattern) &&
		    !patterns_cover(&rule->match, *pattern))
			return false;
	return true;
}

static void grant_record(struct session *session, const struct grant *grant,
			 enum record_event event, enum revocation revocation)
{
	struct record record = { .event = event, .grant = *grant, .revocation = revocation };

	record.grant.time = 0;
	if (event == RECORD_REVOKE)
		record.grant.lost.count = 0;
	session_record(session, &record);
}

static void refused_publish(const struct session *session, uint64_t digest)
{
	session_put_answer(session, &(struct answer_key){ session->entry.id, digest, 0 },
			   &(struct answer_entry){ .expires = NEVER, .reason = REASON_DENIED });
}

static void refused_forget(struct session *session, size_t index)
{
	maps_drop_answer(
		session->sessions->maps,
		&(struct answer_key){ session->entry.id, session->refused.at[index].digest, 0 });
	list_remove(&session->refused, index);
}

void session_add_grants(struct session *session, const struct policy *rules, uint64_t span,
			const struct strv *lost)
{
	vec_foreach(rule, &rules->rules)
		list_add(&session->grants, rule, span,
			 rule == rules->rules.at ? lost : &(struct strv){ 0 });
}

void session_add_lost(struct session *session, const struct strv *lost)
{
	struct strv *all = &session->description.lost;

	vec_foreach(text, lost) {
		const char *shown = all->count < MAX_LOST ? *text : "and others, which the log has";

		strv_take_unique(all, xstrndup(shown, LOST_MAX_BYTES));
	}
}

bool session_confirm_grants(struct session *session)
{
	bool changed = false;

	vec_foreach(entry, &session->grants) {
		if (entry->in_force)
			continue;
		changed = entry->in_force = true;
		grant_record(session, &entry->grant, RECORD_GRANT, 0);
		session_add_lost(session, &entry->grant.lost);
		for (size_t i = session->refused.count; i--;)
			if (rule_includes(&entry->rule, &session->refused.at[i].rule))
				refused_forget(session, i);
	}
	return changed;
}

bool session_drop_unconfirmed_grants(struct session *session)
{
	size_t before = session->grants.count;

	for (size_t i = before; i--;)
		if (!session->grants.at[i].in_force)
			list_remove(&session->grants, i);
	return session->grants.count != before;
}

bool session_drop_expired_grants(struct session *session, uint64_t now)
{
	size_t before = session->grants.count;

	for (size_t i = before; i--;) {
		const struct session_grant *entry = &session->grants.at[i];

		if (!entry->deadline || entry->deadline > now)
			continue;
		if (entry->in_force)
			grant_record(session, &entry->grant, RECORD_REVOKE, REVOKED_ON_EXPIRY);
		list_remove(&session->grants, i);
	}
	return session->grants.count != before;
}

void session_drop_covered_grants(struct session *session, const struct policy *rules,
				 struct grants *out)
{
	vec_foreach(rule, &rules->rules) {
		for (size_t i = 0; i < session->grants.count;) {
			const struct session_grant *entry = &session->grants.at[i];

			if (!rule_includes(rule, &entry->rule)) {
				i++;
				continue;
			}
			vec_reserve(out, 1);
			codec_copy(&grant_codec, &entry->grant, &out->at[out->count++]);
			grant_record(session, &entry->grant, RECORD_REVOKE, REVOKED_BY_USER);
			list_remove(&session->grants, i);
		}
	}
}

void session_add_refused(struct session *session, const struct rule *rule, uint64_t digest)
{
	if (session->refused.count >= REFUSED_PER_SESSION)
		refused_forget(session, 0);
	list_add(&session->refused, rule, 0, &(struct strv){ 0 })->digest = digest;
	refused_publish(session, digest);
}

void session_publish_refused(const struct session *session)
{
	vec_foreach(entry, &session->refused)
		refused_publish(session, entry->digest);
}

bool session_has_refused(const struct session *session, uint64_t digest)
{
	vec_foreach(entry, &session->refused)
		if (entry->digest == digest)
			return true;
	return session->parent && session_has_refused(session->parent, digest);
}

bool session_has_approval(const struct session *session)
{
	vec_foreach(entry, &session->grants)
		if (entry->rule.origin == ORIGIN_ANSWER)
			return true;
	return false;
}

uint64_t session_next_expiry(const struct session *session, uint64_t from)
{
	uint64_t first = NEVER;

	vec_foreach(entry, &session->grants)
		if (entry->deadline && entry->deadline >= from && entry->deadline < first)
			first = entry->deadline;
	return first;
}

void session_weigh_grants(struct session *session)
{
	vec_foreach(entry, &session->grants)
		session->grants.bytes += entry_bytes(entry);
	vec_foreach(entry, &session->refused)
		session->refused.bytes += entry_bytes(entry);
}

void session_clear_grants(struct session *session)
{
	while (session->grants.count)
		list_remove(&session->grants, session->grants.count - 1);
	while (session->refused.count)
		refused_forget(session, session->refused.count - 1);
	vec_clear(&session->grants);
	vec_clear(&session->refused);
}
