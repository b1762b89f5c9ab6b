#include "explain/record.h"

#include "base/buf.h"
#include "base/escape.h"
#include "explain/text.h"

bool record_has(const json_t *record, const char *key, const char *bytes)
{
	_cleanup_free_ char *member = json_to_bytes(json_object_get(record, key));

	return member && streq(member, bytes);
}

/* Adds a member between two texts, if the object has it. */
static void add_member(struct buf *out, const char *before, const json_t *object, const char *key,
		       const char *after)
{
	_cleanup_free_ char *text = print_member(object, key);

	if (*text)
		buf_addf(out, "%s%s%s", before, text, after);
}

static void add_part(struct buf *out, const char *before, char *(*print)(const json_t *),
		     const json_t *record)
{
	_cleanup_free_ char *text = print(record);

	buf_addf(out, "%s%s", before, text);
}

static void add_caller(struct buf *out, const json_t *record)
{
	if (!*(json_member_text(record, "exe") ?: ""))
		return;
	add_member(out, " for ", record, "exe", "");
	add_member(out, "[", record, "pid", "]");
}

static void add_actor(struct buf *out, const json_t *record)
{
	const json_t *by = json_object_get(record, "by");

	add_member(out, " by uid ", by, "uid", "");
	add_member(out, " via ", by, "via", "");
}

static void add_losses(struct buf *out, const json_t *record)
{
	_cleanup_(strv_clear) struct strv lost = { 0 };

	json_to_strv(json_object_get(record, "lost"), &lost);
	vec_foreach(loss, &lost) {
		_cleanup_free_ char *text = escape_terminal(*loss);

		buf_addf(out, " [guarantee lost to %s]", text);
	}
}

static void describe_access(struct buf *out, const json_t *record)
{
	add_part(out, record_has(record, "verdict", "allow") ? "let through " : "refused ",
		 print_access, record);
	if (json_integer_value(json_object_get(record, "count")) > 1)
		add_member(out, " (", record, "count", " times)");
	add_caller(out, record);
	add_part(out, ": ", print_cause, record);
}

static void describe_start(struct buf *out, const json_t *record)
{
	add_member(out, "started in ", record, "workspace", "");
	add_member(out, ": ", record, "command", "");
}

static void describe_end(struct buf *out, const json_t *record)
{
	add_member(out, "ended: ", record, "reason", "");
}

static void describe_request(struct buf *out, const json_t *record)
{
	add_member(out, "request ", record, "request", "");
	if (!json_object_get(record, "outcome")) {
		add_part(out, " raised: ", print_access, record);
		add_caller(out, record);
		add_part(out, ": ", print_cause, record);
		return;
	}
	add_member(out, " ", record, "outcome", "");
	add_member(out, " (", record, "scope", ")");
	if (!record_has(record, "reason", "answer"))
		add_member(out, " (", record, "reason", ")");
	add_actor(out, record);
	buf_addf(out, " after %.1f s", json_number_value(json_object_get(record, "waited")));
	add_part(out, ": ", print_access, record);
}

static void add_grant(struct buf *out, const char *verb, const json_t *record)
{
	add_part(out, verb, print_access, record);
	if (!record_has(record, "source", "grant"))
		add_member(out, " (", record, "source", ")");
	add_actor(out, record);
}

static void describe_grant(struct buf *out, const json_t *record)
{
	_cleanup_free_ char *until = print_time(record, "expires");

	add_grant(out, "granted ", record);
	if (*until)
		buf_addf(out, " until %s", until);
}

static void describe_revoke(struct buf *out, const json_t *record)
{
	add_grant(out, record_has(record, "reason", "expired") ? "grant expired: " : "revoked ",
		  record);
}

static void describe_mode(struct buf *out, const json_t *record)
{
	add_member(out, "mode set to ", record, "mode", "");
	add_actor(out, record);
}

static void describe_limit(struct buf *out, const json_t *record)
{
	add_part(out, "", print_limit, record);
}

static void describe_lookup(struct buf *out, const json_t *record)
{
	add_member(out, "kept the lookup of ", record, "target", " on this machine");
}

static void describe_managed(struct buf *out, const json_t *record)
{
	bool in_force = json_is_true(json_object_get(record, "in_force"));

	if (json_object_get(record, "error")) {
		add_member(out, "", record, "error",
			   in_force ? " (the last good one stays in force)" :
				      " (no session starts)");
		return;
	}
	add_member(out, "", record, "file",
		   !in_force					    ? " was removed" :
		   json_is_true(json_object_get(record, "monitor")) ? " is monitored" :
								      " is in force");
	add_member(out, ", serial ", json_object_get(record, "bundle"), "serial", "");
}

static void describe_lost(struct buf *out, const json_t *record)
{
	add_member(out, "refusals enforced but not recorded: ", record, "count", "");
	add_member(out, " (", record, "reason", ")");
}

static const struct {
	const char *event;
	void (*describe)(struct buf *out, const json_t *record);
} events[] = {
	{ "access", describe_access },	 { "session-start", describe_start },
	{ "session-end", describe_end }, { "request", describe_request },
	{ "grant", describe_grant },	 { "revoke", describe_revoke },
	{ "mode", describe_mode },	 { "managed", describe_managed },
	{ "limit", describe_limit },	 { "lookup", describe_lookup },
	{ "lost", describe_lost },
};

static void add_parents(struct buf *out, const json_t *parents)
{
	const json_t *parent;
	size_t i;

	json_array_foreach(parents, i, parent)
		add_part(out, i ? " > " : " (in ", print_session, parent);
	if (json_array_size(parents))
		buf_add_char(out, ')');
}

char *record_describe(const json_t *record)
{
	struct buf out = { 0 };
	size_t i = 0;

	add_part(&out, "", print_session, record);
	add_parents(&out, json_object_get(record, "parents"));
	buf_add_char(&out, ' ');

	while (i < ARRAY_SIZE(events) && !record_has(record, "event", events[i].event))
		i++;
	if (i < ARRAY_SIZE(events))
		events[i].describe(&out, record);
	else
		add_member(&out, "", record, "event", "");
	add_part(&out, "", print_tool_call, record);
	add_losses(&out, record);
	return buf_take(&out);
}
