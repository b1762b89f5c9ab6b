#include "daemon/session/grants.h"

#include "base/timestamp.h"
#include "daemon/audit/refusals.h"
#include "daemon/session/quota.h"
#include "daemon/session/state.h"
#include "rules/pattern.h"

#define GRANT_FORMAT "{so so sI sI sb}"
#define GRANT_OVERHEAD_BYTES 512
#define PATTERN_OVERHEAD_BYTES 32

/* Its rule, its description, and their copies in the state file and in a compiler's input. */
static size_t rule_weight(const struct rule *rule)
{
	size_t bytes = GRANT_OVERHEAD_BYTES + strlen(rule->text ?: "");

	vec_foreach(pattern, &rule->match)
		bytes += strlen(*pattern) + PATTERN_OVERHEAD_BYTES;
	vec_foreach(pattern, &rule->except)
		bytes += strlen(*pattern) + PATTERN_OVERHEAD_BYTES;
	return 3 * (bytes + strlen(rule->why ?: ""));
}

static size_t grant_weight(const struct grant *grant)
{
	return rule_weight(&grant->rule) + json_dumpb(grant->about, NULL, 0, JSON_COMPACT);
}

static void list_add(struct grant_list *list, struct grant grant)
{
	list->bytes += grant_weight(&grant);
	vec_push(list, grant);
}

static void list_remove(struct grant_list *list, size_t index)
{
	list->bytes -= grant_weight(&list->at[index]);
	rule_clear(&list->at[index].rule);
	json_decref(list->at[index].about);
	memmove(list->at + index, list->at + index + 1,
		(--list->count - index) * sizeof(*list->at));
}

static struct grant grant_make(const struct rule *rule, uint64_t span, json_t *lost)
{
	uint64_t now = timestamp_now();

	return (struct grant){
		.rule = rule_copy(rule),
		.about = json_pack("{ss so so ss ss* sO*}", "class", class_names[rule->class],
				   "target", json_bytes(rule->text), "source",
				   json_bytes(rule->source), "time", timestamp_format(now).text,
				   "expires", span ? timestamp_format(now + span).text : NULL,
				   "lost", json_array_size(lost) ? lost : NULL),
		.deadline = span ? timestamp_boot() + span : 0,
	};
}

static bool rule_covers(const struct rule *rule, const struct rule *other)
{
	if (rule->class != other->class || !other->match.count)
		return false;
	vec_foreach(pattern, &other->match)
		if (!strv_contains(&rule->match, *pattern) &&
		    !patterns_cover(&rule->match, *pattern))
			return false;
	return true;
}

/* A record has a time of its own. */
static void grant_log(struct hosted *hosted, const struct grant *grant, const char *revoked_why)
{
	json_t *members = json_copy(grant->about);

	json_object_del(members, "time");
	if (revoked_why) {
		json_object_del(members, "lost");
		json_object_set_new(members, "reason", json_string(revoked_why));
	}
	audit_record(hosted, revoked_why ? "revoke" : "grant", members);
}

uint64_t grant_first_deadline(const struct hosted *hosted, uint64_t from)
{
	uint64_t first = UINT64_MAX;

	vec_foreach(grant, &hosted->grants.given)
		if (grant->deadline && grant->deadline >= from && grant->deadline < first)
			first = grant->deadline;
	return first;
}

static int on_expiry(sd_event_source *source, uint64_t due, void *context);

static void expiry_schedule(struct hosted *hosted)
{
	daemon_set_timer(hosted->daemon, &hosted->grants.expiry, grant_first_deadline(hosted, 0),
			 on_expiry, hosted);
}

/* The kernel has dropped these by itself. This prepares the tables for the next deadline. */
static int on_expiry(sd_event_source *source, uint64_t due, void *context)
{
	struct hosted *hosted = context;
	struct grant_list *given = &hosted->grants.given;
	size_t before = given->count;
	uint64_t now = timestamp_boot();

	if (hosted->phase != HOSTED_RUNNING)
		return 0;
	for (size_t i = given->count; i--;) {
		if (!given->at[i].deadline || given->at[i].deadline > now)
			continue;
		if (given->at[i].in_force)
			grant_log(hosted, &given->at[i], "expired");
		list_remove(given, i);
	}
	expiry_schedule(hosted);
	if (given->count != before)
		layering_change(hosted);
	return 0;
}

int grant_give(struct hosted *hosted, const struct policy *rules, uint64_t span, json_t *lost,
	       struct diag *diag)
{
	size_t bytes = lost ? json_dumpb(lost, NULL, 0, JSON_COMPACT) : 0;
	int r;

	if (hosted->grants.given.count + rules->rules.count > GRANTS_PER_SESSION)
		return diag_fix(diag,
				diag_set(diag, -EDQUOT, "a session can have at most %d grants",
					 GRANTS_PER_SESSION),
				"revoke some, and grant a directory in their place");
	vec_foreach(rule, &rules->rules)
		bytes += rule_weight(rule);
	r = quota_check_bytes(hosted->daemon, hosted->kernel.uid, bytes, diag);
	if (r < 0)
		return r;
	vec_foreach(rule, &rules->rules)
		list_add(&hosted->grants.given,
			 grant_make(rule, span, rule == rules->rules.at ? lost : NULL));
	expiry_schedule(hosted);
	return 0;
}

