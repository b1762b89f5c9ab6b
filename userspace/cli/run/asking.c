#include "cli/run/asking.h"

#include <sys/wait.h>

#include "base/timestamp.h"
#include "explain/text.h"

#define RETRY_USEC 250000

#define PUSH_TITLE "\033[22;2t"
#define POP_TITLE "\033[23;2t"

static bool asking_is_open(const struct run_asking *asking)
{
	return asking->keys.take_input;
}

static void asking_attach(struct run_asking *asking)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	client_watch(&asking->stream, asking->session->id, &ignored);
	asking->news.fd = asking->stream.fd;
}

static void asking_detach(struct run_asking *asking)
{
	client_stream_close(&asking->stream);
	request_list_clear(&asking->pending);
	asking->news.fd = -1;
}

static void asking_close(struct run_asking *asking)
{
	enum dialog_end end = asking->dialog.end;

	if (!asking_is_open(asking))
		return;
	asking->keys.take_input = NULL;
	asking->has_been_heard |= asking->dialog.size.row != 0;
	if (dialog_close(&asking->dialog))
		redraw_start(&asking->redraw, &asking->terminal, asking->session->cgroup);
	asking->gathering.closed = timestamp_monotonic();
	asking->gathering.opens =
		asking->gathering.closed + (end == DIALOG_DONE ? 0 : USEC_PER_SEC);
	/* Nobody sits at a terminal that has never replied, as in a script or in CI. */
	if (end == DIALOG_UNHEARD && !asking->has_been_heard) {
		asking_detach(asking);
		asking->news.take_input = NULL;
	}
}

static void take_news(void *context)
{
	struct run_asking *asking = context;
	int r = 0;

	while (r == 0) {
		_cleanup_(request_clear) struct request request = { 0 };
		size_t count = asking->pending.count;

		r = client_receive_request(&asking->stream, &request);
		if (r == 0)
			request_list_update(&asking->pending, &request);
		if (asking->pending.count > count)
			gathering_add(&asking->gathering, asking->pending.count);
	}
	if (r != -EAGAIN) {
		asking_close(asking);
		asking_detach(asking);
	}
}

static void take_keys(void *context)
{
	dialog_read(&((struct run_asking *)context)->dialog);
}

static bool session_is_piped(const struct run_options *options)
{
	struct stat st;

	for (int fd = 0; fd <= STDERR_FILENO; fd++)
		if (fstat(fd, &st) == 0 && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode)))
			return true;
	return options->kept_fds.count;
}

static void asking_open(struct run_asking *asking)
{
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	redraw_finish(&asking->redraw);
	asking->dialog = (struct dialog){ &asking->terminal, &asking->pending, &asking->series,
					  asking->session->id, .is_piped = asking->is_piped };
	if (dialog_open(&asking->dialog, &ignored) == 0)
		asking->keys.take_input = take_keys;
	else
		asking->gathering.opens = timestamp_monotonic() + RETRY_USEC;
}

static void asking_drop_title(struct run_asking *asking)
{
	if (asking->has_title)
		terminal_write(&asking->terminal, POP_TITLE);
	asking->has_title = false;
}

/* A line would garble the screen of a program that draws, so that gets a title and the bell. */
static void asking_announce(struct run_asking *asking, bool is_in_foreground)
{
	const struct request *request = &vec_last(&asking->pending);
	_cleanup_free_ char *access = access_text(&request->access), *text = NULL;
	_cleanup_free_ char *brief = prompt_shorten(access, 100);
	const char *way = request->is_watched		   ? "in 'cordon watch'" :
			  asking->options->ask == ASK_WAIT ? "with 'cordon approve'" :
							     "after 'fg', or with 'cordon approve'";

	if (request->id <= asking->announced || asking->options->quiet || asking->options->json)
		return;
	asking->announced = request->id;
	if (is_in_foreground && terminal_is_raw(&asking->terminal)) {
		text = xasprintf("%s\033]2;Cordon: answer request %" PRIu64 " %s\033\\\a",
				 asking->has_title ? "" : PUSH_TITLE, request->id, way);
		asking->has_title = true;
	} else {
		text = xasprintf("cordon: request %" PRIu64 " waits: %s. Answer it %s.\r\n",
				 request->id, brief, way);
	}
	terminal_write(&asking->terminal, text);
}

