#include "support/flows.h"
#include "support/rows.h"

#define BYTES(text) text, sizeof(text) - 1
#define LINE "POST / HTTP/1.1\r\n"
#define HEAD LINE "Host: a.test\r\n"
#define CHUNKED HEAD "Transfer-Encoding: chunked\r\n\r\n"
#define NEXT "GET / HTTP/1.1\r\nHost: b.test\r\n\r\n"
#define CONNECT(target) "CONNECT " target " HTTP/1.1\r\nHost: ignored.test\r\n\r\n"
#define LABEL "a123456789b123456789c123456789d123456789e123456789"
#define LONGEST \
	LABEL "." LABEL "." LABEL "." LABEL ".a123456789b123456789c123456789d123456789e12345678"

static void assert_reads(const char *bytes, size_t length, bool is_web, const char *expected)
{
	for (size_t segment = 0; segment <= length; segment++) {
		_cleanup_(buf_clear) struct buf found = { 0 };

		flows_read(bytes, length, segment, is_web, &found);
		assert_string_equal(found.at, expected);
	}
}

/* 'elsewhere' is the result on a port other than 80 and 443, if it differs. */
static const struct text_case {
	const char *name, *bytes;
	size_t length;
	const char *expected, *elsewhere;
} texts[] = {
#define ROW(name, bytes, ...)                               \
	{                                                   \
		name, BYTES(bytes), .expected = __VA_ARGS__ \
	}
	ROW("a request", HEAD "\r\n", "a.test open"),
	ROW("any case, a final dot and a port", "get / http/1.0\nhOST:\tA.Test.:81 \n\n",
	    "a.test open"),
	ROW("blank lines first", "\r\n\n \t" NEXT, "b.test open"),
	ROW("odd spaces", "GET\t/\vHTTP/1.1\r\nHost: a.test\r\n\r\n", "a.test open"),
	ROW("no host", LINE "Hostname: a\r\nX-Host: b\r\nHos: c\r\n\r\n", "- open"),
	ROW("an empty host", LINE "Host:\r\n\r\n", "- open"),
	ROW("two hosts", HEAD "Host: b.test\r\n\r\n", "a.test b.test open"),
	ROW("two words", LINE "Host: a.test b.test\r\n", "? over"),
	ROW("a space before the colon", LINE "Host : b.test\r\n", "? over"),
	ROW("a folded line", HEAD " b.test\r\n", "a.test ? over"),
	ROW("a bare return in a field", LINE "X: y\rHost: b.test\r\n", "? over"),
	ROW("a bare return in the line", "GET / HTTP/1.1\rHost: b.test\r\n", "? over"),
	ROW("a user in the host", LINE "Host: a.test:80@b.test\r\n", "? over"),
	ROW("a NUL in the host", LINE "Host: b.test\0.a.test\r\n", "? over"),
	ROW("the longest name", LINE "Host: " LONGEST ".\r\n", LONGEST " open"),
	ROW("a longer name", LINE "Host: x" LONGEST "\r\n", "? over"),
	ROW("kept alive", HEAD "\r\n" NEXT, "a.test b.test open"),
	ROW("after a body", HEAD "Content-Length: 14\r\n\r\nHost: c.test\r\n" NEXT,
	    "a.test b.test open"),
	ROW("a field like the length",
	    HEAD "Xontent-Length: 99\r\nContent-Lengths: 99\r\n\r\n" NEXT, "a.test b.test open"),
	ROW("after chunks", CHUNKED "a;x=y\r\n0\r\n\r\nHost:\r\n1\r\nx\r\n0\r\nSum: 1\r\n\r\n" NEXT,
	    "a.test b.test open"),
	ROW("a host in a trailer", CHUNKED "0\r\nHost: c.test\r\n\r\n", "a.test c.test open"),
	ROW("a length in a trailer", CHUNKED "0\r\nContent-Length: 9\r\n", "a.test ? over"),
	ROW("a bare line feed in a chunk's line", CHUNKED "1;\nx", "a.test ? over"),
	ROW("a chunk that is too long", CHUNKED "1\r\nxy\r\n", "a.test ? over"),
	ROW("a chunk's size that wraps", CHUNKED "10000000000000001\r\n", "a.test ? over"),
	ROW("two framings", HEAD "Content-Length: 1\r\nTransfer-Encoding: chunked\r\n",
	    "a.test ? over"),
	ROW("another coding", HEAD "Transfer-Encoding: chunk\r\n", "a.test ? over"),
	ROW("a signed length", HEAD "Content-Length: +1\r\n", "a.test ? over"),
	ROW("a WebSocket", HEAD "Upgrade: websocket\r\n\r\n\x81\x85\x01\x03", "a.test over"),
	ROW("an upgrade that the server ignores", HEAD "Upgrade: x\r\n\r\n" NEXT,
	    "a.test b.test open"),
	ROW("an absolute target", "GET http://c.test/ HTTP/1.1\r\nHost: a.test\r\n\r\n",
	    "c.test:80 a.test open"),
	ROW("one with TLS", "GET HTTPS://c.test?x HTTP/1.1\r\n\r\n", "c.test:443 open"),
	ROW("one with a user", "GET http://a.test@c.test/ HTTP/1.1\r\n", "? over"),
	ROW("one with a single slash", "GET http:/c.test/ HTTP/1.1\r\n", "? over"),
	ROW("one with no version", "GET http://c.test/\r\n", "? over"),
	ROW("no version, as in memcached", "get /page\r\n", "? over", "over"),
	ROW("HTTP/2 in the clear", "PRI * HTTP/2.0\r\n\r\nSM\r\n", "- over", "over"),
	ROW("a tunnel", CONNECT("c.test:22") "SSH-2.0-x\r\n", "c.test:22 over"),
	ROW("a second try at a tunnel", CONNECT("c.test:443") CONNECT("d.test:8443"),
	    "c.test:443 d.test:8443 open"),
	ROW("a tunnel with a body", "CONNECT c.test:1 HTTP/1.1\r\nContent-Length: 5\r\n\r\n",
	    "c.test:1 ? over"),
	ROW("a port that wraps", CONNECT("c.test:65979"), "? over"),
	ROW("IPv4", CONNECT("192.0.2.10:1"), "[::ffff:192.0.2.10]:1 open"),
	ROW("a leading zero", CONNECT("010.0.2.1:1"), "010.0.2.1:1 open"),
	ROW("a name that starts as an address", CONNECT("192.0.2.1.test:1"),
	    "192.0.2.1.test:1 open"),
	ROW("IPv6", CONNECT("[2001:DB8::a:1]:1"), "[2001:db8::a:1]:1 open"),
	ROW("IPv6 in full", CONNECT("[1:2:3:4:5:6:7:8]:1"), "[1:2:3:4:5:6:7:8]:1 open"),
	ROW("IPv6 loopback", CONNECT("[::1]:1"), "[::1]:1 open"),
	ROW("too few groups", CONNECT("[1:2]:1"), "? over"),
	ROW("two gaps", CONNECT("[1::2::3]:1"), "? over"),
	ROW("SSL 2", "\x80\x2e\x01\x03\x03", "- over"),
	ROW("ssh", "SSH-2.0-OpenSSH_9.2p1 Debian-2\r\nHost: c.test\r\n", "over"),
	ROW("a request that starts as ssh", "SSH-2.0-x / HTTP/1.1\r\nHost: c.test\r\n",
	    "c.test open"),
	ROW("git",
	    "002fgit-upload-pack /x\0host=a.test\0"
	    "0000\n",
	    "? over", "over"),
	ROW("PostgreSQL", "\0\0\0\x08\x04\xd2\x16\x2f", "over"),
	ROW("Redis", "*1\r\n$4\r\nPING\r\n", "over"),
	ROW("SMTP", "EHLO a.test\r\n", "over"),
	ROW("NATS", "CONNECT {\"verbose\":false}\r\n", "over"),
	ROW("MongoDB, with a length like a record's head", "\x16\x03\0\0\x07\0\0\0\0\0\0\0",
	    "over"),
};

