"""The certificates and the proxy that every client uses, and advice when a connection fails."""

import os
import ssl
import sys
import threading
import urllib.request
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from ipaddress import ip_address, ip_network
from pathlib import Path
from urllib.parse import urlsplit

from cachetools import cached

from twosource.integrations.errors import ServiceError

AGENT = "twosource"
PROXY_SCHEMES = ("http", "https", "socks5", "socks5h")
PROXY_VARIABLES = "HTTPS_PROXY, HTTP_PROXY, ALL_PROXY and NO_PROXY"
CERTIFICATE_FIX = "if a company's authority signed it, set SSL_CERT_FILE to that authority's file"


def user_agent(contact: str | None = None) -> str:
    """Our name and version, with the operator's address where there is one."""
    return f"{AGENT}/{version('twosource')}" + (f" ({contact})" if contact else "")


def ssl_context() -> ssl.SSLContext:
    """A context that trusts the system's authorities, and those in SSL_CERT_FILE and SSL_CERT_DIR.

    Raises ServiceError if SSL_CERT_FILE cannot be read.
    """
    file, folder = (os.environ.get(name) or None for name in ("SSL_CERT_FILE", "SSL_CERT_DIR"))
    if sys.platform in ("darwin", "win32"):
        import truststore

        # Not shared, since one of these makes only one handshake at a time.
        return _with_authorities(truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT), file, folder)
    return _openssl_context(file, folder)


@cached({}, condition=threading.Condition())
def _openssl_context(file: str | None, folder: str | None) -> ssl.SSLContext:
    import certifi

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(certifi.where())  # a slim system may have no store
    system = ssl.get_default_verify_paths()
    with suppress(OSError):
        context.load_verify_locations(capath=system.openssl_capath)
        if not (file and Path(file).resolve() == Path(system.openssl_cafile).resolve()):
            context.load_verify_locations(system.openssl_cafile)  # slow, so not twice
    return _with_authorities(context, file, folder)


def _with_authorities(
    context: ssl.SSLContext, file: str | None, folder: str | None
) -> ssl.SSLContext:
    """Python 3.13's strict flag stays off: many companies' authorities lack `keyUsage`."""
    context.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if file or folder:
        try:
            context.load_verify_locations(file, folder)
        except OSError:
            message = "SSL_CERT_FILE is wrong: it should name a file of certificates in PEM form."
            raise ServiceError("rejected", message) from None
    return context


def proxy_for(url: str) -> str | None:
    """The proxy that the environment names for a URL. Raises ServiceError if it is malformed."""
    parts, proxies = urlsplit(url), urllib.request.getproxies()
    scheme = {"ws": "http", "wss": "https"}.get(parts.scheme, parts.scheme)
    name = scheme if proxies.get(scheme) else "all"
    if not proxies.get(name) or _is_exempt(parts.netloc.rpartition("@")[2], proxies.get("no", "")):
        return None
    try:
        return proxy_address(proxies[name])
    except ValueError as error:
        raise ServiceError("rejected", f"{name.upper()}_PROXY is wrong: {error}.") from None


def proxy_address(text: str) -> str:
    """A proxy's address in the form that the clients take. Raises ValueError."""
    scheme, _, rest = text.strip().rpartition("://")
    scheme = {"": "http", "socks": "socks5"}.get(scheme.lower(), scheme.lower())
    address = f"{scheme}://{rest.rstrip('/')}"
    with suppress(ValueError):  # its message would show a part of the password
        if scheme in PROXY_SCHEMES and (parts := urlsplit(address)).hostname and parts.port != 0:
            return address
    raise ValueError("it should be an address that starts with http://, https:// or socks5://")


def _is_exempt(netloc: str, no_proxy: str) -> bool:
    """The standard library matches names and ports, but neither `*.name` nor address ranges."""
    entries = [entry.removeprefix("*.") for entry in no_proxy.replace(",", " ").split()]
    host = urlsplit(f"//{netloc}").hostname or ""
    for entry in entries:
        with suppress(ValueError):
            if ip_address(host) in ip_network(entry.strip("[]"), strict=False):
                return True
    if entries:
        bypass = urllib.request.proxy_bypass_environment  # type: ignore[attr-defined]
        return "*" in entries or bool(bypass(netloc, {"no": ",".join(entries)}))
    return bool(urllib.request.proxy_bypass(netloc))


def certificate_error(error: BaseException) -> ssl.SSLCertVerificationError | None:
    """The failed certificate check behind a client's error, if that is what it was."""
    return next((e for e in _causes(error) if isinstance(e, ssl.SSLCertVerificationError)), None)


def _causes(error: BaseException) -> Iterator[BaseException]:
    seen: list[BaseException] = []
    waiting: list[object] = [error]
    while waiting:
        if isinstance(cause := waiting.pop(), BaseException) and cause not in seen:
            seen.append(cause)
            waiting += [cause.__cause__, cause.__context__, *cause.args]
            yield cause


def advice(error: BaseException, url: str, setting: str) -> str:
    """What to check after a failed connection to `url`, which `setting` names, as a clause."""
    if certificate_error(error):
        return f"its certificate is not trusted; {CERTIFICATE_FIX}"
    if proxy_for(url):
        return f"check {setting}, and the proxy in {PROXY_VARIABLES}"
    return f"check the network and {setting}"
