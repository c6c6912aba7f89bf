from urllib.parse import unquote

import pytest

from tests.support.authority import Party
from tests.support.manifests.builders import secret

ROOT, STRANGE_ROOT = Party("root"), Party("strange")
MIDDLE = Party("middle", ROOT, authority=True)
ANN, BO, STRANGER = Party("ann", ROOT), Party("bo", ROOT), Party("ann", STRANGE_ROOT)
SECRETS = (
    secret("ca", {"ca.crt": ROOT.pem}),
    secret("strange", {"ca.crt": STRANGE_ROOT.pem}),
    secret("revoking", {"ca.crt": ROOT.pem, "ca.crl": ROOT.revoking(BO)}),
)
FORGED = {
    "ssl-client-verify": "SUCCESS",
    "ssl-client-subject-dn": "CN=root",
    "ssl-client-cert": "forged",
    "x-pygress-client-subject": "CN=ann",
}


def guarded(lab, annotations="", dialect="nginx"):
    text = f"{{tls: true, annotations: {{auth-tls-secret: ca, {annotations}}}}}"
    host, gateway = lab.deploy(text, *SECRETS, dialect=dialect)

    def ask(party, path="/app", **details):
        return gateway.request(host, path, tls=party.as_client() if party else True, **details)

    return ask, host, gateway


def identity(headers):
    return {name.removeprefix("ssl-client-"): value for name, value in headers.items() if "ssl-" in name}


@pytest.mark.parametrize("dialect", ["nginx", "standard"])
@pytest.mark.parametrize("path", ["/app", "//app", "/neighbour"])
def test_a_valid_certificate_is_required_on_the_whole_host(lab, dialect, path):
    ask, _, _ = guarded(lab, dialect=dialect)
    refused = (None, STRANGER, Party("old", ROOT, expired=True))
    assert [ask(party, path, headers=FORGED).status for party in refused] == [400, 400, 400]
    seen = ask(ANN, path, headers=FORGED).echo["headers"]
    assert identity(seen) == {"verify": "SUCCESS", "subject-dn": "CN=ann", "issuer-dn": "CN=root"}


def test_the_standard_dialect_finds_the_authority_beside_the_named_secret(lab):
    secrets = secret("ca", {"tls.crt": ANN.pem}), secret("ca-cacert", {"cacert": ROOT.pem})
    text = "{tls: true, annotations: {auth-tls-secret: ca}}"
    host, gateway = lab.deploy(text, *secrets, dialect="standard")
    assert gateway.request(host, "/app", tls=ANN.as_client()).status == 200
    assert gateway.request(host, "/app", tls=STRANGER.as_client()).status == 400


def test_no_other_connection_reaches_the_host(lab):
    other, _ = lab.deploy("{tls: true, annotations: {auth-tls-secret: strange}}", *SECRETS)
    ask, host, gateway = guarded(lab, "ssl-redirect: false, server-alias: alias.app.test")
    namespace = host.split(".")[1]
    claim = {"x-pygress-client-ca": f"{namespace}/ca/1"}
    for path in ("/app", "//app"):
        assert ask(STRANGER, path, sni=other, headers=claim).status == 421
        assert ask(None, path, sni="", headers=claim).status == 421
        assert gateway.request(host, path, headers=claim).status == 421
        assert gateway.request(f"alias.{host}", path, tls=True).status == 400
    assert gateway.request(f"alias.{host}", "/app", tls=ANN.as_client()).status == 200


def test_routes_borrowed_from_a_wildcard_keep_its_check(lab):
    host, gateway = lab.deploy(
        """
        ingresses:
          - {host: "*.app.test", tls: true, annotations: {auth-tls-secret: ca}}
          - {host: x.app.test, tls: true, paths: {/own: b}}
        """,
        *SECRETS,
        dialect="standard",
    )
    assert gateway.request(f"x.{host}", "/own", tls=True).status == 200
    assert gateway.request(f"x.{host}", "/app", tls=True).status == 421
    assert gateway.request(f"y.{host}", "/app", tls=True).status == 400
    assert gateway.request(f"y.{host}", "/app", tls=ANN.as_client()).status == 200


def test_a_host_less_rule_checks_clients_of_any_name(lab):
    _, gateway = lab.deploy("{alone: true, host: '', annotations: {auth-tls-secret: ca}}", *SECRETS)
    statuses = [
        gateway.request("10.1.1.1", "/app", tls=tls, sni="").status for tls in (True, ANN.as_client())
    ]
    assert statuses == [400, 200]


