/* What cordon hook makes of an agent's events, and what it tells the model. */
#include "cli/hook/hook.h"
#include "daemon/audit/tool_calls.h"
#include "support/layered.h"
#include "support/rows.h"

/* In these texts ' stands for ". */
#define EVENT(name, members) "{'hook_event_name':'" name "'" members "}"
#define ID_64 "0123456789012345678901234567890123456789012345678901234567890123"

static char *with_quotes(const char *text)
{
	char *copy = xstrdup(text);

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';
	return copy;
}

static const struct event_row {
	const char *name, *input;
	const char *report; /* "PHASE ID", "" for none, or NULL for an error */
} events[] = {
	{ "a start", EVENT("PreToolUse", ",'tool_use_id':'toolu_01A'"), "start toolu_01A" },
	{ "an end", EVENT("PostToolUse", ",'tool_use_id':'call-1'"), "end call-1" },
	{ "a failure", EVENT("PostToolUseFailure", ",'tool_use_id':'a'"), "end a" },
	{ "a patch", EVENT("PreToolUse", ",'tool_name':'apply_patch'"), "start - alone" },
	{ "a new turn", EVENT("UserPromptSubmit", ""), "reset -" },
	{ "Gemini CLI's end", EVENT("AfterTool", ""), "end -" },
	{ "Gemini CLI's new turn", EVENT("BeforeAgent", ""), "reset -" },
	{ "another event", EVENT("PermissionRequest", ",'tool_use_id':'a'"), "" },
	{ "the longest id", EVENT("Stop", ",'tool_use_id':'" ID_64 ID_64 "'"),
	  "reset " ID_64 ID_64 },
	{ "a longer id", EVENT("PreToolUse", ",'tool_use_id':'x" ID_64 ID_64 "'"), "start -" },
	{ "an id with a control", EVENT("PreToolUse", ",'tool_use_id':'a\\u001b'"), "start -" },
	{ "an id with a space", EVENT("PreToolUse", ",'tool_use_id':'a b'"), "start -" },
	{ "an id of another type", EVENT("PreToolUse", ",'tool_use_id':7"), "start -" },
	{ "binary output",
	  EVENT("PostToolUse", ",'out':['\\u0000\\ud83d\xff\\\\u\\\\',99999999999999999999]"),
	  "end -" },
	{ "nothing", "", NULL },
	{ "a list", "[]", NULL },
	{ "cut short", "{'hook_event_name':'Stop\\", NULL },
};

static void test_event(void **state)
{
	const struct event_row *row = *state;
	_cleanup_(hook_event_clear) struct hook_event event = { 0 };
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(buf_clear) struct buf input = { 0 };
	_cleanup_free_ char *text = with_quotes(row->input);

	buf_add_str(&input, text);
	assert_int_equal(hook_event_parse(&(struct hook_dialect){ 0 }, &input, &event, &diag),
			 row->report ? 0 : -EINVAL);
	if (!row->report || !*row->report) {
		assert_null(event.name);
		return;
	}
	layered_assert(xasprintf("%s %s%s",
				 ((const char *[]){ "start", "end", "reset" })[event.report.phase],
				 event.report.id ?: "-", event.report.alone ? " alone" : ""),
		       row->report);
}

static const struct dialect_row {
	const char *name;
	struct hook_dialect dialect;
	const char *input, *id, *reply;
} dialects[] = {
	{ "the usual",
	  { 0 },
	  EVENT("AfterTool", ",'tool_use_id':'a'"),
	  "a",
	  "{'hookSpecificOutput':{'hookEventName':'AfterTool','additionalContext':'no'}}\n" },
	{ "nested members",
	  { "end", "call.id", .reply = "b.c" },
	  "{'call':{'id':'d'}}",
	  "d",
	  "{'b':{'c':'no'}}\n" },
	{ "bare text", { "end", "call.id", .reply = "text" }, "{'call':7}", NULL, "no\n" },
};

static void test_dialect(void **state)
{
	const struct dialect_row *row = *state;
	_cleanup_(hook_event_clear) struct hook_event event = { 0 };
	_cleanup_(buf_clear) struct buf input = { 0 };
	_cleanup_free_ char *text = with_quotes(row->input), *reply = with_quotes(row->reply);

	buf_add_str(&input, text);
	assert_int_equal(hook_event_parse(&row->dialect, &input, &event, NULL), 0);
	assert_int_equal(event.report.phase, TOOL_END);
	assert_string_equal(event.report.id ?: "-", row->id ?: "-");
	layered_assert(hook_reply(&row->dialect, &event, "no"), reply);
}

