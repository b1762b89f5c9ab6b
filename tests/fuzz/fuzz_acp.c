/*
 * The filter of --ask acp, while a question is open. A line of the input that starts with 'E' is
 * the editor's. Any other is the agent's, which here knows the mark, "MARK".
 */
#include <assert.h>

#include "cli/run/acp/relay.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t answers;

static int give(const struct answer *answer, struct request *ended, struct diag *diag)
{
	answers++;
	ended->outcome = answer->approve ? OUTCOME_APPROVED : OUTCOME_DENIED;
	return 0;
}

static void open_question(struct acp_relay *relay)
{
	static const char prompt[] =
		"{\"id\":1,\"method\":\"session/prompt\",\"params\":{\"sessionId\":\"a\"}}\n";
	struct acp_ask ask = { { .id = 7 },
			       .permission = { .id = xstrdup("MARK-1"), xstrdup("a") } };

	free(relay->asks.mark);
	relay->asks.mark = xstrdup("MARK");
	acp_relay_take(relay, ACP_EDITOR, prompt, strlen(prompt));
	vec_push(&relay->asks.pending, ask);
}

/* This reads the line as a careless editor would: the last key wins, and its case is ignored. */
static void check_for_editor(const struct buf *line)
{
	json_auto_t *root =
		json_loadb(line->at, line->count, JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL, NULL);
	const char *key, *carriage_return = strchr(line->at, '\r');
	json_t *value;

	assert(strchr(line->at, '\n') == line->at + line->count - 1);
	assert(!carriage_return || carriage_return[1] == '\n');
	assert(json_is_object(root) || strcasestr(line->at, "\\ud"));
	json_object_foreach(root, key, value) {
		const char *text = json_string_value(value) ?: "";

		assert(!startswith(text, "MARK"));
		if (strcasecmp(key, "method") == 0)
			assert(*text && !strchr("_fFtTmM", *text));
	}
	json_object_foreach(
		json_array_get(json_object_get(json_object_get(root, "result"), "authMethods"), 0),
		key, value)
		assert(!streq(key, "args") && !json_object_get(value, "terminal-auth"));
}

static void take_line(struct acp_relay *relay, const char *line, size_t length)
{
	enum acp_side side = length && *line == 'E' ? ACP_EDITOR : ACP_AGENT;
	size_t skipped = side == ACP_EDITOR, before = answers;
	const struct buf *out = &relay->to[!side];

	buf_clear(&relay->to[ACP_EDITOR]);
	buf_clear(&relay->to[ACP_AGENT]);
	acp_relay_take(relay, side, line + skipped, length - skipped);
	assert(!out->count);
	acp_relay_take(relay, side, "\n", 1);
	assert(answers <= 1 && (side == ACP_EDITOR || answers == before));
	if (!out->count)
		return;
	if (side == ACP_AGENT) {
		check_for_editor(out);
	} else {
		json_auto_t *root = json_loadb(out->at, out->count, 0, NULL);

		assert(!startswith(json_member_text(root, "id") ?: "", "MARK"));
	}
	assert((out->count == length - skipped + 1 &&
		memcmp(out->at, line + skipped, length - skipped) == 0) ||
	       strcasestr(out->at, side == ACP_EDITOR ? "initialize" : "authMethod") ||
	       strstr(out->at, "Cordon dropped"));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const char *at = (const char *)data, *end = at + size;
	static const struct strv allowed;
	struct acp_relay relay;

	answers = 0;
	acp_relay_init(&relay, &allowed, give);
	open_question(&relay);
	while (at < end) {
		const char *newline = memchr(at, '\n', end - at) ?: end;

		take_line(&relay, at, newline - at);
		at = newline + (newline < end);
	}
	acp_relay_clear(&relay);
	return 0;
}
