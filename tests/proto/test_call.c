#include "base/buf.h"
#include "proto/call.h"
#include "proto/reply.h"
#include "support/rows.h"

/* In these texts ' stands for ", and | for a NUL. */
#define CALL(method, members) "{'v':1,'method':'" method "'" members "}\n"
#define OPEN(members) \
	"+00000008"   \
	"2222222|" CALL("open", ",'policy':[0,8],'workspace':'/w','tmp':'/t'" members)
#define PLACE ",'workspace':'/w','tmp':'/t','command':[]"
#define PACKED(length, attached, policy) "+" length attached CALL("open", ",'policy':" policy PLACE)
#define RULE \
	"{'class':'read','effect':'grant','origin':'user','text':'/a','source':'s','match':['/a']}"
#define LONG_NAME "0123456789012345678901234567890123456789012345678901234567890123"

static int parse(const char *text, struct call *call)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_free_ char *line = xstrdup(text);
	int r;

	for (char *quote = line; (quote = strchr(quote, '\''));)
		*quote = '"';
	for (char *bar = line; (bar = strchr(bar, '|'));)
		*bar++ = '\0';
	r = call_parse(line, strlen(text), call, &diag);
	assert_true((r < 0) == (diag.message != NULL));
	return r;
}

static const struct parse_case {
	const char *name, *text;
	int result;
	enum method method;
} calls[] = {
	{ "ps", CALL("ps", ""), 0, METHOD_PS },
	{ "status", CALL("status", ",'unknown':1"), 0, METHOD_STATUS },
	{ "enter", CALL("enter", ",'session':'a'"), 0, METHOD_ENTER },
	{ "kill", CALL("kill", ",'session':'a'"), 0, METHOD_KILL },
	{ "policy", CALL("policy", ",'session':'a'"), 0, METHOD_POLICY },
	{ "open", OPEN(",'command':[],'name':'" LONG_NAME "'"), 0, METHOD_OPEN },
	{ "nothing", "", .result = -EINVAL },
	{ "a list", "[]", .result = -EINVAL },
	{ "cut short", "{'v':1,'method':'ps'", .result = -EINVAL },
	{ "two objects", CALL("ps", "") "{}", .result = -EINVAL },
	{ "a duplicate key", CALL("ps", ",'method':'kill'"), .result = -EINVAL },
	{ "no version", "{'method':'ps'}", .result = -EINVAL },
	{ "another version", "{'v':2,'method':'later'}", .result = -EPROTO },
	{ "an unknown method", CALL("approve", ""), .result = -EINVAL },
	{ "a NUL", CALL("kill", ",'session':'a\\u0000b'"), .result = -EINVAL },
	{ "invalid UTF-8", CALL("kill", ",'session':'\xff'"), .result = -EINVAL },
	{ "enter without a session", CALL("enter", ""), .result = -EINVAL },
	{ "kill without a session", CALL("kill", ""), .result = -EINVAL },
	{ "policy of the caller's session", CALL("policy", ""), 0, METHOD_POLICY },
	{ "mode", CALL("mode", ",'session':'a','read_only':true"), 0, METHOD_MODE },
	{ "mode without one", CALL("mode", ",'session':'a'"), .result = -EINVAL },
	{ "grant", CALL("grant", ",'session':'a','rules':[" RULE "],'for':1"), 0, METHOD_GRANT },
	{ "tool", CALL("tool", ",'phase':'start','tool_use_id':'a:1'"), 0, METHOD_TOOL },
	{ "tool without a phase", CALL("tool", ",'tool_use_id':'a'"), .result = -EINVAL },
	{ "tool with a control in its id", CALL("tool", ",'phase':'end','tool_use_id':'a\\n'"),
	  .result = -EINVAL },
	{ "tool with a long id",
	  CALL("tool", ",'phase':'end','tool_use_id':'x" LONG_NAME LONG_NAME "'"),
	  .result = -EINVAL },
	{ "grant with an empty rule", CALL("grant", ",'session':'a','rules':[{}]"),
	  .result = -EINVAL },
	{ "grant without rules", CALL("grant", ",'session':'a','rules':[]"), .result = -EINVAL },
	{ "grant for a negative span", CALL("grant", ",'session':'a','rules':[" RULE "],'for':-1"),
	  .result = -EINVAL },
	{ "answer", CALL("answer", ",'id':'7','approve':true"), 0, METHOD_ANSWER },
	{ "answer with an unknown scope", CALL("answer", ",'id':'7','approve':true,'scope':'x'"),
	  .result = -EINVAL },
	{ "open with an unknown way of asking", OPEN(",'command':[],'ask':'x'"),
	  .result = -EINVAL },
	{ "open with an unknown limit", OPEN(",'command':[],'limits':{'cpu':1}"),
	  .result = -EINVAL },
	{ "open read-only with no mode", OPEN(",'command':[],'read_only':true"),
	  .result = -EINVAL },
	{ "a number for a session", CALL("kill", ",'session':1"), .result = -EINVAL },
	{ "a negative seq", CALL("log", ",'after':-1"), .result = -EINVAL },
	{ "a negative time", CALL("log", ",'since':-1"), .result = -EINVAL },
	{ "no command", OPEN(""), .result = -EINVAL },
	{ "a number in the command", OPEN(",'command':[1]"), .result = -EINVAL },
	{ "a bad escape in the command", OPEN(",'command':['\\\\x00']"), .result = -EINVAL },
	{ "a text for a list", OPEN(",'command':[],'lost':'all'"), .result = -EINVAL },
	{ "an empty name", OPEN(",'command':[],'name':''"), .result = -EINVAL },
	{ "a slash in a name", OPEN(",'command':[],'name':'a/b'"), .result = -EINVAL },
	{ "a long name", OPEN(",'command':[],'name':'" LONG_NAME "4'"), .result = -EINVAL },
	{ "a rule", PACKED("00000018", "2222222|R020a|Sb|Wc|M/a|", "[0,24]"), 0, METHOD_OPEN },
	{ "no attachment", CALL("open", ",'policy':[0,8]" PLACE), .result = -EINVAL },
	{ "an attachment cut short",
	  "+00000009"
	  "2222222|",
	  .result = -EINVAL },
	{ "a length that is no number", PACKED("0000000x", "2222222|", "[0,8]"),
	  .result = -EINVAL },
	{ "a policy past the attachments", PACKED("00000008", "2222222|", "[1,8]"),
	  .result = -EINVAL },
	{ "a negative offset", PACKED("00000008", "2222222|", "[-1,8]"), .result = -EINVAL },
	{ "a negative length", PACKED("00000008", "2222222|", "[0,-1]"), .result = -EINVAL },
	{ "an unknown default", PACKED("00000008", "2222223|", "[0,8]"), .result = -EINVAL },
	{ "an open string", PACKED("0000000c", "2222222|R020", "[0,12]"), .result = -EINVAL },
	{ "an unknown class", PACKED("0000000d", "2222222|R720|", "[0,13]"), .result = -EINVAL },
	{ "a rule cut short", PACKED("0000000b", "2222222|R0|", "[0,11]"), .result = -EINVAL },
	{ "a pattern of no rule", PACKED("0000000b", "2222222|M/|", "[0,11]"), .result = -EINVAL },
	{ "a pattern after an exception", PACKED("00000013", "2222222|R020|X/|M/|", "[0,19]"),
	  .result = -EINVAL },
	{ "a relative workspace",
	  "+00000008"
	  "2222222|" CALL("open", ",'policy':[0,8],'workspace':'w','tmp':'/t','command':[]"),
	  .result = -EINVAL },
};

