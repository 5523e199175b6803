"""A company's network on loopback: its own certificate authority, a registry that uses it, and a proxy."""

import base64
import http.server
import select
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from functools import partial


def make_certificates(folder):
    """Writes authority.pem, and server.pem and server.key for localhost."""
    new = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-days", "2"]
    authority = ["-subj", "/CN=Test authority", "-keyout", "authority.key", "-out", "authority.pem"]
    server = ["-subj", "/CN=localhost", "-keyout", "server.key", "-out", "server.pem"]
    server += ["-CA", "authority.pem", "-CAkey", "authority.key", "-addext", "subjectAltName=DNS:localhost"]
    server += ["-addext", "basicConstraints=critical,CA:FALSE"]
    for arguments in (authority, server):
        subprocess.run([*new, *arguments], cwd=folder, check=True, capture_output=True)


class _Server(http.server.ThreadingHTTPServer):
    def handle_error(self, request, client_address):
        """A client that distrusts the certificate hangs up, as it should."""


class _Files(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def _serving(server):
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    with server:
        yield server
        server.shutdown()


def registry(folder, certificates):
    """Serves a folder over HTTPS."""
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificates / "server.pem", certificates / "server.key")
    server = _Server(("127.0.0.1", 0), partial(_Files, directory=folder))
    server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
    return _serving(server)


def proxy(registry_port, credentials):
    """A proxy that asks for `user:password`, and whose every tunnel leads to that registry and nowhere else."""

    class Tunnel(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_CONNECT(self):
            if self.headers["Proxy-Authorization"] != f"Basic {base64.b64encode(credentials.encode()).decode()}":
                self.send_response(407)
                self.send_header("Proxy-Authenticate", 'Basic realm="test"')
                self.send_header("Content-Length", "0")
                self.end_headers()
                return
            self.send_response(200)
            self.end_headers()
            self.close_connection = True
            with socket.create_connection(("127.0.0.1", registry_port)) as onward, suppress(ConnectionError):
                _relay(self.connection, onward)

        def log_message(self, *_):
            pass

    return _serving(_Server(("127.0.0.1", 0), Tunnel))


def _relay(one, other):
    while True:
        for source in select.select([one, other], [], [])[0]:
            data = source.recv(1 << 16)
            if not data:
                return
            (other if source is one else one).sendall(data)