def test_a_second_authority_on_one_host_is_shut_out(lab):
    host, gateway = lab.deploy(
        """
        ingresses:
          - {tls: true, annotations: {auth-tls-secret: ca}}
          - {paths: {/other: b}, annotations: {auth-tls-secret: strange}}
        """,
        *SECRETS,
    )
    assert gateway.request(host, "/other", tls=ANN.as_client()).status == 503


@pytest.mark.parametrize(
    ("mode", "outcomes"),
    [
        ("auth-tls-verify-client: optional", ["NONE", 400, "SUCCESS"]),
        ("auth-tls-verify-client: optional_no_ca", ["NONE", "FAILED", "SUCCESS"]),
        ("auth-tls-verify-client: 'off'", ["NONE", "NONE", "NONE"]),
    ],
)
@pytest.mark.shows("auth-tls-verify-client")
def test_lenient_modes_tell_the_backend_the_truth(lab, mode, outcomes):
    ask, _, _ = guarded(lab, mode)
    replies = [ask(party, headers=FORGED) for party in (None, STRANGER, ANN)]
    verdicts = [
        reply.echo["headers"]["ssl-client-verify"] if reply.echo else reply.status for reply in replies
    ]
    assert verdicts == outcomes
    assert identity(replies[0].echo["headers"]) == {"verify": "NONE"}


def test_the_auth_service_is_told_the_truth_too(lab):
    ask, _, _ = guarded(lab, "auth-tls-verify-client: optional, auth-url: 'http://127.0.0.1:<auth>'")
    ask(None, headers=FORGED)
    assert identity(lab.auth_calls[-1]) == {"verify": "NONE"}
    ask(ANN, headers=FORGED)
    assert identity(lab.auth_calls[-1])["subject-dn"] == "CN=ann"


@pytest.mark.shows("auth-tls-match-cn")
def test_the_subject_must_match(lab):
    ask, _, _ = guarded(lab, "auth-tls-match-cn: 'CN=(ann|cy)$'")
    assert [ask(party, headers=FORGED).status for party in (ANN, BO, STRANGER)] == [200, 403, 400]


@pytest.mark.shows("auth-tls-error-page", "auth-tls-pass-certificate-to-upstream")
def test_error_page_and_passing_the_certificate(lab):
    page = "https://help.example/100%25"
    ask, _, _ = guarded(lab, f"auth-tls-error-page: '{page}', auth-tls-pass-certificate-to-upstream: true")
    assert [ask(party).headers["location"] for party in (None, STRANGER)] == [page, page]
    assert unquote(ask(ANN, headers=FORGED).echo["headers"]["ssl-client-cert"]) == ANN.pem


@pytest.mark.parametrize(
    ("depth", "statuses"),
    [
        ("auth-tls-verify-depth: 0", [200, 400, 400]),
        ("", [200, 200, 400]),
        pytest.param(
            "auth-tls-verify-depth: 2", [200, 200, 200], marks=pytest.mark.shows("auth-tls-verify-depth")
        ),
    ],
)
def test_depth_counts_intermediate_certificates(lab, depth, statuses):
    ask, _, _ = guarded(lab, depth)
    parties = (ANN, Party("near", MIDDLE), Party("far", Party("lower", MIDDLE, authority=True)))
    assert [ask(party).status for party in parties] == statuses


@pytest.mark.shows("auth-tls-secret")
def test_revocation(lab):
    host, gateway = lab.deploy("{tls: true, annotations: {auth-tls-secret: revoking}}", *SECRETS)
    assert [gateway.request(host, "/app", tls=party.as_client()).status for party in (ANN, BO)] == [200, 400]


def test_an_optional_check_admits_plain_http_and_no_other_authority(lab):
    other, _ = lab.deploy("{tls: true, annotations: {auth-tls-secret: strange}}", *SECRETS)
    ask, host, gateway = guarded(lab, "auth-tls-verify-client: optional, ssl-redirect: false")
    for path in ("/app", "//app"):
        assert identity(gateway.request(host, path, headers=FORGED).echo["headers"]) == {"verify": "NONE"}
        assert ask(STRANGER, path, sni=other, headers={"x-forwarded-proto": "http"}).status == 421
        assert ask(None, path, sni=other).status == 421
