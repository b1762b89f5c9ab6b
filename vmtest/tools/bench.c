/*
 * The instruments of vmtest/bench. Under "vmtest/run --count" a nanosecond is an instruction.
 *
 *   bench open FILE           the usual cost of opening and closing it
 *   bench open-renaming FILE  the same, with a file and a directory renamed before each open
 *   bench open-write FILE     the same, for writing
 *   bench open-cold FORMAT    the same for the files that "bench files" made, each opened once
 *   bench files FORMAT COUNT  makes files and their directories; '#' is a digit of the number
 *   bench texts FORMAT COUNT  the same, and each has 2 KiB of text
 *   bench cost COUNT CMD...   what the whole machine spends on a run, and the time that it takes
 *   bench landlock DIR CMD... runs a command that can use files only below DIR and /usr
 *   bench apparmor NAME CMD...
 *   bench deny FORMAT COUNT RATE  tries to make that many files, at RATE a second
 *   bench send HOST MIB, bench sink  the two ends of a bulk transfer, on TCP port 7000
 *   bench stamp FILE          opens it, and prints the time from just before
 *   bench stamp-line TEXT     prints the time at which a line with that text is read
 */
#include <err.h>
#include <fcntl.h>
#include <linux/landlock.h>
#include <netdb.h>
#include <sched.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>

#include "base/strv.h"
#include "bench.h"

#define SAMPLES 501
#define NS_PER_SECOND 1000000000LL

static char block[128 << 10];

static long long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * NS_PER_SECOND + time.tv_nsec;
}

static long long machine_settled(void)
{
	_cleanup_close_ int schedstat = open("/proc/schedstat", O_RDONLY | O_CLOEXEC);

	return busy_once_settled(schedstat);
}

static int number_compare(const void *a, const void *b)
{
	return (*(const long long *)a > *(const long long *)b) -
	       (*(const long long *)a < *(const long long *)b);
}

static char *numbered(const char *format, long number)
{
	char *path = xstrdup(format);

	for (char *digit; (digit = strrchr(path, '#')); number /= 10)
		*digit = (char)('0' + number % 10);
	return path;
}

static void rename_others(int turn)
{
	static const char *const names[2][2] = { { "file.a", "file.b" }, { "dir.a", "dir.b" } };

	if (turn == 0 && (mknod(names[0][0], 0600, 0) < 0 || mkdir(names[1][0], 0700) < 0))
		err(1, "cannot make what is to be renamed");
	for (int i = 0; i < 2; i++)
		if (rename(names[i][turn % 2], names[i][!(turn % 2)]) < 0 ||
		    (turn == SAMPLES - 1 && remove(names[i][!(turn % 2)]) < 0))
			err(1, "cannot rename");
}

static void measure_open(const char *format, bool renaming, int flags)
{
	long long samples[SAMPLES], sum = 0;

	for (int i = 0; i < SAMPLES; i++) {
		_cleanup_free_ char *path = numbered(format, i);
		long long start;

		if (renaming)
			rename_others(i);
		start = now();
		if (close(open(path, flags)) < 0)
			errx(1, "cannot open %s", path);
		samples[i] = now() - start;
	}
	qsort(samples, SAMPLES, sizeof(*samples), number_compare);
	/* Interrupts are at one end, and the clock ticks too coarsely for a single sample. */
	for (int i = SAMPLES / 4; i < SAMPLES / 4 + SAMPLES / 2; i++)
		sum += samples[i];
	printf("%lld\n", sum / (SAMPLES / 2));
}

static void make_directories(char *path)
{
	for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
		*slash = '\0';
		mkdir(path, 0755);
	}
}

static void make_files(const char *format, long count)
{
	for (long i = 0; i < count; i++) {
		_cleanup_free_ char *path = numbered(format, i);

		if (mknod(path, 0644, 0) == 0)
			continue;
		make_directories(path);
		if (mknod(path, 0644, 0) < 0)
			err(1, "cannot make %s", path);
	}
}

static void make_texts(const char *format, long count)
{
	make_files(format, count);
	for (long i = 0; i < count; i++) {
		_cleanup_free_ char *path = numbered(format, i);
		_cleanup_(fclosep) FILE *file = fopen(path, "w");

		if (!file)
			err(1, "cannot write %s", path);
		for (int line = 0; line < 32; line++)
			fprintf(file, "%-31ld %31d\n", i, line);
	}
}

static void measure_cost(long count, char **command)
{
	long long busy = machine_settled(), start = now(), elapsed;
	struct rusage usage;
	int status;
	pid_t pid;

	for (long i = 0; i < count; i++)
		if (posix_spawnp(&pid, *command, NULL, NULL, command, environ) != 0 ||
		    waitpid(pid, &status, 0) < 0 || status != 0)
			errx(1, "%s failed", *command);
	elapsed = now() - start;
	getrusage(RUSAGE_CHILDREN, &usage);
	printf("%lld %lld %ld\n", (machine_settled() - busy) / count, elapsed / count,
	       usage.ru_maxrss);
}

/* Debian 12's headers lack what Landlock has for TCP since its fourth version. */
#define TCP_VERSION 4
#define TCP_CONNECT 2
#define TCP_RULE 2

