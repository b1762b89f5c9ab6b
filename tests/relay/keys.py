"""Where a key goes, and that it does not come back."""
from urllib.parse import quote

from harness import AGENT, BEARER, KEY, OK, STAND_IN, RelayCase, basic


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

    def test_a_success_cannot_either(self) -> None:
        self.start(self.credential())
        client, server, _ = self.exchange("GET /", BEARER)
        server.send(f"HTTP/1.1 200 OK\nContent-Length: {len(KEY) + 2}\n\n<{KEY[:9]}")
        client.head()
        server.send(f"{KEY[9:]}>")
        self.assertEqual(client.until(">"), f"<{'*' * len(KEY)}>")
        client, server, _ = self.exchange("GET /", BEARER)
        server.send(f"HTTP/1.1 200 OK\n\ndata: {KEY}>")
        client.head()
        self.assertEqual(client.until(">"), f"data: {'*' * len(KEY)}>")

    def test_a_success_keeps_a_word_that_serves_as_a_key(self) -> None:
        self.start(self.credential(key="not-needed"))
        client, server, _ = self.exchange("GET /", BEARER)
        server.send("HTTP/1.1 200 OK\nContent-Length: 11\n\nnot-needed.")
        client.head()
        self.assertEqual(client.take(11), b"not-needed.")

    def test_a_request_with_it_asks_for_no_compression(self) -> None:
        self.start(self.credential())
        for field, codings in ((BEARER, "identity"), ("Authorization: mine", "gzip, br")):
            self.assertRegex(self.exchange("GET /", field, "Accept-Encoding: gzip, br")[2],
                             f"Authorization: .*\nAccept-Encoding: {codings}\n\n$")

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
