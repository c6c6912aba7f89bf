"""One request to one gateway. The standard library's client sends a path as given and follows nothing."""

import http.client
import socket
import ssl
from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import NamedTuple
from urllib.parse import urljoin, urlsplit

from cryptography import x509

from pygress.hostport import host_port
from pygress.migrate.compare.probes import TrialRequest

STATUS, LOCATION, CERTIFICATE = "status", "location", "certificate"
NO_ANSWER = "no answer"
DEFAULT_HEADERS = (
    LOCATION,
    "www-authenticate",
    "strict-transport-security",
    "access-control-allow-origin",
    "access-control-allow-credentials",
)
_DEFAULT_PORTS = {"http": 80, "https": 443}

Answer = Mapping[str, str]  # by aspect: the status, a header's name, or the certificate


class Address(NamedTuple):
    scheme: str
    host: str
    port: int

    @classmethod
    def parse(cls, url: str) -> "Address":
        parts = urlsplit(url)
        extra = parts.path.strip("/") or parts.query or parts.username
        if parts.scheme not in _DEFAULT_PORTS or not parts.hostname or extra:
            raise ValueError(url)
        parts.hostname.encode("idna")  # What a resolver would refuse is a ValueError here.
        return cls(parts.scheme, parts.hostname, parts.port or _DEFAULT_PORTS[parts.scheme])

    def __str__(self) -> str:
        return f"{self.scheme}://{host_port(self.host, self.port)}"


class GatewayClient:
    def __init__(self, addresses: Iterable[Address], headers: Iterable[str], timeout: float) -> None:
        self.addresses = {address.scheme: address for address in addresses}
        self._headers, self._timeout = tuple(headers), timeout
        # Gateways are reached by address and may serve any certificate; what it covers is compared instead.
        self._tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        self._tls.check_hostname, self._tls.verify_mode = False, ssl.CERT_NONE

    def connect(self, scheme: str) -> socket.socket:
        address = self.addresses[scheme]
        return socket.create_connection((address.host, address.port), self._timeout)

    def ask(self, probe: TrialRequest) -> Answer:
        """The body is never read."""
        try:
            return self._exchange(probe)
        except (OSError, http.client.HTTPException, UnicodeError) as error:
            return {STATUS: f"{NO_ANSWER} ({_reason(error)})"}

    def _exchange(self, probe: TrialRequest) -> Answer:
        answer = {}
        with closing(http.client.HTTPConnection(probe.host)) as connection:
            connection.sock = self.connect(probe.scheme)
            if probe.scheme == "https":
                connection.sock = self._tls.wrap_socket(connection.sock, server_hostname=probe.host)
                covered = _covers(connection.sock.getpeercert(binary_form=True) or b"", probe.host)
                answer[CERTIFICATE] = "covers the host" if covered else "does not cover the host"
            headers = {"host": probe.host, "user-agent": "pygress-compare", "accept": "*/*"}
            encoded = {name: value.encode() for name, value in (headers | dict(probe.headers)).items()}
            connection.request(probe.method, probe.target, headers=encoded)
            with connection.getresponse() as response:
                answer[STATUS] = str(response.status)
                for name in self._headers:
                    if values := response.headers.get_all(name):
                        answer[name] = ", ".join(self._normal(name, value, probe) for value in values)
        return answer

    def _normal(self, name: str, value: str, probe: TrialRequest) -> str:
        if name == "set-cookie":  # Its value is a secret, and new each time, as is its expiry.
            cookie, *attributes = (part.strip() for part in value.split(";"))
            lasting = sorted(part.lower() for part in attributes if not part.lower().startswith("expires="))
            return "; ".join([cookie.partition("=")[0], *lasting])
        return self._location(value.strip(), probe) if name == LOCATION else value.strip()

    def _location(self, value: str, probe: TrialRequest) -> str:
        """Absolute, and without the gateway's own port: the two listen on different ones."""
        try:
            parts = urlsplit(urljoin(probe.url, value))
            own = self.addresses.get(parts.scheme)
            is_own_port = own is not None and parts.port == own.port and parts.hostname == probe.host
            if is_own_port or (parts.port and parts.port == _DEFAULT_PORTS.get(parts.scheme)):
                parts = parts._replace(netloc=parts.netloc.rpartition(":")[0])
            return parts.geturl()
        except ValueError:
            return value


def _covers(certificate: bytes, host: str) -> bool:
    try:
        extensions = x509.load_der_x509_certificate(certificate).extensions
        names = extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    except (ValueError, x509.ExtensionNotFound):
        return False
    covered = {name.lower() for name in names.get_values_for_type(x509.DNSName)}
    return host in covered or f"*.{host.partition('.')[2]}" in covered


def _reason(error: Exception) -> str:
    if isinstance(error, TimeoutError):
        return "timed out"
    if isinstance(error, ssl.SSLError):
        return "TLS failed"
    if isinstance(error, ConnectionRefusedError):
        return "refused"
    return "closed" if isinstance(error, OSError) else "not HTTP"
