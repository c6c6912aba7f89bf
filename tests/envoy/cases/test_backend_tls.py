import socket
import ssl

import pytest
from aiohttp import web

from tests.support.authority import Party
from tests.support.manifests.builders import secret, service
from tests.support.traffic.echo import Echo

ROOT = Party("root")
SECRETS = (
    secret("trust", {"ca.crt": ROOT.pem}),
    secret("distrust", {"ca.crt": Party("other").pem}),
    secret("mutual", {"ca.crt": ROOT.pem, **Party("gateway", ROOT).pair}),
)
CHACHA = "ECDHE-ECDSA-CHACHA20-POLY1305"


@pytest.fixture(scope="module")
def backend():
    """It answers with what its handshake was like."""
    context = Party("*.inner.example", Party("middle", ROOT, authority=True)).as_server()
    context.load_verify_locations(cadata=ROOT.pem)
    context.verify_mode = ssl.CERT_OPTIONAL
    context.sni_callback = lambda connection, name, _: setattr(connection, "sni", name)

    async def describe(request):
        tls = request.transport.get_extra_info("ssl_object")
        client = tls.getpeercert() and tls.getpeercert()["subject"][0][0][1]
        seen = {"sni": tls.sni, "client": client, "version": tls.version(), "cipher": tls.cipher()[0]}
        return web.json_response(seen, headers={"x-backend": "inner"})

    with Echo(tls=context, handler=describe) as server:
        yield server


VERIFIED = "proxy-ssl-secret: trust, proxy-ssl-verify: 'on'"


@pytest.mark.parametrize(
    ("annotations", "seen"),
    [
        ("", {"sni": None, "client": None}),
        ("proxy-ssl-secret: distrust", {}),
        pytest.param(
            "proxy-ssl-secret: mutual", {"client": "gateway"}, marks=pytest.mark.shows("proxy-ssl-secret")
        ),
        pytest.param(
            "proxy-ssl-name: a.example, proxy-ssl-server-name: 'on'",
            {"sni": "a.example"},
            marks=pytest.mark.shows("proxy-ssl-name", "proxy-ssl-server-name"),
        ),
        (
            "configuration-snippet: 'proxy_ssl_name b.example; proxy_ssl_server_name on;'",
            {"sni": "b.example"},
        ),
        ("configuration-snippet: 'proxy_ssl_name $host;'", {"sni": None}),
        (f"{VERIFIED}, proxy-ssl-name: x.inner.example", {"sni": None}),
        (f"{VERIFIED}, proxy-ssl-name: other.example", None),
        pytest.param(
            "proxy-ssl-secret: distrust, proxy-ssl-verify: 'on'",
            None,
            marks=pytest.mark.shows("proxy-ssl-verify"),
        ),
        ("proxy-ssl-protocols: TLSv1.3", {"version": "TLSv1.3"}),
        pytest.param(
            f"proxy-ssl-protocols: TLSv1.2, proxy-ssl-ciphers: {CHACHA}",
            {"cipher": CHACHA},
            marks=pytest.mark.shows("proxy-ssl-protocols", "proxy-ssl-ciphers"),
        ),
    ],
)
@pytest.mark.shows("backend-protocol")
def test_handshake(lab, backend, annotations, seen):
    case = f"{{paths: {{/: inner}}, annotations: {{backend-protocol: https, {annotations}}}}}"
    host, gateway = lab.deploy(case, *SECRETS, *service("inner", backend.port))
    reply = gateway.request(host)
    assert reply.status == (502 if seen is None else 200)
    assert (seen or {}).items() <= reply.echo.items()


def test_settings_do_not_leak_to_another_ingress_of_the_service(lab, backend):
    host, gateway = lab.deploy(
        """
        ingresses:
          - {paths: {/mutual: inner}, annotations: {backend-protocol: HTTPS, proxy-ssl-secret: mutual}}
          - {paths: {/anonymous: inner}, annotations: {backend-protocol: HTTPS}}
        """,
        *SECRETS,
        *service("inner", backend.port),
    )
    assert [gateway.request(host, path).echo["client"] for path in ("/mutual", "/anonymous")] == [
        "gateway",
        None,
    ]


def test_auto_http_follows_the_client(lab, backend):
    case = "{paths: {/secure: inner, /plain: a}, annotations: {backend-protocol: AUTO_HTTP}}"
    host, gateway = lab.deploy(case, *service("inner", backend.port))
    assert gateway.request(host, "/secure", tls=True).status == 200
    assert gateway.request(host, "/plain").status == 200


def test_an_auth_service_behind_tls(lab, backend):
    host, gateway = lab.deploy(f"annotations: {{auth-url: 'https://localhost:{backend.port}/'}}")
    assert gateway.request(host, "/app").echo["backend"] == "a"


@pytest.mark.shows("proxy-connect-timeout")
def test_a_handshake_that_never_ends_meets_the_connect_timeout(lab):
    annotations = "backend-protocol: HTTPS, proxy-connect-timeout: 1, proxy-next-upstream: 'off'"
    case = f"{{paths: {{/: mute}}, annotations: {{{annotations}, higress.io/timeout: 4}}}}"
    with socket.create_server(("127.0.0.1", 0)) as mute:
        host, gateway = lab.deploy(case, *service("mute", mute.getsockname()[1]))
        assert gateway.request(host).status == 502  # the default of 5 s would lose to the 504 of `timeout`
