#include "cli/run/summary.h"

#include "base/escape.h"
#include "cli/common/print.h"
#include "cli/run/agent.h"
#include "cli/run/parent.h"
#include "cli/run/remedy.h"
#include "client/client.h"
#include "config/patterns/environment.h"
#include "explain/meant.h"
#include "explain/text.h"

#define SHOWN_GROUPS 10
#define SHOWN_NAMES 8
#define SHOWN_TARGET_BYTES 400

struct summary {
	const struct run_options *options;
	const struct plan *plan;
	const char *tmp;
	const struct opened *session;
	struct layers layers; /* Those that another launch would have. */
	/* For each class and target: its text, and its first refusal with the count of all. */
	struct strv accesses;
	struct records groups;
	struct records limits; /* For each limit: its last record, with the count of all. */
	uint64_t total;	       /* All refusals but the quiet ones. */
	uint64_t omitted;      /* Those of them that are in no group. */
	uint64_t lost;	       /* Refusals that have no record. */
	uint64_t learned;      /* Accesses that only --learn allowed. */
	bool had_nested;
	bool lacked_agent;
	bool lacks_profile; /* Some access is one that an agent's profile would allow. */
};

static void add_to_group(struct summary *summary, const struct record *record)
{
	_cleanup_free_ char *access = access_text(&record->refusal.access);
	int at = name_find((const char *const *)summary->accesses.at, summary->accesses.count,
			   access);

	if (at >= 0) {
		summary->groups.at[at].count += record->count;
	} else if (summary->groups.count < SHOWN_GROUPS) {
		vec_push(&summary->accesses, TAKE_PTR(access));
		records_add(&summary->groups, record);
	} else {
		summary->omitted += record->count;
	}
}

static void add_limit(struct summary *summary, const struct record *record)
{
	vec_foreach(total, &summary->limits) {
		uint64_t count = total->count + record->count;

		if (total->limit.kind != record->limit.kind)
			continue;
		record_clear(total);
		codec_copy(&record_codec, record, total);
		total->count = count;
		return;
	}
	records_add(&summary->limits, record);
}

static void add_refusal(struct summary *summary, const struct record *record)
{
	const struct access_record *refusal = &record->refusal;

	if (refusal->reason == REASON_LEARN)
		summary->learned += record->count;
	if (!refusal->quiet && !summary->session->parent)
		summary->lacks_profile |= run_agent_lacks_profile(summary->plan, refusal);
	if (refusal->quiet || !record_is_refusal(record))
		return;
	/* Changes that were held back have their own part of the summary, in vetting.c. */
	if (refusal->cause.layer == CAUSE_VET && refusal->reason != REASON_CANNOT_WAIT &&
	    refusal->reason != REASON_TOO_MANY_REQUESTS)
		return;
	summary->total += record->count;
	add_to_group(summary, record);
}

static void take_own(const struct record *record, void *context)
{
	struct summary *summary = context;

	/* The daemon also selects sessions that have the id as their name. */
	if (!streq(record->session.self.id, summary->session->id))
		return;
	if (record->event == RECORD_LIMIT)
		add_limit(summary, record);
	else if (record->event == RECORD_LOST)
		summary->lost += record->count;
	else if (record->event == RECORD_ACCESS)
		add_refusal(summary, record);
	else if (record->event == RECORD_SESSION_END)
		summary->lacked_agent = record->lacked_agent;
}

static void take_start(const struct record *record, void *context)
{
	struct summary *summary = context;

	summary->had_nested |= identity_is_nested_in(&record->session, summary->session->id);
}

static void take_nested(const struct record *record, void *context)
{
	struct summary *summary = context;

	if (record->event == RECORD_ACCESS &&
	    streq(record->refusal.cause.layer_session ?: "", summary->session->id))
		add_refusal(summary, record);
}

static int read_records(struct summary *summary, const char *session, enum record_event event,
			client_record_fn *take, struct diag *diag)
{
	return client_read_log(session, &(struct log_call){ summary->session->seq, .event = event },
			       take, summary, diag);
}

/*
 * What this session's layers refused to a nested one counts too: the remedy belongs to this launch,
 * and the nested summary went to a program.
 */
static int summary_read(struct summary *summary, struct diag *diag)
{
	int r = read_records(summary, summary->session->id, RECORD_UNKNOWN, take_own, diag);

	r = r ?: read_records(summary, NULL, RECORD_SESSION_START, take_start, diag);
	if (r < 0 || !summary->had_nested)
		return r;
	return read_records(summary, NULL, RECORD_ACCESS, take_nested, diag);
}

