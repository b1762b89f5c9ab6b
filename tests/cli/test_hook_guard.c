/* Which tool calls cordon hook blocks, and how it tells each agent. */
#include "cli/hook/hook.h"
#include "support/layered.h"
#include "support/rows.h"

/* In these texts ' stands for ". */
#define CALL(tool, input) "{'tool_name':'" tool "','tool_input':" input "}"
#define READ(path) CALL("Read", "{'file_path':'" path "'}")
#define WRITE(path) CALL("Write", "{'file_path':'" path "','content':'a'}")
#define PATCH(line) "'*** Begin Patch\\n*** " line "\\n*** End Patch'"
#define TIMES_4(text) text text text text
#define TIMES_16(text) TIMES_4(TIMES_4(text))
#define LOGIN "~/.claude/.credentials.json"
#define MEMORY "~/.claude/projects/a/memory/b.md"

static const char scene[] = "mkdir -p ~/.claude/skills/a ~/far/away; touch " LOGIN "\n"
			    "ln -s " LOGIN " 'a link'; ln -s ~/.claude/skills/a skill\n"
			    "ln -s ~/far/away away; ln -s ~/.claude/todos/new dangling\n"
			    "ln -s /proc/self/cwd/../x climbs; ln -s /proc/self/fd fd";

static const struct guard_row {
	const char *name, *event;
	const char *blocked; /* "CLASS TARGET", or "" */
} guards[] = {
	{ "the workspace", WRITE("src/a.c"), "" },
	{ "the login", READ(LOGIN), "read " LOGIN },
	{ "a link", READ("a link"), "read " LOGIN },
	{ "dots after a link", READ("skill/../../.credentials.json"), "read " LOGIN },
	{ "dots as Node.js takes them", READ("away/../a link"), "read " LOGIN },
	{ "a mention", READ(" @a link\\n"), "read " LOGIN },
	{ "a URL", READ("file:///proc/self/%65nviron"), "read /proc/self/environ" },
	{ "an encoded path", READ("a%20link"), "read " LOGIN },
	{ "an escaped path", READ("a\\\\ link"), "read " LOGIN },
	{ "a path that is long before its dots go",
	  READ(TIMES_16(TIMES_16(TIMES_16("./"))) "a link"), "read " LOGIN },
	{ "half a pair beside a path",
	  CALL("read", "{'path':'/proc/1/\\u00e9\\ud83d\\ude00','text':'\\ud83d'}"),
	  "read /proc/1/\u00e9\U0001f600" },
	{ "a tool of an MCP server", CALL("mcp__files__read", "{'path':'" LOGIN "'}"), "" },
	{ "a descriptor", READ("fd/900"), "read /proc/self/fd/900" },
	{ "another root", READ("/proc/1/root/etc/hosts"), "read /proc/1/root/etc/hosts" },
	{ "dots in a process", READ("climbs"), "read ~/ws/climbs" },
	{ "a harmless entry", READ("/proc/self/status"), "" },
	{ "a skill", READ("skill/SKILL.md"), "" },
	{ "a secret, which the kernel refuses", READ("~/.aws/credentials"), "" },
	{ "a write for which the kernel asks", WRITE("~/.claude/new"), "" },
	{ "reading the state", READ("~/.claude/todos/a"), "" },
	{ "writing the state", WRITE("dangling"), "write ~/.claude/todos/new" },
	{ "a script", WRITE("~/.claude/rm-guard/a/rm"), "write ~/.claude/rm-guard/a/rm" },
	{ "a plan", WRITE("~/.claude/plans/a.md"), "" },
	{ "a memory", WRITE(MEMORY), "" },
	{ "beside a memory", WRITE("~/.claude/projects/a/b.jsonl"), "write *b.jsonl" },
	{ "an unknown tool", CALL("novel", "{'a':[{'b':'" LOGIN "'}]}"), "write " LOGIN },
	{ "a path as contents", CALL("Edit", "{'path':'a','new_string':'" LOGIN "'}"), "" },
	{ "a command", CALL("Bash", "{'command':'" LOGIN "'}"), "" },
	{ "a patch", CALL("apply_patch", PATCH("Move to: dangling")), "write *todos/new" },
	{ "a patch as a command", CALL("Bash", "{'command':" PATCH("Add File: dangling") "}"),
	  "write *todos/new" },
	{ "the agent's directory", "{'cwd':'/proc','tool_name':'read','tool_input':'1/mem'}",
	  "read /proc/1/mem" },
	{ "Copilot CLI", "{'toolName':'view','toolArgs':'{\\'path\\':\\'a link\\'}'}",
	  "read " LOGIN },
	{ "Cline", "{'tool_call':{'name':'read_files','input':['a link']}}", "read " LOGIN },
	{ "no daemon, and the workspace", READ("src/a.c"), "" },
	{ "no daemon, and another place", READ("away"), "read ~/far/away" },
};

static char *with_quotes(const char *text)
{
	char *copy = xstrdup(text);

	for (char *quote = copy; (quote = strchr(quote, '\''));)
		*quote = '"';
	return copy;
}

static void parse(const struct hook_dialect *dialect, const char *text, struct hook_event *ret)
{
	_cleanup_(buf_clear) struct buf input = { 0 };
	_cleanup_free_ char *json = with_quotes(text);

	buf_add_str(&input, json);
	assert_int_equal(hook_event_parse(dialect, &input, ret, NULL), 0);
}

static void test_guard(void **state)
{
	const struct guard_row *row = *state;
	_cleanup_(hook_event_clear) struct hook_event event = { 0 };
	_cleanup_(layers_clear) struct layers layers = { 0 };
	_cleanup_(access_clear) struct access access = { 0 };
	_cleanup_free_ char *text = NULL;

	playground_reset(scene);
	layered_add(&(struct layered_session)OWN("extends: [workspace-write, claude]"), NULL,
		    &layers);
	parse(&(struct hook_dialect){ .event = "start" }, row->event, &event);
	if (hook_guard(&event.files, startswith(row->name, "no daemon") ? NULL : &layers, &access))
		text = xasprintf("%s %s", class_names[access.class], access.target);
	layered_assert(layered_shorten(text ?: ""), row->blocked);
}

static const struct reply_row {
	const char *name;
	struct hook_dialect dialect;
	const char *event, *reply;
} replies[] = {
	{ "the usual",
	  { 0 },
	  "{'hook_event_name':'PreToolUse'}",
	  "{'hookSpecificOutput':{'hookEventName':'PreToolUse','permissionDecision':'deny',"
	  "'permissionDecisionReason':'no'}}\n" },
	{ "Gemini CLI's",
	  { 0 },
	  "{'hook_event_name':'BeforeTool'}",
	  "{'decision':'deny','reason':'no'}\n" },
	{ "other members",
	  { "check", NULL, "a.b", "{\"a\":{\"c\":1}}" },
	  "{}",
	  "{'a':{'b':'no','c':1}}\n" },
	{ "none after the call", { "end", NULL, "a", "{\"c\":1}" }, "{}", "{'a':'no'}\n" },
};

static void test_reply(void **state)
{
	const struct reply_row *row = *state;
	_cleanup_(hook_event_clear) struct hook_event event = { 0 };
	_cleanup_free_ char *reply = with_quotes(row->reply);

	parse(&row->dialect, row->event, &event);
	layered_assert(hook_reply(&row->dialect, &event, "no"), reply);
}

int main(void)
{
	return rows_run(guards, test_guard) + rows_run(replies, test_reply);
}
