#include "support/standin.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/shell.h"
#include "base/timestamp.h"
#include "cli/commands.h"
#include "cli/complete.h"
#include "client/client.h"
#include "proto/wire.h"
#include "support/playground.h"
#include "support/rows.h"
#include "usage/usage.h"

#define PATIENCE_SECONDS 60
#define PEERS_MAX 8

struct standin standin;
struct child child;

static struct sockaddr_un address = { .sun_family = AF_UNIX };
static int listener = -1;
static struct peer {
	struct client_stream stream;
	bool watches;
} peers[PEERS_MAX];
static uint64_t *shared_clock;
static bool in_child;

/* In the child, these three lead the client here and not to a real daemon, and hold its clock. */
int connect(int fd, __CONST_SOCKADDR_ARG to, socklen_t size)
{
	if (in_child && startswith(to.__sockaddr_un__->sun_path, RUN_DIRECTORY))
		return (int)syscall(SYS_connect, fd, &address, sizeof(address));
	return (int)syscall(SYS_connect, fd, to.__sockaddr__, size);
}

int getsockopt(int fd, int level, int name, void *value, socklen_t *size)
{
	int r = (int)syscall(SYS_getsockopt, fd, level, name, value, size);

	if (in_child && level == SOL_SOCKET && name == SO_PEERCRED)
		((struct ucred *)value)->uid = 0;
	return r;
}

int clock_gettime(clockid_t clock, struct timespec *ret)
{
	uint64_t now;

	if (!in_child || clock != CLOCK_MONOTONIC)
		return (int)syscall(SYS_clock_gettime, clock, ret);
	now = __atomic_load_n(shared_clock, __ATOMIC_SEQ_CST);
	*ret = (struct timespec){ (time_t)(now / USEC_PER_SEC), (long)(now % USEC_PER_SEC) * 1000 };
	return 0;
}

void standin_advance(uint64_t usec)
{
	__atomic_add_fetch(shared_clock, usec, __ATOMIC_SEQ_CST);
}

static void tell(const struct peer *peer, const json_t *object)
{
	_cleanup_free_ char *line = json_line(object);

	send(peer->stream.fd, line, strlen(line), MSG_NOSIGNAL);
}

static void announce(const json_t *request)
{
	json_t *record = json_deep_copy(request);

	json_object_set_new(record, "event", json_string("request"));
	json_object_set(record, "request", json_object_get(request, "id"));
	json_object_del(record, "id");
	json_array_append_new(standin.log, record);
	for (size_t i = 0; i < PEERS_MAX; i++)
		if (peers[i].watches)
			tell(&peers[i], request);
}

json_t *standin_request(const char *id, const char *members)
{
	_cleanup_free_ char *workspace = xasprintf("%s/ws", getenv("HOME"));
	_cleanup_free_ char *target = xasprintf("%s/notes/%s", getenv("HOME"), id);
	struct timestamp expires = timestamp_format(timestamp_now() + 3600 * USEC_PER_SEC);
	json_t *request =
		json_pack("{ss ss ss si ss si ss s[ss] ss ss ss ss ss s[ssss] s[s] sb ss}", "id",
			  id, "session", "5f0c1a2b", "name", "agent", "uid", getuid(), "workspace",
			  workspace, "pid", 42, "exe", "/usr/bin/cat", "arguments", "cat", "-n",
			  "class", "read", "op", "open", "target", target, "rule", "~/notes",
			  "source", "policy.yaml:3", "scopes", "once", "session", "directory",
			  "always", "grants", "read", "held", true, "expires", expires.text);

	assert_int_equal(json_object_update_new(request, json_loads(members ?: "{}", 0, NULL)), 0);
	return request;
}

struct request standin_decode(json_t *request)
{
	struct request decoded = { 0 };

	assert_int_equal(codec_decode(&request_codec, request, &decoded), 0);
	json_decref(request);
	return decoded;
}

json_t *standin_raise(const char *id, const char *members)
{
	json_t *request = standin_request(id, members);

	json_array_append_new(standin.pending, request);
	announce(request);
	return request;
}

