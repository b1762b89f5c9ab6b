/* What an agent sends to its hooks, and how it takes their replies. */
#include "cli/hook/hook.h"

#include "base/json.h"
#include "base/redact.h"
#include "proto/call.h"
#include "shared/channel.h"

static const struct {
	const char *name;
	enum tool_phase phase;
	bool is_prompt;
} events[] = {
	/* Claude Code's names, which most agents have taken over. */
	{ "PreToolUse", TOOL_START, false },
	{ "PostToolUse", TOOL_END, false },
	{ "PostToolUseFailure", TOOL_END, false },
	{ "UserPromptSubmit", TOOL_RESET, true },
	{ "Stop", TOOL_RESET, false },
	/* Gemini CLI's. */
	{ "BeforeTool", TOOL_START, false },
	{ "AfterTool", TOOL_END, false },
	{ "BeforeAgent", TOOL_RESET, true },
	{ "AfterAgent", TOOL_RESET, false },
	/* Those of --event. */
	{ "start", TOOL_START, false },
	{ "check", TOOL_START, false },
	{ "end", TOOL_END, false },
	{ "prompt", TOOL_RESET, true },
	{ "stop", TOOL_RESET, false },
};

/* Where an event has the tool's name and its input: usually, for Copilot CLI and for Cline. */
static const char *const call_members[][2] = {
	{ "tool_name", "tool_input" },
	{ "toolName", "toolArgs" },
	{ "tool_call.name", "tool_call.input" },
};

/* Codex runs nothing beside this tool, and reports no end if it fails. */
#define LONE_TOOL "apply_patch"

static const char replacement[] = { '\\', 'u', 'f', 'f', 'f', 'd' };

/* The code unit that an escape at the start of the text stands for, or -1. */
static long escaped_unit(const char *text)
{
	char digits[5] = "";

	if (!startswith(text, "\\u"))
		return -1;
	memcpy(digits, text + 2, strnlen(text + 2, 4));
	return strspn(digits, "0123456789abcdefABCDEF") == 4 ? strtol(digits, NULL, 16) : -1;
}

/*
 * The parser refuses a whole event for a NUL or half a surrogate pair. They become U+FFFD, as the
 * half does in a path that Node.js opens.
 */
static void mend_escapes(struct buf *input)
{
	for (char *at = input->at; (at = strchr(at, '\\')) && at[1]; at += 2) {
		long unit = escaped_unit(at);

		if (unit >> 10 == 0xd800 >> 10 &&
		    escaped_unit(at + sizeof(replacement)) >> 10 == 0xdc00 >> 10)
			at += sizeof(replacement);
		else if (unit == 0 || unit >> 11 == 0xd800 >> 11)
			memcpy(at, replacement, sizeof(replacement));
	}
}

/* A tool's output may be invalid UTF-8. The members that matter beside it are plain ASCII. */
static void blank_high_bytes(struct buf *input)
{
	vec_foreach(byte, input)
		if (*byte & 0x80)
			*byte = '?';
}

static json_t *parse_leniently(struct buf *input)
{
	json_t *json;

	if (!input->at)
		return NULL;
	mend_escapes(input);
	json = json_loadb(input->at, input->count, JSON_DECODE_INT_AS_REAL, NULL);
	if (json)
		return json;
	blank_high_bytes(input);
	return json_loadb(input->at, input->count, JSON_DECODE_INT_AS_REAL, NULL);
}

/* The first words of a prompt label its checkpoint, without what looks like a secret. */
static char *prompt_label(const char *prompt)
{
	_cleanup_free_ char *start = xstrndup(prompt, PATH_MAX);
	_cleanup_(strv_clear) struct strv words = { 0 };
	struct buf label = { 0 };

	for (char *rest = start, *word; (word = strsep(&rest, " \t\r\n"));)
		if (*word)
			strv_add(&words, word);
	redact_words(&words);
	vec_foreach(word, &words)
		buf_addf(&label, "%s%s", label.count ? " " : "", *word);
	if (label.count >= LABEL_BYTES) {
		label.count = LABEL_BYTES - sizeof("...");
		while (label.count && (label.at[label.count] & 0xc0) == 0x80)
			label.count--;
		buf_add_str(&label, "...");
	}
	return buf_take(&label);
}

