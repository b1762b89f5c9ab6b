#include "cli/run/acp/relay.h"
#include "support/rows.h"
#include "support/standin.h"

/* In the texts here, ' stands for ", and MARK for the secret that starts Cordon's ids. */
#define RPC "{'jsonrpc':'2.0',"
#define CALL(id, method, params) RPC "'id':" #id ",'method':'" method "','params':" params "}"
#define NOTE(method, params) RPC "'method':'" method "','params':" params "}"
#define RESULT(id, result) RPC "'id':" #id ",'result':" result "}"
#define IN(conversation) "{'sessionId':'" conversation "'}"
#define SELECT(serial, option)                                                   \
	RPC "'id':'MARK-" #serial "','result':{'outcome':{'outcome':'selected'," \
	    "'optionId':'MARK-" #serial "-" option "'}}}"
#define WRITE_FILE CALL(9, "fs/write_text_file", "{}")
#define LOGINS(list) RESULT(0, "{'authMethods':[" list "]}")
#define SAME "(the same line)"

static struct acp_relay relay;
static struct strv allowed;
static struct buf answers;
static int give_result;

static int give(const struct answer *answer, struct request *ended, struct diag *diag)
{
	buf_addf(&answers, "%" PRIu64 " %s\n", answer->id,
		 answer->approve ? scope_names[answer->scope] : "deny");
	if (give_result < 0)
		return diag_set(diag, give_result, "it went wrong");
	ended->outcome = answer->approve ? OUTCOME_APPROVED : OUTCOME_DENIED;
	ended->scope = answer->scope;
	return 0;
}

static void start(void)
{
	acp_relay_clear(&relay);
	acp_relay_init(&relay, &allowed, give);
	buf_clear(&answers);
	buf_add_str(&answers, "");
	give_result = 0;
}

static void send_line(enum acp_side side, const char *text)
{
	for (; *text; text++) {
		if (startswith(text, "MARK")) {
			acp_relay_take(&relay, side, relay.asks.mark, strlen(relay.asks.mark));
			text += strlen("MARK") - 1;
		} else {
			acp_relay_take(&relay, side, *text == '\'' ? "\"" : text, 1);
		}
	}
	acp_relay_take(&relay, side, "\n", 1);
}

/* All that the side has been sent since the last call, which also ends the last call's result. */
static const char *heard(enum acp_side side)
{
	static struct buf text;

	acp_asks_show(&relay.asks);
	buf_clear(&text);
	buf_add_str(&text, "");
	for (const char *at = relay.to[side].at ?: ""; *at; at++) {
		if (startswith(at, relay.asks.mark)) {
			buf_add_str(&text, "MARK");
			at += strlen(relay.asks.mark) - 1;
		} else {
			buf_add(&text, *at == '"' ? "'" : at, 1);
		}
	}
	buf_clear(&relay.to[side]);
	return text.at;
}

