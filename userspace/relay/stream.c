#include "relay/stream.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <poll.h>
#include <pthread.h>
#include <sys/socket.h>

#include "base/timestamp.h"

/* TLS answers some messages by itself, so a peer that never reads could make the output grow. */
#define OUTPUT_MAX_BYTES (4U << 20)
#define LINGER_USEC (2 * USEC_PER_SEC)

static BIO_METHOD *bio_method;

static struct stream *lowest(const struct stream *stream)
{
	while (stream->lower)
		stream = stream->lower;
	return (struct stream *)stream;
}

int stream_fd(const struct stream *stream)
{
	return lowest(stream)->fd;
}

struct stream *stream_new(int fd)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));

	stream->fd = fd;
	setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	setsockopt(fd, SOL_SOCKET, SO_KEEPALIVE, &(int){ 1 }, sizeof(int));
	return stream;
}

static int bio_read(BIO *bio, char *bytes, int length)
{
	ssize_t count = stream_read(BIO_get_data(bio), bytes, length);

	BIO_clear_retry_flags(bio);
	if (count == -EAGAIN)
		BIO_set_retry_read(bio);
	return count < 0 ? -1 : (int)count;
}

static int bio_write(BIO *bio, const char *bytes, int length)
{
	stream_write(BIO_get_data(bio), bytes, length);
	return length;
}

static long bio_control(BIO *bio, int command, long number, void *pointer)
{
	return command == BIO_CTRL_FLUSH;
}

static void bio_method_make(void)
{
	bio_method = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "stream");
	if (!bio_method)
		abort();
	BIO_meth_set_read(bio_method, bio_read);
	BIO_meth_set_write(bio_method, bio_write);
	BIO_meth_set_ctrl(bio_method, bio_control);
}

BIO *stream_bio(struct stream *stream)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;
	BIO *bio;

	pthread_once(&once, bio_method_make);
	bio = BIO_new(bio_method);
	if (!bio)
		abort();
	BIO_set_data(bio, stream);
	return bio;
}

struct stream *stream_new_tls(struct stream *lower, SSL *tls)
{
	struct stream *stream = xcalloc(1, sizeof(*stream));
	BIO *bio = stream_bio(lower);

	*stream = (struct stream){ -1, lower, .tls = tls };
	SSL_set_bio(tls, bio, bio);
	return stream;
}

void stream_free(struct stream *stream)
{
	while (stream) {
		struct stream *lower = stream->lower;

		SSL_free(stream->tls);
		closep(&stream->fd);
		buf_clear(&stream->output);
		buf_clear(&stream->unread);
		free(stream);
		stream = lower;
	}
}

/* It gathers the records that have arrived, so that they go on with one system call. */
static ssize_t read_tls(SSL *tls, char *bytes, size_t length)
{
	size_t total = 0, count;
	int error;

	ERR_clear_error();
	while (SSL_read_ex(tls, bytes + total, length - total, &count)) {
		total += count;
		if (total == length || !SSL_has_pending(tls))
			break;
	}
	if (total)
		return (ssize_t)total;
	error = SSL_get_error(tls, 0);
	return error == SSL_ERROR_ZERO_RETURN ? 0 :
	       error == SSL_ERROR_WANT_READ   ? -EAGAIN :
						-ECONNRESET;
}

ssize_t stream_read(struct stream *stream, void *bytes, size_t length)
{
	ssize_t count = (ssize_t)MIN(length, stream->unread.count);

	if (count) {
		memcpy(bytes, stream->unread.at, count);
		buf_consume(&stream->unread, count);
	} else if (stream->tls) {
		count = read_tls(stream->tls, bytes, length);
	} else if (stream->write_error == -ENOBUFS) {
		count = -ENOBUFS;
	} else {
		count = recv(stream->fd, bytes, length, MSG_DONTWAIT);
		count = count < 0 ? -errno : count;
	}
	if (count > 0 && stream->copy)
		buf_add(stream->copy, bytes, count);
	return count;
}

void stream_unread(struct stream *stream, const void *bytes, size_t length)
{
	struct buf later = stream->unread;

	if (!length)
		return;
	stream->unread = (struct buf){ 0 };
	buf_add(&stream->unread, bytes, length);
	buf_add(&stream->unread, later.at ?: "", later.count);
	buf_clear(&later);
}

