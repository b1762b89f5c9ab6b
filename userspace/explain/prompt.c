#include "explain/prompt.h"

#include "base/buf.h"
#include "base/escape.h"
#include "base/timestamp.h"
#include "explain/meant.h"
#include "explain/offer.h"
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
	{ 'o', "once", "Allow once", SCOPE_ONCE },
	{ 's', "session", "Allow for session", SCOPE_SESSION },
	/* Some desktops show only three buttons. */
	{ 'n', "no", "Deny", SCOPE_NONE },
	{ 'd', "directory", "Allow directory", SCOPE_DIRECTORY },
	{ 'a', "always", "Always allow", SCOPE_ALWAYS },
};

bool prompt_offers(const struct request *request, const struct choice *choice)
{
	return !choice->scope || offer_is_safe(request, choice->scope);
}

unsigned int prompt_seconds_left(const struct request *request)
{
	uint64_t now = timestamp_now();

	return howmany(request->expires - MIN(now, request->expires), USEC_PER_SEC);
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

static char *word_session(const struct request *request)
{
	_cleanup_free_ char *own = session_text(&request->session.self);
	struct buf text = { 0 };

	buf_add_str(&text, own);
	for (size_t i = request->session.parents.count; i-- > 0;) {
		_cleanup_free_ char *parent = session_text(&request->session.parents.at[i]);

		buf_addf(&text, ", inside %s", parent);
	}
	return buf_take(&text);
}

static char *word_workspace(const struct request *request)
{
	return escape_terminal(request->workspace);
}

static char *word_program(const struct request *request)
{
	_cleanup_free_ char *program = escape_terminal(request->caller.program);

	/* The relay sees a connection, and no process. */
	if (request_is_relayed(request))
		return xstrdup("");
	return xasprintf("%s (pid %d)", program, request->caller.pid);
}

static char *word_arguments(const struct request *request)
{
	return words_text(&request->arguments);
}

static char *word_cause(const struct request *request)
{
	return cause_text(&request->cause, NULL);
}

static char *word_directory(const struct request *request)
{
	_cleanup_free_ char *directory = offer_directory(request), *shown = NULL;

	if (!directory || !offer_is_safe(request, SCOPE_DIRECTORY))
		return xstrdup("");
	shown = escape_terminal(directory);
	return xasprintf("%s/", shown);
}

static char *word_access(const struct request *request)
{
	const struct access *access = &request->access;
	const char *class = access_class_names[access->class],
		   *operation = operation_names[access->operation];
	_cleanup_(buf_clear) struct buf text = { 0 };

	if (request_is_change(request))
		return xstrdup("");
	if (request_is_relayed(request))
		return xstrdup("an HTTP request with a credential");
	buf_add_str(&text, class);
	if (!streq(operation, class))
		buf_addf(&text, " (%s)", operation);
	if (access->address)
		buf_addf(&text, ", at %s", access->address);
	if (!request->held)
		buf_add_str(&text, "; the call has failed, and an approval lets a retry pass");
	return escape_terminal(text.at);
}

static char *word_grants(const struct request *request)
{
	struct buf text = { 0 };

	if (request_is_for_role(request))
		return xstrdup("all that the agent has, with its login, to this one process");
	if (request_is_undo(request))
		return xstrdup("no undo for this file; 'session' covers all that cannot be kept");
	if (request_is_relayed(request)) {
		_cleanup_free_ char *name = escape_terminal(request->access.credential ?: "");

		return xasprintf(
			"the use of %s; 'session' covers this method and path, with any query and body",
			name);
	}
	vec_foreach(class, &request->grants)
		buf_addf(&text, "%s%s", text.count ? " and " : "", class_names[*class]);
	if (request->access.directory)
		buf_add_str(&text, " of a directory, and all below it");
	if (request->access.class == CLASS_COMMAND && offer_includes(request, SCOPE_ALWAYS))
		buf_add_str(&text, "; 'always' also allows further arguments");
	return buf_take(&text);
}

/* The cause of a loss is left out. It is the target, and could push the rest out of sight. */
static char *word_loss(const struct request *request)
{
	_cleanup_(strv_clear) struct strv lost = { 0 };

	if (offer_runs_outside(request))
		return xstrdup(MEANT_RUNS_OUTSIDE);
	offer_list_losses(request, &lost);
	return lost.count ? xasprintf("this%s", strrchr(lost.at[0], ':') + 1) : xstrdup("");
}

static const struct field {
	const char *label;
	char *(*word)(const struct request *request);
	size_t rows;
	bool is_shared; /* It is the same for all requests of a burst. */
} fields[] = {
	{ "Session", word_session, 2, true },  { "Workspace", word_workspace, 1, true },
	{ "Program", word_program, 2, false }, { "Arguments", word_arguments, 2, false },
	{ "Asked by", word_cause, 3, true },   { "Directory", word_directory, 3, false },
	{ "Access", word_access, 2, false },   { "Grants", word_grants, 3, true },
	{ "Warning", word_loss, 6, true },
};

/* Indents all lines but the first, so that no text can pose as a label. Returns the rows used. */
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

/* Shows only whole lines of the change, and says how many are left out. */
static void add_change(struct buf *out, const struct request *request, size_t columns, size_t rows)
{
	const struct strv lines = request->change;
	size_t shown = 0;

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

/* Returns the rows used. For a burst, it leaves out the fields that tell its requests apart. */
static size_t add_fields(struct buf *out, const struct request *request, bool is_burst,
			 size_t width)
{
	size_t used = 0;

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		_cleanup_free_ char *whole = fields[i].word(request);
		/* A wide character can leave a row's last column empty. */
		_cleanup_free_ char *value = prompt_shorten(whole, (width - 1) * fields[i].rows);

		if (!is_burst || fields[i].is_shared)
			used += add_field(out, fields[i].label, value, width);
	}
	return used;
}

static void add_single(struct buf *out, const struct request *request, size_t width, size_t rows)
{
	_cleanup_free_ char *target = escape_terminal(request->access.target), *shown = NULL;
	size_t used = FRAME_ROWS;

	buf_addf(out, "\nRequest %" PRIu64 "\n", request->id);
	used += add_fields(out, request, false, width);
	shown = prompt_shorten(target, (width - 1) * (MAX(rows, used + TARGET_MIN_ROWS) - used));
	used += add_field(out, "Target", shown, width);
	if (!streq(shown, target))
		buf_add_str(out, "The target is cut short. 'cordon requests' prints all of it.\n");
	add_change(out, request, width, MAX(rows, used + 1) - used);
}

static bool words_agree(char *(*word)(const struct request *), const struct request *one,
			const struct request *other)
{
	_cleanup_free_ char *first = word(one), *second = word(other);

	return streq(first ?: "", second ?: "");
}

bool prompt_joins(const struct request *request, const struct request *first)
{
	_cleanup_free_ char *warning = word_loss(request);

	/* A burst shows neither the process nor its arguments, on which a role depends. */
	if (*warning || request->access.class == CLASS_COMMAND || request_is_change(request) ||
	    request_is_for_role(request) || request->access.class != first->access.class ||
	    request->held != first->held || !streq(request->caller.program, first->caller.program))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(fields); i++)
		if (fields[i].is_shared && !words_agree(fields[i].word, request, first))
			return false;
	return true;
}

