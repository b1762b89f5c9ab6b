#include "bundle/fetch.h"

#include <poll.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "base/io.h"
#include "base/privilege.h"
#include "base/timestamp.h"
#include "bundle/url.h"

/* No account has this id. It is next to those of the worker and the resolver. */
#define FETCHER_ID 2147483644
#define SEARCH_PATH "PATH=/usr/local/bin:/usr/bin:/bin"
#define FETCH_SECONDS 60
#define CONNECT_SECONDS 20
/* curl gets this much longer to report its own timeout. */
#define GRACE_SECONDS 5
#define MAX_COMPLAINT_BYTES 4096
#define EXIT_NO_CURL 127

/* Exit statuses of curl. */
#define CURL_HTTP_ERROR 22
#define CURL_UNTRUSTED_PEER 60
#define CURL_TOO_LARGE 63
#define CURL_BAD_CA_FILE 77

static void add_option(struct buf *options, const char *name, const char *value)
{
	if (!value)
		return;
	buf_addf(options, "%s = \"", name);
	for (; *value; value++)
		buf_addf(options, "%s%c", strchr("\"\\", *value) ? "\\" : "", *value);
	buf_add_str(options, "\"\n");
}

/* curl reads its options from a descriptor, since anyone can see a password in its arguments. */
static int write_options(int fd, const char *url, const struct conf *conf, bool fresh, size_t limit)
{
	_cleanup_(buf_clear) struct buf options = { 0 };

	buf_addf(&options,
		 "silent\nshow-error\nfail\ngloboff\ncompressed\nlocation\nmax-redirs = 3\n"
		 "proto = \"=https\"\nproto-redir = \"=https\"\n"
		 "connect-timeout = %d\nmax-time = %d\nmax-filesize = %zu\n",
		 CONNECT_SECONDS, FETCH_SECONDS, limit);
	add_option(&options, "user-agent", "cordon/" CORDON_VERSION);
	add_option(&options, "header", fresh ? "Cache-Control: no-cache" : NULL);
	add_option(&options, "cacert", conf->ca_file);
	/* Otherwise the system's authorities would count as well. */
	add_option(&options, "capath", conf->ca_file ? "/dev/null" : NULL);
	add_option(&options, "proxy", conf->proxy);
	add_option(&options, "url", url);
	return io_write_fd(fd, options.at, options.count) ?: (int)lseek(fd, 0, SEEK_SET);
}

static void keep_only_proxies(void)
{
	static const char *const names[] = { "https_proxy", "HTTPS_PROXY", "no_proxy", "NO_PROXY" };
	static char *kept[ARRAY_SIZE(names) + 2] = { SEARCH_PATH };
	size_t count = 1;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		if (getenv(names[i]))
			kept[count++] = xasprintf("%s=%s", names[i], getenv(names[i]));
	environ = kept;
}

static _Noreturn void become_curl(int options, int body, int complaint)
{
	const struct rlimit files = { MAX_COMPLAINT_BYTES, MAX_COMPLAINT_BYTES };

	keep_only_proxies();
	/* setsid() keeps curl from root's terminal. */
	if (dup2(options, STDIN_FILENO) >= 0 && dup2(body, STDOUT_FILENO) >= 0 &&
	    dup2(complaint, STDERR_FILENO) >= 0 && close_range(STDERR_FILENO + 1, ~0U, 0) == 0 &&
	    setsid() >= 0 && chdir("/") == 0 && setrlimit(RLIMIT_FSIZE, &files) == 0 &&
	    (geteuid() != 0 || privilege_drop(FETCHER_ID, FETCHER_ID) == 0))
		execlp("curl", "curl", "--disable", "--config", "-", NULL);
	dprintf(STDERR_FILENO, "cannot run curl: %m");
	_exit(EXIT_NO_CURL);
}

/* The bounds are kept here too, as curl's own do not cover a chunked or compressed body. */
static int read_body(int fd, size_t limit, struct buf *out)
{
	uint64_t deadline = timestamp_monotonic() + (FETCH_SECONDS + GRACE_SECONDS) * USEC_PER_SEC;

	for (;;) {
		struct pollfd watch = { .fd = fd, .events = POLLIN };
		uint64_t now = timestamp_monotonic();
		char block[16384];
		ssize_t got;

		if (now >= deadline ||
		    TEMP_FAILURE_RETRY(poll(&watch, 1, (int)((deadline - now) / 1000))) <= 0)
			return -ETIMEDOUT;
		got = TEMP_FAILURE_RETRY(read(fd, block, sizeof(block)));
		if (got <= 0)
			return got ? -errno : 0;
		buf_add(out, block, got);
		if (out->count > limit)
			return -EFBIG;
	}
}

/* Returns curl's exit status, or a negative errno. */
static int run_curl(int options, int complaint, size_t limit, struct buf *out)
{
	int body[2], status = 0, r;
	pid_t pid;

	if (pipe2(body, O_CLOEXEC) < 0)
		return -errno;
	signal(SIGCHLD, SIG_DFL);
	pid = fork();
	if (pid == 0)
		become_curl(options, body[1], complaint);
	r = pid < 0 ? -errno : 0;
	close(body[1]);
	r = r ?: read_body(body[0], limit, out);
	close(body[0]);
	if (pid < 0)
		return r;
	if (r < 0)
		kill(pid, SIGKILL);
	TEMP_FAILURE_RETRY(waitpid(pid, &status, 0));
	return r ?: WIFEXITED(status) ? WEXITSTATUS(status) : -EINTR;
}

static const char *remedy(int status)
{
	switch (status) {
	case EXIT_NO_CURL:
		return "install curl, and let cordon change its user id";
	case CURL_HTTP_ERROR:
		return "check the URL, and that the server has both the bundle and its .minisig";
	case CURL_UNTRUSTED_PEER:
		return "check the server's certificate, or name its authority as CA_FILE in " CONF_FILE;
	case CURL_BAD_CA_FILE:
		return "make CA_FILE in " CONF_FILE " a PEM file that every user can read";
	default:
		return "check the URL, the server and the network";
	}
}

static int explain(const char *url, int status, int complaint, size_t limit, struct diag *diag)
{
	_cleanup_free_ char *shown = url_public(url);
	char text[256] = "";

	if (status == -EFBIG || status == CURL_TOO_LARGE) {
		diag_set(diag, 0, "%s is larger than %zu KiB", shown, limit >> 10);
		return diag_fix(diag, -EFBIG, "check that the URL names the bundle");
	}
	if (status < 0)
		diag_set_errno(diag, status, "cannot fetch %s", shown);
	else if (pread(complaint, text, sizeof(text) - 1, 0) > 0)
		diag_set(diag, 0, "cannot fetch %s: %.*s", shown, (int)strcspn(text, "\n"), text);
	else
		diag_set(diag, 0, "cannot fetch %s: curl exited with %d", shown, status);
	return diag_fix(diag, -ECOMM, "%s", remedy(status));
}

int fetch_url(const char *url, const struct conf *conf, bool fresh, size_t limit, struct buf *out,
	      struct diag *diag)
{
	_cleanup_close_ int options = memfd_create("options", MFD_CLOEXEC);
	_cleanup_close_ int complaint = memfd_create("complaint", MFD_CLOEXEC);
	int r = options < 0 || complaint < 0 ? -errno : 0;

	r = r ?: write_options(options, url, conf, fresh, limit);
	r = r ?: run_curl(options, complaint, limit, out);
	return r ? explain(url, r, complaint, limit, diag) : 0;
}
