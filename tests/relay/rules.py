"""A credential's rules on the method and the path."""
import signal
import socket

from harness import BEARER, KEY, OK, RelayCase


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
