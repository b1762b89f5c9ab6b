"""What cordon-relay sends to a server and to a client. tests/cli/relay.bats runs each class."""
import base64
import hashlib
import os
import signal
import socket
import ssl
import subprocess
import time
import unittest
from urllib.parse import quote

from harness import (AGENT, AUTHORITY, BEARER, FILES, KEY, ROOT, STAND_IN, TIMEOUT, Peer, RelayCase,
                     beside, certificate_of, certify, make_authority)

OK = "HTTP/1.1 200 OK\nContent-Length: 2\n\nok"
CHUNKED = "HTTP/1.1 200 OK\nTransfer-Encoding: chunked\n\n"
OPEN = "HTTP/1.1 200 Connection established\n\n"
LOGIN = "me:p@ss/word"


def basic(login: str) -> str:
    return "Basic " + base64.b64encode(login.encode()).decode()


class Keys(RelayCase):
    def test_only_headers_for_authorization_get_the_key(self) -> None:
        self.start(self.credential())
        carriers = ["authorization: token {}", "X-API-Key: {}", "x-goog-api-key: {}", "Api-Key: {}",
                    "PRIVATE-TOKEN: {}"]
        others = [f"{name}: {STAND_IN}" for name in ("Cookie", "User-Agent", "X_Api_Key")]
        others.append(f"Content-Length: {len(STAND_IN)}")
        _, server, head = self.exchange(f"POST /{STAND_IN}?{STAND_IN}", *others,
                                        *(each.format(STAND_IN) for each in carriers),
                                        body=STAND_IN)
        self.assertEqual(head.splitlines(), [f"POST /{STAND_IN}?{STAND_IN} HTTP/1.1", self.host,
                                             *others, *(each.format(KEY) for each in carriers), ""])
        self.assertEqual(server.take(len(STAND_IN)).decode(), STAND_IN)
        self.assertEqual(self.records("credential", "http_method", "host", "allowed", count=1),
                         [("TOKEN", "POST", "api.test", True)])

    def test_basic_has_it_as_password_or_as_user(self) -> None:
        self.start(self.credential())
        for form in ("x-access-token:{}", "ab:{}", "a:{}", "{}:"):
            head = self.exchange("GET /", f"Authorization: {basic(form.format(STAND_IN))}")[2]
            self.assertIn(f"\nAuthorization: {basic(form.format(KEY))}\n", head)

    def test_a_request_without_the_stand_in_gets_no_key_and_no_record(self) -> None:
        self.start(self.credential())
        client, server, head = self.exchange("GET /", "Authorization: Bearer mine")
        self.assertEqual(head, f"GET / HTTP/1.1\n{self.host}\nAuthorization: Bearer mine\n\n")
        server.send(OK)
        self.assertEqual(client.until("ok"), OK)
        self.assertEqual(self.records(), [])

    def test_a_key_goes_only_to_its_own_hosts(self) -> None:
        self.start(self.credential("*.wild.test"),
                   self.credential(name="B", key="other-real-key", stand_in="other-stand-in"))
        head = self.exchange("GET /", BEARER, "Api-Key: other-stand-in")[2]
        self.assertIn(f"{BEARER}\nApi-Key: other-real-key\n", head)
        client = self.dial().secure("a.wild.test")
        client.send(f"GET / HTTP/1.1\nHost: A.Wild.Test.\n{BEARER}\nApi-Key: other-stand-in\n\n")
        self.assertIn(f"{KEY}\nApi-Key: other-stand-in\n", self.server.accept().serve_tls().head())

    def test_the_agents_key_is_for_its_connections_and_others_pass_untouched(self) -> None:
        self.start(self.credential("localhost", http=True, for_agent=True))
        text = f"GET / HTTP/1.1\nHost:   localhost:{self.port}\n{BEARER}\n\nand more"
        agent = self.dial(who=AGENT)
        agent.send(text)
        self.assertIn(KEY, self.server.accept().head())
        command = self.dial()
        command.send(text)
        self.assertEqual(self.server.accept().until("and more"), text)

    def test_a_response_cannot_reflect_it(self) -> None:
        self.start(self.credential())
        client, server, _ = self.exchange("GET /", f"Authorization: {basic('u:' + STAND_IN)}")
        sent = basic("u:" + KEY)
        server.send(f"HTTP/1.1 103 Hint\nLink: {KEY}\n\nHTTP/1.1 401 {KEY}\nA: {KEY}{KEY}\n"
                    f"B: {sent}\nLocation: /?t={quote(KEY, safe='')}\n"
                    "Transfer-Encoding: chunked\n\n")
        self.assertEqual(client.head(), f"HTTP/1.1 103 Hint\nLink: {STAND_IN}\n\n")
        self.assertRegex(client.head(), f"^HTTP/1.1 401 {STAND_IN}\nA: {STAND_IN}{STAND_IN}\n"
                         rf"B: Basic \[redacted]=*\nLocation: /\?t={STAND_IN}\n")
        server.send("".join(f"1\n{byte}\n" for byte in f"<{KEY}>") + f"0\nT: {KEY}\n\n")
        self.assertEqual(client.chunks().decode(), f"<{'*' * len(KEY)}>")
        self.assertEqual(client.head(), f"T: {STAND_IN}\n\n")

    def test_trace_and_connect_are_refused(self) -> None:
        self.start(self.credential())
        self.assert_refused(self.request("TRACE /", BEARER), 403, "TRACE would send")
        self.assert_refused(self.request("CONNECT x.test:1", BEARER), 421, "does not name")

    def test_the_request_must_name_the_host_of_its_connection(self) -> None:
        self.start(self.credential(), self.credential("a.wild.test", name="B"))
        for text in ("/ HTTP/1.1\nHost: a.wild.test", "/ HTTP/1.1\nHost: api.test:1", "/ HTTP/1.0",
                     "/ HTTP/1.1\nHost: api.test\nHost: x.test",
                     "/ HTTP/1.1\nHost: api.test@x.test",
                     f"https://x.test:{self.port}/ HTTP/1.1\nHost: api.test"):
            client = self.dial().secure("api.test")
            client.send(f"GET {text}\n{BEARER}\n\n")
            self.assert_refused(client, 421, "does not name the host")
        head = self.exchange(f"GET https://api.test:{self.port}?a", "X-Forwarded-Host: x.test")[2]
        self.assertEqual(head, f"GET /?a HTTP/1.1\n{self.host}\n\n")

    def test_plain_http_gets_no_key_unless_the_host_allows_it(self) -> None:
        self.start(self.credential("127.0.0.1"))
        client = self.dial()
        client.send(f"GET / HTTP/1.1\nHost: 127.0.0.1\n{BEARER}\n\n")
        self.assertIn(BEARER, self.server.accept().head())