/* Takes the members over. Returns the ended request, or NULL if it is not pending. */
static json_t *end_with(const char *id, json_t *members)
{
	json_t *request;
	size_t i;

	json_array_foreach(standin.pending, i, request) {
		if (!streq(json_member_text(request, "id"), id))
			continue;
		json_object_update_new(json_incref(request), members);
		json_array_remove(standin.pending, i);
		announce(request);
		return request;
	}
	json_decref(members);
	return NULL;
}

void standin_end(const char *id, const char *outcome, const char *reason)
{
	json_auto_t *ended =
		end_with(id, json_pack("{ss ss}", "outcome", outcome, "reason", reason));

	assert_non_null(ended);
}

static json_t *take_answer(json_t *call)
{
	bool approve = json_is_true(json_object_get(call, "approve"));
	const char *id = json_member_text(call, "id");
	json_t *record, *ended;
	size_t i;

	json_array_append(standin.answers, call);
	ended = end_with(id,
			 json_pack("{ss ss ss* s{ss}}", "outcome", approve ? "approved" : "denied",
				   "reason", "answer", "scope",
				   approve ? json_member_text(call, "scope") ?: "session" : NULL,
				   "by", "via", json_member_text(call, "via")));
	if (ended)
		return ended;
	json_array_foreach(standin.log, i, record)
		if (streq(json_member_text(record, "request"), id) &&
		    json_object_get(record, "outcome"))
			return json_pack("{si so}", "error", EALREADY, "message",
					 json_sprintf("request %s has already ended: %s", id,
						      json_member_text(record, "outcome")));
	return json_pack("{si ss}", "error", ESRCH, "message", "unknown");
}

static json_t *select_records(const char *event)
{
	json_t *selected = json_array(), *record;
	size_t i;

	json_array_foreach(standin.log, i, record)
		if (!event || streq(json_member_text(record, "event"), event))
			json_array_append(selected, record);
	return json_pack("{so si}", "records", selected, "next", 0);
}

static json_t *reply_to(json_t *call)
{
	const char *method = json_member_text(call, "method");

	if (streq(method, "answer"))
		return take_answer(call);
	if (streq(method, "requests"))
		return json_pack("{sO}", "requests", standin.pending);
	if (streq(method, "ps"))
		return json_pack("{sO}", "sessions", standin.sessions);
	if (streq(method, "log"))
		return select_records(json_member_text(call, "event"));
	if (!streq(method, "prolong"))
		assert_string_equal(method, "watch");
	return json_object();
}

static void hang_up(struct peer *peer)
{
	client_stream_close(&peer->stream);
	peer->watches = false;
}

static void serve(struct peer *peer)
{
	json_auto_t *call = NULL, *reply = NULL;
	char line[65536];
	ssize_t got = recv(peer->stream.fd, line, sizeof(line), MSG_DONTWAIT);

	if (got <= 0) {
		if (got == 0 || errno != EAGAIN)
			hang_up(peer);
		return;
	}
	/* A client sends a short call in one piece. */
	call = json_loadb(line, got, 0, NULL);
	assert_non_null(call);
	reply = reply_to(call);
	tell(peer, reply);
	peer->watches = streq(json_member_text(call, "method"), "watch");
	for (size_t i = 0; peer->watches && i < json_array_size(standin.pending); i++)
		tell(peer, json_array_get(standin.pending, i));
}

static void gather_output(void)
{
	char block[4096];
	ssize_t got;

	fcntl(child.output, F_SETFL, O_NONBLOCK);
	buf_add_str(&child.text, "");
	while ((got = read(child.output, block, sizeof(block))) > 0)
		buf_add(&child.text, block, got);
}

static void step(time_t started, const char *awaited)
{
	if (time(NULL) > started + PATIENCE_SECONDS)
		fail_msg("no \"%s\" after this output:\n%s", awaited, child.text.at);
	poll(&(struct pollfd){ .fd = listener, .events = POLLIN }, 1, 2);
	for (struct peer *peer = peers; peer < peers + PEERS_MAX; peer++) {
		if (peer->stream.fd < 0)
			peer->stream.fd = accept(listener, NULL, NULL);
		if (peer->stream.fd >= 0)
			serve(peer);
	}
	gather_output();
}