static const struct line_case {
	const char *name;
	enum acp_side from;
	const char *line;
	const char *passes; /* What the other side gets, if anything. */
	const char *reply;  /* A part of what the sender gets, if anything. */
} lines[] = {
	{ "spaces, escapes and numbers stay", ACP_AGENT,
	  .line = " { 'params' : ['\\u00e9\xc3\xa9\\/', 1.10, 1E2], 'method':'session\\/update' }\t\r",
	  SAME },
	{ "a NUL in a string", ACP_AGENT, .line = NOTE("session/update", "['\\u0000']"), SAME },
	{ "halves of surrogate pairs", ACP_AGENT,
	  .line = NOTE("session/update", "['\\ud83d','\\ude00\\ud83d\\ud83d\\ude00','\\\\ud83d']"),
	  SAME },
	{ "a number beyond 64 bits", ACP_AGENT,
	  .line = NOTE("session/update", "[99999999999999999999]"), SAME },
	{ "the agent's own question", ACP_AGENT,
	  .line = CALL(1, "session/request_permission", "{}"), SAME },
	{ "an id that only looks like Cordon's", ACP_AGENT,
	  .line = RPC "'id':'cordon-1','method':'session/request_permission'}", SAME },
	{ "an error", ACP_AGENT, .line = RPC "'id':null,'error':{'code':1}}", SAME },
	{ "a method that the user allows", ACP_AGENT, .line = CALL(1, "_allowed", "{}"), SAME },
	{ "a tool's output that lists logins", ACP_AGENT,
	  .line = NOTE("session/update", "{'authMethods':[{'type':'terminal'}]}"), SAME },
	{ "a blank line", ACP_AGENT, .line = " \r" },
	{ "a banner", ACP_AGENT, .line = "Loaded cached credentials." },

	{ "a write", ACP_AGENT, .line = WRITE_FILE, NULL, "'id':9,'error':{'code':-32601" },
	{ "a read", ACP_AGENT, .line = CALL(9, "fs/read_text_file", "{}"), NULL, "-32601" },
	{ "a command", ACP_AGENT, .line = CALL(9, "terminal/create", "{}"), NULL, "-32601" },
	{ "a tool of the editor's", ACP_AGENT, .line = CALL(9, "mcp/message", "{}"), NULL,
	  "--acp-allow" },
	{ "an extension", ACP_AGENT, .line = CALL(9, "_editor/run", "{}"), NULL, "--acp-allow" },
	{ "a write with no id", ACP_AGENT, .line = NOTE("fs/write_text_file", "{}") },
	{ "an escaped method", ACP_AGENT,
	  .line = RPC "'id':9,'m\\u0065thod':'\\u0066s\\/read_text_file'}", NULL, "-32601" },
	{ "a method that goes on after a NUL", ACP_AGENT,
	  .line = CALL(9, "session/update\\u0000x", "{}"), NULL, "no name" },
	{ "a method in a list", ACP_AGENT, .line = RPC "'id':9,'method':['fs/read_text_file']}",
	  NULL, "no name" },
	{ "two methods", ACP_AGENT,
	  .line = RPC "'id':9,'method':'fs/read_text_file','m\\u0065thod':'session/update'}", NULL,
	  "key twice" },
	{ "a method in capitals", ACP_AGENT,
	  .line = RPC "'id':9,'method':'session/update','Method':'fs/read_text_file'}", NULL,
	  "-32600" },
	{ "a method in a prototype", ACP_AGENT,
	  .line = RPC "'id':9,'result':{},'__proto__':{'method':'fs/read_text_file'}}" },
	{ "a call that is also a result", ACP_AGENT,
	  .line = RPC "'id':9,'method':'session/update','result':{}}", NULL, "exactly one" },
	{ "a list as the id", ACP_AGENT, .line = RPC "'id':[9],'method':'session/update'}", NULL,
	  "'id':null" },
	{ "a batch", ACP_AGENT, .line = "[" WRITE_FILE "]" },
	{ "two messages on a line", ACP_AGENT, .line = NOTE("session/update", "{}") WRITE_FILE },
	{ "a call between carriage returns", ACP_AGENT,
	  .line = NOTE("session/update", "\r" WRITE_FILE "\r") },
	{ "a message over two lines", ACP_AGENT,
	  .line = RPC "'id':9,\n'method':'fs/read_text_file'}" },
	{ "bytes that are not UTF-8", ACP_AGENT, .line = NOTE("session/update", "['\xc0\xa2']") },
	{ "a cut escape", ACP_AGENT, .line = "{'a':'\\ud83d\\ud" },

	{ "a login by the agent", ACP_AGENT,
	  .line = LOGINS("{ 'id':'a','_meta':{'api-key':{}} },{'type':'agent'}"), SAME },
	{ "a login in a terminal", ACP_AGENT,
	  .line = LOGINS("{'id':'a'},{'id':'b','type':'terminal'}"), LOGINS("{'id':'a'}") },
	{ "a login with a command", ACP_AGENT, .line = LOGINS("{'_meta':{'terminal-auth':{}}}"),
	  LOGINS("") },
	{ "a login that sets variables", ACP_AGENT, .line = LOGINS("{'type':'env_var'},{'env':{}}"),
	  LOGINS("") },
	{ "a login as a list", ACP_AGENT, .line = LOGINS("['terminal','a']"), LOGINS("") },
	{ "logins in other letters", ACP_AGENT,
	  .line = RESULT(0, "{'AUTHMETHOD\\u017F':[{'Type':'terminal'}]}"),
	  RESULT(0, "{'AUTHMETHOD\\u017F':[]}") },
	{ "logins in an error", ACP_AGENT,
	  .line = RPC "'error':{'data':{'authMethods':[{'args':[]}]}}}",
	  RPC "'error':{'data':{'authMethods':[]}}}" },
	{ "a result as a list", ACP_AGENT, .line = RESULT(0, "[1,{},[{'type':'terminal'}]]") },

	{ "the editor's call", ACP_EDITOR, .line = " " CALL(1, "_any", "{ 'a':1.0 }") "\r", SAME },
	{ "the editor's nonsense", ACP_EDITOR, .line = "[nonsense", SAME },
	{ "the editor's empty line", ACP_EDITOR, .line = "", SAME },
	{ "an editor that offers nothing", ACP_EDITOR,
	  .line = CALL(0, "initialize",
		       "{ 'clientCapabilities':{'fs':{'a':false},'terminal':false} }"),
	  SAME },
	{ "an editor that offers all", ACP_EDITOR,
	  .line = CALL(0, "initialize",
		       "{'clientCapabilities':{'fs':{'readTextFile':true,'writeTextFile':true},"
		       "'terminal':true,'auth':{'terminal':true},'plan':{},"
		       "'_meta':{'terminal-auth':true,'other':1}}}"),
	  CALL(0, "initialize",
	       "{'clientCapabilities':{'fs':{'readTextFile':false,'writeTextFile':false},"
	       "'terminal':false,'auth':{},'plan':{},'_meta':{'other':1}}}") },
	{ "an editor of version 2", ACP_EDITOR,
	  .line = CALL(0, "initialize", "{'capabilities':{'auth':{'terminal':{}}}}"),
	  CALL(0, "initialize", "{'capabilities':{'auth':{}}}") },
	{ "an answer to no question", ACP_EDITOR, .line = SELECT(1, "once") },
	{ "an answer in a batch", ACP_EDITOR, .line = "[" SELECT(1, "once") "]" },
	{ "an error that quotes a question", ACP_EDITOR,
	  .line = RPC "'id':null,'error':{'message':'cannot read MARK-1'}}" },
	{ "a call about a question", ACP_EDITOR,
	  .line = CALL(4, "tool_call/cancel", "{'toolCallId':'MARK-1'}"), NULL, "'id':4,'error'" },
};

