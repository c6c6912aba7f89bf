"""Certificates from Secrets, checked here so that Envoy never has to refuse one."""

import hashlib
import os
from datetime import datetime, timedelta
from functools import lru_cache
from typing import TypeVar

from cryptography import x509
from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec, rsa
from cryptography.hazmat.primitives.asymmetric.types import PrivateKeyTypes
from cryptography.x509.oid import NameOID
from msgspec import structs

from pygress.diagnostics import Ref
from pygress.model.text import Sensitive
from pygress.model.tls import Authority, Certificate
from pygress.objects.core import Secret

E = TypeVar("E", bound=x509.ExtensionType)

_PEM = serialization.Encoding.PEM
_UNREADABLE = (ValueError, TypeError, UnsupportedAlgorithm, x509.InvalidVersion, x509.DuplicateExtension)
_CURVES = ("secp256r1", "secp384r1", "secp521r1")
_RSA_BITS = range(2048, 8193)  # a handshake with a longer key would stall a worker that all tenants share
_MAX_EXPONENT_BITS = 33
_IDENTITIES = (x509.DNSName, x509.IPAddress, x509.UniformResourceIdentifier)
_FALLBACK_NAME = "pygress default certificate"


def read_certificate(secret: Secret) -> Certificate:
    """Raises ValueError with the cause."""
    for key in ("tls.crt", "tls.key"):
        if not secret.data.get(key):
            raise ValueError(f"has no {key}")
    certificate = _certificate(secret.ref, secret.data["tls.crt"], Sensitive(secret.data["tls.key"]))
    return structs.replace(certificate, created=secret.created)


def read_authority(secret: Secret, max_depth: int | None) -> Authority:
    """Raises ValueError with the cause."""
    pem = secret.data.get("ca.crt") or secret.data.get("cacert")
    if not pem:
        raise ValueError("has no ca.crt")
    try:
        certificates = b"".join(c.public_bytes(_PEM) for c in x509.load_pem_x509_certificates(pem))
    except _UNREADABLE:
        raise ValueError("has a ca.crt that is not PEM certificates") from None
    return Authority(secret.ref, certificates, _revocations(secret.data.get("ca.crl", b"")), max_depth)


def covers(names: tuple[str, ...], host: str) -> bool:
    return host in names or f"*.{host.partition('.')[2]}" in names


def self_signed(now: datetime, seed: bytes | None = None) -> Certificate:
    """The same seed and time give the same bytes, so replicas agree. Whoever has the seed has the key."""
    digest = hashlib.sha256(b"pygress default certificate" + (seed or os.urandom(32))).digest()
    key = ec.derive_private_key(int.from_bytes(digest[:31]) + 1, ec.SECP256R1())
    name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, _FALLBACK_NAME)])
    certificate = (
        x509.CertificateBuilder(name, name, key.public_key(), serial_number=1)
        .not_valid_before(now - timedelta(days=1))
        .not_valid_after(now + timedelta(days=3650))
        .add_extension(x509.SubjectAlternativeName([x509.DNSName("ingress.local")]), critical=False)
        .sign(key, hashes.SHA256(), ecdsa_deterministic=True)
    )
    return _checked(Ref("Secret", "", "self-signed"), [certificate], key)


@lru_cache(maxsize=256)
def _certificate(ref: Ref, chain_pem: bytes, key_pem: Sensitive) -> Certificate:
    try:
        chain = x509.load_pem_x509_certificates(chain_pem)
    except _UNREADABLE:
        raise ValueError("has a tls.crt that is not PEM certificates") from None
    try:
        # The full RSA check takes tens of milliseconds a key; `_checked` does the cheap part of it.
        key = serialization.load_pem_private_key(key_pem.reveal(), None, unsafe_skip_rsa_key_validation=True)
    except _UNREADABLE:
        raise ValueError("has a tls.key that is not an unencrypted PEM private key") from None
    try:
        return _checked(ref, chain, key)
    except (UnsupportedAlgorithm, x509.DuplicateExtension, x509.UnsupportedGeneralNameType):
        raise ValueError("has a certificate that cannot be read") from None