class Tls(RelayCase):
    def test_a_server_that_is_not_verified_gets_nothing(self) -> None:
        self.start(self.credential())
        for certificate, cause in (("stranger", "self.signed"), ("misnamed", "hostname mismatch")):
            client = self.request("GET /", BEARER)
            with self.assertRaises(OSError):
                self.server.accept().serve_tls(certificate).head()
            self.assert_refused(client, 502, f"not trusted .{cause}.*SSL_CERT_FILE")
        self.assertEqual(self.records("reason", "allowed"), [("fault", None)] * 2)

    def test_a_directory_of_roots_counts(self) -> None:
        roots = FILES / "roots"
        roots.mkdir()
        (roots / "root.pem").write_text(ROOT)
        subprocess.run(["openssl", "rehash", roots], check=True)
        self.start(self.credential(), roots="", root_directories=f"/nonexistent:{roots}")
        self.assertIn(KEY, self.exchange("GET /", BEARER)[2])

    def test_a_server_that_is_down_is_named(self) -> None:
        self.start(self.credential())
        self.server.socket.close()
        self.assertRegex(self.request("GET /").rest(),
                         f"(?s)^HTTP/1.1 502.*connect to api.test:{self.port}: Connection refused")

    def test_an_address_needs_no_name_in_the_hello(self) -> None:
        self.start(self.credential("localhost"))
        client = self.dial().secure("127.0.0.1")
        client.send(f"GET / HTTP/1.1\nHost: 127.0.0.1:{self.port}\n{BEARER}\n\n")
        self.assertIn(KEY, self.server.accept().serve_tls().head())

    def test_two_addresses_with_one_port_are_not_guessed(self) -> None:
        self.start(self.credential("127.0.0.1"), self.credential("127.0.0.2", name="B"))
        with self.assertRaises(OSError):
            self.dial().secure("127.0.0.1")
        self.assertIn("give them names", self.records("why", count=1)[0][0])

    def test_a_client_that_cannot_use_the_relay_leaves_a_record(self) -> None:
        self.start(self.credential())
        with self.assertRaises(ssl.SSLCertVerificationError):
            self.dial().secure("api.test", ROOT)
        self.assertIn("must trust", self.records("why", count=1)[0][0])
        with self.assertRaises(ssl.SSLError):
            self.dial().secure("api.test", protocols=("h2",))
        self.assertIn("HTTP/1.1", self.records("why", count=2)[1][0])

    def test_another_name_keeps_its_own_tls(self) -> None:
        self.start(self.credential())
        client = self.dial()
        thread = beside(client.secure, "localhost", ROOT)
        server = self.server.accept().serve_tls()
        thread.join()
        client.send("PRI * HTTP/2.0\n\n")
        self.assertEqual(server.head(), "PRI * HTTP/2.0\n\n")

    def test_no_name_passes_to_loopback(self) -> None:
        self.start(self.credential())
        with self.assertRaises(OSError):
            self.dial().secure("proxy.test", ROOT)
        self.assertIn("only local, private", self.records("why", count=1)[0][0])
        self.assertTrue(self.server.is_untouched())

    def test_a_hello_may_come_a_byte_a_record(self) -> None:
        self.start(self.credential())
        incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        context = ssl.create_default_context(cadata=certificate_of(AUTHORITY))
        tls = context.wrap_bio(incoming, outgoing, server_hostname="api.test")
        self.assertRaises(ssl.SSLWantReadError, tls.do_handshake)
        client = self.dial()
        hello = outgoing.read()[5:]
        client.socket.sendall(b"\x16\x03\x01\x00\x08" + hello[:8])
        for byte in hello[8:]:
            client.socket.sendall(b"\x16\x03\x01\x00\x01" + bytes([byte]))
        while not tls.version():
            incoming.write(client.socket.recv(1 << 16) or self.fail("closed"))
            try:
                tls.do_handshake()
            except ssl.SSLWantReadError:
                pass
        self.assertIn(("DNS", "api.test"), (tls.getpeercert() or {})["subjectAltName"])

    def test_the_authority_can_vouch_for_nothing_else(self) -> None:
        for hosts, name, is_valid in ((["api.test"], "DNS:api.test", True),
                                      (["api.test"], "DNS:bank.test", False),
                                      (["api.test"], "IP:192.0.2.1", False),
                                      (["api.test"], "IP:2001:db8::1", False),
                                      (["192.0.2.1", "2001:db8::1"], "IP:2001:db8::1", True),
                                      (["localhost"], "IP:::1", True),
                                      (["localhost"], "IP:192.0.2.2", False),
                                      (["192.0.2.1"], "DNS:api.test", False)):
            (FILES / "own.pem").write_text(make_authority(*hosts))
            certify("leaf", "-CA", "own.pem", "-addext", f"subjectAltName={name}")
            said = subprocess.run(["openssl", "verify", "-CAfile", "own.pem", "leaf.pem"],
                                  cwd=FILES, capture_output=True, text=True)
            self.assertIn("OK" if is_valid else "subtree violation", said.stdout + said.stderr)

    def test_no_address_is_vouched_for_under_a_constraint_on_addresses_as_bun_demands(self) -> None:
        said = subprocess.check_output(["openssl", "x509", "-noout", "-ext", "nameConstraints"],
                                       input=make_authority("api.test", "127.0.0.1"), text=True)
        self.assertEqual(said.split()[-3:], ["Permitted:", "DNS:api.test", "DNS:localhost"])
        self.start(self.credential("localhost"))
        client = self.dial().secure("localhost").socket
        assert isinstance(client, ssl.SSLSocket)
        self.assertEqual((client.getpeercert() or {})["subjectAltName"], (("DNS", "localhost"),))


