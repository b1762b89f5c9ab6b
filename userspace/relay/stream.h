/*
 * One side of a connection: a socket, or TLS on top of another stream. No call waits unless its
 * name says so. What is written is queued, so a writer waits for stream_flush() before it reads
 * more from elsewhere.
 */
#pragma once

#include <openssl/types.h>

#include "base/buf.h"

#define STREAM_BLOCK_BYTES (128U << 10)
#define NO_DEADLINE UINT64_MAX

struct stream {
	int fd;		      /* Only the lowest stream has one, and an output. */
	struct stream *lower; /* This stream owns it. */
	SSL *tls;
	struct buf output;
	size_t sent;	   /* These bytes of the output have gone. */
	struct buf unread; /* These are read before any others. */
	struct buf *copy;  /* Unless this is NULL, it gets all that is read. */
	int write_error;
	bool is_ending; /* The socket is shut down once the output has gone. */
};

/* Takes the socket over. */
struct stream *stream_new(int fd) _allocates_;
/* Takes both over. The handshake is left to the caller. */
struct stream *stream_new_tls(struct stream *lower, SSL *tls) _allocates_;
/* A BIO that reads and writes the stream. */
BIO *stream_bio(struct stream *stream) _allocates_;
void stream_free(struct stream *stream);

/* Returns a count, 0 at an orderly end, -EAGAIN, or another errno. */
ssize_t stream_read(struct stream *stream, void *bytes, size_t length);
/* Puts bytes back, to be read next. */
void stream_unread(struct stream *stream, const void *bytes, size_t length);
/* A failure shows in stream_flush(). */
void stream_write(struct stream *stream, const void *bytes, size_t length);
/* Sends what the socket takes now. Returns 0, -EAGAIN if some is left, or another errno. */
int stream_flush(struct stream *stream);
/* Tells the peer that nothing more will come. Unless is_whole, TLS shows it as cut short. */
void stream_end(struct stream *stream, bool is_whole);
/* Makes stream_free() reset the connection. */
void stream_abort(struct stream *stream);
int stream_fd(const struct stream *stream);

/* A stream, which may be NULL, and whether input from it is wanted. */
struct stream_interest {
	struct stream *stream;
	bool reads;
};

/*
 * Waits until one of two streams has input that is wanted, or takes output. The caller has read
 * those up to -EAGAIN. Fails with -ETIMEDOUT.
 */
int stream_wait_either(struct stream_interest one, struct stream_interest other, uint64_t deadline);
/* Sends the output, and waits for input. */
int stream_wait_input(struct stream *stream, uint64_t deadline);
/*
 * Ends the stream, and waits for the output to go and for the peer to close. To close a socket with
 * input unread resets it, and the peer could lose the last that it was sent.
 */
void stream_wait_closed(struct stream *stream, bool is_whole);