json_t *grant_revoke(struct hosted *hosted, const struct policy *rules)
{
	struct grant_list *given = &hosted->grants.given;
	json_t *revoked = json_array();

	vec_foreach(rule, &rules->rules) {
		for (size_t i = given->count; i--;) {
			if (!rule_covers(rule, &given->at[i].rule))
				continue;
			json_array_insert(revoked, 0, given->at[i].about);
			grant_log(hosted, &given->at[i], "revoked");
			list_remove(given, i);
		}
	}
	return revoked;
}

static void refusal_forget(struct hosted *hosted, size_t index)
{
	holding_forget_refusal(hosted, hosted->grants.refused.at[index].digest);
	list_remove(&hosted->grants.refused, index);
}

void grant_refuse(struct hosted *hosted, const struct rule *rule, uint64_t digest)
{
	struct grant refusal = grant_make(rule, 0, NULL);

	if (hosted->grants.refused.count >= REFUSALS_PER_SESSION)
		refusal_forget(hosted, 0);
	refusal.digest = digest;
	list_add(&hosted->grants.refused, refusal);
	holding_refuse_always(hosted, digest);
	state_save(hosted);
}

bool grant_is_refused(const struct hosted *hosted, uint64_t digest)
{
	vec_foreach(refusal, &hosted->grants.refused)
		if (refusal->digest == digest)
			return true;
	return hosted->parent && grant_is_refused(hosted->parent, digest);
}

void grant_confirm(struct hosted *hosted)
{
	const struct grant_list *refused = &hosted->grants.refused;
	bool changed = false;

	vec_foreach(grant, &hosted->grants.given) {
		if (grant->in_force)
			continue;
		changed = grant->in_force = true;
		grant_log(hosted, grant, NULL);
		hosted_add_lost(hosted, json_object_get(grant->about, "lost"));
		for (size_t i = refused->count; i--;)
			if (rule_covers(&grant->rule, &refused->at[i].rule))
				refusal_forget(hosted, i);
	}
	if (changed)
		state_save(hosted);
}

bool grant_undo(struct hosted *hosted)
{
	struct grant_list *given = &hosted->grants.given;
	size_t before = given->count;

	for (size_t i = given->count; i--;)
		if (!given->at[i].in_force)
			list_remove(given, i);
	return given->count != before;
}

bool grant_has_approval(const struct hosted *hosted)
{
	vec_foreach(grant, &hosted->grants.given)
		if (grant->rule.origin == ORIGIN_ANSWER)
			return true;
	return false;
}

json_t *grant_describe(const struct grant_list *list)
{
	json_t *array = json_array();

	vec_foreach(grant, list)
		json_array_append(array, grant->about);
	return array;
}

json_t *grant_save(const struct grant_list *list)
{
	json_t *array = json_array();

	vec_foreach(grant, list)
		json_array_append_new(
			array, json_pack(GRANT_FORMAT, "rule", rule_to_json(&grant->rule), "about",
					 json_incref(grant->about), "deadline",
					 (json_int_t)grant->deadline, "digest",
					 (json_int_t)grant->digest, "in_force", grant->in_force));
	return array;
}

static int list_load(struct grant_list *list, const json_t *array)
{
	json_int_t deadline, digest;
	json_t *entry, *rule, *about;
	int in_force, r;
	size_t i;

	json_array_foreach(array, i, entry) {
		if (json_unpack(entry, GRANT_FORMAT, "rule", &rule, "about", &about, "deadline",
				&deadline, "digest", &digest, "in_force", &in_force) < 0)
			return -EINVAL;
		vec_push(list, (struct grant){ .about = json_incref(about),
					       .deadline = deadline,
					       .digest = digest,
					       .in_force = in_force });
		r = rule_from_json(rule, &list->at[list->count - 1].rule);
		list->bytes += grant_weight(&list->at[list->count - 1]);
		if (r < 0)
			return -EINVAL;
	}
	return 0;
}

int grant_load(struct hosted *hosted, const json_t *given, const json_t *refused)
{
	int r = list_load(&hosted->grants.given, given) ?:
							  list_load(&hosted->grants.refused, refused);

	expiry_schedule(hosted);
	return r;
}

void grant_clear_all(struct hosted *hosted)
{
	struct session_grants *grants = &hosted->grants;

	while (grants->given.count)
		list_remove(&grants->given, grants->given.count - 1);
	while (grants->refused.count)
		refusal_forget(hosted, grants->refused.count - 1);
	vec_clear(&grants->given);
	vec_clear(&grants->refused);
	grants->expiry = sd_event_source_disable_unref(grants->expiry);
}