static void test_line(void **state)
{
	const struct line_case *row = *state;
	const char *passes = row->passes && streq(row->passes, SAME) ? row->line : row->passes;
	_cleanup_free_ char *expected = passes ? xasprintf("%s\n", passes) : xstrdup("");

	start();
	send_line(row->from, row->line);
	assert_string_equal(heard(!row->from), expected);
	if (row->reply)
		assert_contains(heard(row->from), row->reply);
	else
		assert_string_equal(heard(row->from), "");
	assert_string_equal(answers.at, "");
}

static void forget_output(void)
{
	heard(ACP_EDITOR);
	heard(ACP_AGENT);
}

static void converse(void)
{
	start();
	send_line(ACP_EDITOR, CALL(1, "session/new", "{}"));
	send_line(ACP_AGENT, RESULT(1, IN("a")));
	forget_output();
}

static void news(const char *id, const char *members)
{
	_cleanup_(request_clear) struct request request =
		standin_decode(standin_request(id, members));

	acp_asks_take_request(&relay.asks, &request);
}

/* Request 7 is question 1. */
static void ask(void)
{
	converse();
	news("7", NULL);
	assert_contains(heard(ACP_EDITOR), "'id':'MARK-1','method':'session/request_permission'");
}

static size_t count(const char *text, const char *part)
{
	size_t found = 0;

	for (; (text = strstr(text, part)); text++)
		found++;
	return found;
}

