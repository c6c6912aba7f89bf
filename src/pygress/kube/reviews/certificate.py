"""A server certificate that follows its files."""

import logging
import ssl
from pathlib import Path

log = logging.getLogger(__name__)


class CertificateError(Exception):
    pass


class ReloadingCertificate:
    """Looks at the files on each handshake. The last good pair stays in use while they do not load."""

    def __init__(self, certificate: Path, key: Path) -> None:
        self._certificate = certificate
        self._key = key
        self._seen = self._contents()
        self._current = self._load()
        self.context = self._current
        """The context to listen with. Python calls its SNI callback for clients without SNI too."""
        self.context.sni_callback = self._choose

    def _choose(self, connection: ssl.SSLSocket | ssl.SSLObject, _name: str | None, _context: object) -> None:
        contents = self._contents()
        if contents != self._seen:
            self._seen = contents
            try:
                self._current = self._load()
                log.info("loaded a new certificate from %s", self._certificate)
            except CertificateError as error:
                log.warning("%s; the previous certificate stays in use", error)
        connection.context = self._current

    def _contents(self) -> tuple[bytes, bytes] | None:
        try:
            return self._certificate.read_bytes(), self._key.read_bytes()
        except OSError:
            return None

    def _load(self) -> ssl.SSLContext:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.minimum_version = ssl.TLSVersion.TLSv1_2
        try:
            # With no password given, OpenSSL would prompt for one on the terminal.
            context.load_cert_chain(self._certificate, self._key, password="")
        except OSError as error:
            cause = "they are not a matching PEM pair" if isinstance(error, ssl.SSLError) else error.strerror
            raise CertificateError(
                f"cannot load the certificate {self._certificate} with the key {self._key}: {cause}"
            ) from error
        return context
