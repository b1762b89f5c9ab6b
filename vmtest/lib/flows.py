"""Usage: flows.py serve CERTIFICATE KEY LOG
          flows.py FLOW...

The server takes TLS on port 443 and anything on port 80, for every site, and appends to LOG what
reaches it. The client connects to good.test, sends each FLOW, and prints how that ended.
"""
import errno
import os
import socket
import ssl
import struct
import sys
import tempfile
import threading
import time

REPLY = b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n"


def serve(certificate, key, log_path):
    log = open(log_path, "ab", buffering=0)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    context.sni_callback = lambda _, name, __: log.write(f"site {name}\n".encode()) and None

    def talk(peer, port):
        try:
            if port == 443:
                peer = context.wrap_socket(peer, server_side=True)
            tail = b""
            while data := peer.recv(1 << 16):
                log.write(data.translate(None, b"\0"))
                tail = (tail + data)[-4:]
                if tail == b"\r\n\r\n":
                    peer.sendall(REPLY)
        except OSError:
            pass
        peer.close()

    def accept(listener, port):
        while True:
            threading.Thread(target=talk, args=(listener.accept()[0], port)).start()

    for port in 443, 80:
        listener = socket.create_server(("::", port), family=socket.AF_INET6, dualstack_ipv6=True)
        threading.Thread(target=accept, args=(listener, port)).start()
    log.write(b"ready\n")


def request(host, fields=""):
    return f"POST / HTTP/1.1\r\nHost: {host}\r\n{fields}\r\n".encode()


def connect(port, host="good.test"):
    peer = socket.create_connection((host, port), timeout=60)
    peer.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return peer


def client_context():
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname = False
    context.verify_mode = ssl.CERT_NONE
    return context


def hello(name):
    sent = ssl.MemoryBIO()
    try:
        client_context().wrap_bio(ssl.MemoryBIO(), sent, server_hostname=name).do_handshake()
    except ssl.SSLWantReadError:
        pass
    return sent.read()


def exchange(peer, *pieces):
    for piece in pieces:
        peer.sendall(piece)
    assert peer.recv(4096)
    return peer


def in_pieces(data):
    return [data[at:at + 5] for at in range(0, len(data), 5)]


def tls(name, host="good.test"):
    peer = client_context().wrap_socket(connect(443, host), server_hostname=name or None)
    exchange(peer, request("inside"))


def segments(name):
    exchange(connect(443), *in_pieces(hello(name)))


def segments6(name):
    exchange(connect(443, "six.test"), *in_pieces(hello(name)))


def records(name):
    pieces = in_pieces(hello(name)[5:])
    exchange(connect(443), b"".join(struct.pack("!BHH", 22, 0x301, len(p)) + p for p in pieces))


def fast_open(name):
    peer = socket.socket()
    peer.setsockopt(socket.IPPROTO_TCP, 34, 1)  # TCP_FASTOPEN_NO_COOKIE
    peer.sendto(hello(name), socket.MSG_FASTOPEN, ("good.test", 443))
    exchange(peer)


def http(host):
    exchange(connect(80), request(host))


def second(host):
    body = request("decoy.test") * 4000 + b"\r\n\r\n"
    peer = exchange(connect(80), request("good.test", f"Content-Length: {len(body)}\r\n") + body
                    + request(host, "Last: yes\r\n"))
    peer.shutdown(socket.SHUT_WR)
    while peer.recv(1 << 16):
        pass


def again(host):
    """Connects the socket of a finished connection anew."""
    import ctypes

    peer = exchange(connect(80), b"\0other protocol\r\n\r\n")
    assert ctypes.CDLL(None).connect(peer.fileno(), bytes(16), 16) == 0
    peer.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR)
    peer.connect(("good.test", 80))
    exchange(peer, *in_pieces(request(host)))


def send_file(peer, data):
    with tempfile.TemporaryFile(dir=".") as file:
        file.write(data)
        file.flush()
        os.sendfile(peer.fileno(), file.fileno(), 0, len(data))
    exchange(peer)


def shared_head(host):
    send_file(connect(80), request(host))


def shared_body(host):
    peer = exchange(connect(80), request(host, "Content-Length: 8\r\n"))
    send_file(peer, b"body\r\n\r\n")


def urgent(host):
    peer = connect(80)
    peer.sendall(b"GET / HTTP/1.1\r\nHo")
    peer.send(b"x", socket.MSG_OOB)
    time.sleep(0.1)
    exchange(peer, f"st: {host}\r\nHost: good.test\r\n\r\n".encode())


def unended(host):
    peer = connect(80)
    peer.sendall(f"GET / HTTP/1.1\r\nHost: {host}".encode())
    peer.shutdown(socket.SHUT_WR)
    peer.recv(1)


def other(_):
    exchange(connect(80), b"SSH-2.0-test\r\n", b"Host: unread.test\r\n\r\n")


def datagram(first):
    socket.socket(type=socket.SOCK_DGRAM).sendto(
        bytes.fromhex(first).ljust(1200, b"\0"), ("good.test", 443))


if sys.argv[1] == "serve":
    serve(*sys.argv[2:])
else:
    for flow in sys.argv[1:]:
        function, argument = flow.split(":", 1)
        try:
            globals()[function](argument)
            print("OK")
        except OSError as error:
            cut = error.errno in (errno.ECONNABORTED, errno.EPIPE)
            print("CUT" if cut else errno.errorcode.get(error.errno, repr(error)))