static size_t count_watchers(void)
{
	size_t count = 0;

	for (size_t i = 0; i < PEERS_MAX; i++)
		count += peers[i].watches;
	return count;
}

void standin_await_watchers(size_t count)
{
	for (time_t started = time(NULL); count_watchers() != count;)
		step(started, "change of watchers");
}

void standin_start(void)
{
	listener = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0);
	assert_int_equal(bind(listener, (struct sockaddr *)&address, sizeof(address)), 0);
	assert_int_equal(listen(listener, PEERS_MAX), 0);
}

void standin_stop(void)
{
	unlink(address.sun_path);
	closep(&listener);
	for (size_t i = 0; i < PEERS_MAX; i++)
		hang_up(&peers[i]);
	json_array_clear(standin.pending);
}

int standin_setup(void **state)
{
	playground_reset("mkdir ~/notes");
	snprintf(address.sun_path, sizeof(address.sun_path), "%s/socket", getenv("TOP"));
	standin = (struct standin){ json_array(), json_array(), json_array(), json_array() };
	child = (struct child){ .input = -1, .output = -1 };
	for (size_t i = 0; i < PEERS_MAX; i++)
		peers[i].stream.fd = -1;
	shared_clock = shared_clock ?:
				      mmap(NULL, sizeof(*shared_clock), PROT_READ | PROT_WRITE,
					   MAP_SHARED | MAP_ANONYMOUS, -1, 0);
	standin_advance(USEC_PER_SEC);
	standin_start();
	return 0;
}

int standin_teardown(void **state)
{
	if (child.pid > 0 && kill(child.pid, SIGKILL) == 0)
		waitpid(child.pid, NULL, 0);
	closep(&child.input);
	closep(&child.output);
	buf_clear(&child.text);
	standin_stop();
	json_decref(standin.pending);
	json_decref(standin.answers);
	json_decref(standin.log);
	json_decref(standin.sessions);
	return 0;
}

static int run(const char *arguments)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_(strv_clear) struct strv words = { 0 };
	int status;

	in_child = true;
	/* In a group of its own, it is a job that SIGTSTP can stop. */
	setpgid(0, 0);
	for (int number = 1; number < SIGRTMIN; number++)
		signal(number, SIG_DFL);
	close_range(STDERR_FILENO + 1, ~0U, 0);
	shell_split(arguments, SHELL_LITERAL, &words, &diag);
	vec_push(&words, NULL);
	status = commands_find(words.at[0]) ?
			 usage_run(commands_find(words.at[0]), (int)words.count - 1, words.at) :
			 complete_words((int)words.count - 1, words.at);
	fflush(stdout);
	return status;
}

void child_start(const char *arguments, int terminal)
{
	int in[2] = { terminal, -1 }, out[2] = { -1, terminal };

	if (terminal < 0) {
		closep(&child.input);
		closep(&child.output);
		assert_int_equal(pipe(in) | pipe(out), 0);
		child.input = in[1];
		child.output = out[0];
	}
	buf_clear(&child.text);
	child.seen = 0;
	fflush(NULL);
	child.pid = fork();
	if (child.pid == 0) {
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(out[1], STDERR_FILENO);
		_exit(run(arguments));
	}
	assert_true(child.pid > 0);
	if (terminal < 0) {
		close(in[0]);
		close(out[1]);
	}
}

void child_type(const char *text)
{
	assert_int_equal(io_write_fd(child.input, text, strlen(text)), 0);
}

void child_expect(const char *text)
{
	time_t started = time(NULL);
	const char *found;

	gather_output();
	while (!(found = strstr(child.text.at + child.seen, text)))
		step(started, text);
	child.seen = found + strlen(text) - child.text.at;
}

int child_wait(void)
{
	time_t started = time(NULL);
	int status = 0;

	while (waitpid(child.pid, &status, WNOHANG | WUNTRACED) == 0)
		step(started, "exit");
	gather_output();
	if (WIFSTOPPED(status))
		return -WSTOPSIG(status);
	child.pid = 0;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
}