def _checked(ref: Ref, chain: list[x509.Certificate], key: PrivateKeyTypes) -> Certificate:
    leaf = chain[0]
    _check_for_envoy(leaf, key)
    if key.public_key() != leaf.public_key():
        raise ValueError("has a tls.key that does not belong to its certificate")
    if _must_staple(leaf):
        raise ValueError("has a certificate that demands OCSP stapling, which pygress does not do")
    key_pem = key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    chain_pem = b"".join(certificate.public_bytes(_PEM) for certificate in chain)
    return Certificate(ref, chain_pem, Sensitive(key_pem), _names(leaf), leaf.not_valid_after_utc.timestamp())


def _check_for_envoy(leaf: x509.Certificate, key: PrivateKeyTypes) -> None:
    """What Envoy and its TLS library demand when they load a certificate."""
    if not _is_usable(key):
        raise ValueError(
            f"has a key that Envoy refuses: use RSA of {_RSA_BITS[0]} to {_RSA_BITS[-1]} bits,"
            " or ECDSA P-256, P-384 or P-521"
        )
    if isinstance(key, rsa.RSAPrivateKey):
        _check_rsa(key.private_numbers())
    elif any(not usage.digital_signature for usage in _extensions(leaf, x509.KeyUsage)):
        raise ValueError("has an ECDSA certificate whose key usage lacks digitalSignature")
    usual_form = serialization.Encoding.DER, serialization.PublicFormat.SubjectPublicKeyInfo
    if leaf.public_key().public_bytes(*usual_form) not in leaf.tbs_certificate_bytes:
        raise ValueError(
            "has a certificate whose key is in a form that Envoy refuses, such as RSA-PSS or a curve"
            " given by its parameters"
        )
    alternatives = (name for names in _extensions(leaf, x509.SubjectAlternativeName) for name in names)
    common_names = leaf.subject.get_attributes_for_oid(NameOID.COMMON_NAME)
    if common_names and not common_names[0].value:
        raise ValueError("has a certificate with an empty common name")
    if not (common_names or any(isinstance(name, _IDENTITIES) for name in alternatives)):
        raise ValueError("has a certificate with neither a common name nor an alternative name")


def _is_usable(key: PrivateKeyTypes) -> bool:
    if isinstance(key, rsa.RSAPrivateKey):
        return key.key_size in _RSA_BITS
    return isinstance(key, ec.EllipticCurvePrivateKey) and key.curve.name in _CURVES


def _check_rsa(key: rsa.RSAPrivateNumbers) -> None:
    p, q, d, modulus, exponent = key.p, key.q, key.d, key.public_numbers.n, key.public_numbers.e
    if not 2 <= exponent.bit_length() <= _MAX_EXPONENT_BITS or exponent % 2 == 0:
        raise ValueError("has an RSA key whose exponent Envoy refuses: use 65537")
    is_sound = (
        min(p, q) > 2
        and p * q == modulus > d
        and modulus % 2 == d * exponent % (p - 1) == d * exponent % (q - 1) == 1
        and (key.dmp1, key.dmq1) == (d % (p - 1), d % (q - 1))
        and key.iqmp < p
        and key.iqmp * q % p == 1
    )
    if not is_sound:
        raise ValueError("has a damaged RSA key")


def _extensions(leaf: x509.Certificate, kind: type[E]) -> list[E]:
    return [extension.value for extension in leaf.extensions if type(extension.value) is kind]


def _must_staple(leaf: x509.Certificate) -> bool:
    features = _extensions(leaf, x509.TLSFeature)
    return any(x509.TLSFeatureType.status_request in feature for feature in features)


def _names(leaf: x509.Certificate) -> tuple[str, ...]:
    alternatives = _extensions(leaf, x509.SubjectAlternativeName)
    names = [name for each in alternatives for name in each.get_values_for_type(x509.DNSName)]
    names = names or [str(a.value) for a in leaf.subject.get_attributes_for_oid(NameOID.COMMON_NAME)]
    return tuple(name.lower() for name in names)


def _revocations(pem: bytes) -> bytes:
    begin = b"-----BEGIN X509 CRL-----"
    try:
        lists = [x509.load_pem_x509_crl(begin + block) for block in pem.split(begin)[1:]]
    except _UNREADABLE:
        lists = []
    if pem and not lists:
        raise ValueError("has a ca.crl that is not PEM revocation lists")
    return b"".join(revoked.public_bytes(_PEM) for revoked in lists)
