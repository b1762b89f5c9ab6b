#include "explain/prompt.h"

#include <sys/param.h>

#include "base/buf.h"
#include "base/escape.h"
#include "base/timestamp.h"
#include "cli/common/answer.h"
#include "explain/meant.h"
#include "explain/text.h"

#define LABEL_COLUMNS 13
#define MIN_VALUE_COLUMNS 16
#define NOTIFICATION_COLUMNS 100
#define NOTIFICATION_CHANGE_ROWS 6
#define TARGET_MIN_ROWS 3
/* The blank line and the title above the fields, and the hint, the keys and the clock below. */
#define FRAME_ROWS 5
#define CUT "[...]"

const struct choice prompt_choices[PROMPT_CHOICES] = {
	{ 'o', "once", "Allow once", "once" },
	{ 's', "session", "Allow for session", "session" },
	/* Some desktops show only three buttons. */
	{ 'n', "no", "Deny", NULL },
	{ 'd', "directory", "Allow directory", "directory" },
	{ 'a', "always", "Always allow", "always" },
};

bool prompt_offers(const json_t *request, const struct choice *choice)
{
	return !choice->scope || answer_is_safe_to_offer(request, choice->scope);
}

unsigned int prompt_seconds_left(const json_t *request)
{
	uint64_t now = timestamp_now(), expires;

	if (timestamp_parse(json_member_text(request, "expires") ?: "", now, &expires) < 0 ||
	    expires < now)
		return 0;
	return (expires - now + USEC_PER_SEC - 1) / USEC_PER_SEC;
}

static bool continues_character(char byte)
{
	return (byte & 0xc0) == 0x80;
}

/* Terminals disagree on widths outside ASCII, so this takes the most that any uses. */
static size_t byte_columns(char byte)
{
	return continues_character(byte) ? 0 : byte & 0x80 ? 2 : 1;
}

/* How many bytes of the text fit. */
static size_t fitting(const char *text, size_t columns)
{
	size_t length = 0;

	while (text[length] && byte_columns(text[length]) <= columns)
		columns -= byte_columns(text[length++]);
	return length;
}

char *prompt_shorten(const char *text, size_t columns)
{
	size_t half = (MAX(columns, strlen(CUT)) - strlen(CUT)) / 2;
	const char *tail = text + strlen(text);

	if (!text[fitting(text, columns)])
		return xstrdup(text);
	for (size_t left = half; byte_columns(tail[-1]) <= left;)
		left -= byte_columns(*--tail);
	while (continues_character(*tail))
		tail++;
	return xasprintf("%.*s" CUT "%s", (int)fitting(text, half), text, tail);
}

static char *word_lineage(const json_t *request)
{
	const json_t *parents = json_object_get(request, "parents");
	_cleanup_free_ char *own = print_session(request);
	struct buf text = { 0 };

	buf_add_str(&text, own);
	for (size_t i = json_array_size(parents); i-- > 0;) {
		_cleanup_free_ char *parent = print_session(json_array_get(parents, i));

		buf_addf(&text, ", inside %s", parent);
	}
	return buf_take(&text);
}

static char *word_program(const json_t *request)
{
	_cleanup_free_ char *exe = print_member(request, "exe");
	_cleanup_free_ char *pid = print_member(request, "pid");

	return xasprintf("%s (pid %s)", exe, pid);
}

static char *word_arguments(const json_t *request)
{
	return print_member(request, "arguments");
}

static char *word_directory(const json_t *request)
{
	_cleanup_free_ char *directory = answer_directory(request), *shown = NULL;

	if (!directory || !answer_is_safe_to_offer(request, "directory"))
		return xstrdup("");
	shown = escape_terminal(directory);
	return xasprintf("%s/", shown);
}

static char *word_workspace(const json_t *request)
{
	return print_member(request, "workspace");
}

static char *word_access(const json_t *request)
{
	_cleanup_free_ char *class = print_member(request, "class");
	_cleanup_free_ char *op = print_member(request, "op");
	_cleanup_free_ char *address = print_member(request, "address");
	struct buf text = { 0 };

	if (json_object_get(request, "change"))
		return xstrdup("");
	buf_add_str(&text, class);
	if (*op && !streq(op, class))
		buf_addf(&text, " (%s)", op);
	if (*address)
		buf_addf(&text, ", at %s", address);
	if (json_is_false(json_object_get(request, "held")))
		buf_add_str(&text, "; the call has failed, and an approval lets a retry pass");
	return buf_take(&text);
}

static char *word_grants(const json_t *request)
{
	_cleanup_(strv_clear) struct strv classes = { 0 };
	_cleanup_(buf_clear) struct buf text = { 0 };

	json_to_strv(json_object_get(request, "grants"), &classes);
	vec_foreach(class, &classes)
		buf_addf(&text, "%s%s", text.count ? " and " : "", *class);
	if (json_is_true(json_object_get(request, "directory")))
		buf_add_str(&text, " of a directory, and all below it");
	if (strv_contains(&classes, "command") && answer_offers(request, "always"))
		buf_add_str(&text, "; 'always' also allows further arguments");
	return escape_terminal(text.at ?: "");
}

