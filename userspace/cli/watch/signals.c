#include "cli/watch/signals.h"

#include <sys/eventfd.h>

#include "base/cleanup.h"

#define GRACE_SECONDS 2

static const int orderly[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGTSTP, SIGUSR1, SIGUSR2 };
static const int abrupt[] = { SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGPIPE, SIGSEGV, SIGXCPU, SIGXFSZ };

static volatile sig_atomic_t fatal;
static void (*rescuer)(void);
static int event = -1;

static void raise_default(int number)
{
	struct sigaction saved;
	sigset_t only;

	sigemptyset(&only);
	sigaddset(&only, number);
	sigaction(number, &(struct sigaction){ .sa_handler = SIG_DFL }, &saved);
	sigprocmask(SIG_UNBLOCK, &only, NULL);
	raise(number);
	sigaction(number, &saved, NULL);
}

static void on_abrupt(int number)
{
	if (rescuer)
		rescuer();
	raise_default(fatal ?: number);
}

static void on_orderly(int number)
{
	int saved = errno;

	if (number != SIGTSTP && !fatal) {
		fatal = number;
		alarm(GRACE_SECONDS);
	}
	eventfd_write(event, 1);
	errno = saved;
}

/* A signal that was ignored, as under nohup, stays ignored. */
static void handle(int number, void (*handler)(int))
{
	struct sigaction action = { .sa_handler = handler, .sa_flags = SA_RESTART }, before;

	sigfillset(&action.sa_mask);
	if (sigaction(number, NULL, &before) == 0 && before.sa_handler != SIG_IGN)
		sigaction(number, &action, NULL);
}

int signals_catch(void (*rescue)(void))
{
	event = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
	if (event < 0)
		return -errno;
	rescuer = rescue;
	signal(SIGALRM, SIG_DFL);
	handle(SIGALRM, on_abrupt);
	for (size_t i = 0; i < ARRAY_SIZE(abrupt); i++)
		handle(abrupt[i], on_abrupt);
	for (size_t i = 0; i < ARRAY_SIZE(orderly); i++)
		handle(orderly[i], on_orderly);
	return event;
}

void signals_deliver(void)
{
	eventfd_t count;

	eventfd_read(event, &count);
	raise_default(fatal ?: SIGTSTP);
}
