/* The exit summary: what a session was refused, and how to allow each thing. */
#include "cli/run/run.h"

#include "base/buf.h"
#include "base/escape.h"
#include "client/client.h"
#include "explain/meant.h"
#include "explain/record.h"
#include "explain/text.h"

#define SHOWN_GROUPS 10
#define SHOWN_TARGET_BYTES 400

/* Refusals of one class and target. */
struct group {
	char *access;
	json_t *first;
	json_int_t count;
};

struct summary {
	const struct run_options *options;
	const char *workspace;
	/* Those that another launch would have. */
	struct layers layers;
	const struct run_session *session;
	VEC(struct group) groups;
	/* Refusals: all but the quiet ones, those of them in no group, and those with no record. */
	json_int_t total;
	json_int_t omitted;
	json_int_t lost;
	json_int_t learned; /* accesses that only --learn allowed */
	/* For each limit that was hit, a record with the total count. */
	json_t *limits;
	bool had_nested;
};

static struct group *group_for(struct summary *summary, json_t *record)
{
	_cleanup_free_ char *access = print_access(record);

	vec_foreach(group, &summary->groups)
		if (streq(group->access, access))
			return group;
	if (summary->groups.count == SHOWN_GROUPS)
		return NULL;
	vec_push(&summary->groups,
		 (struct group){ .access = TAKE_PTR(access), .first = json_incref(record) });
	return &summary->groups.at[summary->groups.count - 1];
}

static void add_limit(struct summary *summary, json_t *record)
{
	const char *limit = json_member_text(record, "limit") ?: "";
	const json_t *before = json_object_get(summary->limits, limit);
	json_int_t count = json_integer_value(json_object_get(record, "count")) +
			   json_integer_value(json_object_get(before, "count"));
	json_t *total = json_copy(record);

	json_object_set_new(total, "count", json_integer(count));
	json_object_set_new(total, "advice",
			    json_sprintf("raise '%s' under 'limits' in the policy", limit));
	json_object_set_new(summary->limits, limit, total);
}

static void add_refusal(struct summary *summary, json_t *record)
{
	json_int_t count = json_integer_value(json_object_get(record, "count"));
	struct group *group;

	if (record_has(record, "reason", "learn"))
		summary->learned += count;
	if (json_is_true(json_object_get(record, "quiet")) ||
	    !record_has(record, "verdict", "deny"))
		return;
	/* The launcher knows more about these, and has its own part of the summary for them. */
	if (record_has(record, "layer", "vet") && !record_has(record, "reason", "cannot-wait") &&
	    !record_has(record, "reason", "too-many-requests"))
		return;
	summary->total += count;
	group = group_for(summary, record);
	if (group)
		group->count += count;
	else
		summary->omitted += count;
}

static void take_own(json_t *record, void *context)
{
	struct summary *summary = context;

	/* The daemon also selects sessions that have the id as their name. */
	if (!record_has(record, "session", summary->session->id))
		return;
	if (record_has(record, "event", "limit"))
		add_limit(summary, record);
	else if (record_has(record, "event", "lost"))
		summary->lost += json_integer_value(json_object_get(record, "count"));
	else if (record_has(record, "event", "access"))
		add_refusal(summary, record);
}

static void take_start(json_t *record, void *context)
{
	struct summary *summary = context;
	const json_t *parent;
	size_t i;

	json_array_foreach(json_object_get(record, "parents"), i, parent)
		summary->had_nested |= record_has(parent, "session", summary->session->id);
}

static void take_nested(json_t *record, void *context)
{
	struct summary *summary = context;

	if (record_has(record, "layer_session", summary->session->id))
		add_refusal(summary, record);
}

static int read_records(struct summary *summary, const char *key, const char *value,
			client_record_fn *take, struct diag *diag)
{
	json_auto_t *query = json_pack("{s:s, s:I}", key, value, "after", summary->session->seq);

	return client_read_log(query, take, summary, diag);
}

/*
 * What this session's layers refused to a nested one counts too: the remedy belongs to this launch,
 * and the nested summary went to a program.
 */
