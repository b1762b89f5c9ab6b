#include "explain/text.h"

#include <pwd.h>
#include <time.h>

#include "base/buf.h"
#include "base/colour.h"
#include "base/escape.h"
#include "base/shell.h"
#include "base/timestamp.h"

void print_label(int width, const char *label)
{
	struct colour colour = colour_of(label, stdout);
	int padding = width - (int)strlen(label);

	printf("%s%s%s%*s", colour.on, label, colour.off, padding > 0 ? padding : 0, "");
}

void print_field(int width, const char *label, const char *format, ...)
{
	_cleanup_free_ char *text = NULL, *safe = NULL;
	va_list args;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	safe = escape_terminal(text);
	print_label(width, label);
	puts(safe);
}

void print_lines(const struct strv *lines)
{
	vec_foreach(line, lines) {
		_cleanup_free_ char *text = escape_terminal(*line);

		printf("    %s\n", text);
	}
}

void print_json(const json_t *value, FILE *stream)
{
	_cleanup_free_ char *line = json_line(value);

	fputs(line, stream);
}

char *print_member(const json_t *object, const char *key)
{
	const json_t *value = json_object_get(object, key);
	_cleanup_(strv_clear) struct strv words = { 0 };
	_cleanup_free_ char *bytes = NULL;

	if (json_is_integer(value))
		return xasprintf("%" JSON_INTEGER_FORMAT, json_integer_value(value));
	if (json_to_strv(value, &words) == 0)
		return shell_join(words.at, words.count);
	bytes = json_to_bytes(value);
	return escape_terminal(bytes ?: json_string_value(value) ?: "");
}

char *print_session(const json_t *object)
{
	_cleanup_free_ char *id = print_member(object, "session");
	_cleanup_free_ char *name = print_member(object, "name");

	return xasprintf("%s%s%s", id, *name ? "/" : "", name);
}

char *print_user(const json_t *object, const char *key)
{
	const struct passwd *user = getpwuid(json_integer_value(json_object_get(object, key)));

	return user ? escape_terminal(user->pw_name) : print_member(object, key);
}

char *print_time(const json_t *object, const char *key)
{
	char text[TIMESTAMP_LENGTH];
	struct tm fields;
	time_t seconds;
	uint64_t usec;

	if (timestamp_parse(json_member_text(object, key) ?: "", 0, &usec) < 0)
		return print_member(object, key);
	seconds = (time_t)(usec / USEC_PER_SEC);
	strftime(text, sizeof(text), "%F %T", localtime_r(&seconds, &fields));
	return xstrdup(text);
}

char *print_access(const json_t *record)
{
	_cleanup_free_ char *class = print_member(record, "class");
	_cleanup_free_ char *op = print_member(record, "op");
	_cleanup_free_ char *target = print_member(record, "target");
	/* No rule names the class "system", and the operation says more. */
	const char *verb = streq(class, "system") && *op ? op : class;

	return *target && !streq(target, verb) ? xasprintf("%s %s", verb, target) : xstrdup(verb);
}

/* What became of an ask, by the reason of its refusal. */
static const struct {
	const char *reason;
	const char *text;
} ask_endings[] = {
	{ "no-approver", "nobody could be asked" },
	{ "denied", "a person said no" },
	{ "expired", "nobody answered in time" },
	{ "cancelled", "the request was cancelled" },
	{ "held-back", "nobody has approved the change" },
	{ "cannot-wait", "this call cannot wait for the answer" },
	{ "too-many-requests", "too many requests were pending" },
};

char *print_cause(const json_t *record)
{
	_cleanup_free_ char *reason = print_member(record, "reason");
	_cleanup_free_ char *rule = print_member(record, "rule");
	_cleanup_free_ char *source = print_member(record, "source");
	_cleanup_free_ char *why = print_member(record, "why");
	_cleanup_free_ char *layer = print_member(record, "layer");
	_cleanup_free_ char *parent = print_member(record, "layer_session");
	struct buf out = { 0 };

	if (streq(source, "default"))
		buf_add_str(&out, "the default");
	else if (streq(source, "built-in") && streq(rule, reason))
		buf_addf(&out, "%s (built-in)", reason);
	else
		buf_addf(&out, "rule %s (%s)", rule, source);
	if (*parent)
		buf_addf(&out, " of parent session %s", parent);
	else if (streq(layer, "project") || streq(layer, "mode") || streq(layer, "managed"))
		buf_addf(&out, " of the %s layer", layer);
	for (size_t i = 0; i < ARRAY_SIZE(ask_endings); i++)
		if (streq(reason, ask_endings[i].reason))
			buf_addf(&out, " asks, and %s",
				 json_object_get(record, "daemon_down") ?
					 "cordond was not running" :
					 ask_endings[i].text);
	if (*why)
		buf_addf(&out, ": %s", why);
	return buf_take(&out);
}

char *print_tool_call(const json_t *object)
{
	_cleanup_free_ char *one = print_member(object, "tool_use_id");
	_cleanup_free_ char *several = print_member(object, "tool_use_ids");

	if (*several)
		return xasprintf(" [one of the tool calls %s]", several);
	return *one ? xasprintf(" [tool call %s]", one) : xstrdup("");
}

char *print_size(json_int_t bytes)
{
	static const char *const units[] = { "", "K", "M", "G", "T" };
	size_t unit = 0;

	for (; bytes && bytes % 1024 == 0 && unit + 1 < ARRAY_SIZE(units); unit++)
		bytes /= 1024;
	return xasprintf("%lld%s", bytes, units[unit]);
}

char *print_limit(const json_t *record)
{
	json_int_t count = json_integer_value(json_object_get(record, "count"));
	json_int_t value = json_integer_value(json_object_get(record, "value"));
	_cleanup_free_ char *size = print_size(value);

	if (streq(json_member_text(record, "limit") ?: "", "memory"))
		return xasprintf("the memory limit of %s killed a process (reached %lld time%s)",
				 size, count, count == 1 ? "" : "s");
	return xasprintf("the pids limit of %lld refused %lld fork%s", value, count,
			 count == 1 ? "" : "s");
}
