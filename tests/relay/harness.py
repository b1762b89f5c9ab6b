"""A cordon-relay that is built with rig.c, and scripted peers for it on loopback.

A test plays both the client and the server, step by step in one thread, so it can tell exactly what
has arrived when.
"""
import base64
import json
import os
import socket
import ssl
import subprocess
import tempfile
import threading
import time
import unittest
from pathlib import Path
from typing import Any, Optional

PROGRAM = os.environ["RELAY"]
KEY = "ghp_real/Real+REAL0123456789"
STAND_IN = "ghp_cordon0000000000000000"
BEARER = f"Authorization: Bearer {STAND_IN}"
OK = "HTTP/1.1 200 OK\nContent-Length: 2\n\nok"
AGENT, COMMAND = 65, 67
TIMEOUT = 20

scratch = tempfile.TemporaryDirectory()
FILES = Path(scratch.name)


def basic(login: str) -> str:
    return "Basic " + base64.b64encode(login.encode()).decode()


def certify(name: str, *options: str) -> None:
    subprocess.run(["openssl", "req", "-x509", "-config", "/dev/null", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-subj", f"/CN={name}", "-keyout",
                    f"{name}.key", "-out", f"{name}.pem", *options],
                   cwd=FILES, check=True, capture_output=True)


NAMES = "subjectAltName=DNS:api.test,DNS:a.wild.test,DNS:proxy.test,DNS:localhost,IP:127.0.0.1"
certify("root", "-addext", "basicConstraints=critical,CA:TRUE", "-addext", "keyUsage=keyCertSign")
certify("site", "-CA", "root.pem", "-CAkey", "root.key", "-addext", NAMES)
certify("misnamed", "-CA", "root.pem", "-CAkey", "root.key", "-addext", "subjectAltName=DNS:x.test")
certify("stranger", "-addext", NAMES)
ROOT = (FILES / "root.pem").read_text()


def make_authority(*names: str) -> str:
    return subprocess.check_output([PROGRAM, "authority", *names], text=True)


def certificate_of(authority: str) -> str:
    return authority[authority.index("-----BEGIN CERTIFICATE"):]


AUTHORITY = make_authority("api.test", "*.wild.test", "localhost")


class Peer:
    """One end of a connection. Text goes out with CRLF for each newline, and comes in with LF."""

    def __init__(self, connected: socket.socket) -> None:
        connected.settimeout(TIMEOUT)
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self.socket = connected
        self.pending = b""

    def send(self, text: str) -> None:
        self.socket.sendall(text.replace("\n", "\r\n").encode("latin-1"))

    def more(self) -> bool:
        data = self.socket.recv(1 << 16)
        self.pending += data
        return bool(data)

    def take(self, length: int) -> bytes:
        while len(self.pending) < length:
            assert self.more(), f"closed after {self.pending[:200]!r}"
        data, self.pending = self.pending[:length], self.pending[length:]
        return data

    def until(self, end: str) -> str:
        mark = end.replace("\n", "\r\n").encode()
        while mark not in self.pending:
            assert self.more(), f"closed after {self.pending[:200]!r}"
        return self.take(self.pending.index(mark) + len(mark)).decode("latin-1").replace("\r", "")

    def head(self) -> str:
        return self.until("\n\n")

    def chunks(self) -> bytes:
        body = b""
        while size := int(self.until("\n"), 16):
            body += self.take(size + 2)[:-2]
        return body

    def rest(self) -> str:
        """All that comes before the connection closes or is reset."""
        try:
            while self.more():
                pass
        except (ConnectionResetError, ssl.SSLError):
            pass
        return self.take(len(self.pending)).decode("latin-1").replace("\r", "")

    def secure(self, name: str, roots: str = certificate_of(AUTHORITY),
               protocols: tuple[str, ...] = ("h2", "http/1.1")) -> "Peer":
        context = ssl.create_default_context(cadata=roots)
        context.verify_flags |= ssl.VERIFY_X509_STRICT if roots != ROOT else 0
        context.options &= ~getattr(ssl, "OP_IGNORE_UNEXPECTED_EOF", 0)
        context.set_alpn_protocols(list(protocols))
        self.socket = context.wrap_socket(self.socket, server_hostname=name,
                                          suppress_ragged_eofs=False)
        return self

    def serve_tls(self, certificate: str = "site") -> "Peer":
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(FILES / f"{certificate}.pem", FILES / f"{certificate}.key")
        self.socket = context.wrap_socket(self.socket, server_side=True)
        return self