static void asking_notify(struct run_asking *asking)
{
	_cleanup_free_ char *name = session_text(
		&(struct session_name){ asking->session->id, (char *)asking->options->name });

	desktop_note_show(&asking->note, name);
}

static uint64_t asking_offer(struct run_asking *asking)
{
	uint64_t now = timestamp_monotonic();
	bool is_in_foreground;

	if (!asking->pending.count)
		return asking->news.take_input && asking->stream.fd < 0 ? now + RETRY_USEC :
									  UINT64_MAX;
	if (now < asking->gathering.opens)
		return asking->gathering.opens;
	is_in_foreground = job_is_in_foreground(&asking->job);
	if (vec_last(&asking->pending).is_watched || asking->options->ask == ASK_WAIT) {
		asking_announce(asking, is_in_foreground);
		return UINT64_MAX;
	}
	if (is_in_foreground) {
		asking_open(asking);
	} else {
		asking_announce(asking, false);
		asking_notify(asking);
	}
	return now + RETRY_USEC;
}

static uint64_t advance(void *context)
{
	struct run_asking *asking = context;
	uint64_t due = UINT64_MAX, redrawn;

	if (asking->news.take_input && asking->stream.fd < 0) {
		asking_attach(asking);
		if (asking->stream.fd >= 0)
			take_news(asking);
	}
	series_answer(&asking->series, &asking->pending);
	if (asking_is_open(asking)) {
		due = dialog_advance(&asking->dialog);
		if (asking->dialog.end)
			asking_close(asking);
		else if (asking->dialog.size.row && !asking->dialog.probed && asking->pending.count)
			asking_notify(asking);
	}
	if (!asking_is_open(asking))
		due = asking_offer(asking);
	if (!asking->pending.count) {
		asking_drop_title(asking);
		desktop_note_close(&asking->note);
	}
	redrawn = redraw_advance(&asking->redraw);
	return MIN(due, redrawn);
}

/* The launcher then stops too. One SIGCHLD may stand for several events. */
static bool command_has_stopped(void)
{
	siginfo_t change = { 0 };

	return waitid(P_ALL, 0, &change, WSTOPPED | WNOHANG | WNOWAIT) == 0 && change.si_pid;
}

/* The session cannot handle a signal while it is frozen. */
static bool take_signal(void *context, const struct signalfd_siginfo *signal)
{
	struct run_asking *asking = context;
	int number = (int)signal->ssi_signo;

	if (number == SIGCHLD && command_has_stopped())
		number = SIGTSTP;
	job_take_signal(&asking->job, number);
	if (number == SIGTSTP)
		redraw_finish(&asking->redraw);
	if (!asking_is_open(asking) || number == SIGCHLD || number == SIGWINCH)
		return false;
	if (number == SIGCONT && tcgetpgrp(asking->terminal.fd) == getpgrp()) {
		dialog_refresh(&asking->dialog);
	} else {
		asking->dialog.end = DIALOG_INTERRUPTED;
		asking_close(asking);
	}
	return false;
}

void run_asking_start(struct run_asking *asking, const struct run_options *options,
		      const struct opened *session)
{
	if (session->parent || options->ask == ASK_NEVER || terminal_open(&asking->terminal) < 0)
		return;
	asking->options = options;
	asking->session = session;
	asking->is_piped = session_is_piped(options);
	asking->stream.fd = -1;
	asking->job =
		(struct job){ asking->terminal.fd, session->cgroup,
			      tcgetpgrp(asking->terminal.fd) == getpgrp(), isatty(STDIN_FILENO) };
	asking->news =
		(struct run_service){ asking, advance, take_signal, .take_input = take_news };
	asking->keys = (struct run_service){ asking, .fd = asking->terminal.fd };
	asking_attach(asking);
}

void run_asking_serve(struct run_asking *asking, struct run_loop *loop)
{
	if (!asking->session)
		return;
	run_loop_add(loop, &asking->news);
	run_loop_add(loop, &asking->keys);
}

void run_asking_end(struct run_asking *asking)
{
	if (!asking->session)
		return;
	asking_close(asking);
	redraw_finish(&asking->redraw);
	asking_drop_title(asking);
	desktop_note_close(&asking->note);
	asking_detach(asking);
	series_clear(&asking->series);
	closep(&asking->terminal.fd);
}
