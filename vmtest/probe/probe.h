/* What the probe's operations share: their table format, and a few helpers. */
#pragma once

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#define _unused_ __attribute__((unused))
#define _cleanup_close_ __attribute__((cleanup(closep)))

#define OP_ARGS_MAX 4

/* An operation returns 0, a negative errno, or one of these. */
enum {
	RESULT_CTRUNC = 1,
	RESULT_SIGNAL, /* plus the number of the signal that killed a child */
};

struct op {
	const char *name;
	/* One word an argument, "[OPTIONAL]" ones last. The parser counts them. */
	const char *args;
	/* An optional argument that was left out is NULL. */
	int (*run)(char **arg, int variant);
	/* Tells apart the operations that share a function. */
	int variant;
	const char *help;
};

/* Each table ends with an entry that has no name. */
extern const struct op file_ops[], attr_ops[], exec_ops[], net_ops[], uring_ops[], process_ops[],
	ipc_ops[], mount_ops[], dns_ops[], exchange_ops[], recent_ops[];

struct constant {
	const char *name;
	int value;
};

struct address {
	union {
		struct sockaddr sa;
		struct sockaddr_storage storage;
	};
	socklen_t len;
};

/* What the operations that send or write put in. */
#define PAYLOAD "probe"
#define PAYLOAD_LEN (sizeof(PAYLOAD) - 1)

#define XATTR_NAME "user.probe"

/* util.c. The parsers exit with status 2 on bad input, so that it never passes for a refusal. */
void die(const char *format, ...) __attribute__((noreturn, format(printf, 1, 2)));
long parse_number(const char *text);
int parse_constant(const char *text, const struct constant *table);
int parse_open_mode(const char *text);
int write_text(const char *path, int flags, const char *text);

/* address.c */
struct address address_inet(const char *host, const char *port);
struct address address_unix(const char *path);
int address_listen(const struct address *address, int type);

/* net.c */
void net_drain_listeners(void);

/* serve.c */
int serve_main(int argc, char **argv);

/* Turns the return value of a system call into a result. */
static inline int result_of(long r)
{
	return r < 0 ? -errno : 0;
}

/* The same for a call that returns a descriptor, which is closed. */
static inline int result_of_fd(long fd)
{
	if (fd < 0)
		return -errno;
	close((int)fd);
	return 0;
}

static inline void closep(const int *fd)
{
	if (*fd >= 0)
		close(*fd);
}