static void add_remedy_text(const struct summary *summary, const struct access_record *refusal,
			    const struct remedy *remedy, struct buf *out)
{
	_cleanup_free_ char *commands = remedy_commands(remedy);
	const char *label = *commands ? "and then" : "remedy";

	if (*commands)
		buf_addf(out, "    remedy, outside the session: %s\n", commands);
	if (remedy->flags.count) {
		_cleanup_free_ char *flags = words_text(&remedy->flags);
		_cleanup_free_ char *command = run_remedy_command(summary->options, refusal, flags);

		if (command)
			buf_addf(out, "    %s: %s\n", label, command);
		else
			buf_addf(out, "    %s, to add after 'run': %s\n", label, flags);
	} else if (remedy->advice) {
		_cleanup_free_ char *advice = escape_terminal(remedy->advice);

		buf_addf(out, "    remedy: %s\n", advice);
	}
}

static void add_group_text(const struct summary *summary, const struct record *group,
			   const struct remedy *remedy, const char *checkout, struct buf *out)
{
	_cleanup_free_ char *cause = cause_text(&group->refusal.cause, &group->refusal);
	_cleanup_free_ char *session = session_text(&group->session.self);
	const char *access = summary->accesses.at[group - summary->groups.at];
	size_t length = strnlen(access, SHOWN_TARGET_BYTES);

	/* Do not cut a UTF-8 sequence. */
	while ((access[length] & 0xc0) == 0x80)
		length--;
	buf_addf(out, "  %.*s%s", (int)length, access, access[length] ? "..." : "");
	if (group->count > 1)
		buf_addf(out, " (%" PRIu64 " times)", group->count);
	if (!streq(group->session.self.id, summary->session->id))
		buf_addf(out, " in nested session %s", session);
	buf_addf(out, "\n    %s\n", cause);
	add_remedy_text(summary, &group->refusal, remedy, out);
	if (remedy->runs_outside)
		buf_add_str(out, "    warning: " MEANT_RUNS_OUTSIDE "\n");
	if (checkout)
		buf_addf(out, "    if a checkout left it behind: %s\n", checkout);
}

static void add_hints(const struct summary *summary, struct buf *out)
{
	_cleanup_(strv_clear) struct strv hints = { 0 };

	if (summary->options->ask == ASK_NEVER)
		return;
	vec_foreach(group, &summary->groups) {
		const char *hint = refusal_hint(&group->refusal);

		if (hint)
			strv_take_unique(&hints, xstrdup(hint));
	}
	vec_foreach(hint, &hints)
		buf_addf(out, "  hint: %s\n", *hint);
}

/* Takes the value over. */
static void add_json(json_t *value, struct buf *out)
{
	_cleanup_free_ char *line = json_line(value);

	buf_add_str(out, line);
	json_decref(value);
}

static const struct codec remedy_codec =
	OBJECT_CODEC(remedy,
	{ "commands", FIELD(remedy, commands), &codec_texts, OPTIONAL },
	{ "remedy", FIELD(remedy, flags), &codec_texts, OPTIONAL },
	{ "advice", FIELD(remedy, advice), &codec_text, OPTIONAL },
);

static void add_group_json(const struct record *group, const struct remedy *remedy,
			   const char *checkout, struct buf *out)
{
	json_t *line = record_to_json(group);

	codec_encode_into(&remedy_codec, remedy, line);
	json_object_update_new(line, json_pack("{so* so*}", "checkout", json_bytes(checkout),
					       "runs_outside",
					       remedy->runs_outside ? json_true() : NULL));
	add_json(line, out);
}

/* Returns whether some remedy is another launch. */
static bool add_groups(const struct summary *summary, struct buf *out)
{
	bool repeats = false;

	vec_foreach(group, &summary->groups) {
		_cleanup_(remedy_clear) struct remedy remedy = { 0 };
		_cleanup_free_ char *checkout = NULL;

		refusal_find_remedy(&group->refusal, &summary->layers, summary->session->id,
				    summary->tmp, &remedy);
		checkout = run_remedy_checkout(summary->options, summary->plan->workspace,
					       &group->refusal, &remedy);
		if (summary->options->json)
			add_group_json(group, &remedy, checkout, out);
		else
			add_group_text(summary, group, &remedy, checkout, out);
		repeats |= remedy.flags.count > 0;
	}
	return repeats;
}

static void add_limits(const struct summary *summary, struct buf *out)
{
	vec_foreach(record, &summary->limits) {
		_cleanup_free_ char *text = limit_text(record);
		_cleanup_free_ char *advice = xasprintf("raise '%s' under 'limits' in the policy",
							limit_names[record->limit.kind]);
		json_auto_t *line = record_to_json(record);

		json_object_set_new(line, "advice", json_string(advice));
		if (summary->options->json)
			add_json(json_incref(line), out);
		else
			buf_addf(out, "cordon: in session %s, %s\n    remedy: %s\n",
				 summary->session->id, text, advice);
	}
}