void stream_write(struct stream *stream, const void *bytes, size_t length)
{
	struct stream *socket = lowest(stream);
	size_t written;

	if (!length || socket->write_error)
		return;
	if (stream->tls && !SSL_write_ex(stream->tls, bytes, length, &written))
		socket->write_error = -EPIPE;
	else if (!stream->tls && stream->output.count + length > OUTPUT_MAX_BYTES)
		socket->write_error = -ENOBUFS;
	else if (!stream->tls)
		buf_add(&stream->output, bytes, length);
}

int stream_flush(struct stream *stream)
{
	struct stream *socket = lowest(stream);
	struct buf *output = &socket->output;

	while (!socket->write_error && socket->sent < output->count) {
		ssize_t count = send(socket->fd, output->at + socket->sent,
				     output->count - socket->sent, MSG_DONTWAIT | MSG_NOSIGNAL);

		if (count < 0 && errno == EAGAIN)
			return -EAGAIN;
		if (count < 0)
			socket->write_error = -errno;
		else
			socket->sent += count;
	}
	socket->sent = output->count = 0;
	if (socket->is_ending && !socket->write_error)
		shutdown(socket->fd, SHUT_WR);
	socket->is_ending = false;
	return socket->write_error;
}

void stream_end(struct stream *stream, bool is_whole)
{
	for (struct stream *at = stream; is_whole && at->tls; at = at->lower)
		if (SSL_is_init_finished(at->tls) &&
		    !(SSL_get_shutdown(at->tls) & SSL_SENT_SHUTDOWN))
			SSL_shutdown(at->tls);
	lowest(stream)->is_ending = true;
	stream_flush(stream);
}

void stream_abort(struct stream *stream)
{
	setsockopt(stream_fd(stream), SOL_SOCKET, SO_LINGER, &(struct linger){ 1, 0 },
		   sizeof(struct linger));
}

/* A socket of which nothing is wanted is left out, because poll() always reports a hang-up. */
static struct pollfd interest_to_poll(struct stream_interest interest)
{
	const struct stream *socket = interest.stream ? lowest(interest.stream) : NULL;
	short events = 0;

	if (socket && interest.reads)
		events |= POLLIN;
	if (socket && socket->output.count)
		events |= POLLOUT;
	return (struct pollfd){ events ? socket->fd : -1, .events = events };
}

int stream_wait_either(struct stream_interest one, struct stream_interest other, uint64_t deadline)
{
	struct pollfd fds[] = { interest_to_poll(one), interest_to_poll(other) };
	uint64_t now = deadline == NO_DEADLINE ? 0 : timestamp_monotonic();
	int ready;

	if (now >= deadline)
		return -ETIMEDOUT;
	if (fds[0].fd < 0 && fds[1].fd < 0)
		return 0;
	ready = poll(fds, ARRAY_SIZE(fds), now ? (int)((deadline - now) / 1000) + 1 : -1);
	return ready == 0 ? -ETIMEDOUT : 0;
}

int stream_wait_input(struct stream *stream, uint64_t deadline)
{
	stream_flush(stream);
	return stream_wait_either((struct stream_interest){ stream, true },
				  (struct stream_interest){ 0 }, deadline);
}

void stream_wait_closed(struct stream *stream, bool is_whole)
{
	struct stream *socket = lowest(stream);
	uint64_t deadline = NO_DEADLINE;
	bool is_open = true;

	stream_end(stream, is_whole);
	for (;;) {
		char dropped[16384];
		ssize_t count = is_open ? stream_read(socket, dropped, sizeof(dropped)) : 0;
		int r = stream_flush(socket);

		is_open = count > 0 || count == -EAGAIN;
		if (r != -EAGAIN && (r < 0 || !is_open))
			return;
		if (r == 0 && deadline == NO_DEADLINE)
			deadline = timestamp_monotonic() + LINGER_USEC;
		if (count > 0 ? timestamp_monotonic() > deadline :
				stream_wait_either((struct stream_interest){ socket, is_open },
						   (struct stream_interest){ 0 }, deadline) < 0)
			return;
	}
}
