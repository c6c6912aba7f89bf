"""Certificates and TLS settings. PEM data has been parsed, and a key matches its certificate."""

from enum import StrEnum

from msgspec import Struct, structs

from pygress.diagnostics import Ref
from pygress.model.text import Sensitive


class TlsVersion(StrEnum):
    V1_0 = "TLSv1.0"
    V1_1 = "TLSv1.1"
    V1_2 = "TLSv1.2"
    V1_3 = "TLSv1.3"


class Certificate(Struct, frozen=True):
    secret: Ref
    chain: bytes
    key: Sensitive
    names: tuple[str, ...]
    expires: float  # seconds since the epoch
    created: float | None = None  # of its Secret


class Authority(Struct, frozen=True):
    """Whom to trust, for client or backend certificates."""

    secret: Ref
    certificates: bytes
    revocations: bytes = b""
    max_depth: int | None = None  # of intermediate certificates
    also_from: tuple[Ref, ...] = ()  # where it joins those of several objects


class TlsParameters(Struct, frozen=True):
    minimum: TlsVersion | None = None
    maximum: TlsVersion | None = None
    ciphers: tuple[str, ...] = ()
    client_chooses_cipher: bool = False

    @property
    def versions(self) -> tuple[TlsVersion, TlsVersion]:
        """The oldest and the newest, with the defaults filled in."""
        return self.minimum or TlsVersion.V1_2, self.maximum or TlsVersion.V1_3

    def over(self, gateway: "TlsParameters") -> "TlsParameters":
        """With the gateway's settings where these say nothing. Where versions cross, these win."""
        merged = structs.replace(
            self,
            minimum=self.minimum or gateway.minimum,
            maximum=self.maximum or gateway.maximum,
            ciphers=self.ciphers or gateway.ciphers,
        )
        oldest, newest = merged.versions
        if oldest <= newest:
            return merged
        only = self.minimum or newest
        return structs.replace(merged, minimum=only, maximum=only)


class ServerTls(Struct, frozen=True):
    certificate: Certificate | None = None  # None is the gateway's default certificate
    parameters: TlsParameters = TlsParameters()
    client_authority: Authority | None = None  # asks for a certificate; routes hold the `ClientCheck`
    demands_certificate: bool = False  # the handshake fails without a valid one
    other_certificates: tuple[Certificate, ...] = ()  # the client's hello chooses among them all


class BackendTls(Struct, frozen=True):
    sni: str = ""
    certificate: Certificate | None = None
    authority: Authority | None = None  # None accepts any certificate
    expected_name: str = ""
    parameters: TlsParameters = TlsParameters()
    suits_old_servers: bool = False  # CBC, RSA key exchange and renegotiation, as OpenSSL's client has them
    alternative_names: tuple[str, ...] = ()  # DNS names and URIs, of which the certificate must have one
    trusts_system: bool = False  # in place of `authority`, the roots of the proxy's own system
