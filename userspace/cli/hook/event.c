/* What an agent sends to its hooks. */
#include "cli/hook/hook.h"

#include "base/redact.h"
#include "proto/call.h"
#include "shared/channel.h"

#define PROMPT_EVENT "UserPromptSubmit"

static const struct {
	const char *name;
	enum tool_phase phase;
} events[] = {
	{ "PreToolUse", TOOL_START },
	{ "PostToolUse", TOOL_END },
	{ "PostToolUseFailure", TOOL_END },
	{ PROMPT_EVENT, TOOL_RESET },
	{ "Stop", TOOL_RESET },
};

/* Codex runs nothing beside this tool, and reports no end if it fails. */
#define LONE_TOOL "apply_patch"

/*
 * A tool's output may hold NULs, half a surrogate pair or invalid UTF-8, for which the parser would
 * refuse the whole event. The members that matter are plain ASCII.
 */
static void blank_unicode(struct buf *input)
{
	for (size_t i = 0; i < input->count; i++) {
		char *byte = &input->at[i];

		if ((*byte & 0x80) || (*byte == '\\' && byte[1] == 'u'))
			*byte = '?';
		else if (*byte == '\\')
			i++;
	}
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

int hook_event_parse(struct buf *input, struct hook_event *ret, struct diag *diag)
{
	json_auto_t *json =
		json_loadb(input->at ?: "", input->count, JSON_DECODE_INT_AS_REAL, NULL);
	const char *name, *id;

	*ret = (struct hook_event){ 0 };
	if (!json && input->at) {
		blank_unicode(input);
		json = json_loadb(input->at, input->count, JSON_DECODE_INT_AS_REAL, NULL);
	}
	name = json_member_text(json, "hook_event_name");
	if (!name)
		return diag_set(diag, -EINVAL,
				"standard input is not a JSON object with a \"hook_event_name\"");

	id = json_member_text(json, "tool_use_id");
	for (size_t i = 0; i < ARRAY_SIZE(events); i++) {
		if (!streq(name, events[i].name))
			continue;
		ret->name = events[i].name;
		ret->report.phase = events[i].phase;
		ret->report.id = id && tool_use_id_is_valid(id) ? xstrdup(id) : NULL;
		ret->report.alone = streq(json_member_text(json, "tool_name") ?: "", LONE_TOOL);
	}
	if (streq(name, PROMPT_EVENT))
		ret->report.prompt = prompt_label(json_member_text(json, "prompt") ?: "");
	return 0;
}

void hook_event_clear(struct hook_event *event)
{
	free(TAKE_PTR(event->report.id));
	free(TAKE_PTR(event->report.prompt));
}