/* Without the cause, which is the target, and could push the rest out of sight. */
static char *word_loss(const json_t *request)
{
	json_auto_t *lost = answer_loses(request);
	const char *loss = json_string_value(json_array_get(lost, 0));

	if (answer_runs_outside(request))
		return xstrdup(MEANT_RUNS_OUTSIDE);
	return loss ? xasprintf("this%s", strrchr(loss, ':') + 1) : xstrdup("");
}

static const struct field {
	const char *label;
	char *(*word)(const json_t *request);
	size_t rows;
} fields[] = {
	{ "Session", word_lineage, 2 }, { "Workspace", word_workspace, 1 },
	{ "Program", word_program, 2 }, { "Arguments", word_arguments, 2 },
	{ "Asked by", print_cause, 3 }, { "Directory", word_directory, 3 },
	{ "Access", word_access, 2 },	{ "Grants", word_grants, 3 },
	{ "Warning", word_loss, 6 },
};

/* Lines after the first are indented, so that no text can pose as a label. Returns the rows used.
 */
static size_t add_field(struct buf *out, const char *label, const char *value, size_t columns)
{
	size_t rows = 0;

	for (; *value; rows++) {
		size_t length = fitting(value, columns);

		buf_addf(out, "  %-*s%.*s\n", LABEL_COLUMNS - 2, rows ? "" : label, (int)length,
			 value);
		value += length;
	}
	return rows;
}

static size_t text_rows(const char *text, size_t columns)
{
	size_t rows = 0;

	for (; *text; rows++)
		text += fitting(text, columns);
	return rows;
}

/* Only whole lines are shown, and it says so if some are left out. */
static void add_change(struct buf *out, const json_t *request, size_t columns, size_t rows)
{
	_cleanup_(strv_clear) struct strv lines = { 0 };
	size_t shown = 0;

	json_to_strv(json_object_get(request, "change"), &lines);
	for (; shown < lines.count; shown++) {
		_cleanup_free_ char *line = escape_terminal(lines.at[shown]);

		if (text_rows(line, columns) + (shown + 1 < lines.count) > rows)
			break;
		rows -= add_field(out, shown ? "" : "Wants to", line, columns);
	}
	if (shown < lines.count)
		buf_addf(out,
			 "%zu lines of the change do not fit. 'cordon requests' prints them.\n",
			 lines.count - shown);
}

char *prompt_for_terminal(const json_t *request, size_t columns, size_t rows)
{
	size_t width = MAX(columns, LABEL_COLUMNS + MIN_VALUE_COLUMNS + 1) - LABEL_COLUMNS - 1;
	_cleanup_free_ char *id = print_member(request, "id");
	_cleanup_free_ char *target = print_member(request, "target"), *shown = NULL;
	size_t used = FRAME_ROWS;
	struct buf out = { 0 };

	buf_addf(&out, "\nRequest %s\n", id);
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		_cleanup_free_ char *whole = fields[i].word(request);
		/* A wide character can leave a row's last column empty. */
		_cleanup_free_ char *value = prompt_shorten(whole, (width - 1) * fields[i].rows);

		used += add_field(&out, fields[i].label, value, width);
	}
	shown = prompt_shorten(target, (width - 1) * (MAX(rows, used + TARGET_MIN_ROWS) - used));
	used += add_field(&out, "Target", shown, width);
	if (!streq(shown, target))
		buf_add_str(&out, "The target is cut short. 'cordon requests' prints all of it.\n");
	add_change(&out, request, width, MAX(rows, used + 1) - used);

	for (size_t i = 0; i < PROMPT_CHOICES; i++)
		if (prompt_offers(request, &prompt_choices[i]))
			buf_addf(&out, "[%c] %s  ", prompt_choices[i].key, prompt_choices[i].label);
	buf_add_str(&out, "[q] quit\n");
	return buf_take(&out);
}

char *prompt_for_notification(const json_t *request)
{
	_cleanup_free_ char *target = print_member(request, "target");
	_cleanup_free_ char *shown = prompt_shorten(target, (size_t)3 * NOTIFICATION_COLUMNS);
	_cleanup_free_ char *expires = print_time(request, "expires");
	struct buf out = { 0 };

	buf_add_str(&out, shown);
	if (json_object_get(request, "change"))
		buf_add_char(&out, '\n');
	add_change(&out, request, NOTIFICATION_COLUMNS, NOTIFICATION_CHANGE_ROWS);
	for (size_t i = ARRAY_SIZE(fields); i-- > 0;) {
		_cleanup_free_ char *whole = fields[i].word(request);
		_cleanup_free_ char *value = prompt_shorten(whole, NOTIFICATION_COLUMNS);

		if (*value)
			buf_addf(&out, "\n%s: %s", fields[i].label, value);
	}
	buf_addf(&out, "\nExpires: %s", expires);
	return buf_take(&out);
}
