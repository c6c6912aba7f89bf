"""What a caller proves or presents, as opposed to what its node says."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache

# These differ between the calls of one client, and identify nobody.
_PER_CALL = (
    "b3",
    "content-length",
    "grpc-",
    "traceparent",
    "tracestate",
    "x-b3-",
    "x-envoy-",
    "x-request-id",
)


@dataclass(frozen=True, slots=True)
class PeerCertificate:
    """A client certificate that the TLS handshake has verified. `subject` is in RFC 4514's form."""

    subject: str
    common_name: str
    dns_names: tuple[str, ...]
    uris: tuple[str, ...]
    pem: str = field(repr=False)


@dataclass(frozen=True, slots=True)
class Credentials:
    """`metadata` holds gRPC metadata or HTTP headers by lower-case name. The library verifies none of it."""

    certificate: PeerCertificate | None = None
    metadata: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    def identity(self) -> Hashable:
        """Equal for calls that may share one admission."""
        lasting = frozenset(item for item in self.metadata.items() if not item[0].startswith(_PER_CALL))
        return self.certificate, lasting


def credentials_of(pem: str | None, headers: Iterable[tuple[str, str | bytes]]) -> Credentials:
    """Repeated headers are joined by commas, as in HTTP. gRPC's binary metadata is left out."""
    metadata: dict[str, str] = {}
    for name, value in headers:
        if isinstance(value, str):
            name = name.lower()
            metadata[name] = f"{metadata[name]},{value}" if name in metadata else value
    return Credentials(_parse(pem) if pem else None, metadata)


@lru_cache(maxsize=1024)
def _parse(pem: str) -> PeerCertificate:
    from cryptography import x509

    certificate = x509.load_pem_x509_certificate(pem.encode())
    extensions = (extension.value for extension in certificate.extensions)
    names = [name for value in extensions if isinstance(value, x509.SubjectAlternativeName) for name in value]
    common_names = certificate.subject.get_attributes_for_oid(x509.NameOID.COMMON_NAME)
    return PeerCertificate(
        certificate.subject.rfc4514_string(),
        str(common_names[0].value) if len(common_names) == 1 else "",
        tuple(name.value for name in names if isinstance(name, x509.DNSName)),
        tuple(name.value for name in names if isinstance(name, x509.UniformResourceIdentifier)),
        pem,
    )
