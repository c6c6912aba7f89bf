"""Certificate chains of any depth, made in memory, for what `Authority` does not issue."""

import datetime
import functools
import ssl
import tempfile

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from tests.support.traffic.gateway import trusting

_PEM = serialization.Encoding.PEM
_DAY = datetime.timedelta(days=1)


class Party:
    """A key and its certificate. Without an issuer it signs itself, as an authority."""

    def __init__(self, name, issuer=None, *, authority=False, expired=False, key=None, extension=None):
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        self.name = x509.Name([x509.NameAttribute(NameOID.COMMON_NAME, name)])
        signer, now = issuer or self, datetime.datetime.now(datetime.UTC)
        lifetime = (now - 2 * _DAY, now - _DAY if expired else now + _DAY)
        builder = x509.CertificateBuilder(
            signer.name, self.name, self.key.public_key(), x509.random_serial_number(), *lifetime
        )
        builder = builder.add_extension(x509.BasicConstraints(authority or not issuer, None), critical=True)
        for extra in filter(None, (x509.SubjectAlternativeName([x509.DNSName(name)]), extension)):
            builder = builder.add_extension(extra, critical=False)
        self.certificate = builder.sign(signer.key, hashes.SHA256())
        self.der = self.certificate.public_bytes(serialization.Encoding.DER)
        self.pem = self.certificate.public_bytes(_PEM).decode()
        self._is_root = issuer is None
        self.chain = self.pem + ("" if signer._is_root else signer.chain)

    @functools.cached_property
    def key_pem(self):
        plain = serialization.NoEncryption()
        return self.key.private_bytes(_PEM, serialization.PrivateFormat.PKCS8, plain).decode()

    @property
    def pair(self):
        return {"tls.crt": self.chain, "tls.key": self.key_pem}

    def revoking(self, party):
        now = datetime.datetime.now(datetime.UTC)
        entry = x509.RevokedCertificateBuilder(party.certificate.serial_number, now - _DAY).build()
        builder = x509.CertificateRevocationListBuilder(self.name, now - _DAY, now + _DAY, [], [entry])
        return builder.sign(self.key, hashes.SHA256()).public_bytes(_PEM).decode()

    def as_client(self):
        return self._loaded(trusting())

    def as_server(self):
        return self._loaded(ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))

    def _loaded(self, context):
        with tempfile.NamedTemporaryFile("w") as file:
            print(self.chain, self.key_pem, sep="", file=file, flush=True)
            context.load_cert_chain(file.name)
        return context


def secret(name, data):
    return {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name}, "stringData": data}
