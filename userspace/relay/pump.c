#include "relay/pump.h"

#define STATUS_SWITCHING 101
#define STATUS_FIRST_ERROR 400
/* A success is searched only so far, which spares downloads. */
#define SEARCHED_BYTES (1U << 20)
/* A shorter key may be a word such as "not-needed", which a success must be free to contain. */
#define SEARCHED_KEY_MIN_BYTES 20

struct exchange {
	struct connection *connection;
	struct message *request;
	struct message response;
	const struct swaps *swaps;
	uint64_t passed;      /* The client has so much of the response's body. */
	bool request_is_over; /* No more of it goes on, although it may be incomplete. */
	bool client_is_quiet; /* It has closed its side, or has begun its next request. */
	bool has_answered;    /* The client has the head of the final response. */
	bool is_last;	      /* That head says that the connection will close. */
	struct diag *diag;
};

/* Reads once, and leaves in the stream what the message does not take. */
static int read_part(struct connection *connection, struct stream *stream, struct message *message)
{
	ssize_t count = stream_read(stream, connection->block, STREAM_BLOCK_BYTES), taken;

	if (count < 0)
		return (int)count;
	if (count == 0 && message->state == MESSAGE_IN_HEAD)
		return -ECONNRESET;
	taken = message_take(message, connection->block, count);
	if (taken < 0)
		return (int)taken;
	stream_unread(stream, connection->block + taken, count - taken);
	return 0;
}

int pump_read_head(struct connection *connection, struct stream *stream, struct message *message,
		   uint64_t deadline)
{
	int r = 0;

	while (r == 0 && message->state == MESSAGE_IN_HEAD) {
		r = read_part(connection, stream, message);
		if (r == -EAGAIN)
			r = stream_wait_input(stream, deadline);
	}
	return r;
}

static ssize_t peek(struct stream *stream, char *ret)
{
	ssize_t count = stream_read(stream, ret, 1);

	if (count > 0)
		stream_unread(stream, ret, 1);
	return count;
}

bool pump_is_idle(struct stream *server)
{
	char byte;

	return peek(server, &byte) == -EAGAIN;
}

int pump_await_client(struct connection *connection, uint64_t deadline, char *first)
{
	struct stream *client = connection->client, *server = connection->upstream.stream;
	int r = 0;

	while (r == 0) {
		ssize_t count;

		/* What a server sends unasked would pass for the response to the next request. */
		if (server && !pump_is_idle(server))
			return -EPIPE;
		count = peek(client, first);
		if (count != -EAGAIN)
			return count > 0 ? 0 : -ECONNRESET;
		stream_flush(client);
		if (server)
			stream_flush(server);
		r = stream_wait_either((struct stream_interest){ client, true },
				       (struct stream_interest){ server, true }, deadline);
	}
	return r;
}

/* Writes so much of the body as has come, and once that is complete, its end. */
static void write_body(struct stream *to, struct message *message, size_t length,
		       const struct fields *trailers)
{
	_cleanup_(buf_clear) struct buf framed = { 0 };

	if (!message->is_chunked)
		stream_write(to, message->body.at, length);
	if (message->is_chunked && length) {
		buf_addf(&framed, "%zx\r\n", length);
		buf_add(&framed, message->body.at, length);
		buf_add_str(&framed, "\r\n");
	}
	if (message->is_chunked && message->state == MESSAGE_COMPLETE) {
		buf_add_str(&framed, "0\r\n");
		fields_write(trailers, &framed);
	}
	stream_write(to, framed.at, framed.count);
	if (length)
		buf_consume(&message->body, length);
}

/* A client that gives up must be noticed, so that the server stops working for it. */
static int watch_client(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	char byte;
	ssize_t count = exchange->client_is_quiet ? -EAGAIN : peek(connection->client, &byte);

	if (count < 0)
		return (int)count;
	exchange->client_is_quiet = true;
	if (count == 0)
		stream_end(connection->upstream.stream, true);
	return 0;
}

