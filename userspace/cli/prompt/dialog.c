#include "cli/prompt/dialog.h"

#include <poll.h>

#include "base/escape.h"
#include "base/timestamp.h"
#include "cli/common/answer.h"

#define TICK_USEC 100000
/* The user may be typing to the agent, where the next letter of a word comes sooner than this. */
#define CONFIRM_USEC 300000
/* A key that comes this soon after a request has ended unanswered is kept from the agent. */
#define LINGER_USEC USEC_PER_SEC
#define REPLY_USEC (3 * USEC_PER_SEC)
/* No sequence has such a gap in it. */
#define SEQUENCE_USEC USEC_PER_SEC

static const struct choice rest_choice = { 'r',
					   "this and the next hosts of this process, for 2 min",
					   .scope = SCOPE_SESSION };

static void dialog_hold_keys(struct dialog *dialog, uint64_t usec)
{
	dialog->settles = MAX(dialog->settles, timestamp_monotonic() + usec);
	dialog->chosen = NULL;
}

static void dialog_prolong(struct dialog *dialog)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	dialog->prolonged = timestamp_monotonic();
	client_call(&(struct call){ METHOD_PROLONG, .session = (char *)dialog->session }, NULL,
		    &ignored);
}

static bool dialog_offers_rest(const struct dialog *dialog)
{
	vec_foreach(id, &dialog->prompt.ids)
		if (!request_list_find(dialog->pending, *id) ||
		    !series_continues(dialog->series, request_list_find(dialog->pending, *id)))
			return false;
	return dialog->prompt.ids.count;
}

static uint64_t dialog_activity(const struct dialog *dialog)
{
	return freezer_usage(&dialog->freezer) + relays_traffic(&dialog->relays);
}

static char *dialog_text(const struct dialog *dialog)
{
	struct buf text = { 0 };

	if (dialog->prompt.ids.count)
		buf_addf(&text, "Cordon has paused the session, and needs your answer.\n%s\n",
			 dialog->prompt.text);
	else
		buf_add_str(&text, "The request has ended.\n");
	if (dialog_offers_rest(dialog))
		buf_addf(&text, "[%c] %s\n", rest_choice.key, rest_choice.label);
	buf_add_str(&text, dialog->complaint ?: "");
	return buf_take(&text);
}

void dialog_refresh(struct dialog *dialog)
{
	_cleanup_free_ char *text = dialog_text(dialog);

	if (!dialog->size.row)
		return;
	dialog->activity = dialog_activity(dialog);
	dialog->window = terminal_window(dialog->terminal);
	dialog->chosen = NULL;
	free(TAKE_PTR(dialog->status));
	terminal_show(dialog->terminal, text);
	dialog->probed = dialog->probed ?: timestamp_monotonic();
}

/* Returns whether the prompt has changed. */
static bool dialog_compose(struct dialog *dialog)
{
	struct cell size = dialog->size = dialog->terminal->size;
	struct prompt old = dialog->prompt;
	bool has_changed;

	vec_foreach(id, &old.ids) {
		if (!request_list_find(dialog->pending, *id)) {
			dialog_hold_keys(dialog, PROMPT_VANISHED_USEC);
			dialog->lingers = timestamp_monotonic() + LINGER_USEC;
		}
	}
	prompt_compose(dialog->pending, !dialog->is_one_by_one, size.column,
		       size.row - 1 - (dialog->complaint && size.row > 2), &dialog->prompt);
	has_changed = !streq(old.text ?: "", dialog->prompt.text ?: "");
	prompt_clear(&old);
	return has_changed;
}

static bool dialog_is_live(const struct dialog *dialog)
{
	return dialog->prompt.ids.count && !dialog->probed &&
	       timestamp_monotonic() >= dialog->settles;
}

