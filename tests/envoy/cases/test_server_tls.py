"""Certificates by SNI, versions and ciphers, and passthrough."""

import socket
import ssl

import pytest
from cryptography import x509
from cryptography.hazmat.primitives.asymmetric import rsa

from tests.support.authority import Party
from tests.support.manifests.builders import secret, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import trusting

ROOT = Party("root")
AES, CHACHA = "ECDHE-ECDSA-AES256-GCM-SHA384", "ECDHE-ECDSA-CHACHA20-POLY1305"


def handshake(gateway, name, ciphers="DEFAULT", newest=ssl.TLSVersion.TLSv1_2):
    """The version and the cipher suite, or None if it fails."""
    gateway.annotated.note_request(name)
    context = trusting()
    context.maximum_version = newest
    context.set_ciphers(ciphers)
    with socket.create_connection(("127.0.0.1", gateway.https_port)) as plain:
        try:
            with context.wrap_socket(plain, server_hostname=name) as secure:
                return secure.version(), secure.cipher()[0]
        except (ssl.SSLError, ConnectionResetError):
            return None


def served(gateway, name):
    return gateway.request(name, tls=True).certificate


def test_certificates_go_by_name(lab):
    names = ("one.sni.example", "*.sni.example", "default")
    one, wildcard, default = parties = [Party(name, ROOT) for name in names]
    _, gateway = lab.deploy(
        """
        flags: [--default-ssl-certificate, default/s2]
        ingresses:
          - {host: one.sni.example, tls: [{hosts: [one.sni.example], secretName: s0}]}
          - {host: one.sni.example, paths: {/newer: b}, tls: [{hosts: [one.sni.example], secretName: s1}]}
          - {host: "*.sni.example", tls: [{hosts: ["*.sni.example"], secretName: s1}]}
          - {host: unlisted.sni.example, tls: [{secretName: s1}]}
          - {host: wrong.example, tls: [{hosts: [wrong.example], secretName: s0}]}
          - {host: lax.example, class: higress, tls: [{hosts: [lax.example], secretName: s0}]}
          - {host: nameless.example, tls: [{hosts: [nameless.example]}]}
        """,
        *(secret(f"s{index}", party.pair) for index, party in enumerate(parties)),
    )
    expected = {
        **dict.fromkeys(("one.sni.example", "ONE.sni.example", "lax.example"), one),
        **dict.fromkeys(("two.sni.example", "unlisted.sni.example"), wildcard),
        **dict.fromkeys(("wrong.example", "nameless.example", "unknown.example", ""), default),
    }
    assert [name for name, party in expected.items() if served(gateway, name) != party.der] == []


@pytest.mark.parametrize(
    ("details", "problem"),
    [
        ({"expired": True}, None),
        ({"key": rsa.generate_private_key(65537, 2048)}, None),
        ({"key": rsa.generate_private_key(65537, 1024)}, "2048 to 8192 bits"),
        ({"extension": x509.TLSFeature([x509.TLSFeatureType.status_request])}, "OCSP"),
    ],
    ids=["expired", "rsa", "short key", "must staple"],
)
def test_only_a_certificate_that_envoy_would_refuse_is_replaced(lab, details, problem):
    party = Party("odd", ROOT, **details)
    case = "tls: [{hosts: [app.test], secretName: odd}]"
    host, gateway = lab.deploy(case, secret("odd", party.pair), dialect="standard")
    reply = gateway.request(host, "/app", tls=True)
    assert (reply.status, reply.certificate == party.der) == (200, problem is None)
    assert problem is None or any(problem in found["message"] for found in gateway.diagnostics())


@pytest.mark.shows("tls-max-protocol-version")
def test_versions(lab):
    host, gateway = lab.deploy("""
        ingresses:
          - {host: new.app.test, tls: true, annotations: {tls-min-protocol-version: TLSv1.3}}
          - {host: old.app.test, tls: true, annotations: {tls-max-protocol-version: TLSv1.2}}
          - {tls: true}
    """)
    assert handshake(gateway, f"new.{host}") is None
    assert handshake(gateway, f"new.{host}", newest=ssl.TLSVersion.TLSv1_3)[0] == "TLSv1.3"
    assert handshake(gateway, f"old.{host}", newest=ssl.TLSVersion.TLSv1_3)[0] == "TLSv1.2"
    assert handshake(gateway, host)[0] == "TLSv1.2"


@pytest.mark.shows("ssl-cipher", "ssl-prefer-server-ciphers")
def test_ciphers(lab):
    host, gateway = lab.deploy(f"""
        ingresses:
          - {{tls: true, annotations: {{ssl-ciphers: "DHE-RSA-AES256-SHA:{AES}:{CHACHA}:!aNULL"}}}}
          - {{host: one.app.test, tls: true, annotations: {{ssl-cipher: {AES}}}}}
          - host: polite.app.test
            tls: true
            annotations: {{ssl-ciphers: "{AES}:{CHACHA}", ssl-prefer-server-ciphers: false}}
    """)
    assert handshake(gateway, host, f"{CHACHA}:{AES}")[1] == AES
    assert handshake(gateway, host, "ECDHE-ECDSA-AES128-GCM-SHA256") is None
    assert handshake(gateway, f"one.{host}", CHACHA) is None
    assert handshake(gateway, f"polite.{host}", f"{CHACHA}:{AES}")[1] == CHACHA


@pytest.mark.parametrize("dialect", ["nginx", "standard"])
def test_passthrough(lab, dialect):
    own = Party("own", ROOT)
    with Echo("inner", tls=own.as_server()) as backend:
        host, gateway = lab.deploy(
            """
            flags: {nginx: [--enable-ssl-passthrough], standard: []}
            paths: {/: inner}
            annotations: {ssl-passthrough: true, backend-protocol: HTTPS, denylist-source-range: 127.0.0.9}
            """,
            *service("inner", backend.port),
            dialect=dialect,
        )
        reply = gateway.request(host, "//x", tls=True)
        assert (reply.certificate, reply.echo["path"]) == (own.der, "//x")
        assert "x-forwarded-for" not in reply.echo["headers"]
        with pytest.raises((ssl.SSLError, ConnectionError)):
            gateway.request(host, tls=True, client="127.0.0.9")
        assert gateway.request(host, tls=True, sni="other.example", client="127.0.0.9").status == 403