static void test_text(void **state)
{
	const struct text_case *row = *state;

	assert_reads(row->bytes, row->length, true, row->expected);
	assert_reads(row->bytes, row->length, false, row->elsewhere ?: row->expected);
}

#define NAME(letter) "\0\0\0\x0b\0\x09\0\0\x06" letter ".test"
#define PADDING "\0\x15\0\x04\0\0\0\0"
#define EARLY_DATA "\0\x2a\0\0"
#define ENCRYPTED_HELLO "\xfe\x0d\0\x0f" NAME("z")
#define CHANGE_CIPHER "\x14\x03\x03\0\x01\x01"
#define DATA "\x17\x03\x03\0\x02xy"
#define FINISHED                 \
	"\x16\x03\x03\0\x20\x01" \
	"0123456789012345678901234567890"

/* Each row has bytes before a hello, its extensions, and bytes before a second hello for b.test. */
static const struct hello_case {
	const char *name, *before;
	size_t before_length;
	const char *extensions;
	size_t extensions_length;
	const char *after;
	size_t after_length;
	const char *expected;
} hellos[] = {
#define HELLO(name, before, extensions, after, expected)                       \
	{                                                                      \
		name, BYTES(before), BYTES(extensions), BYTES(after), expected \
	}
	HELLO("a hello", "", PADDING NAME("a") PADDING, DATA, "a.test over"),
	HELLO("its name last", "", NAME("A"), DATA, "a.test over"),
	HELLO("no name", "", PADDING, DATA, "- over"),
	HELLO("no extension", "", "", DATA, "- over"),
	HELLO("two extensions", "", NAME("a") NAME("c"), DATA, "a.test c.test over"),
	HELLO("two names in a list", "",
	      "\0\0\0\x0a\0\x08\0\0\x01"
	      "a\0\0\x01"
	      "c",
	      "", "? over"),
	HELLO("another type of name", "",
	      "\0\0\0\x06\0\x04\x01\0\x01"
	      "a",
	      "", "? over"),
	HELLO("a name with a NUL", "", NAME("\0"), "", "? over"),
	HELLO("a name past the end", "",
	      "\0\0\0\x0c\0\x0a\0\0\x07"
	      "a.test",
	      DATA, "- over"),
	HELLO("an encrypted one", "", NAME("a") ENCRYPTED_HELLO, DATA, "a.test over"),
	HELLO("one with no outer name", "", ENCRYPTED_HELLO, DATA, "- over"),
	HELLO("a retry", "", NAME("a"), CHANGE_CIPHER, "a.test b.test open"),
	HELLO("a retry after early data", "", NAME("a") EARLY_DATA, DATA, "a.test b.test open"),
	HELLO("a key exchange", "", NAME("a"), "\x16\x03\x03\0\x01\x10", "a.test over"),
	HELLO("a Finished that starts as a hello", "", NAME("a"), CHANGE_CIPHER FINISHED DATA,
	      "a.test over"),
	HELLO("after a warning", "\x15\x03\x01\0\x02\x01\x5a", NAME("a"), DATA, "a.test over"),
	HELLO("after an empty record", "\x17\x03\x01\0\0", NAME("a"), DATA, "a.test over"),
	HELLO("in a tunnel", CONNECT("c.test:443"), NAME("a"), DATA, "c.test:443 a.test over"),
};