static int summary_read(struct summary *summary, struct diag *diag)
{
	int r = read_records(summary, "session", summary->session->id, take_own, diag);

	r = r ?: read_records(summary, "event", "session-start", take_start, diag);
	if (r < 0 || !summary->had_nested)
		return r;
	return read_records(summary, "event", "access", take_nested, diag);
}

static char *group_checkout(const struct summary *summary, const struct group *group,
			    const struct remedy *remedy)
{
	return run_remedy_checkout(summary->options, summary->workspace, group->first, remedy);
}

static void add_remedy_text(const struct summary *summary, const json_t *record,
			    const struct remedy *remedy, struct buf *out)
{
	_cleanup_free_ char *commands = remedy_commands(remedy);
	const char *label = *commands ? "and then" : "remedy";

	if (*commands)
		buf_addf(out, "    remedy, outside the session: %s\n", commands);
	if (remedy->flags.count) {
		_cleanup_free_ char *flags = remedy_flags(remedy);
		_cleanup_free_ char *command = run_remedy_command(summary->options, record, flags);

		if (command)
			buf_addf(out, "    %s: %s\n", label, command);
		else
			buf_addf(out, "    %s, to add after 'run': %s\n", label, flags);
	} else if (remedy->advice) {
		_cleanup_free_ char *advice = escape_terminal(remedy->advice);

		buf_addf(out, "    remedy: %s\n", advice);
	}
}

static void add_group_text(const struct summary *summary, const struct group *group,
			   const struct remedy *remedy, struct buf *out)
{
	_cleanup_free_ char *cause = print_cause(group->first);
	_cleanup_free_ char *session = print_session(group->first);
	_cleanup_free_ char *checkout = group_checkout(summary, group, remedy);
	size_t length = strnlen(group->access, SHOWN_TARGET_BYTES);

	/* Do not cut a UTF-8 sequence. */
	while ((group->access[length] & 0xc0) == 0x80)
		length--;
	buf_addf(out, "  %.*s%s", (int)length, group->access, group->access[length] ? "..." : "");
	if (group->count > 1)
		buf_addf(out, " (%lld times)", group->count);
	if (!record_has(group->first, "session", summary->session->id))
		buf_addf(out, " in nested session %s", session);
	buf_addf(out, "\n    %s\n", cause);
	add_remedy_text(summary, group->first, remedy, out);
	if (remedy->runs_outside)
		buf_add_str(out, "    warning: " MEANT_RUNS_OUTSIDE "\n");
	if (checkout)
		buf_addf(out, "    if a checkout left it behind: %s\n", checkout);
}

static void add_hints(const struct summary *summary, struct buf *out)
{
	_cleanup_(strv_clear) struct strv hints = { 0 };

	if (streq(summary->options->ask ?: "", "never"))
		return;
	vec_foreach(group, &summary->groups) {
		const char *hint = run_remedy_hint(group->first);

		if (hint)
			strv_take_unique(&hints, xstrdup(hint));
	}
	vec_foreach(hint, &hints)
		buf_addf(out, "  hint: %s\n", *hint);
}

static void add_json(const json_t *value, struct buf *out)
{
	_cleanup_free_ char *line = json_line(value);

	buf_add_str(out, line);
}

/* NULL for an empty list, so that "o*" leaves it out. */
static json_t *json_unless_empty(const struct strv *list)
{
	return list->count ? json_strv(list) : NULL;
}

static void add_group_json(const struct summary *summary, const struct group *group,
			   const struct remedy *remedy, struct buf *out)
{
	_cleanup_free_ char *checkout = group_checkout(summary, group, remedy);
	json_auto_t *line = json_copy(group->first);

	json_object_update_new(
		line, json_pack("{s:I, s:o*, s:o*, s:o*, s:o*}", "count", group->count, "commands",
				json_unless_empty(&remedy->commands), "remedy",
				json_unless_empty(&remedy->flags), "advice",
				json_bytes(remedy->advice), "checkout", json_bytes(checkout)));
	if (remedy->runs_outside)
		json_object_set_new(line, "runs_outside", json_true());
	add_json(line, out);
}

