/* watch in a terminal: one prompt at a time, and a last line that is redrawn with the clock. */
#include <sys/ioctl.h>
#include <termios.h>

#include "base/timestamp.h"
#include "cli/common/answer.h"
#include "cli/watch/watch.h"
#include "explain/prompt.h"
#include "explain/text.h"

#define TICK_USEC 250000
#define NEWS_MAX 8
#define ERASE_LINE "\r\033[K"

static struct {
	struct termios saved;
	volatile sig_atomic_t changed;

	struct prompt prompt; /* It has no text unless it is on the screen. */
	bool is_one_by_one;
	enum {
		KEYS_HELD,
		KEYS_IGNORED,
		KEYS_LIVE,
		KEYS_ANSWERED
	} keys;
	uint64_t settles; /* Keys count from this monotonic time on. */
	char *status;	  /* The last line, while it is drawn. */

	/* Outcomes are held back while a prompt shows, or they would scroll it away. */
	struct strv news;
	size_t news_dropped;
} screen;

static struct winsize screen_size(void)
{
	struct winsize size = { 0 };

	ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
	return (struct winsize){ .ws_row = size.ws_row ?: 24, .ws_col = size.ws_col ?: 80 };
}

static void hold_keys(uint64_t usec)
{
	screen.settles = MAX(screen.settles, timestamp_monotonic() + usec);
}

/* A user who is reading a prompt should not run out of time. */
static void prolong(void)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	client_call(&(struct call){ .method = METHOD_PROLONG }, NULL, &ignored);
}

static void erase_status(void)
{
	if (screen.status)
		fputs(ERASE_LINE, stdout);
	free(TAKE_PTR(screen.status));
}

static void draw_status(const struct watch *watch)
{
	static const char *const hints[KEYS_ANSWERED + 1] = {
		[KEYS_IGNORED] = " Key ignored.", [KEYS_LIVE] = " Your answer: "
	};
	size_t queued = watch->pending.count - screen.prompt.ids.count;
	_cleanup_free_ char *queue = queued ? xasprintf(", %zu more queued", queued) : NULL;
	_cleanup_free_ char *status = xasprintf(
		"%u s left%s.%s",
		prompt_seconds_left(request_list_find(&watch->pending, screen.prompt.ids.at[0])),
		queue ?: "", hints[screen.keys] ?: "");

	if (screen.status && streq(screen.status, status))
		return;
	erase_status();
	printf("%.*s", screen_size().ws_col - 1, status);
	screen.status = TAKE_PTR(status);
}

static void print_news(void)
{
	vec_foreach(line, &screen.news)
		puts(*line);
	if (screen.news_dropped)
		printf("%zu more requests have ended. 'cordon log' lists them.\n",
		       screen.news_dropped);
	strv_clear(&screen.news);
	screen.news_dropped = 0;
}

/* Returns whether the prompt had the request. */
static bool forget_shown(uint64_t id)
{
	vec_foreach(shown, &screen.prompt.ids) {
		if (*shown == id) {
			vec_remove(&screen.prompt.ids, shown - screen.prompt.ids.at);
			return true;
		}
	}
	return false;
}

static void take_end(const struct request *request)
{
	_cleanup_free_ char *access = access_text(&request->access);
	_cleanup_free_ char *brief = prompt_shorten(access, screen_size().ws_col);
	_cleanup_free_ char *end = request->outcome ? request_end_text(request) : NULL;
	_cleanup_free_ char *line = xasprintf("Request %" PRIu64 ", %s: %s", request->id, brief,
					      end ?: "no longer watched");

	if (forget_shown(request->id)) {
		erase_status();
		puts(line);
		if (screen.keys != KEYS_ANSWERED)
			hold_keys(PROMPT_VANISHED_USEC);
		if (screen.keys != KEYS_ANSWERED || !screen.prompt.ids.count)
			prompt_clear(&screen.prompt);
	} else if (screen.news.count < NEWS_MAX) {
		strv_add(&screen.news, line);
	} else {
		screen.news_dropped++;
	}
	if (!screen.prompt.text)
		print_news();
}

static int check_holders(struct diag *diag)
{
	return watch_check_terminal(STDIN_FILENO, diag) ?:
							  watch_check_terminal(STDOUT_FILENO, diag);
}

static int show(const struct request_list *pending, struct diag *diag)
{
	struct winsize size = screen_size();
	int r = check_holders(diag);

	if (r < 0)
		return r;
	prompt_compose(pending, !screen.is_one_by_one, size.ws_col, size.ws_row, &screen.prompt);
	/* The bell is for a user who is not at the keys already. */
	printf("%s%s[q] quit\n", timestamp_monotonic() >= screen.settles ? "\a" : "",
	       screen.prompt.text);
	fflush(stdout);
	prolong();
	screen.keys = KEYS_HELD;
	hold_keys(PROMPT_SETTLE_USEC);
	return 0;
}

/* Returns whether the request has ended. One answer of a burst may have covered the others. */
static bool answer_request(uint64_t id, enum scope scope)
{
	_cleanup_(diag_clear) struct diag failure = { 0 };
	const struct answer answer = { id, scope != SCOPE_NONE, scope, .via = "watch" };
	_cleanup_(request_clear) struct request ended = { 0 };
	int r = answer_give(&answer, &ended, &failure);

	if (r < 0 && (r != -EALREADY || id == screen.prompt.ids.at[0])) {
		erase_status();
		diag_print(&failure, "error", stdout);
	}
	return ended.outcome || r == -EALREADY;
}

