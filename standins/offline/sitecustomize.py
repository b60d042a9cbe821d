"""Refuses every socket and name look-up beyond loopback. Child processes load it by PYTHONPATH."""

import ipaddress
import socket
import sys


def _is_loopback(host):
    host = host.decode() if isinstance(host, bytes) else host
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host in (None, "", "localhost")


def _audit(event, arguments):
    if event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        if not _is_loopback(arguments[1][0]):
            raise ConnectionRefusedError(f"tests may not connect to {arguments[1][0]}")
    elif event in ("socket.getaddrinfo", "socket.gethostbyname") and not _is_loopback(arguments[0]):
        raise socket.gaierror(socket.EAI_NONAME, f"tests may not look up {arguments[0]}")


def block_the_network():
    sys.addaudithook(_audit)


if __name__ == "sitecustomize":
    block_the_network()