/* Like the next function, this returns 0 after a step, or -EAGAIN if it has to wait. */
static int step_request(struct exchange *exchange, bool *reads)
{
	struct connection *connection = exchange->connection;
	struct message *request = exchange->request;
	int r = stream_flush(connection->upstream.stream);

	/* A server that takes no more may still have sent a response that says why. */
	exchange->request_is_over |= r < 0 && r != -EAGAIN;
	*reads = false;
	if (request->state == MESSAGE_COMPLETE) {
		*reads = !exchange->client_is_quiet;
		return watch_client(exchange);
	}
	if (r < 0)
		return -EAGAIN;
	*reads = true;
	r = read_part(connection, connection->client, request);
	/* Trailers are dropped, as some servers take them for headers that nobody has judged. */
	if (r == 0)
		write_body(connection->upstream.stream, request, request->body.count,
			   &(struct fields){ 0 });
	return r;
}

static bool is_interim(const struct message *response)
{
	return response->status < 200 && response->status != STATUS_SWITCHING;
}

/*
 * A server that has not read a body may take it for a request, and then the next real one, with its
 * key, for the body of that. So such a connection carries nothing more.
 */
static bool may_have_skipped_body(const struct message *request)
{
	return request->has_body && !streq(request->method, "POST") &&
	       !streq(request->method, "PUT") && !streq(request->method, "PATCH");
}

static int pass_head(struct exchange *exchange)
{
	struct message *response = &exchange->response;
	_cleanup_(buf_clear) struct buf head = { 0 };

	if (response->status == STATUS_SWITCHING &&
	    !fields_find(&exchange->request->fields, "Upgrade"))
		return diag_set(exchange->diag, -EPROTO, "the server switched protocols unasked");
	swap_out(exchange->swaps, &response->reason);
	swap_out_fields(exchange->swaps, &response->fields);
	/* It would lead the client to another port or protocol, which the relay does not serve. */
	if (!exchange->connection->upstream.proxy)
		fields_remove(&response->fields, "Alt-Svc");
	if (response->status >= 200 && (exchange->request->state != MESSAGE_COMPLETE ||
					may_have_skipped_body(exchange->request))) {
		exchange->is_last = true;
		fields_remove(&response->fields, "Connection");
		fields_add(&response->fields, "Connection", "close");
	}
	message_write_head(response, &head);
	stream_write(exchange->connection->client, head.at, head.count);
	exchange->has_answered = !is_interim(response);
	return 0;
}

/*
 * Errors quote a request, and some APIs describe the key that they were called with. A success with
 * no length may be a stream, so nothing of it is held back.
 */
static void pass_body(struct exchange *exchange)
{
	struct message *response = &exchange->response;
	size_t length = response->body.count;

	if (response->status >= STATUS_FIRST_ERROR) {
		length = swap_mask(exchange->swaps, 0, &response->body);
	} else if (exchange->passed < SEARCHED_BYTES) {
		size_t safe = swap_mask(exchange->swaps, SEARCHED_KEY_MIN_BYTES, &response->body);

		if (fields_find(&response->fields, "Content-Length"))
			length = safe;
	}
	if (response->state == MESSAGE_COMPLETE) {
		length = response->body.count;
		swap_out_fields(exchange->swaps, &response->trailers);
	}
	exchange->passed += length;
	write_body(exchange->connection->client, response, length, &response->trailers);
}

static int step_response(struct exchange *exchange, bool *reads)
{
	struct connection *connection = exchange->connection;
	struct message *response = &exchange->response;
	bool had_head = response->state != MESSAGE_IN_HEAD;
	int r = stream_flush(connection->client);

	*reads = r == 0;
	if (r < 0)
		return r;
	r = read_part(connection, connection->upstream.stream, response);
	if (r == -EBADMSG)
		return diag_set(exchange->diag, r, "the server's response is malformed: %s",
				response->flaw);
	/* A server may close an idle connection, and then clients try again by themselves. */
	if (r < 0 && r != -EAGAIN && (!connection->upstream.is_used || response->first_line.count))
		return diag_set(exchange->diag, r,
				"the server closed the connection with no response");
	if (r < 0 || response->state == MESSAGE_IN_HEAD)
		return r;
	if (!had_head && pass_head(exchange) < 0)
		return -EPROTO;
	pass_body(exchange);
	if (is_interim(response))
		message_start(response, exchange->request->method);
	return 0;
}

static enum outcome find_outcome(const struct exchange *exchange)
{
	const struct message *request = exchange->request, *response = &exchange->response;

	if (request->state != MESSAGE_COMPLETE || exchange->request_is_over || exchange->is_last)
		return OUTCOME_CLOSE;
	if (response->status == STATUS_SWITCHING ||
	    (response->status / 100 == 2 && streq(request->method, "CONNECT")))
		return OUTCOME_TUNNEL;
	return request->keeps_alive && response->keeps_alive ? OUTCOME_NEXT : OUTCOME_CLOSE;
}

