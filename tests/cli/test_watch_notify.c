/* watch --notify on a private bus, with vmtest's notification server and a stand-in daemon. */
#include <libgen.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "explain/prompt.h"
#include "support/rows.h"
#include "support/standin.h"

#define TEST(name) cmocka_unit_test_setup_teardown(name, setup, teardown)

/* With no directory of services, the bus cannot start one of the machine's servers. */
static char bus_script[] = "echo \"<busconfig><listen>$0</listen><policy context='default'>"
			   "<allow send_destination='*'/><allow receive_sender='*'/>"
			   "<allow own='*'/></policy></busconfig>\" >bus.conf;"
			   "exec dbus-daemon --config-file=bus.conf --print-address";
static char *notifier;
static pid_t bus, server;
/* The three programs write here, and only the server reads. */
static int line;

static pid_t spawn(char *const *arguments)
{
	pid_t pid = fork();

	if (pid == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		for (int fd = 0; fd <= STDERR_FILENO; fd++)
			dup2(line, fd);
		execvp(arguments[0], arguments);
		_exit(127);
	}
	assert_true(pid > 0);
	return pid;
}

static void end(pid_t *pid)
{
	if (*pid && kill(*pid, SIGKILL) == 0)
		waitpid(*pid, NULL, 0);
	*pid = 0;
}

static int setup(void **state)
{
	_cleanup_free_ char *address = NULL;
	int ends[2];

	standin_setup(state);
	assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends), 0);
	child.input = ends[0];
	child.output = dup(ends[0]);
	line = ends[1];
	address = xasprintf("unix:path=%s/bus", getenv("TOP"));
	setenv("DBUS_SESSION_BUS_ADDRESS", address, 1);
	bus = spawn((char *[]){ "sh", "-c", bus_script, address, NULL });
	child_expect("guid");
	return 0;
}

static int teardown(void **state)
{
	end(&server);
	end(&bus);
	close(line);
	return standin_teardown(state);
}

static void start(void)
{
	server = spawn((char *[]){ notifier, "actions", NULL });
	child_expect("ready");
	child_start("watch --notify", line);
	child_expect("watching for requests");
}

static void test_it_needs_a_server_and_a_bus(void **state)
{
	child_start("watch --notify", line);
	assert_int_equal(child_wait(), 1);
	child_expect("no notification server answers");
	start();
	end(&bus);
	assert_int_equal(child_wait(), 1);
	child_expect("lost the session bus");
}

static void test_three_show_at_once(void **state)
{
	for (char id[] = "1"; *id <= '5'; (*id)++)
		standin_raise(id, "{\"target\": \"/<b>\"}");
	start();
	child_expect("show 3|Cordon request 3: read|/\\x3cb\\x3e|");
	child_type("1 default\n2 dismiss\n");
	child_expect("show 4|");
	child_type("2 session\n3 directory\n");
	child_expect("close 3");
	child_expect("show 5|");
	assert_int_equal(json_array_size(standin.answers), 1);
	assert_string_equal(json_member_text(json_array_get(standin.answers, 0), "scope"),
			    "directory");

	kill(child.pid, SIGTERM);
	child_expect("close 1\nclose 4\nclose 5\n");
	assert_int_equal(child_wait(), -SIGTERM);
}

static void test_a_click_after_a_notice_vanished_approves_nothing(void **state)
{
	standin_raise("1", NULL);
	standin_raise("2", NULL);
	start();
	child_expect("show 2|");
	standin_end("1", "cancelled", "caller-gone");
	child_expect("close 1");
	child_type("2 session\n");
	child_expect("was ignored");
	standin_advance(PROMPT_VANISHED_USEC);
	child_expect("show 3|Cordon request 2: read (answer refused)");
	assert_int_equal(json_array_size(standin.answers), 0);
	child_type("3 session\n");
	child_expect("close 3");
	assert_int_equal(json_array_size(standin.answers), 1);
}

static void test_a_refused_answer_shows_again(void **state)
{
	standin_raise("1", "{\"target\": \"/etc\", \"scopes\": [\"session\", \"always\"]}");
	start();
	child_expect("|[session][deny][always]\n");
	child_type("1 always\n");
	child_expect("show 2|");
	child_expect("too broad");
	assert_int_equal(json_array_size(standin.answers), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TEST(test_it_needs_a_server_and_a_bus),
		TEST(test_three_show_at_once),
		TEST(test_a_click_after_a_notice_vanished_approves_nothing),
		TEST(test_a_refused_answer_shows_again),
	};
	_cleanup_free_ char *self = realpath("/proc/self/exe", NULL);

	notifier = xasprintf("%s/../../vmtest/bin/notifier", dirname(self));
	return cmocka_run_group_tests(tests, NULL, NULL);
}
