#include "cli/run/acp/conversations.h"

static struct acp_conversation *find(const struct acp_conversations *conversations, const char *id)
{
	vec_foreach(conversation, &conversations->open)
		if (id && streq(conversation->id, id))
			return conversation;
	return NULL;
}

static void touch(struct acp_conversations *conversations, const char *id)
{
	if (!id)
		return;
	if (!find(conversations, id))
		vec_push(&conversations->open, (struct acp_conversation){ .id = xstrdup(id) });
	find(conversations, id)->active = ++conversations->clock;
}

static struct acp_call *find_call(const struct acp_conversations *conversations, const json_t *id)
{
	vec_foreach(call, &conversations->calls)
		if (json_equal(call->id, id))
			return call;
	return NULL;
}

static void call_clear(struct acp_call *call)
{
	json_decref(call->id);
	free(call->method);
	free(call->conversation);
}

static bool method_closes(const char *method)
{
	return streq(method, "session/close") || streq(method, "session/delete") ||
	       streq(method, "session/archive");
}

static json_int_t version_of(const json_t *object)
{
	return json_integer_value(json_object_get(object, "protocolVersion"));
}

void acp_conversations_note_editor(struct acp_conversations *conversations,
				   const struct acp_message *message)
{
	const char *id = json_member_text(message->params, "sessionId");
	struct acp_conversation *known = find(conversations, id);

	if (!message->method || !message->id)
		return;
	vec_push(&conversations->calls,
		 (struct acp_call){ json_incref(message->id), xstrdup(message->method),
				    id ? xstrdup(id) : NULL });
	if (streq(message->method, "initialize")) {
		conversations->version = version_of(message->params);
	} else if (streq(message->method, "session/prompt")) {
		touch(conversations, id);
	} else if (known && method_closes(message->method)) {
		free(known->id);
		vec_remove(&conversations->open, known - conversations->open.at);
	}
}

static void note_result(struct acp_conversations *conversations, const struct acp_call *call,
			const json_t *result)
{
	if (streq(call->method, "initialize"))
		conversations->version = MIN(conversations->version, version_of(result));
	else if (streq(call->method, "session/new") || streq(call->method, "session/fork"))
		touch(conversations, json_member_text(result, "sessionId"));
	else if (streq(call->method, "session/load") || streq(call->method, "session/resume"))
		touch(conversations, call->conversation);
}

void acp_conversations_note_agent(struct acp_conversations *conversations,
				  const struct acp_message *message)
{
	struct acp_call *call = message->method ? NULL : find_call(conversations, message->id);
	const char *id = json_member_text(message->params, "sessionId");
	const char *update =
		json_member_text(json_object_get(message->params, "update"), "sessionUpdate");

	if (update && startswith(update, "tool_call") && find(conversations, id))
		touch(conversations, id);
	if (!call)
		return;
	if (message->result)
		note_result(conversations, call, message->result);
	call_clear(call);
	vec_remove(&conversations->calls, call - conversations->calls.at);
}

const char *acp_conversations_awaited(const struct acp_conversations *conversations,
				      const json_t *id)
{
	const struct acp_call *call = find_call(conversations, id);

	return call ? call->method : NULL;
}

const char *acp_conversations_stopped(const struct acp_message *message)
{
	if (message->method &&
	    (streq(message->method, "session/cancel") || method_closes(message->method)))
		return json_member_text(message->params, "sessionId");
	return NULL;
}

static bool is_in_turn(const struct acp_conversations *conversations, const char *id)
{
	vec_foreach(call, &conversations->calls)
		if (streq(call->method, "session/prompt") && call->conversation &&
		    streq(call->conversation, id))
			return true;
	return false;
}

const char *acp_conversations_current(const struct acp_conversations *conversations)
{
	const char *best = NULL;
	uint64_t best_rank = 0;

	vec_foreach(each, &conversations->open) {
		uint64_t rank = each->active +
				(is_in_turn(conversations, each->id) ? conversations->clock : 0);

		if (rank > best_rank) {
			best = each->id;
			best_rank = rank;
		}
	}
	return best;
}

void acp_conversations_clear(struct acp_conversations *conversations)
{
	vec_foreach(conversation, &conversations->open)
		free(conversation->id);
	vec_foreach(call, &conversations->calls)
		call_clear(call);
	vec_clear(&conversations->open);
	vec_clear(&conversations->calls);
}