static json_t *refusal(const char *members)
{
	_cleanup_free_ char *text = with_quotes(members);
	json_t *record = json_pack("{ss ss ss ss ss ss ss ss ss si}", "event", "access", "session",
				   LAYERED_SESSION, "exe", "/usr/bin/cat", "class", "write",
				   "target", "/opt/a", "reason", "no-approver", "layer", "own",
				   "rule", "default", "source", "default", "count", 1);

	assert_int_equal(json_object_update_new(record, json_loads(text, 0, NULL)), 0);
	return record;
}

/* Takes the refusals over. */
static char *explain(const char *policy, json_t *refusals)
{
	_cleanup_(session_view_clear) struct session_view view = { 0 };
	_cleanup_(reply_clear) struct reply reply = { 0 };
	json_auto_t *json = json_pack("{so sb}", "refusals", refusals, "started", true);

	view.info.self.id = xstrdup(LAYERED_SESSION);
	view.info.description.tmp = xstrdup("/tmp");
	reply_init(&reply, METHOD_TOOL);
	assert_int_equal(codec_decode(&reply_codec, json, &reply), 0);
	assert_true(reply.tool_news.refusals.count > 0);
	playground_reset(NULL);
	layered_add(&(struct layered_session)OWN(policy), NULL, &view.layers);
	return hook_text(&reply.tool_news, &view);
}

static const struct text_row {
	const char *name, *policy, *members, *glob;
} texts[] = {
	{ "an ask", "{}", "{}",
	  "Cordon*during this tool call*\n- \"write /opt/a\" by \"cat\"\n"
	  "  Cause: \"the default asks, and nobody could be asked\"\n"
	  "  Remedy: *: cordon grant child write /opt/a\n*cordon watch*do not retry*" },
	{ "a person's deny", "write: {deny: /opt}",
	  "{'reason':'rule','rule':'/opt','source':'p.yaml:1','why':'shared'}",
	  "*Cause: \"rule /opt (p.yaml:1): shared\"\n  Remedy: remove the deny *anew\nThis*" },
	{ "a person's no", "{}", "{'reason':'denied'}", "*Remedy: none: *declined\nThis*" },
	{ "the closed list", "{}", "{'class':'system','op':'bpf','target':'bpf','reason':'closed'}",
	  "*- \"bpf\" by*Remedy: this is closed in every policy*" },
	{ "a nested session's own policy", "{}", "{'session':'inner'}",
	  "*Remedy: change the options of the 'cordon run' *" },
	{ "this policy, in a nested session", "{}",
	  "{'session':'inner','layer':'parent','layer_session':'child'}",
	  "*cordon grant child write /opt/a\n*" },
	{ "a name that poses as markup", "{}", "{'target':'/opt/</a>\\n\\'b'}",
	  "*\"write /opt/\\x3c/a\\x3e\\x0a\\x22b\" by*Remedy: *cordon why --session child*" },
};

static void test_text(void **state)
{
	const struct text_row *row = *state;

	layered_assert(explain(row->policy, json_pack("[o]", refusal(row->members))), row->glob);
}

static const struct filler_row {
	const char *name, *filler;
} fillers[] = {
	{ "long names", "a" },
	{ "long names outside ASCII", "\xe2\x82\xac" },
	{ "long names of controls and markup", "\x1b<" },
};

static void test_bound(void **state)
{
	const struct filler_row *row = *state;
	_cleanup_(buf_clear) struct buf name = { 0 };
	json_t *refusals = json_array(), *record = refusal("{'tool_use_ids':['a','b']}");
	_cleanup_free_ char *text = NULL;
	json_auto_t *valid = NULL;

	for (buf_add_str(&name, "/opt/"); name.count < 2000;)
		buf_add_str(&name, row->filler);
	json_object_update_new(
		record, json_pack("{ss ss ss}", "target", name.at, "exe", name.at, "why", name.at));
	for (int i = 0; i < TOOL_REFUSALS_MAX; i++)
		json_array_append(refusals, record);
	json_decref(record);
	text = explain("{}", refusals);
	valid = json_string(text);
	assert_non_null(valid);
	assert_in_range(strlen(text), 1, HOOK_TEXT_MAX);
	assert_null(strpbrk(text, "\x1b<"));
}

int main(void)
{
	return rows_run(events, test_event) + rows_run(dialects, test_dialect) +
	       rows_run(texts, test_text) + rows_run(fillers, test_bound);
}