struct burst VEC_OF(const struct request *);

/* The length of the directory that holds all of the targets, with its slash. */
static size_t burst_directory_length(const struct burst *burst)
{
	const char *first = burst->at[0]->access.target;
	size_t length = *first == '/' ? strlen(first) : 0;

	vec_foreach(request, burst)
		while (length &&
		       (first[length - 1] != '/' || strlen((*request)->access.target) <= length ||
			strncmp((*request)->access.target, first, length) != 0))
			length--;
	return length;
}

/* Each target is a word as for a shell, so that none can pose as two. Returns the rows used. */
static size_t add_targets(struct buf *out, const struct burst *burst, size_t width)
{
	size_t length = burst_directory_length(burst), used = 0;
	_cleanup_free_ char *directory = xstrndup(burst->at[0]->access.target, length);
	_cleanup_free_ char *shown = escape_terminal(directory);
	_cleanup_(buf_clear) struct buf line = { 0 };
	const char *label = "Targets";

	used += add_field(out, "In", shown, width);
	vec_foreach(request, burst) {
		_cleanup_free_ char *quoted = escape_shell((*request)->access.target + length);
		_cleanup_free_ char *word = escape_terminal(quoted);
		_cleanup_free_ char *longer = xasprintf("%s  %s", line.at ?: "", word);

		if (line.count && longer[fitting(longer, width)]) {
			used += add_field(out, label, line.at, width);
			buf_clear(&line);
			label = "";
		}
		buf_addf(&line, "%s%s", line.count ? "  " : "", word);
	}
	return used + add_field(out, label, line.at ?: "", width);
}