static void add_learned(const struct summary *summary, struct buf *out)
{
	const char *id = summary->session->id;

	buf_addf(out, "cordon: --learn allowed %" PRIu64 " access%s in session %s",
		 summary->learned, summary->learned == 1 ? "" : "es", id);
	if (summary->lost)
		buf_addf(out, ", and %" PRIu64 " more, allowed or refused, have no record",
			 summary->lost);
	buf_addf(out, "; for a policy: cordon learn %s\n", id);
}

/* The command that saves a profile for an agent that has none, or NULL. */
static char *profile_command(const struct summary *summary)
{
	const char *name = summary->lacks_profile ? run_agent_unknown(summary->plan) : NULL;

	return name ? xasprintf("cordon learn --agent %s %s", name, summary->session->id) : NULL;
}

static void add_profile_hint(const struct summary *summary, struct buf *out)
{
	_cleanup_free_ char *command = profile_command(summary);

	if (summary->lacked_agent && summary->total)
		buf_add_str(
			out,
			"cordon: no process became the agent, so none had the rules for it alone; "
			"if it ran, name its program under 'agent.programs' in a policy\n");
	else if (command)
		buf_addf(out, "cordon: %s: %s\n",
			 summary->plan->stack.agent ?
				 "to add what it lacked to this agent's profile" :
				 "if this is an agent, turn what it lacked into its profile",
			 command);
}

static void format_text(const struct summary *summary, struct buf *out)
{
	uint64_t lost = summary->options->learn ? 0 : summary->lost, all = summary->total + lost;
	bool repeats;

	add_limits(summary, out);
	if (summary->options->learn)
		add_learned(summary, out);
	if (!all)
		return;
	buf_addf(out, "cordon: %" PRIu64 " refusal%s in session %s:\n", all, all == 1 ? "" : "s",
		 summary->session->id);
	repeats = add_groups(summary, out);
	if (summary->omitted)
		buf_addf(out, "  and %" PRIu64 " more: cordon log --session %s\n", summary->omitted,
			 summary->session->id);
	if (lost)
		buf_addf(out, "  %" PRIu64 " enforced but not recorded\n", lost);
	if (repeats)
		buf_add_str(out, "  note: the command may have done part of its work, "
				 "and a remedy runs all of it again\n");
	add_hints(summary, out);
}

static void format_json(const struct summary *summary, struct buf *out)
{
	json_t *totals =
		json_pack("{ss ss sI sI sI}", "event", "summary", "session", summary->session->id,
			  "count", (json_int_t)summary->total, "omitted",
			  (json_int_t)summary->omitted, "lost", (json_int_t)summary->lost);
	_cleanup_free_ char *command = profile_command(summary);

	if (command)
		json_object_set_new(totals, "profile_command", json_string(command));
	if (summary->options->learn)
		json_object_set_new(totals, "learned", json_integer((json_int_t)summary->learned));
	add_limits(summary, out);
	add_groups(summary, out);
	add_json(totals, out);
}

static void summary_clear(struct summary *summary)
{
	strv_clear(&summary->accesses);
	records_clear(&summary->groups);
	layers_clear(&summary->layers);
	records_clear(&summary->limits);
}

int run_summary_print(const struct run_options *options, const struct plan *plan,
		      const struct opened *session, const char *tmp, struct diag *diag)
{
	_cleanup_(summary_clear) struct summary summary = { options, plan, tmp,
							    .session = session };
	_cleanup_(buf_clear) struct buf out = { 0 };
	int r = summary_read(&summary, diag);

	if (r < 0 || (!options->learn && !summary.total && !summary.lost && !summary.limits.count))
		return r;
	plan_layers(plan, &summary.layers);
	r = run_parent_layers(session, &summary.layers, diag);
	if (r < 0)
		return r;
	if (options->json)
		format_json(&summary, &out);
	else
		format_text(&summary, &out);
	if (!options->json)
		add_profile_hint(&summary, &out);
	fputs(out.at, stderr);
	return 0;
}

void run_summary_print_removed(const struct run_options *options, const struct plan *plan)
{
	_cleanup_(strv_clear) struct strv names = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };
	_cleanup_free_ char *shown = NULL, *first = NULL;

	environment_list_secrets(&plan->policy, environ, &names);
	if (!names.count)
		return;
	if (options->json) {
		print_packed(stderr, "{ss so}", "event", "removed-variables", "names",
			     json_strv(&names));
		return;
	}
	for (size_t i = 0; i < names.count && i < SHOWN_NAMES; i++)
		buf_addf(&text, "%s%s", i ? ", " : "", names.at[i]);
	if (names.count > SHOWN_NAMES)
		buf_addf(&text, " and %zu more", names.count - SHOWN_NAMES);
	shown = escape_terminal(text.at);
	first = escape_shell(names.count == 1 ? names.at[0] : "NAME");
	fprintf(stderr,
		"cordon: the session had no %s, as %s like a secret; if it needs %s, add --grant-env %s\n",
		shown, names.count == 1 ? "that looks" : "each looks",
		names.count == 1 ? "it" : "one", first);
}
