#include "cli/run/acp/permission.h"

#include "base/escape.h"
#include "cli/run/acp/message.h"
#include "explain/text.h"

#define TITLE_COLUMNS 120

/* Editors render Markdown. In a code span, nothing in a target can become a link or be hidden. */
static char *make_title(const struct request *request)
{
	_cleanup_free_ char *whole = access_text(&request->access);
	_cleanup_free_ char *shown = prompt_shorten(whole, TITLE_COLUMNS);
	struct buf title = { 0 };

	buf_add_str(&title, "Cordon: `");
	for (const char *at = shown; *at; at++) {
		if (*at == '`')
			buf_add_str(&title, "\\x60");
		else
			buf_add_char(&title, *at);
	}
	buf_add_char(&title, '`');
	return buf_take(&title);
}

/* Unlike a fenced code block, an indented one has no end that its text could spell. */
static void add_block(struct buf *out, const char *lines)
{
	while (*lines) {
		size_t length = strcspn(lines, "\n");

		buf_addf(out, "    %.*s\n", (int)length, lines);
		lines += length + !!lines[length];
	}
}

static json_t *make_content(const char *markdown)
{
	return json_pack("[{ss s{ss ss}}]", "type", "content", "content", "type", "text", "text",
			 markdown);
}

static bool is_offered(const struct request *request, unsigned int failed,
		       const struct choice *choice)
{
	return prompt_offers(request, choice) && !(failed & 1U << choice->scope);
}

static char *option_id(const struct acp_permission *permission, const struct choice *choice)
{
	return xasprintf("%s-%s", permission->id, scope_names[choice->scope] ?: "deny");
}

static const char *option_kind(const struct choice *choice)
{
	if (!choice->scope)
		return "reject_once";
	return choice->scope == SCOPE_ONCE ? "allow_once" : "allow_always";
}

/* The narrowest approval comes first, and the denial last. */
static json_t *make_options(const struct acp_permission *permission, const struct request *request,
			    unsigned int failed)
{
	json_t *options = json_array();

	for (size_t scope = SCOPE_ONCE; scope <= SCOPE_COUNT; scope++) {
		for (size_t i = 0; i < PROMPT_CHOICES; i++) {
			const struct choice *choice = &prompt_choices[i];
			_cleanup_free_ char *id = option_id(permission, choice);

			if (choice->scope == scope % SCOPE_COUNT &&
			    is_offered(request, failed, choice))
				json_array_append_new(options,
						      json_pack("{ss ss ss}", "optionId", id,
								"name", choice->button, "kind",
								option_kind(choice)));
		}
	}
	return options;
}

static void write_update(const struct acp_permission *permission, const char *kind,
			 json_t *tool_call, struct buf *out)
{
	json_t *update = json_pack("{ss}", "sessionUpdate", kind);

	json_object_update(update, tool_call);
	acp_message_write_call(
		NULL, "session/update",
		json_pack("{ss so}", "sessionId", permission->conversation, "update", update), out);
}

void acp_permission_ask(const struct acp_permission *permission, const struct request *request,
			unsigned int failed, const char *complaint, struct buf *out)
{
	_cleanup_free_ char *title = make_title(request), *lines = prompt_for_notification(request);
	_cleanup_free_ char *shown = escape_terminal(complaint ?: "");
	_cleanup_(buf_clear) struct buf text = { 0 };
	json_auto_t *tool_call = NULL;
	json_t *params;

	buf_addf(&text, "Request %" PRIu64 ":\n\n", request->id);
	add_block(&text, shown);
	add_block(&text, lines);
	tool_call =
		json_pack("{ss ss ss ss so}", "toolCallId", permission->id, "title", title, "kind",
			  "other", "status", "pending", "content", make_content(text.at));
	write_update(permission, permission->is_version_2 ? "tool_call_update" : "tool_call",
		     tool_call, out);

	params = json_pack("{ss}", "sessionId", permission->conversation);
	if (permission->is_version_2)
		json_object_update_new(params,
				       json_pack("{ss s{ss sO}}", "title", title, "subject", "type",
						 "tool_call", "toolCall", tool_call));
	else
		json_object_set(params, "toolCall", tool_call);
	json_object_set_new(params, "options", make_options(permission, request, failed));
	acp_message_write_call(permission->id, "session/request_permission", params, out);
}

const struct choice *acp_permission_choice(const struct acp_permission *permission,
					   const struct request *request, unsigned int failed,
					   const json_t *result)
{
	const json_t *outcome = json_object_get(result, "outcome");

	if (!streq(json_member_text(outcome, "outcome") ?: "", "selected"))
		return NULL;
	for (size_t i = 0; i < PROMPT_CHOICES; i++) {
		_cleanup_free_ char *id = option_id(permission, &prompt_choices[i]);

		if (streq(json_member_text(outcome, "optionId") ?: "", id) &&
		    is_offered(request, failed, &prompt_choices[i]))
			return &prompt_choices[i];
	}
	return NULL;
}

void acp_permission_withdraw(const struct acp_permission *permission, struct buf *out)
{
	acp_message_write_call(NULL, "$/cancel_request",
			       json_pack("{ss}", "requestId", permission->id), out);
}

void acp_permission_end(const struct acp_permission *permission, bool is_approved, const char *text,
			struct buf *out)
{
	_cleanup_free_ char *shown = escape_terminal(text);
	_cleanup_(buf_clear) struct buf block = { 0 };
	json_auto_t *tool_call = NULL;

	add_block(&block, shown);
	tool_call =
		json_pack("{ss ss so}", "toolCallId", permission->id, "status",
			  is_approved ? "completed" : "failed", "content", make_content(block.at));
	write_update(permission, "tool_call_update", tool_call, out);
}

void acp_permission_clear(struct acp_permission *permission)
{
	free(permission->id);
	free(permission->conversation);
	*permission = (struct acp_permission){ 0 };
}