class Rules(RelayCase):
    def test_deny_beats_ask_beats_allow_however_it_is_spelt(self) -> None:
        self.start(self.credential(allow=["GET /**", "POST /pulls/**", "DELETE /pulls/**"],
                                   ask=["POST /pulls/*"], deny=["* /admin/**", "DELETE /**"]))
        for line, field, cause in (
                ("PUT /pulls", BEARER, "no rule of the credential TOKEN allows PUT /pulls"),
                ("PUT /pulls", "A: no stand-in", "no rule"),
                ("GET /admin?a", BEARER, r"denies '\* /admin/\*\*' .p.yaml:1"),
                ("GET //%41dmin;a/", BEARER, "denies"),
                (f"GET https://api.test:{self.port}/admin", BEARER, "denies"),
                ("GET /a/%2e%2e/admin", BEARER, "cannot judge"),
                ("GET /a", "X-Original-URL: /admin", "cannot judge"),
                ("POST /pulls", "X-HTTP-Method-Override: delete", "denies 'DELETE"),
                ("POST /pulls", "X_HTTP_METHOD: DELETE", "denies 'DELETE"),
                ("POST /pulls?a=1&%5Fmethod=DEL%45TE", BEARER, "denies 'DELETE"),
                ("POST /pulls?_method=GET", "X-HTTP-Method: HEAD", "several ways"),
                ("PUT /a", "X-HTTP-Method-Override: GET", "allows PUT"),
                ("POST /pulls/no", BEARER, "not approved .denied")):
            self.assert_refused(self.request(line, field), 403, cause)
        self.assertEqual([each[0] or "rule" for each in self.records("reason")],
                         ["default"] * 2 + ["rule"] * 3 + ["fault"] * 2 + ["rule"] * 3 +
                         ["fault", "default", "denied"])
        for line in ("GET /administer", "HEAD /", "POST /pulls", "POST /pulls/yes"):
            self.assertIn(KEY, self.exchange(line, BEARER)[2])

    def test_no_approval_covers_a_second_method(self) -> None:
        self.start(self.credential(ask=["* /**"]))
        self.assert_refused(self.request("DELETE /yes?_method=GET", BEARER), 403, "both its method")

    def test_a_server_that_closes_during_an_ask_is_dialled_again(self) -> None:
        self.start(self.credential(ask=["POST /**"]))
        client, server, _ = self.exchange("GET /")
        server.send(OK)
        client.until("ok")
        client.send(f"POST /slow/yes HTTP/1.1\n{self.host}\n{BEARER}\n\n")
        self.records(count=1)
        server.socket.close()
        self.relay.send_signal(signal.SIGUSR1)
        self.assertIn(KEY, self.server.accept().serve_tls().head())

    def test_with_no_rules_any_path_passes(self) -> None:
        self.start(self.credential())
        self.assertIn("GET /a/../%25 ", self.exchange("GET /a/../%25", BEARER)[2])

    def test_each_request_of_a_connection_is_judged(self) -> None:
        self.start(self.credential(deny=["GET /b"]))
        client, server, _ = self.exchange("GET /a", body=f"GET /b HTTP/1.1\n{self.host}\n\n")
        server.send(OK)
        self.assertRegex(client.rest(), "(?s)^HTTP/1.1 200.*okHTTP/1.1 403")
        self.assertEqual(server.rest(), "")

    def test_a_stand_in_is_judged_by_its_own_credential(self) -> None:
        self.start(self.credential(allow=[]), self.credential(name="B", stand_in="second-one"))
        self.assert_refused(self.request("GET /", BEARER, "Api-Key: second-one"), 403, "TOKEN")
        self.assertIn(KEY, self.exchange("GET /", "Api-Key: second-one")[2])

    def test_a_client_that_gives_up_ends_its_request(self) -> None:
        self.start(self.credential(ask=["* /**"]))
        client = self.request("GET /wait", BEARER)
        client.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(self.records("reason", count=1), [("cancelled",)])
        self.assertTrue(self.server.is_untouched())

    def test_a_refusal_reaches_a_client_that_is_still_sending(self) -> None:
        self.start(self.credential(allow=[]))
        client = self.request("POST /", "Content-Length: 3000000", body="x" * 3000000)
        self.assert_refused(client, 403, "no rule")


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
        while len(os.listdir(f"/proc/{self.relay.pid}/task")) > 1:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)