/* Returns whether all of it fits. */
static bool add_burst(struct buf *out, const struct burst *burst, size_t width, size_t rows)
{
	const struct request *first = burst->at[0];
	_cleanup_free_ char *program = escape_terminal(first->caller.program);
	_cleanup_free_ char *directory = word_directory(first);
	size_t used = FRAME_ROWS;

	buf_addf(out, "\n%zu requests\n", burst->count);
	used += add_fields(out, first, true, width);
	used += add_field(out, "Program", program, width);
	vec_foreach(request, burst)
		if (!words_agree(word_directory, *request, first))
			*directory = '\0';
	used += add_field(out, "Directory", directory, width);
	return used + add_targets(out, burst, width) <= rows;
}

/* The longest run that fits is sought by halves. */
static void burst_fit(struct burst *burst, size_t width, size_t rows)
{
	size_t fits = 1, limit = burst->count;

	while (fits < limit) {
		_cleanup_(buf_clear) struct buf trial = { 0 };

		burst->count = (fits + limit + 1) / 2;
		if (add_burst(&trial, burst, width, rows))
			fits = burst->count;
		else
			limit = burst->count - 1;
	}
	burst->count = fits;
}

static bool burst_offers(const struct burst *burst, const struct choice *choice)
{
	vec_foreach(request, burst)
		if (!prompt_offers(*request, choice) ||
		    (choice->scope == SCOPE_DIRECTORY &&
		     !words_agree(word_directory, *request, burst->at[0])))
			return false;
	return true;
}

void prompt_compose(const struct request_list *pending, bool joins, size_t columns, size_t rows,
		    struct prompt *ret)
{
	size_t width = MAX(columns, LABEL_COLUMNS + MIN_VALUE_COLUMNS + 1) - LABEL_COLUMNS - 1;
	struct burst burst = { 0 };
	struct buf out = { 0 };

	*ret = (struct prompt){ 0 };
	if (!pending->count)
		return;
	vec_push(&burst, pending->at);
	joins = joins && pending->count > 1 && prompt_joins(pending->at, pending->at);
	for (size_t i = 1; joins && i < pending->count; i++)
		if (prompt_joins(&pending->at[i], pending->at))
			vec_push(&burst, &pending->at[i]);
	burst_fit(&burst, width, rows);
	if (burst.count > 1)
		add_burst(&out, &burst, width, rows);
	else
		add_single(&out, pending->at, width, rows);

	for (size_t i = 0; i < PROMPT_CHOICES; i++) {
		ret->offers[i] = burst_offers(&burst, &prompt_choices[i]);
		if (ret->offers[i])
			buf_addf(&out, "[%c] %s  ", prompt_choices[i].key, prompt_choices[i].label);
	}
	if (burst.count > 1)
		buf_addf(&out, "[%c] each by itself  ", PROMPT_KEY_EACH);
	vec_foreach(request, &burst)
		vec_push(&ret->ids, (*request)->id);
	ret->text = buf_take(&out);
	vec_clear(&burst);
}

void prompt_clear(struct prompt *prompt)
{
	free(prompt->text);
	vec_clear(&prompt->ids);
	*prompt = (struct prompt){ 0 };
}

const struct choice *prompt_choice(const struct prompt *prompt, unsigned int key)
{
	for (size_t i = 0; i < PROMPT_CHOICES; i++)
		if (key == (unsigned int)prompt_choices[i].key && prompt->offers[i])
			return &prompt_choices[i];
	return NULL;
}

void prompt_split(const char *text, size_t columns, struct strv *out)
{
	while (*text) {
		size_t length = fitting(text, MAX(columns, 2));

		length = MIN(length, strcspn(text, "\n"));
		vec_push(out, xstrndup(text, length));
		text += length + (text[length] == '\n');
	}
}

char *prompt_for_notification(const struct request *request)
{
	_cleanup_free_ char *target = escape_terminal(request->access.target);
	_cleanup_free_ char *shown = prompt_shorten(target, (size_t)3 * NOTIFICATION_COLUMNS);
	_cleanup_free_ char *expires = time_text(request->expires);
	struct buf out = { 0 };

	buf_add_str(&out, shown);
	if (request_is_change(request))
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