static void add_number(struct buf *out, size_t number)
{
	buf_add(out, (const char[]){ (char)(number >> 8), (char)number }, 2);
}

static void add_hello(struct buf *out, const char *extensions, size_t length, size_t record_bytes)
{
	static const char start[] = "\x03\x03"
				    "01234567890123456789012345678901"
				    "\x01s\0\x02\x13\x01\x01";
	_cleanup_(buf_clear) struct buf hello = { 0 };

	buf_add(&hello, "\x01", 2);
	add_number(&hello, sizeof(start) + 2 + length);
	buf_add(&hello, start, sizeof(start));
	add_number(&hello, length);
	buf_add(&hello, extensions, length);
	for (size_t at = 0; at < hello.count; at += record_bytes) {
		buf_add(out, "\x16\x03\x01", 3);
		add_number(out, MIN(record_bytes, hello.count - at));
		buf_add(out, hello.at + at, MIN(record_bytes, hello.count - at));
	}
}

static void test_hello(void **state)
{
	static const size_t records[] = { 1, 5, 16384 };
	const struct hello_case *row = *state;

	for (size_t i = 0; i < ARRAY_SIZE(records); i++) {
		_cleanup_(buf_clear) struct buf flow = { 0 };

		buf_add(&flow, row->before, row->before_length);
		add_hello(&flow, row->extensions, row->extensions_length, records[i]);
		buf_add(&flow, row->after, row->after_length);
		add_hello(&flow, BYTES(NAME("b")), records[i]);
		assert_reads(flow.at, flow.count, false, row->expected);
	}
}

int main(void)
{
	return rows_run(texts, test_text) + rows_run(hellos, test_hello);
}
