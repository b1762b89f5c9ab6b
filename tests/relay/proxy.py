"""The relay between a session and the user's proxy."""
import socket
import ssl
from urllib.parse import quote

from harness import AGENT, BEARER, FILES, KEY, OK, Peer, RelayCase, basic

OPEN = "HTTP/1.1 200 Connection established\n\n"
LOGIN = "me:p@ss/word"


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