static void enter_landlock(const char *directory)
{
	const __u64 access = (LANDLOCK_ACCESS_FS_MAKE_SYM << 1) - 1;
	bool has_tcp = syscall(SYS_landlock_create_ruleset, NULL, 0,
			       LANDLOCK_CREATE_RULESET_VERSION) >= TCP_VERSION;
	const __u64 handled[] = { access, has_tcp ? TCP_CONNECT : 0 };
	const __u64 port[] = { TCP_CONNECT, strtoul(BULK_PORT, NULL, 10) };
	const char *const allowed[] = { directory, "/usr" };
	int ruleset = (int)syscall(SYS_landlock_create_ruleset, handled, sizeof(handled), 0);

	if (has_tcp && syscall(SYS_landlock_add_rule, ruleset, TCP_RULE, port, 0))
		err(1, "cannot add a Landlock rule for TCP");
	for (size_t i = 0; i < ARRAY_SIZE(allowed); i++) {
		const struct landlock_path_beneath_attr rule = { access, open(allowed[i],
									      O_PATH | O_CLOEXEC) };

		if (syscall(SYS_landlock_add_rule, ruleset, LANDLOCK_RULE_PATH_BENEATH, &rule, 0))
			err(1, "cannot add a Landlock rule");
	}
	if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
	    syscall(SYS_landlock_restrict_self, ruleset, 0))
		err(1, "cannot enter Landlock");
}

static void enter_apparmor(const char *profile)
{
	_cleanup_close_ int fd = open("/proc/self/attr/apparmor/exec", O_WRONLY);

	if (fd < 0 || dprintf(fd, "exec %s", profile) < 0)
		err(1, "cannot enter AppArmor");
}

/* Prints the rate that it reached. */
static void be_denied(const char *format, long count, long rate)
{
	long long start = now();

	for (long i = 0; i < count; i++) {
		_cleanup_free_ char *path = numbered(format, i);
		long long due = start + i * NS_PER_SECOND / rate;

		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME,
				&(struct timespec){ due / NS_PER_SECOND, due % NS_PER_SECOND },
				NULL);
		if (mknod(path, 0600, 0) == 0 || errno != EACCES)
			errx(1, "%s was not refused", path);
	}
	printf("%lld\n", count * NS_PER_SECOND / (now() - start));
}

/* With no host, it listens. */
static int bulk_socket(const char *host)
{
	const struct addrinfo hints = { .ai_family = AF_INET,
					.ai_socktype = SOCK_STREAM,
					.ai_flags = AI_PASSIVE };
	int fd = socket(AF_INET, SOCK_STREAM, 0);
	struct addrinfo *found;

	if (fd < 0 || getaddrinfo(host, BULK_PORT, &hints, &found) != 0)
		errx(1, "cannot resolve %s", host ?: "the wildcard");
	if (host ? connect(fd, found->ai_addr, found->ai_addrlen) :
		   bind(fd, found->ai_addr, found->ai_addrlen) || listen(fd, 1))
		err(1, "cannot %s", host ? "connect" : "listen");
	freeaddrinfo(found);
	return fd;
}

/* Prints the cost of a MiB. */
static void bulk_send(const char *host, long mebibytes)
{
	int fd = bulk_socket(host);
	long long busy = machine_settled();

	for (long left = mebibytes << 20; left > 0; left -= sizeof(block))
		if (write(fd, block, sizeof(block)) != sizeof(block))
			err(1, "cannot send");
	if (shutdown(fd, SHUT_WR) < 0 || read(fd, block, 1) != 0)
		err(1, "the sink did not take it all");
	printf("%lld\n", (machine_settled() - busy) / mebibytes);
}

/* It runs as soon as there is data, or the scheduler's choices would swamp what is measured. */
_Noreturn static void bulk_sink(void)
{
	if (sched_setscheduler(0, SCHED_FIFO, &(struct sched_param){ 1 }) < 0)
		err(1, "cannot become a real-time process");
	for (int listener = bulk_socket(NULL);;) {
		_cleanup_close_ int fd = accept(listener, NULL, NULL);

		while (read(fd, block, sizeof(block)) > 0)
			;
	}
}

static void stamp_line(const char *text)
{
	while (fgets(block, sizeof(block), stdin))
		if (strstr(block, text) && printf("%lld\n", now()))
			fflush(stdout);
}

int main(int argc, char **argv)
{
	const char *verb = argc > 1 ? argv[1] : "";
	long number = argc > 3 ? strtol(argv[3], NULL, 10) : 0;

	if (argc == 3 && startswith(verb, "open")) {
		measure_open(argv[2], streq(verb, "open-renaming"),
			     streq(verb, "open-write") ? O_WRONLY : O_RDONLY);
	} else if (argc == 4 && streq(verb, "files")) {
		make_files(argv[2], number);
	} else if (argc == 4 && streq(verb, "texts")) {
		make_texts(argv[2], number);
	} else if (argc > 3 && streq(verb, "cost")) {
		measure_cost(strtol(argv[2], NULL, 10) ?: 1, argv + 3);
	} else if (argc > 3 && (streq(verb, "landlock") || streq(verb, "apparmor"))) {
		(streq(verb, "landlock") ? enter_landlock : enter_apparmor)(argv[2]);
		execvp(argv[3], argv + 3);
		err(1, "cannot run %s", argv[3]);
	} else if (argc == 5 && streq(verb, "deny")) {
		be_denied(argv[2], number, strtol(argv[4], NULL, 10) ?: 1);
	} else if (argc == 4 && streq(verb, "send")) {
		bulk_send(argv[2], number ?: 1);
	} else if (argc == 2 && streq(verb, "sink")) {
		bulk_sink();
	} else if (argc == 3 && streq(verb, "stamp")) {
		long long start = now();

		close(open(argv[2], O_RDONLY));
		printf("%lld\n", start);
	} else if (argc == 3 && streq(verb, "stamp-line")) {
		stamp_line(argv[2]);
	} else {
		errx(2, "see the top of vmtest/tools/bench.c");
	}
	return 0;
}