#define EXPIRED "{\"outcome\": \"expired\", \"reason\": \"timeout\"}"

static const struct end_case {
	const char *name;
	const char *line;    /* The editor sends this, */
	const char *members; /* or else the daemon sends this, or else it goes. */
	const char *answers, *shown;
	bool is_withdrawn, is_dismissed;
} ends[] = {
	{ "once", SELECT(1, "once"), .answers = "7 once\n", "'completed'" },
	{ "session", SELECT(1, "session"), .answers = "7 session\n", "'completed'" },
	{ "directory", SELECT(1, "directory"), .answers = "7 directory\n", "'completed'" },
	{ "always", SELECT(1, "always"), .answers = "7 always\n", "'completed'" },
	{ "deny", SELECT(1, "deny"), .answers = "7 deny\n", "denied" },
	{ "an unknown option", SELECT(1, "all"), .answers = "", "cancelled", false, true },
	{ "cancelled",
	  RPC
	  "'id':'MARK-1','result':{'outcome':{'outcome':'cancelled','optionId':'MARK-1-once'}}}",
	  .answers = "", "cancelled", false, true },
	{ "an error", RPC "'id':'MARK-1','error':{'code':-32601}}", .answers = "", "cancelled",
	  false, true },
	{ "session/cancel", NOTE("session/cancel", IN("a")), .answers = "", "cancelled", true,
	  true },
	{ "session/close", CALL(5, "session/close", IN("a")), .answers = "", "cancelled", true,
	  true },
	{ "expiry", .members = EXPIRED, "", "nobody answered in time", true },
	{ "another front end",
	  .members =
		  "{\"outcome\": \"approved\", \"reason\": \"answer\", \"by\": {\"via\": \"watch\"}}",
	  "", "through watch", true },
	{ "the daemon's end", .answers = "", "gone", true },
};

static void test_end(void **state)
{
	const struct end_case *row = *state;
	const char *text;

	ask();
	if (row->line)
		send_line(ACP_EDITOR, row->line);
	else if (row->members)
		news("7", row->members);
	else
		acp_asks_detach(&relay.asks, "gone");
	text = heard(ACP_EDITOR);
	assert_int_equal(count(text, "'tool_call_update','toolCallId':'MARK-1'"), 1);
	assert_int_equal(count(text, "$/cancel_request"), row->is_withdrawn);
	assert_contains(text, row->shown);
	assert_int_equal(acp_asks_are_dismissed(&relay.asks), row->is_dismissed);

	/* Nothing that follows gives it a second outcome. */
	send_line(ACP_EDITOR, SELECT(1, "once"));
	send_line(ACP_EDITOR, NOTE("session/cancel", IN("a")));
	news("7", EXPIRED);
	acp_asks_detach(&relay.asks, "gone");
	assert_string_equal(heard(ACP_EDITOR), "");
	assert_string_equal(answers.at, row->answers);
	assert_null(strstr(heard(ACP_AGENT), "MARK"));
}

static void test_the_agent_cannot_touch_a_question_even_if_it_has_the_mark(void **state)
{
	ask();
	send_line(ACP_AGENT, SELECT(1, "once"));
	send_line(ACP_AGENT, RPC "'id':'MARK-1','method':'session/request_permission'}");
	send_line(ACP_AGENT, NOTE("session/update", "{'update':{'toolCallId':'MARK-1'}}"));
	send_line(ACP_AGENT, NOTE("$/cancel_request", "{'requestId':'MARK-1'}"));
	assert_string_equal(heard(ACP_EDITOR), "");
	assert_string_equal(answers.at, "");
	send_line(ACP_EDITOR, SELECT(1, "deny"));
	assert_string_equal(answers.at, "7 deny\n");
}