/* Returns whether some remedy is another launch. */
static bool add_groups(const struct summary *summary, struct buf *out)
{
	bool repeats = false;

	vec_foreach(group, &summary->groups) {
		_cleanup_(remedy_clear) struct remedy remedy = { 0 };

		run_remedy_find(&summary->layers, summary->session, group->first, &remedy);
		if (summary->options->json)
			add_group_json(summary, group, &remedy, out);
		else
			add_group_text(summary, group, &remedy, out);
		repeats |= remedy.flags.count > 0;
	}
	return repeats;
}

static void add_limits(const struct summary *summary, struct buf *out)
{
	const char *limit;
	json_t *record;

	json_object_foreach(summary->limits, limit, record) {
		_cleanup_free_ char *text = print_limit(record),
				    *advice = print_member(record, "advice");

		if (summary->options->json)
			add_json(record, out);
		else
			buf_addf(out, "cordon: in session %s, %s\n    remedy: %s\n",
				 summary->session->id, text, advice);
	}
}

static void add_learned(const struct summary *summary, struct buf *out)
{
	const char *id = summary->session->id;

	buf_addf(out, "cordon: --learn allowed %lld access%s in session %s", summary->learned,
		 summary->learned == 1 ? "" : "es", id);
	if (summary->lost)
		buf_addf(out, ", and %lld more, allowed or refused, have no record", summary->lost);
	buf_addf(out, "; for a policy: cordon learn %s\n", id);
}

static void format_text(const struct summary *summary, struct buf *out)
{
	json_int_t lost = summary->options->learn ? 0 : summary->lost, all = summary->total + lost;
	bool repeats;

	add_limits(summary, out);
	if (summary->options->learn)
		add_learned(summary, out);
	if (!all)
		return;
	buf_addf(out, "cordon: %lld refusal%s in session %s:\n", all, all == 1 ? "" : "s",
		 summary->session->id);
	repeats = add_groups(summary, out);
	if (summary->omitted)
		buf_addf(out, "  and %lld more: cordon log --session %s\n", summary->omitted,
			 summary->session->id);
	if (lost)
		buf_addf(out, "  %lld enforced but not recorded\n", lost);
	if (repeats)
		buf_add_str(
			out,
			"  note: the command may have done part of its work, and a remedy runs all of it again\n");
	add_hints(summary, out);
}

static void format_json(const struct summary *summary, struct buf *out)
{
	json_auto_t *totals = json_pack("{s:s, s:s, s:I, s:I, s:I}", "event", "summary", "session",
					summary->session->id, "count", summary->total, "omitted",
					summary->omitted, "lost", summary->lost);

	if (summary->options->learn)
		json_object_set_new(totals, "learned", json_integer(summary->learned));
	add_limits(summary, out);
	add_groups(summary, out);
	add_json(totals, out);
}

static void summary_clear(struct summary *summary)
{
	vec_foreach(group, &summary->groups) {
		free(group->access);
		json_decref(group->first);
	}
	vec_clear(&summary->groups);
	layers_clear(&summary->layers);
	json_decref(summary->limits);
}

int run_summary_print(const struct run_options *options, const struct plan *plan,
		      const struct run_session *session, struct diag *diag)
{
	_cleanup_(summary_clear) struct summary summary = { .options = options,
							    .workspace = plan->workspace,
							    .limits = json_object(),
							    .session = session };
	_cleanup_(buf_clear) struct buf out = { 0 };
	int r = summary_read(&summary, diag);

	if (r < 0 || (!options->learn && !summary.total && !summary.lost &&
		      !json_object_size(summary.limits)))
		return r;
	plan_layers(plan, &summary.layers);
	r = run_parent_layers(session, &summary.layers, diag);
	if (r < 0)
		return r;
	if (options->json)
		format_json(&summary, &out);
	else
		format_text(&summary, &out);
	fputs(out.at, stderr);
	return 0;
}
