/* cordon log: prints the audit log. */
#include "base/timestamp.h"
#include "cli/common/print.h"
#include "client/client.h"
#include "explain/record.h"
#include "explain/text.h"
#include "usage/usage.h"

#define RECONNECT_USEC 250000
#define SESSION_KEY ",\"session\":\""

static struct {
	const char *session;
	uint64_t since;
	bool follow;
	bool json;
} given;

/* The daemon also selects the sessions that have the id as their name. */
static bool is_of_session(const char *text, size_t length, const char *id)
{
	const char *first = memmem(text, length, id, strlen(id));
	json_auto_t *stored = NULL;

	/* A session's id comes before all that is nested, which spares most lines the parser. */
	if (first && first - text > (ptrdiff_t)strlen(SESSION_KEY) &&
	    startswith(first - strlen(SESSION_KEY), SESSION_KEY) && first[strlen(id)] == '"' &&
	    !memchr(text + 1, '{', first - text))
		return true;
	stored = json_loadb(text, length, 0, NULL);
	return streq(json_member_text(stored, "session") ?: "", id);
}

static void print_text(const char *line, size_t length)
{
	json_auto_t *stored = json_loadb(line, length, 0, NULL);
	_cleanup_(record_clear) struct record record;
	_cleanup_free_ char *time = NULL, *text = NULL;

	record_from_json(stored, &record);
	time = time_text(record.time);
	text = record_text(&record);
	printf("%s %s\n", time, text);
}

/* If id is not NULL, only the records of that session are printed. */
static void print_record(const char *text, size_t length, void *id)
{
	if (id && !is_of_session(text, length, id))
		return;
	if (given.json) {
		fwrite_unlocked(text, 1, length, stdout);
		putchar_unlocked('\n');
	} else {
		print_text(text, length);
	}
}

static int print_records(char *id, struct log_call *selection, struct diag *diag)
{
	int r = client_read_stored(id, selection, print_record, id, diag);

	if (given.follow)
		fflush(stdout);
	return r;
}

/* A name means the newest session that had it, but an id beats any name. */
static void consider_session(const struct record *record, void *context)
{
	char **id = context;

	if (*id && streq(*id, given.session))
		return;
	free(*id);
	*id = xstrdup(record->session.self.id);
}

static int find_session(char **id, struct diag *diag)
{
	int r = client_read_log(given.session, &(struct log_call){ .event = RECORD_SESSION_START },
				consider_session, id, diag);

	/* Rotation may have taken the start of a long session. */
	if (r == 0 && !*id)
		r = client_read_log(given.session, &(struct log_call){ 0 }, consider_session, id,
				    diag);
	if (r < 0 || *id)
		return r;
	diag_set(diag, -ESRCH, "no session '%s' is in the log that you may read", given.session);
	return diag_fix(diag, -ESRCH, "'cordon log' shows the ids and names");
}

/* Returns only on an error that a restart of the daemon does not explain. */
static int follow(char *id, struct log_call *selection, struct diag *diag)
{
	bool connected = true;

	while (!ferror(stdout)) {
		int r;

		/* After a gap, a call that returns at once shows that the daemon is back. */
		selection->wait = connected;
		r = print_records(id, selection, diag);
		if (r == -ENOTCONN) {
			if (connected)
				print_diag("warning", NULL,
					   "cordond has gone; waiting for it to return");
			usleep(RECONNECT_USEC);
		} else if (r < 0 && r != -ETIMEDOUT) {
			return r;
		}
		connected = r != -ENOTCONN;
	}
	return 0;
}

static int take_session(const char *name, const char *value)
{
	given.session = value;
	return *value ? 0 : usage_error("--session needs a value");
}

static int take_since(const char *name, const char *value)
{
	if (timestamp_parse(value, timestamp_now(), &given.since) == 0)
		return 0;
	return usage_error("--since takes a span such as 10m "
			   "or a time such as 2026-01-31T12:00, not '%s'",
			   value);
}

static int log_run(const struct invocation *invocation)
{
	static char output[65536];
	struct diag *diag = invocation->diag;
	struct log_call selection = { .since = given.since };
	_cleanup_free_ char *id = NULL;
	int r;

	given.json = invocation->json;
	if (!isatty(STDOUT_FILENO))
		setvbuf(stdout, output, _IOFBF, sizeof(output));
	r = given.session ? find_session(&id, diag) : 0;
	r = r ?: print_records(id, &selection, diag);
	if (r == 0 && given.follow)
		r = follow(id, &selection, diag);
	return r;
}

static const struct command_option log_options[] = {
	{ "follow", 'f', .help = "Go on printing records as they are written",
	  .flag = &given.follow },
	{ "session", 0, "SESSION",
	  "Only this session, running or ended. A name means the newest session that had it",
	  .take = take_session },
	{ "since", 0, "TIME",
	  "Only from TIME on: a span such as 30s, 10m, 2h, 1d or 1w, or 2026-01-31, "
	  "2026-01-31T12:00 (local) or 2026-01-31T12:00:00Z",
	  .take = take_since },
	{ 0 },
};

const struct command_spec command_log = {
	.name = "log",
	.summary = "Print the audit log",
	.about =
		"Prints your audit records, oldest first: everyone's for root, and inside a session only\n"
		"those of that session and the ones nested in it.\n",
	.options = log_options,
	.json = "Print one object a record",
	.run = log_run,
};
