"""Throwaway certificates: `Party` makes chains in memory, and `Authority` writes them to files."""

import datetime
import functools
import ipaddress
import ssl
import tempfile
from pathlib import Path

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.x509.oid import NameOID

from tests.support.traffic.gateway import trusting

_PEM = serialization.Encoding.PEM
_DAY = datetime.timedelta(days=1)
_SIGNS_CERTIFICATES = x509.KeyUsage(True, False, False, False, False, True, True, False, False)


class Party:
    """A key and its certificate. Without an issuer it signs itself, as an authority."""

    def __init__(
        self,
        name,
        issuer=None,
        *,
        hosts=None,
        group=None,
        authority=False,
        expired=False,
        days=None,
        key=None,
        extension=None,
    ):
        """It is good for a client, and for a server on `hosts`, which by default is `name`.

        `days` are those from now at which its validity begins and ends.
        """
        self.key = key or ec.generate_private_key(ec.SECP256R1())
        subject = {NameOID.COMMON_NAME: name, NameOID.ORGANIZATION_NAME: group}
        self.name = x509.Name([x509.NameAttribute(oid, text) for oid, text in subject.items() if text])
        signer, now = issuer or self, datetime.datetime.now(datetime.UTC)
        lifetime = [now + count * _DAY for count in days or (-2, -1 if expired else 90)]
        builder = x509.CertificateBuilder(
            signer.name, self.name, self.key.public_key(), x509.random_serial_number(), *lifetime
        )
        is_authority = authority or not issuer
        builder = builder.add_extension(x509.BasicConstraints(is_authority, None), critical=True)
        names = [_general_name(host) for host in ((name,) if hosts is None else hosts)]
        extras = (
            x509.SubjectKeyIdentifier.from_public_key(self.key.public_key()),
            x509.AuthorityKeyIdentifier.from_issuer_public_key(signer.key.public_key()),
            is_authority and _SIGNS_CERTIFICATES,
            names and x509.SubjectAlternativeName(names),
            extension,
        )
        for extra in filter(None, extras):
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


class Authority:
    """A root that keeps its files in one folder. `certificate` is the path of its own."""

    def __init__(self, folder):
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self._root = Party("test authority", hosts=())
        self.certificate, _ = self._write("authority", self._root)

    def issue(self, name, *hosts, group=None):
        """The paths of a certificate and its key, good for a server on `hosts` and for a client."""
        return self._write(name, Party(name, self._root, hosts=hosts, group=group))

    def _write(self, name, party):
        certificate_path, key_path = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        certificate_path.write_text(party.chain)
        # kube-apiserver reads an elliptic key for ServiceAccounts in this form only.
        form = serialization.PrivateFormat.TraditionalOpenSSL
        key_path.write_bytes(party.key.private_bytes(_PEM, form, serialization.NoEncryption()))
        return certificate_path, key_path


def _general_name(host):
    if "://" in host:
        return x509.UniformResourceIdentifier(host)
    try:
        return x509.IPAddress(ipaddress.ip_address(host))
    except ValueError:
        return x509.DNSName(host)