static void test_parse(void **state)
{
	const struct parse_case *row = *state;
	_cleanup_(call_clear) struct call call = { 0 };

	assert_int_equal(parse(row->text, &call), row->result);
	if (row->result == 0)
		assert_int_equal(call.method, row->method);
}

static const struct size_case {
	const char *name, *item;
	size_t count;
	int result;
} sizes[] = {
	{ "the lists of the largest policy", "[],", 3 * POLICY_MAX_RULES, 0 },
	{ "too many objects", "{},", 5 * POLICY_MAX_RULES, -E2BIG },
	{ "too many values", "0,", 1 << 20, -E2BIG },
	{ "brackets in texts", "'\\'{[,',", 5 * POLICY_MAX_RULES, 0 },
	{ "objects after a backslash", "'\\\\',{},", 5 * POLICY_MAX_RULES, -E2BIG },
};

static void test_size(void **state)
{
	const struct size_case *row = *state;
	_cleanup_(call_clear) struct call call = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };

	buf_add_str(&text, "{'v':1,'method':'ps','more':[");
	for (size_t i = 0; i < row->count; i++)
		buf_add_str(&text, row->item);
	buf_add_str(&text, "0]}");
	assert_int_equal(parse(text.at, &call), row->result);
}

static void test_log_members(void **state)
{
	_cleanup_(call_clear) struct call call = { 0 };

	assert_int_equal(
		parse(CALL("log", ",'after':7,'since':9,'event':'lost','wait':true"), &call), 0);
	assert_int_equal(call.log.after, 7);
	assert_int_equal(call.log.since, 9);
	assert_int_equal(call.log.event, RECORD_LOST);
	assert_true(call.log.wait);
	assert_null(call.session);
}

static void test_description_is_bounded(void **state)
{
	_cleanup_(call_clear) struct call call = { 0 };
	json_auto_t *description = NULL;
	_cleanup_free_ char *line = NULL,
			    *text = xasprintf(
				    OPEN(",'allow_root':true,'uid':0,'command':['a','%9000s','b']"),
				    "");

	assert_int_equal(parse(text, &call), 0);
	assert_true(call.open.allow_root);
	description = codec_encode(&description_codec, &call.open.description);
	line = json_line(description);
	assert_string_equal(
		line,
		"{\"workspace\":\"/w\",\"tmp\":\"/t\",\"command\":[\"a\",\"...\"],\"lost\":[]}\n");
}

static void test_failure(void **state)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	json_auto_t *reply =
		failure_to_json(-EPERM, &(struct diag){ .message = "no \xff", .fix = "ask" });

	assert_int_equal(failure_from_json(reply, &diag), -EPERM);
	assert_string_equal(diag.message, "no \xff");
	assert_string_equal(diag.fix, "ask");

	json_object_set_new(reply, "error", json_integer(0));
	assert_int_equal(failure_from_json(reply, &diag), -EPROTO);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_log_members),
		cmocka_unit_test(test_description_is_bounded),
		cmocka_unit_test(test_failure),
	};

	return rows_run(calls, test_parse) + rows_run(sizes, test_size) +
	       cmocka_run_group_tests(tests, NULL, NULL);
}
