/* cordon watch: stays attached as the approver, and passes requests to a front end. */
#include "cli/watch/watch.h"

#include <poll.h>

#include "base/timestamp.h"
#include "cli/common/usage.h"
#include "cli/watch/signals.h"

#define RECONNECT_USEC 250000

static const char help[] =
	"Usage: cordon watch [--json | --notify]\n"
	"\n"
	"Shows your sessions' requests and takes your answers. While it runs, a call that meets an\n"
	"ask waits instead of failing. Run it in a terminal that no session uses. The keys are:\n"
	"\n"
	"  o  approve once               a  approve, and save the grant for this workspace\n"
	"  s  approve for the session    n  no\n"
	"  d  approve the directory      q  quit\n"
	"\n"
	"      --json    Print one object a line, and read answers on standard input, such as\n"
	"                {\"id\": \"7\", \"answer\": \"approve\", \"scope\": \"once\"}\n"
	"      --notify  Show desktop notifications with buttons\n"
	"  -h, --help    Print this help\n";

static ssize_t index_of(const struct watch *watch, const char *id)
{
	json_t *request;
	size_t i;

	json_array_foreach(watch->pending, i, request)
		if (streq(json_member_text(request, "id"), id))
			return (ssize_t)i;
	return -1;
}

json_t *watch_find(const struct watch *watch, const char *id)
{
	ssize_t at = index_of(watch, id);

	return at < 0 ? NULL : json_array_get(watch->pending, at);
}

static void note(const struct watch *watch, const char *text)
{
	if (watch->front->note)
		watch->front->note(text);
	else
		fprintf(stderr, "cordon: %s\n", text);
}

static int attach(struct watch *watch, struct diag *diag)
{
	json_auto_t *reply = NULL;
	int r = client_stream_open(&watch->stream, "watch", NULL, &reply, diag);

	if (r < 0)
		client_stream_close(&watch->stream);
	else
		note(watch, "watching for requests");
	return r;
}

static void detach(struct watch *watch)
{
	json_t *request;
	size_t i;

	client_stream_close(&watch->stream);
	json_array_foreach(watch->pending, i, request)
		watch->front->ended(request);
	json_array_clear(watch->pending);
}

static void take_request(struct watch *watch, json_t *request)
{
	const char *id = json_member_text(request, "id");
	ssize_t at = id ? index_of(watch, id) : -1;

	if (json_object_get(request, "outcome")) {
		if (at < 0)
			return;
		json_array_remove(watch->pending, at);
		watch->front->ended(request);
	} else if (id && at < 0) {
		json_array_append(watch->pending, request);
		if (watch->front->raised)
			watch->front->raised(request);
	}
}

/* Fails only in a way that a restart of the daemon does not explain. */
static int follow_daemon(struct watch *watch, struct diag *diag)
{
	int r = watch->stream.fd < 0 ? attach(watch, diag) : 0;

	if (r < 0)
		return watch_unless_absent(r);
	while (r == 0) {
		json_auto_t *request = NULL;

		r = client_stream_receive(&watch->stream, &request);
		if (r == 0)
			take_request(watch, request);
	}
	if (r != -EAGAIN) {
		detach(watch);
		note(watch, "cordond has gone; waiting for it to return");
	}
	return 0;
}

static void leave(struct watch *watch)
{
	detach(watch);
	if (watch->front->stop)
		watch->front->stop();
	fflush(stdout);
}

/* A stopped watch is no approver, or calls would wait for a prompt that nobody sees. */
static int take_signal(struct watch *watch, struct diag *diag)
{
	leave(watch);
	signals_deliver();
	return watch->front->start(watch, diag);
}

static int poll_timeout(const struct watch *watch)
{
	uint64_t now = timestamp_monotonic(), wake = watch->wake;

	if (watch->stream.fd < 0 && (!wake || wake > now + RECONNECT_USEC))
		wake = now + RECONNECT_USEC;
	if (!wake)
		return -1;
	return wake > now ? (int)((wake - now + 999) / 1000) : 0;
}

static int serve(struct watch *watch, int signals, struct diag *diag)
{
	enum {
		SIGNALS,
		DAEMON,
		INPUT,
		OUTPUT,
		COUNT
	};
	bool readable = false;

	for (;;) {
		int r = follow_daemon(watch, diag) ?: watch->front->step(watch, readable, diag);
		struct pollfd fds[COUNT] = {
			[SIGNALS] = { .fd = signals, .events = POLLIN },
			[DAEMON] = { .fd = watch->stream.fd, .events = POLLIN },
			[INPUT] = { .fd = watch->input, .events = POLLIN },
			[OUTPUT] = { .fd = STDOUT_FILENO },
		};

		if (r < 0 || watch->done || fflush(stdout) != 0 || ferror(stdout))
			return r;
		if (poll(fds, COUNT, poll_timeout(watch)) < 0 && errno != EINTR)
			return diag_set_errno(diag, -errno, "cannot wait for requests");
		if (fds[OUTPUT].revents)
			return 0;
		readable = fds[INPUT].revents && !fds[SIGNALS].revents;
		r = fds[SIGNALS].revents ? take_signal(watch, diag) : 0;
		if (r < 0)
			return r;
	}
}

static int watch_with(const struct watch_front *front, struct diag *diag)
{
	struct watch watch = { .front = front, .stream.fd = -1, .input = -1 };
	int signals, r;

	if (client_in_session()) {
		diag_set(diag, -EPERM, "a session cannot answer requests");
		return diag_fix(diag, -EPERM,
				"run 'cordon watch' in a terminal outside any session");
	}
	signals = signals_catch(front->rescue);
	if (signals < 0)
		return diag_set_errno(diag, signals, "cannot catch signals");

	watch.pending = json_array();
	r = front->start(&watch, diag) ?: attach(&watch, diag) ?: serve(&watch, signals, diag);
	leave(&watch);
	json_decref(watch.pending);
	return r;
}

int command_watch(int argc, char **argv)
{
	static const struct option options[] = {
		{ "json", no_argument, NULL, 'j' },
		{ "notify", no_argument, NULL, 'n' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	_cleanup_(diag_clear) struct diag diag = { 0 };
	const struct watch_front *front = &watch_terminal;
	int option;

	while ((option = usage_next_option(argc, argv, "h", options)) >= 0) {
		const struct watch_front *chosen = option == 'j' ? &watch_json : &watch_notify;

		if (option != 'j' && option != 'n')
			return option == 'h' ? usage_help(help) : EXIT_USAGE;
		if (front != &watch_terminal && front != chosen)
			return usage_error("watch", "--json and --notify exclude each other");
		front = chosen;
	}
	if (optind < argc)
		return usage_error("watch", "unexpected argument '%s'", argv[optind]);
	return watch_with(front, &diag) < 0 ? usage_failure(&diag) : EXIT_SUCCESS;
}
