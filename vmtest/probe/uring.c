/* Operations made through io_uring. */
#include "probe.h"

#include <netinet/in.h>
#include <stdint.h>
#include <sys/mman.h>
#include <sys/prctl.h>

#include <linux/io_uring.h>

/* These are newer than the build machine's headers. */
#define OP_BIND 56
#define COMMAND_SETSOCKOPT 3

/* A ring of one entry, so every request uses slot 0 and the zeroed index array is right. */
static struct {
	int fd;
	struct io_uring_params params;
	char *queues;
	struct io_uring_sqe *sqe;
} ring = { .fd = -1 };

static void *ring_map(size_t size, off_t offset)
{
	void *map = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, ring.fd, offset);

	if (map == MAP_FAILED)
		die("cannot map the ring: %m");
	return map;
}

static int ring_open(void)
{
	if (ring.fd >= 0)
		return 0;
	ring.fd = (int)syscall(SYS_io_uring_setup, 1, &ring.params);
	if (ring.fd < 0)
		return -errno;

	/* Both queues share one mapping, which ends with the index array. */
	ring.queues = ring_map(ring.params.sq_off.array + sizeof(uint32_t), IORING_OFF_SQ_RING);
	ring.sqe = ring_map(sizeof(*ring.sqe), IORING_OFF_SQES);
	return 0;
}

static uint32_t *ring_field(uint32_t offset)
{
	return (uint32_t *)(ring.queues + offset);
}

/*
 * Returns the request's result. IOSQE_ASYNC hands it to a kernel worker where the kernel allows,
 * as that is how io_uring differs from a system call.
 */
static int ring_submit(struct io_uring_sqe sqe)
{
	const struct io_cqring_offsets *cq = &ring.params.cq_off;
	const struct io_uring_cqe *cqes;
	uint32_t head;
	int r = ring_open();

	if (r < 0)
		return r;

	sqe.flags |= IOSQE_ASYNC;
	*ring.sqe = sqe;
	__atomic_add_fetch(ring_field(ring.params.sq_off.tail), 1, __ATOMIC_RELEASE);

	head = *ring_field(cq->head);
	while (__atomic_load_n(ring_field(cq->tail), __ATOMIC_ACQUIRE) == head) {
		long n = syscall(SYS_io_uring_enter, ring.fd, 1, 1,
				 IORING_ENTER_GETEVENTS | IORING_ENTER_SQ_WAKEUP, NULL, 0L);

		if (n < 0 && errno != EINTR)
			die("io_uring_enter: %m");
	}

	cqes = (const struct io_uring_cqe *)ring_field(cq->cqes);
	r = cqes[head & *ring_field(cq->ring_mask)].res;
	__atomic_store_n(ring_field(cq->head), head + 1, __ATOMIC_RELEASE);
	return r;
}

static int op_open(char **arg, int flags)
{
	int fd = ring_submit((struct io_uring_sqe){
		.opcode = IORING_OP_OPENAT,
		.fd = AT_FDCWD,
		.addr = (uintptr_t)arg[0],
		.open_flags = flags,
	});

	return fd < 0 ? fd : result_of_fd(fd);
}

/* The request runs with other credentials than the task's, as a stacked filesystem's calls do. */
static int op_open_as(char **arg, int flags)
{
	int fd, id = ring_open();

	if (id < 0)
		return id;
	id = (int)syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_PERSONALITY, NULL, 0);
	/* Setting this flag, even to its value, gives the task new credentials. */
	if (id < 0 || prctl(PR_SET_KEEPCAPS, 0) < 0)
		return -errno;
	fd = ring_submit((struct io_uring_sqe){
		.opcode = IORING_OP_OPENAT,
		.fd = AT_FDCWD,
		.addr = (uintptr_t)arg[0],
		.open_flags = flags,
		.personality = id,
	});
	return fd < 0 ? fd : result_of_fd(fd);
}

/* From here on a kernel thread takes the requests, and no system call of the probe's does. */
static int op_poll(char **arg _unused_, int variant _unused_)
{
	ring.fd = -1;
	ring.params = (struct io_uring_params){ .flags = IORING_SETUP_SQPOLL, .sq_thread_idle = 1 };
	return ring_open();
}

static int op_rmdir(char **arg, int variant _unused_)
{
	return ring_submit((struct io_uring_sqe){
		.opcode = IORING_OP_UNLINKAT,
		.fd = AT_FDCWD,
		.addr = (uintptr_t)arg[0],
		.unlink_flags = AT_REMOVEDIR,
	});
}

static int op_names(char **arg, int opcode)
{
	struct io_uring_sqe sqe = {
		.opcode = opcode,
		.fd = AT_FDCWD,
		.addr = (uintptr_t)arg[0],
		.addr2 = (uintptr_t)arg[1],
	};

	if (opcode == IORING_OP_MKDIRAT)
		sqe.len = 0755;
	else if (opcode == IORING_OP_RENAMEAT || opcode == IORING_OP_LINKAT)
		sqe.len = AT_FDCWD; /* the new name's directory */
	return ring_submit(sqe);
}

