/* A client of cordond that can be many, stalled or malformed, as the cordon command cannot. */
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/un.h>

#include "base/io.h"
#include "client/client.h"

/* No session of this tool's may write it, and every user can outside one. */
#define FORBIDDEN "/tmp/wire-forbidden"

static const char usage[] =
	"Usage: wire send SOCKET   send standard input, and print the replies\n"
	"       wire churn N       open, enter and end N sessions, one after the other\n"
	"       wire live N        the same, but keep all that open until killed\n"
	"       wire burst N       ask for N sessions at once, and print the first refusal\n"
	"       wire stall N       keep N connections, each with half a request\n"
	"       wire hoard N       keep N connections, each after a request of 2 MiB\n"
	"       wire flood N       send requests on N connections without end\n"
	"Those that do not end print a line when they are under way.\n";

_Noreturn static void fail(const char *what)
{
	perror(what);
	exit(2);
}

_Noreturn static void stay(const char *line)
{
	puts(line);
	for (;;)
		pause();
}

static int dial(const char *path)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	snprintf(address.sun_path, sizeof(address.sun_path), "%s", path);
	if (fd < 0 || connect(fd, (struct sockaddr *)&address, sizeof(address)) < 0)
		fail(path);
	return fd;
}

/* The daemon may hang up first, and its reason is then still to be read. */
static void say(int fd, const char *text)
{
	io_write_fd(fd, text, strlen(text));
}

static char *hear(int fd)
{
	struct buf line = { 0 };
	char byte;

	while (read(fd, &byte, 1) == 1 && byte != '\n')
		buf_add_char(&line, byte);
	return line.count ? buf_take(&line) : NULL;
}

static int wire_send(const char *path)
{
	_cleanup_(buf_clear) struct buf input = { 0 };
	_cleanup_close_ int fd = dial(path);

	if (io_read_fd(STDIN_FILENO, 4 * (size_t)WIRE_MAX_MESSAGE, &input) < 0)
		fail("standard input");
	io_write_fd(fd, input.at, input.count);
	shutdown(fd, SHUT_WR);
	for (char *line; (line = hear(fd)); free(line))
		puts(line);
	return 0;
}

static struct call open_call(char *tmp)
{
	static char *command[] = { "wire" };

	return (struct call){
		METHOD_OPEN,
		.policies = { .layers[LAYER_OWN].defaults[CLASS_READ] = VERDICT_ALLOW,
			      .has_layer[LAYER_OWN] = true },
		.open.description = { .workspace = "/", .tmp = tmp, .command = { command, 1, 1 } }
	};
}

/* The child tells whether it is confined, and waits to be killed with its session. */
static bool enter(char *session)
{
	struct diag diag = { 0 };
	bool confined = false;
	int ends[2];

	if (pipe(ends) < 0)
		fail("pipe");
	if (fork() == 0) {
		confined = prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
			   !client_call(&(struct call){ METHOD_ENTER, .session = session }, NULL,
					&diag) &&
			   open(FORBIDDEN, O_WRONLY | O_CREAT, 0600) < 0 && errno == EACCES;
		if (write(ends[1], &confined, 1) == 1 && confined)
			pause();
		_exit(0);
	}
	close(ends[1]);
	if (read(ends[0], &confined, 1) < 0)
		fail("read");
	close(ends[0]);
	return confined;
}

static int wire_sessions(long count, bool keep)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };
	_cleanup_free_ char *outcome = NULL;
	long done = 0;

	for (; done < count; done++) {
		struct call call = open_call("/nonexistent/" SESSION_TMP_PREFIX "wire");
		_cleanup_(reply_clear) struct reply reply;

		if (client_call(&call, &reply, &diag) < 0)
			break;
		if (!enter(reply.opened.id) ||
		    (!keep && client_call(&(struct call){ METHOD_KILL, .session = reply.opened.id },
					  NULL, &diag) < 0))
			break;
	}
	outcome = xasprintf("%ld %s", done, diag.message ?: "confined");
	if (keep)
		stay(outcome);
	puts(outcome);
	return 0;
}

static int wire_burst(long count)
{
	_cleanup_(buf_clear) struct buf message = { 0 };
	struct call call = open_call("/nonexistent");
	struct pollfd *clients = xcalloc(count, sizeof(*clients));

	call_pack(&call, &message);
	for (long i = 0; i < count; i++) {
		clients[i] = (struct pollfd){ .fd = dial(CONTROL_SOCKET), .events = POLLIN };
		io_write_fd(clients[i].fd, message.at, message.count);
	}
	/* The daemon takes them in any order, and answers a refusal before those that compile. */
	while (poll(clients, count, -1) > 0) {
		for (long i = 0; i < count; i++) {
			_cleanup_free_ char *reply =
				clients[i].revents ? hear(clients[i].fd) : NULL;

			if (clients[i].revents && !strstr(reply ?: "", "\"cgroup\""))
				stay(reply ?: "no reply");
			if (clients[i].revents)
				clients[i].fd = -1;
		}
	}
	fail("poll");
}

static int wire_stall(long count)
{
	while (count--)
		say(dial(CONTROL_SOCKET), "{\"v\":1,");
	stay("stalled");
}

/* One request is answered and followed by a stray byte, and the next asks to be held. */
static int wire_hoard(long count)
{
	static const char *const members[] = {
		"\"method\":\"open\",\"workspace\":\"/\",\"tmp\":\"/\",\"command\":[],\"policy\":[0,0]",
		"\"method\":\"log\",\"wait\":true,\"event\":\"lookup\"",
	};

	while (count--) {
		_cleanup_free_ char *line =
			xasprintf("{\"v\":%d,%s,\"padding\":\"%*s\"}\n{", WIRE_VERSION,
				  members[count % 2], 2 << 20, "");
		int fd = dial(CONTROL_SOCKET);

		say(fd, line);
		free(hear(fd));
	}
	stay("hoarding");
}

_Noreturn static void wire_flood(long count)
{
	_cleanup_free_ char *line = xasprintf("{\"v\":%d,\"method\":\"ps\"}\n", WIRE_VERSION);
	int *clients = xcalloc(count, sizeof(*clients));
	char replies[4096];

	for (long i = 0; i < count; i++)
		clients[i] = dial(CONTROL_SOCKET);
	puts("flooding");
	/* Every other connection never reads. */
	for (;;) {
		for (long i = 0; i < count; i++) {
			send(clients[i], line, strlen(line), MSG_DONTWAIT);
			if (i % 2)
				recv(clients[i], replies, sizeof(replies), MSG_DONTWAIT);
		}
	}
}

int main(int argc, char **argv)
{
	const char *mode = argc == 3 ? argv[1] : "";
	long count = argc == 3 ? strtol(argv[2], NULL, 10) : 0;

	setvbuf(stdout, NULL, _IOLBF, 0);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_IGN);
	setrlimit(RLIMIT_NOFILE, &(struct rlimit){ 4096, 4096 });

	if (streq(mode, "send"))
		return wire_send(argv[2]);
	if (streq(mode, "churn") || streq(mode, "live"))
		return wire_sessions(count, streq(mode, "live"));
	if (streq(mode, "burst"))
		return wire_burst(count);
	if (streq(mode, "stall"))
		return wire_stall(count);
	if (streq(mode, "hoard"))
		return wire_hoard(count);
	if (streq(mode, "flood"))
		wire_flood(count);
	fputs(usage, stderr);
	return 2;
}