class Proxy(RelayCase):
    def start_with_proxy(self, *credentials: dict[str, object], tls: bool = False,
                         **more: object) -> None:
        proxy = {"variable": "HTTPS_PROXY", "host": "proxy.test", "port": self.proxy.port,
                 "login": LOGIN, "tls": tls}
        self.start(*credentials, **{"http_proxy": proxy, "https_proxy": proxy, **more})

    def connect(self, target: str = "x.test:443", more: str = "\n") -> Peer:
        client = self.dial(0)
        client.send(f"CONNECT {target} HTTP/1.1\n{more}")
        return client

    def test_a_tunnel_gets_the_login_and_passes_a_half_close(self) -> None:
        self.start_with_proxy()
        client = self.connect(more="\nearly")
        proxy = self.proxy.accept()
        self.assertEqual(proxy.head(),
                         f"CONNECT x.test:443 HTTP/1.1\nProxy-Authorization: {basic(LOGIN)}\n\n")
        proxy.send(OPEN + "banner")
        self.assertEqual(client.until("banner"), OPEN + "banner")
        client.socket.shutdown(socket.SHUT_WR)
        self.assertEqual(proxy.rest(), "early")
        proxy.send("last")
        proxy.socket.close()
        self.assertEqual(client.rest(), "last")

    def test_nothing_passes_after_a_refused_connect(self) -> None:
        self.start_with_proxy()
        for more in ("\x16\x03\x01", "GET http://y.test/ HTTP/1.1\n\n",
                     "CONNECT y.test:443 HTTP/1.1\n\n"):
            client = self.connect(more="\n" + more)
            proxy = self.proxy.accept()
            proxy.head()
            proxy.send("HTTP/1.1 403 No\nContent-Length: 0\n\n")
            self.assertEqual(proxy.rest(), "")
            self.assertRegex(client.rest(), "^HTTP/1.1 403 No")

    def test_a_client_may_log_in_by_itself_on_one_connection(self) -> None:
        self.start_with_proxy()
        client = self.connect(more="Proxy-Authorization: NTLM one\n\n")
        proxy = self.proxy.accept()
        self.assertEqual(proxy.head().count("Proxy-Authorization"), 1)
        challenge = "HTTP/1.1 407 Who\nProxy-Authenticate: NTLM two\nContent-Length: 2\n\nno"
        proxy.send(challenge)
        self.assertEqual(client.until("\n\nno"), challenge)
        client.send("CONNECT x.test:443 HTTP/1.1\nProxy-Authorization: NTLM three\n\n")
        self.assertIn("NTLM three", proxy.head())
        self.assertEqual(self.records(), [])

    def test_a_refused_login_is_recorded_and_not_shown(self) -> None:
        self.start_with_proxy()
        client = self.connect()
        proxy = self.proxy.accept()
        page = quote(proxy.head(), safe="")
        proxy.send(f"HTTP/1.1 407 Who\nContent-Length: {len(page)}\n\n{page}")
        client.head()
        self.assertRegex(client.take(len(page)).decode(), r"Basic%20\*+%0A")
        self.assertEqual(self.records("credential", "why", count=1),
                         [("HTTPS_PROXY", "the proxy has refused the login in $HTTPS_PROXY")])

    def test_whole_urls_go_to_the_proxy_for_their_scheme(self) -> None:
        self.start_with_proxy(http_proxy={"variable": "http_proxy", "host": "localhost",
                                          "port": self.port})
        client = self.dial(0)
        client.send("GET http://x.test/a HTTP/1.1\nHost: x.test\n\n")
        plain = self.server.accept()
        for then in ("GET http://x.test/a HTTP/1.1\nHost: x.test", "CONNECT x.test:443 HTTP/1.1"):
            self.assertEqual(plain.head(), "GET http://x.test/a HTTP/1.1\nHost: x.test\n\n")
            plain.send(OK)
            client.until("ok")
            client.send(then + "\n\n")
        self.assertIn("CONNECT x.test:443", self.proxy.accept().head())

    def test_what_is_no_request_to_a_proxy_is_refused(self) -> None:
        self.start_with_proxy()
        for line, status in (("GET /", 400), ("GET ftp://x.test/", 400), ("CONNECT x.test", 400),
                             ("GET http://a@x.test/", 400), ("TRACE http://x.test/", 403)):
            client = self.dial(0)
            client.send(f"{line} HTTP/1.1\nHost: x.test\n\n")
            self.assert_refused(client, status, "")
        self.assertTrue(self.proxy.is_untouched())

    def test_a_proxy_that_is_down_is_named(self) -> None:
        self.start_with_proxy()
        self.proxy.socket.close()
        self.assert_refused(self.connect(), 502, r"proxy in \$HTTPS_PROXY: cannot connect")

    def test_a_credentials_host_is_ended_and_goes_on_through_the_proxy(self) -> None:
        self.start_with_proxy(self.credential())
        target = f"api.test:{self.port}"
        for is_direct in (False, True):
            client = self.request("GET /", BEARER) if is_direct else self.connect(target)
            proxy = self.proxy.accept()
            self.assertRegex(proxy.head(), f"(?s)^CONNECT {target} .*{basic(LOGIN)}")
            proxy.send(OPEN)
            if not is_direct:
                client.head()
                client.secure("api.test").send(f"GET / HTTP/1.1\n{self.host}\n{BEARER}\n\n")
            self.assertEqual(proxy.serve_tls().head(),
                             f"GET / HTTP/1.1\n{self.host}\nAuthorization: Bearer {KEY}\n\n")
        self.assertTrue(self.server.is_untouched())

    def test_no_proxy_holds_for_a_credentials_host(self) -> None:
        self.start_with_proxy(self.credential(), no_proxy="example.org, .test")
        self.assertIn(KEY, self.exchange("GET /", BEARER)[2])
        client = self.connect(f"api.test:{self.port}")
        self.assertEqual(client.head(), OPEN)
        client.secure("api.test").send(f"GET / HTTP/1.1\n{self.host}\n{BEARER}\n\n")
        self.assertIn(KEY, self.server.accept().serve_tls().head())
        self.assertTrue(self.proxy.is_untouched())

    def test_a_key_for_loopback_never_goes_to_the_proxy(self) -> None:
        self.start_with_proxy(self.credential("localhost", http=True))
        client = self.dial(0)
        host = f"localhost:{self.port}"
        client.send(f"GET http://{host}/a HTTP/1.1\nHost: {host}\n{BEARER}\n\n")
        self.assertEqual(self.server.accept().head(),
                         f"GET /a HTTP/1.1\nHost: {host}\nAuthorization: Bearer {KEY}\n\n")
        self.assertTrue(self.proxy.is_untouched())

    def test_an_agents_plain_host_goes_through_the_proxy(self) -> None:
        self.start_with_proxy(self.credential(http=True, for_agent=True))
        client = self.dial(who=AGENT)
        client.send(f"GET /a HTTP/1.1\n{self.host}\n{BEARER}\n\n")
        self.assertRegex(self.proxy.accept().head(),
                         f"(?s)^GET http://api.test:{self.port}/a .*ghp_real.*{basic(LOGIN)}")

    def test_an_https_proxy_is_verified_and_carries_tls_within(self) -> None:
        self.start_with_proxy(self.credential(), tls=True)
        client = self.connect()
        with self.assertRaises(OSError):
            self.proxy.accept().serve_tls("stranger").head()
        self.assert_refused(client, 502, "proxy.test is not trusted")

        client = self.request("GET /", BEARER)
        proxy = self.proxy.accept().serve_tls()
        self.assertIn(basic(LOGIN), proxy.head())
        proxy.send(OPEN)
        incoming, outgoing = ssl.MemoryBIO(), ssl.MemoryBIO()
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(FILES / "site.pem", FILES / "site.key")
        inner, request = context.wrap_bio(incoming, outgoing, server_side=True), b""
        while not request:
            try:
                request = inner.read()
            except ssl.SSLWantReadError:
                proxy.socket.sendall(outgoing.read())
                incoming.write(proxy.socket.recv(1 << 16) or self.fail("closed"))
        self.assertIn(KEY, request.decode())
        inner.write(OK.replace("\n", "\r\n").encode())
        proxy.socket.sendall(outgoing.read())
        self.assertEqual(client.until("ok"), OK)


if __name__ == "__main__":
    unittest.main(warnings="ignore")
