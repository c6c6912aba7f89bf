"""The login, against a stand-in provider that hands out bad tokens."""

import base64
from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.manifests.builders import ingress, secret, service
from tests.support.manifests.built_ins import built_in
from tests.support.manifests.recipes import named_by, route_policy
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.issuer import Issuer, encoded
from tests.support.waiting import wait_until

HOST = "shop.test"


@pytest.fixture(scope="module")
def issuer():
    with Issuer() as issuer:
        yield issuer


@pytest.fixture(scope="module")
def gateway(issuer, tmp_path_factory):
    with Echo() as backend, Gateway(tmp_path_factory.mktemp("login")) as gateway:
        gateway.apply(*service("a", backend.port), file="common.yaml")
        configure(gateway, issuer)
        yield gateway


def configure(gateway, issuer, client_secret="first"):
    claims = {"requireClaims": {"groups": ["staff"]}, "claimsToHeaders": {"sub": "X-User"}}
    gateway.apply(
        secret("login", {"client-id": "shop", "client-secret": client_secret}),
        route_policy(
            "p", oidc={"issuer": issuer.url, "clientSecret": "login", "forward": "accessToken", **claims}
        ),
        named_by("p", HOST),
    )
    wait_until(lambda: gateway.request(HOST).status == 302, "discovery")


class Visitor:
    def __init__(self, gateway, issuer, id_token):
        self.gateway, self.cookies = gateway, {}
        issuer.grant = {
            "access_token": "access",
            "refresh_token": "again",
            "expires_in": 600,
            "id_token": id_token,
        }
        (state,) = parse_qs(urlsplit(self.get("/").headers["location"]).query)["state"]
        assert self.get(f"/oauth2/callback?code=any&state={state}").status == 302

    def get(self, path, **headers):
        cookies = "; ".join(f"{name}={value}" for name, value in self.cookies.items())
        reply = self.gateway.request(HOST, path, tls=True, headers={"cookie": cookies, **headers})
        for cookie in reply.headers.get("set-cookie", "").replace(", pygress-", "\npygress-").splitlines():
            name, _, value = cookie.partition(";")[0].partition("=")
            self.cookies[name] = value
        self.cookies = {name: value for name, value in self.cookies.items() if value not in ("", "deleted")}
        return reply


@pytest.mark.parametrize("path", ["/app", "//app", "/x/../%61pp"])
def test_only_a_valid_id_token_makes_a_session(gateway, issuer, path):
    def status(token):
        return Visitor(gateway, issuer, token).get(path).status

    unsigned = f"{encoded({'alg': 'none'})}.{issuer.token().split('.')[1]}."
    bad = (unsigned, issuer.token(exp=1000), issuer.token(iss="https://other.test"), issuer.token(aud="bank"))
    assert [*map(status, bad), status(issuer.token(groups=[]))] == [401, 401, 401, 401, 403]
    seen = Visitor(gateway, issuer, issuer.token()).get(path, authorization="forged").echo["headers"]
    assert (seen["x-user"], seen["authorization"]) == ("ada", "Bearer access")
    assert not [name for name in seen if name.startswith("x-pygress-")]


def test_an_id_token_may_be_larger_than_a_cookie(gateway, issuer):
    visitor = Visitor(gateway, issuer, issuer.token(groups=["staff", "x" * 5000]))
    assert visitor.get("/").status == 200
    assert max(map(len, visitor.cookies.values())) < 4096


def test_a_session_without_an_id_token_starts_over(gateway, issuer):
    visitor = Visitor(gateway, issuer, "")
    assert visitor.get("//app?a=1").headers["location"] == "/app?a=1"
    assert visitor.get("/app?a=1").headers["location"].startswith(f"{issuer.url}/in")


def test_a_new_client_secret_ends_the_sessions_even_after_the_policy_was_away(gateway, issuer):
    for client_secret, leaves in (("second", False), ("third", True)):
        visitor = Visitor(gateway, issuer, issuer.token())
        if leaves:
            gateway.apply("# nothing")
        configure(gateway, issuer, client_secret)
        visitor.cookies = {name: value for name, value in visitor.cookies.items() if "refresh" not in name}
        assert visitor.get("/").status == 302
        assert Visitor(gateway, issuer, issuer.token()).get("/").status == 200
        credentials = base64.b64encode(f"shop:{client_secret}".encode()).decode()
        assert f"Basic {credentials}" in [headers.get("authorization") for headers in issuer.seen]


def test_higresss_oidc_plugin_is_the_same_login(issuer, tmp_path):
    config = {
        "client_id": "shop",
        "client_secret": "first",
        "cookie_secret": "nqavJrGvRmQxWwGNptLdyUVKcBNZ2b18Guc1n_8DCfY=",
        "oidc_issuer_url": issuer.url,
        "redirect_url": f"https://{HOST}/oauth2/callback",
        "scope": "openid;email",
        "service_name": "login.dns",
        "pass_access_token": True,
        "match_list": [{"match_rule_path": "/public", "match_rule_type": "prefix"}],
    }
    plugin = built_in("oidc", {"matchRules": [{"domain": [HOST], "config": config}]})
    with Echo() as backend, Gateway(tmp_path) as gateway:
        gateway.apply(*service("a", backend.port), ingress("shop", HOST, "a"), plugin)
        wait_until(lambda: gateway.request(HOST).status == 302, "discovery")
        asked = parse_qs(urlsplit(gateway.request(HOST).headers["location"]).query)
        assert (asked["redirect_uri"], asked["scope"]) == ([config["redirect_url"]], ["openid email"])
        assert gateway.request(HOST, "/public/../app").status == 302
        spared = gateway.request(HOST, "/public", headers={"x-forwarded-access-token": "forged"})
        assert "x-forwarded-access-token" not in spared.echo["headers"]

        visitor = Visitor(gateway, issuer, token := issuer.token())
        seen = visitor.get("//app").echo["headers"]
        assert (seen["authorization"], seen["x-forwarded-access-token"]) == (f"Bearer {token}", "access")
        assert visitor.get("/oauth2/sign_out").status == 302
        assert visitor.get("/app").status == 302
        assert gateway.diagnostics() == []