static void dialog_show_status(struct dialog *dialog)
{
	const struct request *first =
		dialog->prompt.ids.count ?
			request_list_find(dialog->pending, dialog->prompt.ids.at[0]) :
			NULL;
	size_t queued =
		dialog->pending->count - MIN(dialog->pending->count, dialog->prompt.ids.count);
	_cleanup_free_ char *text = dialog_text(dialog), *queue = NULL, *status = NULL;

	if (!first)
		return;
	queue = queued ? xasprintf(", %zu more queued", queued) : NULL;
	status = xasprintf("%u s left (space adds time)%s.%s%s", prompt_seconds_left(first),
			   queue ?: "",
			   dialog->chosen || dialog_is_live(dialog) ? " Your answer: " :
			   dialog->was_ignored			    ? " Key ignored." :
								      "",
			   dialog->chosen ? dialog->chosen->label : "");
	if (streq(dialog->status ?: "", status))
		return;
	terminal_show_status(dialog->terminal, text, status);
	free(dialog->status);
	dialog->status = TAKE_PTR(status);
}

static void dialog_complain(struct dialog *dialog, const struct diag *diag)
{
	_cleanup_free_ char *message = escape_terminal(diag->message);
	_cleanup_free_ char *brief = prompt_shorten(message, 2 * (size_t)dialog->size.column);

	free(dialog->complaint);
	dialog->complaint = xasprintf("Error: %s\n", brief);
}

static void dialog_answer(struct dialog *dialog, enum scope scope)
{
	free(TAKE_PTR(dialog->complaint));
	series_clear(dialog->series);
	vec_foreach(id, &dialog->prompt.ids) {
		const struct answer answer = { *id, scope != SCOPE_NONE, scope, .via = "run" };
		_cleanup_(request_clear) struct request ended = { 0 };
		_cleanup_(diag_clear) struct diag diag = { 0 };
		struct request *request = request_list_find(dialog->pending, *id);
		int r = answer_give(&answer, &ended, &diag);

		if (r < 0 && r != -EALREADY)
			dialog_complain(dialog, &diag);
		if (request && (ended.outcome || r == -EALREADY)) {
			request_clear(request);
			vec_remove(dialog->pending, request - dialog->pending->at);
		}
		if (r == 0 && answer.approve)
			series_note_approval(dialog->series, &ended);
	}
	if (dialog->chosen == &rest_choice)
		series_approve_rest(dialog->series);
	prompt_clear(&dialog->prompt);
	dialog->chosen = NULL;
	dialog->was_ignored = false;
	dialog->lingers = dialog->complaint ? timestamp_monotonic() + REPLY_USEC : 0;
}

/* Where the session would have got a signal for the key, it gets that. Otherwise Ctrl-C says no. */
static bool dialog_take_control_key(struct dialog *dialog, unsigned int key)
{
	bool sends_signals = dialog->terminal->settings.c_lflag & ISIG;

	if (sends_signals && (key == CINTR || key == CSUSP)) {
		dialog->signal = key == CINTR ? SIGINT : SIGTSTP;
		dialog->end = DIALOG_INTERRUPTED;
		return true;
	}
	if (key != CINTR || !dialog_is_live(dialog))
		return false;
	dialog->chosen = NULL;
	dialog_answer(dialog, SCOPE_NONE);
	return true;
}

static void dialog_take_key(struct dialog *dialog, unsigned int key)
{
	bool was_live = dialog_is_live(dialog);
	uint64_t now = timestamp_monotonic();

	if (dialog_take_control_key(dialog, key))
		return;
	dialog_hold_keys(dialog, PROMPT_SETTLE_USEC);
	dialog->chosen = was_live ? prompt_choice(&dialog->prompt, key) : NULL;
	if (was_live && key == (unsigned int)rest_choice.key && dialog_offers_rest(dialog))
		dialog->chosen = &rest_choice;
	dialog->confirms = now + CONFIRM_USEC;
	dialog->is_one_by_one |= was_live && key == PROMPT_KEY_EACH;
	dialog->was_ignored =
		!dialog->chosen && key != ' ' && !(was_live && key == PROMPT_KEY_EACH);
	if (now - dialog->prolonged > USEC_PER_SEC)
		dialog_prolong(dialog);
}

