#include "explain/text.h"

#include <pwd.h>

#include "base/buf.h"
#include "base/escape.h"
#include "base/shell.h"
#include "base/timestamp.h"

char *words_text(const struct strv *words)
{
	return shell_join(words->at, words->count);
}

/* Takes a text over. */
static char *escaped(char *text)
{
	_cleanup_free_ char *raw = text;

	return escape_terminal(raw);
}

char *session_text(const struct session_name *session)
{
	return escaped(
		xasprintf("%s%s%s", session->id, session->name ? "/" : "", session->name ?: ""));
}

char *user_text(uid_t uid)
{
	const struct passwd *user = getpwuid(uid);

	return user ? escape_terminal(user->pw_name) : xasprintf("%u", uid);
}

char *time_text(uint64_t time)
{
	time_t seconds = (time_t)(time / USEC_PER_SEC);
	char text[TIMESTAMP_LENGTH] = "";
	struct tm fields;

	if (time)
		strftime(text, sizeof(text), "%F %T", localtime_r(&seconds, &fields));
	return xstrdup(text);
}

char *size_text(uint64_t bytes)
{
	static const char *const units[] = { "", "K", "M", "G", "T" };
	size_t unit = 0;

	for (; bytes && bytes % 1024 == 0 && unit + 1 < ARRAY_SIZE(units); unit++)
		bytes /= 1024;
	return xasprintf("%" PRIu64 "%s", bytes, units[unit]);
}

char *access_text(const struct access *access)
{
	/* No rule names the class "system", and the operation says more. */
	const char *verb = access->class == CLASS_SYSTEM ? operation_names[access->operation] :
							   access_class_names[access->class];

	if (access->credential)
		return escaped(xasprintf("%s with %s", access->target, access->credential));
	return *access->target && !streq(access->target, verb) ?
		       escaped(xasprintf("%s %s", verb, access->target)) :
		       xstrdup(verb);
}

char *grant_text(const struct grant *grant)
{
	return access_text(&(struct access){ grant->class, .target = grant->target });
}

char *cause_text(const struct cause *cause, const struct access_record *refusal)
{
	static const char *const ask_endings[REASON_COUNT] = {
		[REASON_NO_APPROVER] = "nobody could be asked",
		[REASON_DENIED] = "a person said no",
		[REASON_EXPIRED] = "nobody answered in time",
		[REASON_CANCELLED] = "the request was cancelled",
		[REASON_HELD_BACK] = "nobody has approved the change",
		[REASON_CANNOT_WAIT] = "this call cannot wait for the answer",
		[REASON_TOO_MANY_REQUESTS] = "too many requests were pending",
	};
	struct buf out = { 0 };

	if (streq(cause->source, "default"))
		buf_add_str(&out, "the default");
	else if (refusal && streq(cause->source, "built-in") &&
		 streq(cause->rule, reason_names[refusal->reason]))
		buf_addf(&out, "%s (built-in)", cause->rule);
	else
		buf_addf(&out, "rule %s (%s)", cause->rule, cause->source);

	if (cause->layer_session)
		buf_addf(&out, " of parent session %s", cause->layer_session);
	else if (cause->layer == CAUSE_PROJECT || cause->layer == CAUSE_MODE ||
		 cause->layer == CAUSE_MANAGED)
		buf_addf(&out, " of the %s layer", cause_layer_names[cause->layer]);
	if (refusal && ask_endings[refusal->reason])
		buf_addf(&out, " asks, and %s",
			 refusal->daemon_down ? "cordond was not running" :
						ask_endings[refusal->reason]);
	if (cause->why && *cause->why)
		buf_addf(&out, ": %s", cause->why);
	return escaped(buf_take(&out));
}

char *tool_label_text(const struct tool_label *label)
{
	_cleanup_free_ char *several = words_text(&label->ids);

	if (label->ids.count)
		return xasprintf(" [one of the tool calls %s]", several);
	return label->id ? escaped(xasprintf(" [tool call %s]", label->id)) : xstrdup("");
}

char *limit_text(const struct record *record)
{
	_cleanup_free_ char *size = size_text(record->limit.value);
	const char *plural = record->count == 1 ? "" : "s";

	if (record->limit.kind == LIMIT_MEMORY)
		return xasprintf("the memory limit of %s killed a process (reached %" PRIu64
				 " time%s)",
				 size, record->count, plural);
	return xasprintf("the pids limit of %" PRIu64 " refused %" PRIu64 " fork%s",
			 record->limit.value, record->count, plural);
}

char *request_end_text(const struct request *request)
{
	static const char *const scopes[SCOPE_COUNT] = { "", " once", " for the session",
							 " for the directory", " always" };
	static const char *const endings[ENDING_COUNT] = {
		[ENDING_GRANT] = "a grant allows it",
		[ENDING_TIMEOUT] = "nobody answered in time",
		[ENDING_CALLER_GONE] = "the caller has gone",
		[ENDING_INTERRUPTED] = "the caller was interrupted",
		[ENDING_NO_APPROVER] = "the last watch closed",
		[ENDING_POLICY] = "the policy now denies it",
		[ENDING_SESSION_END] = "the session ended",
		[ENDING_RESTART] = "cordond was restarted",
	};
	const char *outcome = outcome_names[request->outcome], *via = request->by.via;

	if (endings[request->ending])
		return xasprintf("%s, as %s", outcome, endings[request->ending]);
	return escaped(xasprintf("%s%s%s%s", outcome, scopes[request->scope],
				 via ? ", through " : "", via ?: ""));
}
