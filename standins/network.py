"""A company's network: an authority of its own, and a proxy that speaks HTTP CONNECT and SOCKS5."""

import select
import socket
import socketserver
import ssl
import threading
from datetime import UTC, datetime, timedelta
from ipaddress import ip_address

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

PEM = serialization.Encoding.PEM


class Authority:
    """Like many companies' authorities, it has no `keyUsage`. `file` is for SSL_CERT_FILE."""

    def __init__(self, folder, name="Company", parent=None):
        self._folder, self._key, self._name = folder, ec.generate_private_key(ec.SECP256R1()), name
        constraints = x509.BasicConstraints(ca=True, path_length=None)
        self.file = folder / f"{name}.pem"
        self.file.write_bytes((parent or self)._sign(name, self._key, constraints))

    def server_context(self, *names, days=1):
        """For a stand-in's `ssl_context`. It sends its own certificate and no other."""
        key = ec.generate_private_key(ec.SECP256R1())
        hosts = [x509.IPAddress(ip_address("127.0.0.1")), *map(x509.DNSName, names)]
        plain = (serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
        certificate = self._sign("Server", key, x509.SubjectAlternativeName(hosts), days)
        (file := self._folder / "server.pem").write_bytes(
            certificate + key.private_bytes(PEM, *plain)
        )
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(file)
        return context

    def _sign(self, subject, key, extension, days=1):
        def name(text):
            return x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, text)])

        now = datetime.now(UTC)
        builder = x509.CertificateBuilder(
            name(self._name),
            name(subject),
            key.public_key(),
            x509.random_serial_number(),
            now - timedelta(days=9),
            now + timedelta(days=days),
        )
        signed = builder.add_extension(extension, critical=False).sign(self._key, hashes.SHA256())
        return signed.public_bytes(PEM)


class Proxy(socketserver.ThreadingTCPServer):
    """Every host is 127.0.0.1 to it, at the port asked for or else at `ports[port]`.

    `asked` holds each host and port. `http` and `socks` are its addresses.
    """

    daemon_threads = True

    def __init__(self, ports=None):
        super().__init__(("127.0.0.1", 0), _Tunnel)
        self.asked, self.ports = [], ports or {}
        self.http, self.socks = (f"{s}://127.0.0.1:{self.server_address[1]}" for s in SCHEMES)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()


SCHEMES = ("http", "socks5")


class _Tunnel(socketserver.StreamRequestHandler):
    rbufsize = 0

    def handle(self):
        host, port, accepted = self._socks() if self.rfile.read(1) == b"\x05" else self._connect()
        self.server.asked.append((host, port))
        with socket.create_connection(("127.0.0.1", self.server.ports.get(port, port))) as far:
            self.wfile.write(accepted)
            other = {far: self.request, self.request: far}
            try:
                while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                    other[ready].sendall(data)
            except ConnectionError:
                pass

    def _connect(self):
        host, _, port = self.rfile.readline().split()[1].decode().rpartition(":")
        while self.rfile.readline().strip():
            pass
        return host, int(port), b"HTTP/1.1 200 Connection established\r\n\r\n"

    def _socks(self):
        read = self.rfile.read
        read(read(1)[0])
        self.wfile.write(b"\x05\x00")
        is_name = read(4)[3] == 3
        host = read(read(1)[0]).decode() if is_name else socket.inet_ntoa(read(4))
        return host, int.from_bytes(read(2)), b"\x05\x00\x00\x01" + bytes(6)
