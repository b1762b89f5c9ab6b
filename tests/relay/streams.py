"""How bodies pass, and where messages end."""
import hashlib
import os
import signal
import socket
import ssl
import subprocess
import time

from harness import BEARER, OK, STAND_IN, TIMEOUT, RelayCase, beside

CHUNKED = "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n"


class Streams(RelayCase):
    def setUp(self) -> None:
        super().setUp()
        self.start(self.credential())

    def test_each_event_and_chunk_passes_before_the_next_is_sent(self) -> None:
        client, server, _ = self.exchange("POST /", BEARER, "Transfer-Encoding: chunked")
        server.send(CHUNKED)
        self.assertEqual(client.head(), CHUNKED[:-1] + "Connection: close\n\n")
        for letter in "abc":
            client.send(f"1;x=y\n{letter}\n")
            self.assertEqual(server.until(f"\n{letter}\n"), f"1\n{letter}\n")
            server.send(f"9\ndata: {letter}")
            self.assertEqual(client.until(f": {letter}\n"), f"7\ndata: {letter}\n")
            server.send("!!\n")
            client.until("!!\n")
        client.send("0\nX-HTTP-Method: DELETE\n\n")
        self.assertEqual(server.head(), "0\n\n")

    def test_expect_waits_for_the_server(self) -> None:
        client, server, _ = self.exchange("PUT /", "Expect: 100-continue", "Content-Length: 4")
        server.send("HTTP/1.1 100 Continue\n\n")
        self.assertEqual(client.head(), "HTTP/1.1 100 Continue\n\n")
        client.send("body")
        self.assertEqual(server.take(4), b"body")
        server.send(OK)
        self.assertEqual(client.until("ok"), OK)

    def test_an_early_response_ends_the_connection(self) -> None:
        client, server, _ = self.exchange("PUT /", "Content-Length: 99")
        server.send("HTTP/1.1 413 Too Large\nContent-Length: 0\n\n")
        self.assertEqual(client.rest(),
                         "HTTP/1.1 413 Too Large\nContent-Length: 0\nConnection: close\n\n")

    def test_an_upload_goes_on_after_an_early_success(self) -> None:
        client, server, _ = self.exchange("PUT /", "Content-Length: 4", body="ab")
        server.send(OK)
        self.assertIn("Connection: close", client.until("ok"))
        client.send("cd")
        self.assertEqual(server.rest(), "abcd")

    def test_no_field_is_named_for_removal(self) -> None:
        head = self.exchange("POST /", "Connection: Content-Length, Close", "Content-Length: 0")[2]
        self.assertIn("\nConnection: close\n", head)

    def test_a_cut_body_without_tls_or_length_ends_in_a_reset(self) -> None:
        self.tearDown()
        self.start(self.credential("localhost", http=True))
        client = self.dial()
        client.send(f"GET / HTTP/1.1\nHost: localhost:{self.port}\n\n")
        server = self.server.accept()
        server.head()
        server.send("HTTP/1.0 200 OK\n\npart")
        client.until("part")
        server.socket.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, bytes([1]) + bytes(7))
        server.socket.close()
        self.assertRaises(ConnectionResetError, client.more)

    def test_a_connection_is_kept_through_every_kind_of_response(self) -> None:
        client, server, _ = self.exchange("GET /")
        for response, method in ((OK, "HEAD"), ("HTTP/1.1 200 OK\nContent-Length: 9\n\n", "HEAD"),
                                 (CHUNKED, "GET"), ("HTTP/1.1 204 None\n\n", "GET"),
                                 ("HTTP/1.1 304 Same\nContent-Length: 9\n\n", "GET"),
                                 (CHUNKED + "0\n\n", "GET"),
                                 ("HTTP/1.1 302 \nLocation: https://x.test/\nE: \n"
                                  "Content-Length: 0\n\n", "GET")):
            server.send(response)
            self.assertEqual(client.until(response), response)
            client.send(f"{method} /next HTTP/1.1\n{self.host}\n{BEARER}\n\n")
            self.assertRegex(server.head(), f"(?s)^{method} /next .*ghp_real")

    def test_a_server_that_closes_an_idle_connection_closes_the_clients(self) -> None:
        client, server, _ = self.exchange("GET /")
        server.send(OK)
        server.socket.close()
        self.assertEqual(client.rest(), OK)
        self.assertEqual(self.records(), [])

    def test_a_body_that_a_server_may_skip_is_its_connections_last(self) -> None:
        client, server, _ = self.exchange("GET /", "Content-Length: 1",
                                          body=f"xGET / HTTP/1.1\n{self.host}\n{BEARER}\n\n")
        server.send(OK)
        self.assertEqual(server.rest(), "x")
        self.assertRegex(client.rest(), "Connection: close\n\nok$")

    def test_the_client_can_tell_a_whole_body_from_a_cut_one(self) -> None:
        for is_whole in (True, False):
            client, server, _ = self.exchange("GET /")
            server.send("HTTP/1.0 200 OK\n\nall of it")
            client.until("all of it")
            if is_whole:
                assert isinstance(server.socket, ssl.SSLSocket)
                server.socket.unwrap()
                self.assertFalse(client.more())
            else:
                server.socket.close()
                self.assertRaises(ssl.SSLError, client.more)

    def test_a_client_that_leaves_stops_the_server(self) -> None:
        client, server, _ = self.exchange("GET /")
        server.send(CHUNKED)
        client.head()
        client.socket.close()
        self.assertEqual(server.rest(), "")

    def test_a_websocket_passes_with_what_follows_its_head(self) -> None:
        client, server, head = self.exchange("GET /", BEARER, "Connection: Upgrade",
                                             "Upgrade: WebSocket")
        self.assertIn("Upgrade: websocket", head)
        server.send("HTTP/1.1 101 Go\nConnection: Upgrade\nUpgrade: websocket\n\n\x81\x02hi")
        client.head()
        self.assertEqual(client.take(4), b"\x81\x02hi")
        client.send(BEARER)
        self.assertEqual(server.until(STAND_IN), BEARER)

    def test_no_other_protocol_is_switched_to(self) -> None:
        client, server, head = self.exchange("GET /", "Connection: Upgrade", "Upgrade: h2c")
        self.assertNotIn("h2c", head)
        server.send("HTTP/1.1 101 Go\nConnection: Upgrade\nUpgrade: h2c\n\n")
        self.assert_refused(client, 502, "switched protocols unasked")

    def test_a_request_with_unclear_bounds_is_refused(self) -> None:
        for text in ("POST / HTTP/1.1\nContent-Length: 1\nTransfer-Encoding: chunked",
                     "POST / HTTP/1.1\nContent-Length: 1\nContent-Length: 2",
                     "POST / HTTP/1.1\nContent-Length : 1", "POST / HTTP/1.1\nContent_Length: 1",
                     "POST / HTTP/1.1\nContent-Length: +1", "GET / HTTP/1.1\nA: \0b",
                     "POST / HTTP/1.1\nTransfer-Encoding: gzip, chunked",
                     "POST / HTTP/1.0\nTransfer-Encoding: chunked", "GET / HXXX/1.1", "GET /",
                     "GET  / HTTP/1.1", "GET /\ta HTTP/1.1", "SOURCE / ICE/1.0", "GET / HTTP/2.0",
                     "GET / HTTP/1.1\nA: " + "a" * 200000):
            with self.subTest(text[:60]):
                client = self.dial().secure("api.test")
                client.send(f"{text}\n{self.host}\n\n")
                self.assert_refused(client, 400, "malformed")

    def test_a_bad_response_is_explained(self) -> None:
        for text, cause in (("SSH-2.0\n\n", "malformed"), ("", "no response")):
            client, server, _ = self.exchange("GET /")
            server.send(text)
            server.socket.close()
            self.assert_refused(client, 502, cause)

    def test_a_slow_reader_holds_the_sender_back_and_loses_nothing(self) -> None:
        data = os.urandom(1 << 20) * 48
        client, server, _ = self.exchange("PUT /", f"Content-Length: {len(data)}")
        for sender, receiver in ((client, server), (server, client)):
            if sender is server:
                server.send(f"HTTP/1.1 200 OK\nContent-Length: {len(data)}\n\n")
                client.head()
            thread = beside(sender.socket.sendall, data)
            thread.join(0.5)
            self.assertTrue(thread.is_alive())
            digest = hashlib.sha256()
            for _ in range(48):
                digest.update(receiver.take(1 << 20))
            thread.join()
            self.assertEqual(digest.digest(), hashlib.sha256(data).digest())

    def test_a_daemon_that_is_silent_stalls_nothing_and_gets_each_record_later(self) -> None:
        client, server, _ = self.exchange("PUT /slow", BEARER, "Content-Length: 1", body="x")
        self.assertEqual(server.take(1), b"x")
        self.records(count=1)
        for number in range(100):
            server.send(OK)
            client.until("ok")
            client.send(f"GET /{number}?query HTTP/1.1\n{self.host}\n{BEARER}\n\n")
            server.head()
        self.assert_refused(self.request("TRACE /refused"), 403, "TRACE")
        self.assertEqual(self.records("path"), [("/slow",)])
        self.relay.send_signal(signal.SIGUSR1)
        self.assertEqual([path for path, in self.records("path", count=102)],
                         ["/slow", *(f"/{number}" for number in range(100)), "/refused"])

    def test_the_relay_logs_what_is_queued_before_it_ends(self) -> None:
        client, server, _ = self.exchange("GET /slow", BEARER)
        self.records(count=1)
        server.send(OK)
        client.until("ok")
        client.send(f"GET /last HTTP/1.1\n{self.host}\n{BEARER}\n\n")
        server.head()
        self.link.close()
        self.assertRaises(subprocess.TimeoutExpired, self.relay.wait, 0.1)
        self.relay.send_signal(signal.SIGUSR1)
        self.relay.wait(TIMEOUT)
        self.assertEqual(self.records("path"), [("/slow",), ("/last",)])

    def test_connections_do_not_wait_for_each_other_and_leave_nothing(self) -> None:
        silent = [self.dial() for _ in range(100)]
        exchanges = [self.exchange(f"GET /{number}") for number in range(20)]
        for client, server, _ in reversed(exchanges):
            server.send(OK)
            self.assertEqual(client.until("ok"), OK)
        for peer in silent + [each[0] for each in exchanges]:
            peer.socket.close()
        for _, server, _ in exchanges:
            self.assertEqual(server.rest(), "")
        deadline = time.monotonic() + TIMEOUT
        while len(os.listdir(f"/proc/{self.relay.pid}/task")) > 2:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