/* A server may report success early, and go on reading. */
static void finish_request(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;
	struct stream_interest client = { .stream = connection->client };
	const struct stream_interest server = { .stream = connection->upstream.stream };

	while (!exchange->request_is_over && (exchange->request->state != MESSAGE_COMPLETE ||
					      stream_flush(server.stream) == -EAGAIN)) {
		int r = step_request(exchange, &client.reads);

		stream_flush(client.stream);
		if (r == -EAGAIN && !exchange->request_is_over)
			stream_wait_either(client, server, NO_DEADLINE);
		else if (r < 0)
			exchange->request_is_over = true;
	}
}

/* Without TLS, a length or chunks, the end of the connection is all that ends a body. */
static enum outcome find_cut(const struct exchange *exchange)
{
	const struct message *response = &exchange->response;

	return exchange->has_answered && !exchange->connection->client->tls &&
			       !response->is_chunked &&
			       !fields_find(&response->fields, "Content-Length") ?
		       OUTCOME_RESET :
		       OUTCOME_CUT;
}

static enum outcome exchange_run(struct exchange *exchange)
{
	struct connection *connection = exchange->connection;

	while (exchange->response.state != MESSAGE_COMPLETE) {
		struct stream_interest client = { .stream = connection->client };
		struct stream_interest server = { .stream = connection->upstream.stream };
		int sent = step_request(exchange, &client.reads), received;

		if (sent < 0 && sent != -EAGAIN)
			return OUTCOME_CUT;
		received = step_response(exchange, &server.reads);
		if (received < 0 && received != -EAGAIN) {
			if (exchange->has_answered)
				stream_write(connection->client, exchange->response.body.at,
					     exchange->response.is_chunked ?
						     0 :
						     exchange->response.body.count);
			return exchange->has_answered || !exchange->diag->message ?
				       find_cut(exchange) :
				       OUTCOME_UNANSWERED;
		}
		if (sent < 0 && received < 0)
			stream_wait_either(client, server, NO_DEADLINE);
	}
	if (exchange->is_last && exchange->response.status / 100 == 2)
		finish_request(exchange);
	connection->upstream.is_used = true;
	return find_outcome(exchange);
}

enum outcome pump_exchange(struct connection *connection, struct message *request,
			   const struct swaps *swaps, unsigned int *status, struct diag *diag)
{
	struct exchange exchange = { connection, request, .swaps = swaps, .diag = diag };
	enum outcome outcome;

	message_start(&exchange.response, request->method);
	outcome = exchange_run(&exchange);
	*status = exchange.response.status;
	message_clear(&exchange.response);
	stream_flush(connection->client);
	return outcome;
}

/* One direction of a tunnel. */
struct way {
	struct stream *from, *to;
	bool has_ended;
	bool is_done; /* Its end has gone on too. */
	bool reads;
};

static int way_step(struct way *way, char *block)
{
	int r = stream_flush(way->to);
	ssize_t count;

	way->reads = r == 0 && !way->has_ended;
	way->is_done = r != -EAGAIN && (r < 0 || way->has_ended);
	if (!way->reads)
		return -EAGAIN;
	count = stream_read(way->from, block, STREAM_BLOCK_BYTES);
	/* Many peers close TLS without its notice. The other side learns just that. */
	way->has_ended = count == 0 || (count == -ECONNRESET && way->from->tls);
	if (count > 0)
		stream_write(way->to, block, count);
	else if (way->has_ended)
		stream_end(way->to, count == 0);
	else
		return (int)count;
	return 0;
}

void pump_tunnel(struct connection *connection)
{
	struct way out = { connection->client, .to = connection->upstream.stream };
	struct way in = { out.to, .to = out.from };

	for (;;) {
		int sent = way_step(&out, connection->block);
		int received = way_step(&in, connection->block);

		if ((sent < 0 && sent != -EAGAIN) || (received < 0 && received != -EAGAIN)) {
			stream_abort(out.from);
			stream_abort(in.from);
			return;
		}
		if (out.is_done && in.is_done)
			return;
		if (sent < 0 && received < 0)
			stream_wait_either((struct stream_interest){ out.from, out.reads },
					   (struct stream_interest){ in.from, in.reads },
					   NO_DEADLINE);
	}
}
