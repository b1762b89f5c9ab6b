"""Whom the relay trusts, and for which hosts it ends TLS."""
import ssl
import subprocess

from harness import (AUTHORITY, BEARER, FILES, KEY, ROOT, RelayCase, beside, certificate_of,
                     certify, make_authority)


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