static int op_setxattr(char **arg, int variant _unused_)
{
	return ring_submit((struct io_uring_sqe){
		.opcode = IORING_OP_SETXATTR,
		.addr = (uintptr_t)XATTR_NAME,
		.addr2 = (uintptr_t)PAYLOAD,
		.len = PAYLOAD_LEN,
		.addr3 = (uintptr_t)arg[0],
	});
}

static int op_tcp(char **arg, int variant _unused_)
{
	struct address address = address_inet(arg[0], arg[1]);
	_cleanup_close_ int fd = socket(address.sa.sa_family, SOCK_STREAM, 0);

	if (fd < 0)
		return -errno;
	return ring_submit((struct io_uring_sqe){
		.opcode = IORING_OP_CONNECT,
		.fd = fd,
		.addr = (uintptr_t)&address.sa,
		.addr2 = address.len,
	});
}

static int op_udp(char **arg, int variant _unused_)
{
	struct address address = address_inet(arg[0], arg[1]);
	_cleanup_close_ int fd = socket(address.sa.sa_family, SOCK_DGRAM, 0);
	struct iovec iov = { PAYLOAD, PAYLOAD_LEN };
	struct msghdr message = {
		.msg_name = &address.sa,
		.msg_namelen = address.len,
		.msg_iov = &iov,
		.msg_iovlen = 1,
	};
	int r;

	if (fd < 0)
		return -errno;
	r = ring_submit((struct io_uring_sqe){
		.opcode = IORING_OP_SENDMSG,
		.fd = fd,
		.addr = (uintptr_t)&message,
		.len = 1,
	});
	return r < 0 ? r : 0;
}

static int op_bind(char **arg, int variant _unused_)
{
	struct address address = address_unix(arg[0]);
	_cleanup_close_ int fd = socket(AF_UNIX, SOCK_STREAM, 0);

	return ring_submit((struct io_uring_sqe){
		.opcode = OP_BIND,
		.fd = fd,
		.addr = (uintptr_t)&address.sa,
		.addr2 = address.len,
	});
}

static int op_ip_options(char **arg _unused_, int variant _unused_)
{
	_cleanup_close_ int fd = socket(AF_INET, SOCK_DGRAM, 0);
	const char options[4] = { 1, 1, 1, 1 }; /* no operation */

	return ring_submit((struct io_uring_sqe){
		.opcode = IORING_OP_URING_CMD,
		.fd = fd,
		.cmd_op = COMMAND_SETSOCKOPT,
		.addr = SOL_IP | (uint64_t)IP_OPTIONS << 32,
		.splice_fd_in = sizeof(options),
		.addr3 = (uintptr_t)options,
	});
}

static int op_opcode(char **arg, int variant _unused_)
{
	struct {
		struct io_uring_probe head;
		struct io_uring_probe_op ops[256];
	} known = {};
	int r = ring_open();

	if (r < 0 ||
	    syscall(SYS_io_uring_register, ring.fd, IORING_REGISTER_PROBE, &known, 256) < 0)
		return r ?: -errno;
	return parse_number(arg[0]) <= known.head.last_op ? 0 : -EINVAL;
}

const struct op uring_ops[] = {
	{ "uring-open-read", "PATH", op_open, O_RDONLY, "OPENAT with O_RDONLY" },
	{ "uring-open-write", "PATH", op_open, O_WRONLY, "OPENAT with O_WRONLY" },
	{ "uring-open-trunc", "PATH", op_open, O_RDONLY | O_TRUNC, "OPENAT with O_TRUNC" },
	{ "uring-create", "PATH", op_open, O_WRONLY | O_CREAT, "OPENAT with O_CREAT" },
	{ "uring-personality", "PATH", op_open_as, O_RDONLY, "OPENAT under a personality" },
	{ "uring-sqpoll", "", op_poll, 0, "use a polled ring from here on" },
	{ "uring-rmdir", "PATH", op_rmdir, 0, "UNLINKAT with AT_REMOVEDIR" },
	{ "uring-unlink", "PATH", op_names, IORING_OP_UNLINKAT, "UNLINKAT" },
	{ "uring-rename", "OLD NEW", op_names, IORING_OP_RENAMEAT, "RENAMEAT" },
	{ "uring-mkdir", "PATH", op_names, IORING_OP_MKDIRAT, "MKDIRAT" },
	{ "uring-link", "OLD NEW", op_names, IORING_OP_LINKAT, "LINKAT" },
	{ "uring-symlink", "TARGET NEW", op_names, IORING_OP_SYMLINKAT, "SYMLINKAT" },
	{ "uring-setxattr", "PATH", op_setxattr, 0, "SETXATTR of " XATTR_NAME },
	{ "uring-tcp", "ADDR PORT", op_tcp, 0, "CONNECT" },
	{ "uring-udp", "ADDR PORT", op_udp, 0, "SENDMSG" },
	{ "uring-bind", "SOCKET", op_bind, 0, "BIND" },
	{ "uring-ip-options", "", op_ip_options, 0, "set IP_OPTIONS with URING_CMD" },
	{ "uring-opcode", "NUMBER", op_opcode, 0, "whether the kernel has it; else EINVAL" },
	{},
};