static int choose(const struct choice *choice, struct diag *diag)
{
	int r = check_holders(diag);
	bool have_ended = true;

	if (r < 0)
		return r;
	vec_foreach(id, &screen.prompt.ids)
		have_ended &= answer_request(*id, choice->scope);
	/* The message may have pushed the prompt away. */
	if (have_ended)
		screen.keys = KEYS_ANSWERED;
	else
		prompt_clear(&screen.prompt);
	return 0;
}

/*
 * Several keys at once are a paste or an escape sequence. All input starts the wait anew, so that
 * neither a key that is held down nor a sentence meant for another window answers anything.
 */
static int take_key(struct watch *watch, struct diag *diag)
{
	char keys[4096];
	ssize_t got = read(STDIN_FILENO, keys, sizeof(keys));
	bool single = got == 1 || (got == 2 && keys[1] == '\n');
	unsigned int key;

	if (got <= 0) {
		watch->done = got == 0 || (errno != EAGAIN && errno != EINTR);
		return 0;
	}
	hold_keys(PROMPT_SETTLE_USEC);
	watch->done = single && (keys[0] == 'q' || keys[0] == (char)screen.saved.c_cc[VEOF]);
	if (!screen.prompt.text || screen.keys == KEYS_ANSWERED)
		return 0;
	key = single && screen.keys == KEYS_LIVE ? (unsigned char)keys[0] : 0;
	if (prompt_choice(&screen.prompt, key))
		return choose(prompt_choice(&screen.prompt, key), diag);
	if (screen.keys == KEYS_LIVE)
		prolong();
	if (key == PROMPT_KEY_EACH && screen.prompt.ids.count > 1) {
		screen.is_one_by_one = true;
		erase_status();
		prompt_clear(&screen.prompt);
	}
	screen.keys = KEYS_IGNORED;
	return 0;
}

static int take_terminal(struct diag *diag)
{
	struct termios keys = screen.saved;

	keys.c_lflag &= ~(ICANON | ECHO);
	keys.c_cc[VMIN] = 1;
	keys.c_cc[VTIME] = 0;
	screen.changed = true;
	if (tcsetattr(STDIN_FILENO, TCSAFLUSH, &keys) < 0)
		return diag_set_errno(diag, -errno, "cannot set up the terminal");
	return 0;
}

/* After a SIGSTOP, which cannot be caught, the shell has reset the terminal and written on it. */
static bool terminal_was_lost(void)
{
	struct termios now;

	return tcgetattr(STDIN_FILENO, &now) == 0 && (now.c_lflag & ICANON);
}

static int step(struct watch *watch, bool readable, struct diag *diag)
{
	bool has_requests = watch->pending.count;
	int r = 0;

	if (terminal_was_lost()) {
		erase_status();
		prompt_clear(&screen.prompt);
		r = take_terminal(diag);
	} else if (readable) {
		r = take_key(watch, diag);
	}
	screen.is_one_by_one &= has_requests;
	if (r == 0 && has_requests && !screen.prompt.text && !watch->done &&
	    timestamp_monotonic() >= watch->gathering.opens)
		r = show(&watch->pending, diag);
	watch->wake = has_requests ? watch->gathering.opens : 0;
	if (screen.prompt.text) {
		watch->wake = timestamp_monotonic() + TICK_USEC;
		if (screen.keys < KEYS_LIVE && timestamp_monotonic() >= screen.settles) {
			tcflush(STDIN_FILENO, TCIFLUSH);
			screen.keys = KEYS_LIVE;
		}
		draw_status(watch);
	}
	return watch_unless_absent(r);
}

static int start(struct watch *watch, struct diag *diag)
{
	int r;

	if (!isatty(STDIN_FILENO) || !isatty(STDOUT_FILENO)) {
		diag_set(diag, -ENOTTY, "watch needs a terminal as its standard input and output");
		return diag_fix(diag, -ENOTTY, "use --json or --notify, or 'ssh -t'");
	}
	/* A background job stops here, before it is an approver. */
	tcdrain(STDIN_FILENO);
	r = watch_unless_absent(check_holders(diag));
	if (r < 0)
		return r;

	if (tcgetattr(STDIN_FILENO, &screen.saved) < 0)
		return diag_set_errno(diag, -errno, "cannot read the terminal's settings");
	watch->input = STDIN_FILENO;
	return take_terminal(diag);
}

/* In the background, the terminal is no longer this job's to set. */
static void stop(void)
{
	pid_t foreground = tcgetpgrp(STDIN_FILENO);

	if (screen.changed && (foreground < 0 || foreground == getpgrp())) {
		tcflush(STDIN_FILENO, TCIFLUSH);
		tcsetattr(STDIN_FILENO, TCSANOW, &screen.saved);
	}
	screen.changed = false;
}

const struct watch_front watch_terminal = {
	.start = start,
	.stop = stop,
	.rescue = stop,
	.notes_on_stdout = true,
	.ended = take_end,
	.step = step,
};