/* The value at a path of members, such as "a.b", or NULL. */
static const json_t *value_at(const json_t *json, const char *path)
{
	_cleanup_free_ char *copy = xstrdup(path);

	for (char *rest = copy, *name; (name = strsep(&rest, "."));)
		json = json_object_get(json, name);
	return json;
}

static void find_files(const json_t *event, struct hook_files *ret)
{
	for (size_t i = 0; i < ARRAY_SIZE(call_members) && !ret->directory; i++) {
		const json_t *input = value_at(event, call_members[i][1]);
		const char *tool = json_string_value(value_at(event, call_members[i][0]));

		if (input)
			hook_files_find(tool ?: "", input, json_member_text(event, "cwd"), ret);
	}
}

int hook_event_parse(const struct hook_dialect *dialect, struct buf *input, struct hook_event *ret,
		     struct diag *diag)
{
	json_auto_t *json = parse_leniently(input);
	const char *name, *id;

	*ret = (struct hook_event){ 0 };
	name = dialect->event ?: json_member_text(json, "hook_event_name");
	if (!name || !json_is_object(json))
		return diag_set(diag, -EINVAL, "standard input is not a JSON object%s",
				dialect->event ? "" : " with a \"hook_event_name\"");

	id = json_string_value(value_at(json, dialect->id ?: "tool_use_id"));
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (!streq(name, events[i].name))
			continue;
		ret->name = events[i].name;
		ret->report.phase = events[i].phase;
		ret->report.id = id && tool_use_id_is_valid(id) ? xstrdup(id) : NULL;
		ret->report.alone = streq(json_member_text(json, "tool_name") ?: "", LONE_TOOL);
		ret->only_checks = streq(name, "check");
		if (events[i].phase == TOOL_START)
			find_files(json, &ret->files);
		if (events[i].is_prompt)
			ret->report.prompt = prompt_label(json_member_text(json, "prompt") ?: "");
	}
	return 0;
}

char *hook_reply(const struct hook_dialect *dialect, const struct hook_event *event,
		 const char *text)
{
	_cleanup_free_ char *path = NULL;
	json_auto_t *reply = NULL, *block = NULL;
	bool blocks = event->report.phase == TOOL_START;

	if (blocks && !dialect->reply) {
		reply = streq(event->name, "BeforeTool") ?
				json_pack("{ss ss}", "decision", "deny", "reason", text) :
				json_pack("{s{ss ss ss}}", "hookSpecificOutput", "hookEventName",
					  "PreToolUse", "permissionDecision", "deny",
					  "permissionDecisionReason", text);
		return json_line(reply);
	}
	if (!dialect->reply) {
		reply = json_pack("{s{ss ss}}", "hookSpecificOutput", "hookEventName",
				  streq(event->name, "end") ? "PostToolUse" : event->name,
				  "additionalContext", text);
		return json_line(reply);
	}
	if (streq(dialect->reply, "text"))
		return xasprintf("%s\n", text);
	path = xasprintf(".%s", dialect->reply);
	reply = json_string(text);
	for (char *dot; (dot = strrchr(path, '.')); *dot = '\0')
		reply = json_pack("{so}", dot + 1, reply);
	block = blocks && dialect->block ? json_loads(dialect->block, 0, NULL) : NULL;
	json_object_update_recursive(reply, block);
	return reply ? json_line(reply) : xstrdup("");
}

void hook_event_clear(struct hook_event *event)
{
	free(TAKE_PTR(event->report.id));
	free(TAKE_PTR(event->report.prompt));
	hook_files_clear(&event->files);
}