void dialog_read(struct dialog *dialog)
{
	unsigned char bytes[4096];
	ssize_t got = read(dialog->terminal->fd, bytes, sizeof(bytes));
	uint64_t now = timestamp_monotonic();

	if (got == 0 || (got < 0 && errno != EAGAIN))
		dialog->end = DIALOG_INTERRUPTED;
	if (got <= 0)
		return;
	if (now - dialog->heard > SEQUENCE_USEC)
		dialog->keys = (struct keys){ 0 };
	dialog->heard = now;
	for (ssize_t i = 0; i < got && !dialog->end; i++) {
		struct input input = keys_feed(&dialog->keys, bytes[i]);

		/* Many press Enter after the key. */
		if (input.kind == INPUT_KEY && !(dialog->chosen && input.first == '\r')) {
			dialog_take_key(dialog, input.first);
		} else if (terminal_hear(dialog->terminal, input)) {
			dialog->probed = 0;
			dialog_hold_keys(dialog, PROMPT_SETTLE_USEC);
		}
	}
}

/* A script may have launched another session on the terminal since the freeze. */
static bool dialog_is_stale(struct dialog *dialog)
{
	struct winsize window = terminal_window(dialog->terminal);
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	if (dialog->chosen &&
	    freezer_extend(&dialog->freezer, dialog->terminal->device, &ignored) < 0)
		return true;
	return dialog->activity != dialog_activity(dialog) ||
	       memcmp(&window, &dialog->window, sizeof(window)) != 0;
}

/* Only one probe is under way at a time, so that a slow terminal gets to the end of one. */
static void dialog_update(struct dialog *dialog, uint64_t now)
{
	bool is_resized = memcmp(&dialog->size, &dialog->terminal->size, sizeof(dialog->size)) != 0;
	bool is_new = dialog_compose(dialog);

	if (!is_new && !is_resized && !dialog_is_stale(dialog)) {
		if (!dialog->chosen || now < dialog->confirms)
			return;
		dialog_answer(dialog, dialog->chosen->scope);
		is_new = dialog_compose(dialog);
	}
	if (!dialog->pending->count && now >= dialog->lingers)
		return;
	dialog_refresh(dialog);
	if (is_new)
		dialog_prolong(dialog);
}

uint64_t dialog_advance(struct dialog *dialog)
{
	uint64_t now = timestamp_monotonic();

	if (tcgetpgrp(dialog->terminal->fd) != getpgrp())
		dialog->end = DIALOG_INTERRUPTED;
	else if (dialog->probed && now > dialog->probed + REPLY_USEC)
		dialog->end = dialog->size.row ? DIALOG_INTERRUPTED : DIALOG_UNHEARD;
	if (dialog->end)
		return now;
	if (!dialog->probed)
		dialog_update(dialog, now);
	if (!dialog->probed && !dialog->pending->count && now >= dialog->lingers)
		dialog->end = DIALOG_DONE;
	dialog_show_status(dialog);
	return dialog->chosen ? MIN(dialog->confirms, now + TICK_USEC) : now + TICK_USEC;
}

int dialog_open(struct dialog *dialog, struct diag *diag)
{
	int r = freezer_extend(&dialog->freezer, dialog->terminal->device, diag);

	if (r < 0) {
		freezer_stop(&dialog->freezer);
		return r;
	}
	if (dialog->is_piped)
		job_list_relays(&dialog->relays);
	terminal_take(dialog->terminal);
	dialog->probed = timestamp_monotonic();
	return 0;
}

/* The replies to a probe that is under way would otherwise reach the session. */
static void dialog_await_replies(struct dialog *dialog)
{
	struct pollfd input = { dialog->terminal->fd, .events = POLLIN };
	unsigned char byte;

	while (dialog->probed && dialog->end != DIALOG_UNHEARD &&
	       timestamp_monotonic() < dialog->probed + REPLY_USEC &&
	       poll(&input, 1, REPLY_USEC / 1000) > 0 && read(input.fd, &byte, 1) == 1)
		if (terminal_hear(dialog->terminal, keys_feed(&dialog->keys, byte)))
			dialog->probed = 0;
}

bool dialog_close(struct dialog *dialog)
{
	bool needs_drawing;

	dialog_await_replies(dialog);
	needs_drawing = terminal_give_back(dialog->terminal);
	if (dialog->signal)
		killpg(dialog->terminal->foreground, dialog->signal);
	freezer_stop(&dialog->freezer);
	processes_clear(&dialog->relays);
	prompt_clear(&dialog->prompt);
	free(dialog->complaint);
	free(dialog->status);
	return needs_drawing;
}