static void test_a_question_never_lands_in_a_line_of_the_agent(void **state)
{
	converse();
	acp_relay_take(&relay, ACP_AGENT, "{\"method\":", 10);
	news("7", NULL);
	assert_non_null(startswith(heard(ACP_EDITOR), RPC));
	acp_relay_take(&relay, ACP_AGENT, "\"session/update\"}", 17);
	acp_relay_finish(&relay, ACP_AGENT);
	assert_string_equal(heard(ACP_EDITOR), "{'method':'session/update'}\n");
}

static void test_only_safe_scopes_are_offered_or_taken(void **state)
{
	const char *text;

	converse();
	news("7",
	     "{\"class\": \"write\", \"grants\": [\"write\"], \"target\": \"/home/u/.bashrc\"}");
	text = heard(ACP_EDITOR);
	assert_contains(
		text,
		"'options':[{'optionId':'MARK-1-once','name':'Allow once','kind':'allow_once'},"
		"{'optionId':'MARK-1-session','name':'Allow for session','kind':'allow_always'},"
		"{'optionId':'MARK-1-deny','name':'Deny','kind':'reject_once'}]");
	assert_contains(text, "Warning");
	send_line(ACP_EDITOR, SELECT(1, "always"));
	assert_string_equal(answers.at, "");
}

static void test_a_target_is_no_markdown(void **state)
{
	const char *text;

	converse();
	news("7", "{\"target\": \"/a`[b](c)\\n```\"}");
	text = heard(ACP_EDITOR);
	assert_contains(text, "'Cordon: `read /a\\\\x60[b](c)\\\\x0a\\\\x60\\\\x60\\\\x60`'");
	assert_contains(text, "'Request 7:\\n\\n    /a`[b](c)\\\\x0a```\\n    ");
}

static void test_an_answer_that_fails_is_asked_again_without_its_option(void **state)
{
	const char *text;

	ask();
	give_result = -EINVAL;
	send_line(ACP_EDITOR, SELECT(1, "always"));
	text = strstr(heard(ACP_EDITOR), "'id':'MARK-2'");
	assert_non_null(text);
	assert_contains(text, "it went wrong");
	assert_null(strstr(text, "MARK-2-always"));
	give_result = -EALREADY;
	send_line(ACP_EDITOR, SELECT(2, "once"));
	assert_null(strstr(heard(ACP_EDITOR), "MARK-3"));
	assert_string_equal(answers.at, "7 always\n7 once\n");
}

static void test_a_dismissed_request_waits_for_the_others_and_is_not_put_again(void **state)
{
	ask();
	send_line(ACP_EDITOR, CALL(2, "session/prompt", IN("b")));
	news("8", NULL);
	forget_output();
	send_line(ACP_EDITOR, NOTE("session/cancel", IN("a")));
	assert_null(strstr(heard(ACP_EDITOR), "MARK-2"));
	assert_false(acp_asks_are_dismissed(&relay.asks));
	send_line(ACP_EDITOR, SELECT(2, "once"));
	assert_true(acp_asks_are_dismissed(&relay.asks));
	forget_output();

	acp_asks_detach(&relay.asks, "");
	news("7", NULL);
	assert_string_equal(heard(ACP_EDITOR), "");
	assert_false(acp_asks_are_dismissed(&relay.asks));
}

#define assert_current(id) \
	assert_string_equal(acp_conversations_current(&relay.conversations) ?: "none", id)
#define TOOL_CALL(id) \
	NOTE("session/update", "{'sessionId':'" id "','update':{'sessionUpdate':'tool_call'}}")

