/*
 * watch --json: the protocol for other front ends (docs/reference/requests.md). No line on standard
 * output can provoke another through a script that answers all that it reads: a late answer prints
 * nothing, an "error" has no "id", and a line without one is reported on standard error.
 */
#include "cli/common/answer.h"
#include "cli/common/print.h"
#include "cli/watch/watch.h"
#include "explain/offer.h"

#define LINE_MAX_BYTES 65536

static struct buf line;
static unsigned int line_number;

/* Takes the members over. */
static void print_event(const char *event, json_t *members)
{
	json_t *object = json_pack("{ss}", "event", event);

	json_object_update_missing_new(object, members);
	print_json_new(object, stdout);
}

static void print_raised(const struct request *request)
{
	print_event("request", offer_to_json(request));
}

static void print_ended(const struct request *request)
{
	print_event(request->outcome ? "outcome" : "withdrawn",
		    codec_encode(&request_codec, request));
}

/* The id may be a string or a number. */
static bool parse_id(const json_t *id, uint64_t *ret)
{
	return json_is_string(id) ? answer_read_id(json_string_value(id), ret) :
				    codec_decode(&codec_u64, id, ret) == 0;
}

static int parse_answer(json_t *object, struct answer *ret, struct diag *diag)
{
	static const char *const known[] = { "id", "answer", "scope" };
	const char *word = json_member_text(object, "answer") ?: "", *key;
	const json_t *scope = json_object_get(object, "scope"), *value;
	bool has_id = parse_id(json_object_get(object, "id"), &ret->id);

	if (!has_id)
		ret->id = 0;
	/* A misspelt "scope" must not turn "once" into the wider default. */
	json_object_foreach(object, key, value)
		if (name_index(known, key) < 0)
			return diag_set(
				diag, -EINVAL,
				"an answer has \"id\", \"answer\" and \"scope\", not \"%.40s\"",
				key);
	if (!has_id)
		return diag_set(diag, -EINVAL, "\"id\" must be the id of a request");
	ret->approve = streq(word, "approve");
	if (!ret->approve && !streq(word, "deny"))
		return diag_set(diag, -EINVAL, "\"answer\" must be \"approve\" or \"deny\"");
	if (!ret->approve || !scope || json_is_null(scope))
		return 0;
	ret->scope = answer_read_scope(json_string_value(scope));
	if (ret->scope)
		return 0;
	return diag_set(diag, -EINVAL,
			"\"scope\" must be \"once\", \"session\", \"directory\" or \"always\"");
}

static void complain(struct diag *diag)
{
	if (!diag->file) {
		diag->file = xstrdup("standard input");
		diag->line = line_number;
	}
	diag_print(diag, "error", stderr);
}

static void take_answer(const struct watch *watch, json_t *object)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(request_clear) struct request ended = { 0 };
	struct answer answer = { .via = "watch-json" };
	int r = parse_answer(object, &answer, &diag) ?: answer_give(&answer, &ended, &diag);

	if (r == 0 || r == -EALREADY)
		return;
	complain(&diag);
	if (request_list_find(&watch->pending, answer.id))
		print_event("error",
			    json_pack("{so so so*}", "request",
				      codec_encode(&codec_digits, &answer.id), "message",
				      json_bytes(diag.message), "fix", json_bytes(diag.fix)));
}

static void take_line(const struct watch *watch)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	bool too_long = line.count > LINE_MAX_BYTES;
	bool blank = !line.count || strspn(line.at, " \t\r") == line.count;
	json_auto_t *object = json_loadb(line.at ?: "", line.count, JSON_REJECT_DUPLICATES, NULL);

	line_number++;
	buf_clear(&line);
	if (json_is_object(object) && !too_long) {
		take_answer(watch, object);
	} else if (too_long || !blank) {
		diag_set(&diag, 0, "%s", too_long ? "the line is too long" : "not a JSON object");
		diag_fix(&diag, 0,
			 "write one a line, such as {\"id\": \"7\", \"answer\": \"deny\"}");
		complain(&diag);
	}
}

static int read_answers(struct watch *watch, bool readable, struct diag *diag)
{
	char block[4096];
	ssize_t got;
	int r;

	if (!readable)
		return 0;
	got = read(watch->input, block, sizeof(block));
	if (got < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	r = got > 0 ? watch_unless_absent(watch_check_terminal(watch->input, diag)) : 0;
	if (r < 0)
		return r;
	if (got <= 0) {
		take_line(watch);
		watch->input = -1;
	}
	for (ssize_t i = 0; i < got; i++) {
		if (block[i] == '\n')
			take_line(watch);
		else if (line.count <= LINE_MAX_BYTES)
			buf_add_char(&line, block[i]);
	}
	return 0;
}

static int start(struct watch *watch, struct diag *diag)
{
	/* In the background, a read of the terminal fails instead of stopping an approver. */
	signal(SIGTTIN, SIG_IGN);
	watch->input = STDIN_FILENO;
	return 0;
}

const struct watch_front watch_json = {
	.start = start,
	.raised = print_raised,
	.ended = print_ended,
	.step = read_answers,
};
