#include "cli/run/relaying.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/program.h"
#include "cli/run/identity.h"
#include "client/relayed.h"
#include "shared/relay.h"

#define CAUSE_MAX_BYTES 256

static void record_failure(const struct run_relay *relay, uint16_t port)
{
	const struct relay_setup *setup = &relay->plan.setup;
	const struct relayed relayed = { (char *)relay_setup_blame(setup, port),
					 .host = "cordon-relay", .port = port,
					 .reason = REASON_FAULT, .why = relay->failure };
	_cleanup_(diag_clear) struct diag ignored = { 0 };

	client_record_relayed(setup->session, &relayed, &ignored);
}

static void refuse_connection(void *context)
{
	const struct run_relay *relay = context;
	_cleanup_close_ int fd = accept4(relay->plan.listener, NULL, NULL, SOCK_CLOEXEC);
	struct sockaddr_in dialled = { 0 };

	if (fd < 0)
		return;
	getsockname(fd, (struct sockaddr *)&dialled, &(socklen_t){ sizeof(dialled) });
	record_failure(relay, RELAY_PORT_MEANT(ntohl(dialled.sin_addr.s_addr)));
	setsockopt(fd, SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 }, sizeof(struct linger));
}

static void fail(struct run_relay *relay, const char *cause)
{
	relay->failure = xasprintf("cordon-relay has stopped (%s), so nothing passes it until the "
				   "session is launched anew",
				   cause);
	relay->service.fd = relay->plan.listener;
	relay->service.take_input = refuse_connection;
}

static int reap(struct run_relay *relay)
{
	int status = 0;

	closep(&relay->service.fd);
	kill(relay->process, SIGKILL);
	waitpid(relay->process, &status, 0);
	relay->process = 0;
	return status;
}

/* The relay writes on the link only why it ends. */
static void take_end(void *context)
{
	struct run_relay *relay = context;
	char cause[CAUSE_MAX_BYTES] = "";
	ssize_t count = recv(relay->service.fd, cause, sizeof(cause) - 1, MSG_DONTWAIT);
	int status = reap(relay);

	if (count <= 0 && WIFSIGNALED(status))
		snprintf(cause, sizeof(cause), "%s", strsignal(WTERMSIG(status)));
	else if (count <= 0)
		snprintf(cause, sizeof(cause), "exit status %d", WEXITSTATUS(status));
	fail(relay, cause);
	record_failure(relay, 0);
}

/* It gets no terminal, and none of the caller's pipes, which must close with the command. */
_Noreturn static void become_relay(int program, int setup, int listener, int link)
{
	int wanted[] = { setup, open("/dev/null", O_WRONLY), -1, listener, link };
	struct diag diag = { 0 };
	sigset_t none;

	wanted[STDERR_FILENO] = wanted[STDOUT_FILENO];
	program = fcntl(program, F_DUPFD_CLOEXEC, ARRAY_SIZE(wanted));
	for (size_t fd = 0; fd < ARRAY_SIZE(wanted); fd++)
		wanted[fd] = fcntl(wanted[fd], F_DUPFD_CLOEXEC, ARRAY_SIZE(wanted));
	for (size_t fd = 0; fd < ARRAY_SIZE(wanted); fd++)
		dup2(wanted[fd], (int)fd);
	close_range(ARRAY_SIZE(wanted), ~0U, CLOSE_RANGE_CLOEXEC);
	setsid();
	signal(SIGPIPE, SIG_IGN);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	if (chdir("/") == 0 && run_identity_confine(true, &diag) == 0)
		fexecve(program, (char *[]){ "cordon-relay", NULL }, (char *[]){ NULL });
	dprintf(RELAY_LINK_FD, "%s", diag.message ?: strerror(errno));
	_exit(EXIT_FAILURE);
}

static int start(struct run_relay *relay, struct diag *diag)
{
	_cleanup_close_ int program = program_open("cordon-relay", diag), setup = -1, theirs = -1;
	json_auto_t *json = codec_encode(&relay_setup_codec, &relay->plan.setup);
	_cleanup_free_ char *text = json_line(json);
	int ends[2];
	pid_t pid;

	if (program < 0)
		return program;
	setup = memfd_create("setup", MFD_CLOEXEC);
	if (setup < 0 || io_write_fd(setup, text, strlen(text)) < 0 ||
	    lseek(setup, 0, SEEK_SET) < 0 ||
	    socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
		return diag_set_errno(diag, -errno, "it cannot be given its setup");
	theirs = ends[1];
	pid = fork();
	if (pid == 0)
		become_relay(program, setup, relay->plan.listener, theirs);
	if (pid < 0) {
		closep(&ends[0]);
		return diag_set_errno(diag, -errno, "it cannot be started");
	}
	relay->process = pid;
	relay->service.fd = ends[0];
	relay->service.take_input = take_end;
	return 0;
}

static void take_first_connection(void *context)
{
	_cleanup_(diag_clear) struct diag diag = { 0 };

	if (start(context, &diag) < 0)
		fail(context, diag.message);
}

void run_relay_serve(struct run_relay *relay, struct run_loop *loop, const struct opened *session)
{
	relay_plan_unset_replaced(&relay->plan);
	if (!relay->plan.port)
		return;
	relay->plan.setup.session = xstrdup(session->id);
	relay->plan.setup.cgroup = xstrdup(session->cgroup);
	relay->service = (struct run_service){ relay, .take_input = take_first_connection,
					       .fd = relay->plan.listener };
	run_loop_add(loop, &relay->service);
}

void run_relay_end(struct run_relay *relay)
{
	if (!relay->process)
		return;
	shutdown(relay->service.fd, SHUT_WR);
	poll(&(struct pollfd){ relay->service.fd, .events = POLLIN }, 1, RELAY_END_SECONDS * 1000);
	reap(relay);
}

void run_relay_clear(struct run_relay *relay)
{
	run_relay_end(relay);
	relay_plan_clear(&relay->plan);
	free(TAKE_PTR(relay->failure));
}