class Listener:
    def __init__(self) -> None:
        self.socket = socket.create_server(("127.0.0.1", 0))
        self.socket.settimeout(TIMEOUT)
        self.port = self.socket.getsockname()[1]

    def accept(self) -> Peer:
        return Peer(self.socket.accept()[0])

    def is_untouched(self) -> bool:
        self.socket.setblocking(False)
        try:
            self.socket.accept()
        except BlockingIOError:
            return True
        finally:
            self.socket.settimeout(TIMEOUT)
        return False


def beside(function: Any, *arguments: Any) -> threading.Thread:
    thread = threading.Thread(target=function, args=arguments, daemon=True)
    thread.start()
    return thread


class RelayCase(unittest.TestCase):
    def setUp(self) -> None:
        self.server, self.proxy = Listener(), Listener()
        self.port = self.server.port
        self.host = f"Host: api.test:{self.port}"

    def credential(self, host: str = "api.test", http: bool = False,
                   **more: Any) -> dict[str, Any]:
        rules = [{"effect": effect, "rule": rule, "source": "p.yaml:1"}
                 for effect in ("allow", "ask", "deny") for rule in more.get(effect, [])]
        return {"name": "TOKEN", "has_allow": "allow" in more, "rules": rules, **more,
                "hosts": [{"host": host, "port": self.port, "https": True, "http": http}]}

    def start(self, *credentials: dict[str, Any], **more: Any) -> None:
        keys = [{"value": each.get("key", KEY), "stand_in": each.get("stand_in", STAND_IN)}
                for each in credentials]
        setup = {"session": "s", "cgroup": "/c", "credentials": credentials, "keys": keys,
                 "authority": AUTHORITY, "roots": ROOT, **more}
        listener = socket.socket()
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_BINDTODEVICE, b"lo")
        listener.bind(("", 0))
        listener.listen(512)
        listener.setblocking(False)
        self.relay_port = listener.getsockname()[1]
        self.link, theirs = socket.socketpair()
        self.log = tempfile.NamedTemporaryFile("a")
        fds = [os.dup2(each.fileno(), 100 + i) for i, each in enumerate((listener, theirs))]
        self.relay = subprocess.Popen(
            ["bash", "-c", 'trap "" PIPE; exec "$0" 3<&100 4<&101 100<&- 101<&-', PROGRAM],
            stdin=subprocess.PIPE, stdout=self.log, pass_fds=fds)
        assert self.relay.stdin
        self.relay.stdin.write(json.dumps(setup).encode())
        self.relay.stdin.close()
        for fd in fds:
            os.close(fd)
        listener.close()
        theirs.close()

    def tearDown(self) -> None:
        if hasattr(self, "relay"):
            self.link.close()
            self.assertEqual(self.relay.wait(TIMEOUT), 0)
            self.assertNotIn(KEY, Path(self.log.name).read_text())

    def dial(self, port: Optional[int] = None, who: int = COMMAND) -> Peer:
        """Connects as the kernel has it arrive. The port 0 means the proxy."""
        port = self.port if port is None else port
        return Peer(socket.create_connection((f"127.{who}.{port >> 8}.{port & 255}",
                                              self.relay_port)))

    def request(self, line: str, *fields: str, body: str = "") -> Peer:
        client = self.dial().secure("api.test")
        client.send("\n".join([f"{line} HTTP/1.1", self.host, *fields, "", body]))
        return client

    def exchange(self, line: str, *fields: str, body: str = "") -> tuple[Peer, Peer, str]:
        """Sends a request, and gives the client, the server and the head that it got."""
        client = self.request(line, *fields, body=body)
        server = self.server.accept().serve_tls()
        return client, server, server.head()

    def records(self, *members: str, count: int = 0) -> list[tuple[Any, ...]]:
        deadline = time.monotonic() + TIMEOUT
        while len(lines := Path(self.log.name).read_text().splitlines()) < count:
            self.assertLess(time.monotonic(), deadline)
            time.sleep(0.01)
        return [tuple(json.loads(line).get(member) for member in members) for line in lines]

    def assert_refused(self, client: Peer, status: int, cause: str) -> None:
        self.assertRegex(client.rest(), f"(?s)^HTTP/1.1 {status} .*\n\ncordon: .*{cause}")
        self.assertTrue(self.server.is_untouched())
        client.socket.close()