static void test_a_request_goes_to_the_conversation_at_work(void **state)
{
	start();
	send_line(ACP_AGENT, RESULT(1, IN("invented")));
	send_line(ACP_AGENT, TOOL_CALL("invented"));
	send_line(ACP_EDITOR, CALL(1, "session/load", IN("lost")));
	send_line(ACP_AGENT, RPC "'id':1,'error':{}}");
	assert_current("none");
	send_line(ACP_EDITOR, CALL(2, "session/load", IN("a")));
	send_line(ACP_AGENT, RESULT(2, "null"));
	assert_current("a");
	send_line(ACP_EDITOR, CALL(3, "session/prompt", IN("a")));
	send_line(ACP_EDITOR, CALL(4, "session/new", "{}"));
	send_line(ACP_AGENT, RESULT(4, IN("b")));
	assert_current("a");
	send_line(ACP_EDITOR, CALL(5, "session/prompt", IN("b")));
	assert_current("b");
	send_line(ACP_AGENT, TOOL_CALL("a"));
	assert_current("a");
	send_line(ACP_AGENT, RESULT(3, "{}"));
	assert_current("b");
	send_line(ACP_EDITOR, CALL(6, "session/close", IN("b")));
	assert_current("a");
}

static void test_version_2_has_its_own_form(void **state)
{
	const char *text;

	converse();
	send_line(ACP_EDITOR, CALL(0, "initialize", "{'protocolVersion':2}"));
	send_line(ACP_AGENT, RESULT(0, "{'protocolVersion':2}"));
	news("7", NULL);
	text = heard(ACP_EDITOR);
	assert_contains(text, "'sessionUpdate':'tool_call_update'");
	assert_contains(text, "`','subject':{'type':'tool_call','toolCall':{");
}

static void test_the_editor_hears_of_a_response_that_was_dropped(void **state)
{
	start();
	send_line(ACP_EDITOR, CALL(0, "initialize", "{}"));
	send_line(ACP_EDITOR, CALL(1, "_list", "{}"));
	send_line(ACP_AGENT, RESULT(0, "[]"));
	assert_contains(heard(ACP_EDITOR), "'id':0,'error':{'code':-32603");
	send_line(ACP_AGENT, RESULT(1, "[]"));
	assert_string_equal(heard(ACP_EDITOR), RESULT(1, "[]") "\n");
}

static void test_lines_and_warnings_are_bounded(void **state)
{
	static const char head[] = "{\"method\":\"session/update\",\"params\":[";
	_cleanup_free_ char *spaces = memset(xcalloc(1, ACP_LINE_MAX), ' ', ACP_LINE_MAX);

	start();
	acp_relay_take(&relay, ACP_AGENT, spaces, ACP_LINE_MAX);
	send_line(ACP_AGENT, NOTE("session/update", "1"));
	assert_contains(relay.warnings.at, "longer than 32 MiB");
	acp_relay_take(&relay, ACP_AGENT, head, strlen(head));
	for (size_t i = 0; i < ACP_VALUES_MAX; i++)
		acp_relay_take(&relay, ACP_AGENT, "0,", 2);
	send_line(ACP_AGENT, "0]}");
	assert_contains(relay.warnings.at, "too many values");
	for (size_t i = 0; i < 200; i++)
		send_line(ACP_AGENT, "\033[2J");
	assert_int_equal(count(relay.warnings.at, "\n"), 100);
	assert_null(strchr(relay.warnings.at, '\033'));
	send_line(ACP_AGENT, NOTE("session/update", "2"));
	assert_string_equal(heard(ACP_EDITOR), NOTE("session/update", "2") "\n");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_the_agent_cannot_touch_a_question_even_if_it_has_the_mark),
		cmocka_unit_test(test_a_question_never_lands_in_a_line_of_the_agent),
		cmocka_unit_test(test_only_safe_scopes_are_offered_or_taken),
		cmocka_unit_test(test_a_target_is_no_markdown),
		cmocka_unit_test(test_an_answer_that_fails_is_asked_again_without_its_option),
		cmocka_unit_test(
			test_a_dismissed_request_waits_for_the_others_and_is_not_put_again),
		cmocka_unit_test(test_a_request_goes_to_the_conversation_at_work),
		cmocka_unit_test(test_version_2_has_its_own_form),
		cmocka_unit_test(test_the_editor_hears_of_a_response_that_was_dropped),
		cmocka_unit_test(test_lines_and_warnings_are_bounded),
	};

	setenv("HOME", "/home/u", 1);
	strv_add(&allowed, "_allowed");
	return rows_run(lines, test_line) + rows_run(ends, test_end) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
