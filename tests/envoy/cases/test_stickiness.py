"""Hashing and cookie affinity."""

import pytest

from tests.support.manifests.builders import service
from tests.support.traffic.echo import Echo

OLD_CHROME = {"user-agent": "Mozilla/5.0 Chrome/60.0.3112.113 Safari/537.36"}


def backends(gateway, host, path="/app", times=12, **details):
    return {gateway.request(host, path, **details).echo["backend"] for _ in range(times)}


def cookies(reply):
    return {"cookie": "; ".join(part.split(";")[0] for part in reply.headers["set-cookie"].split(", "))}


def attributes(reply):
    return set(reply.headers["set-cookie"].split("; ")[1:])


def sticky(lab, annotations, dialect="nginx"):
    case = f"{{paths: {{/app: pool}}, annotations: {{affinity: cookie, {annotations}}}}}"
    return lab.deploy(case, dialect=dialect)


@pytest.mark.parametrize(
    "key", ["$request_uri", "$http_x_user", "$arg_user", "$cookie_user", "$remote_addr", "$host-$arg_user"]
)
@pytest.mark.shows("upstream-hash-by")
def test_one_key_has_one_endpoint(lab, key):
    host, gateway = lab.deploy(f"{{paths: {{/app: pool}}, annotations: {{upstream-hash-by: '{key}'}}}}")
    chosen = []
    for user in range(1, 25):
        headers = {"x-user": str(user), "cookie": f"user={user}", "x-pygress-hash": "forged"}
        chosen.append(
            backends(gateway, host, f"/app?user={user}", 2, headers=headers, client=f"127.0.0.{user}")
        )
    assert {len(group) for group in chosen} == {1}
    assert len(set.union(*chosen)) > 1


def test_an_arguments_name_has_no_case_and_a_missing_one_spreads(lab):
    host, gateway = lab.deploy("{paths: {/app: pool}, annotations: {upstream-hash-by: $arg_user}}")
    assert len(backends(gateway, host, "/app?USER=7", 15) | backends(gateway, host, "/app?user=7", 2)) == 1
    assert len(backends(gateway, host, times=30)) > 1


@pytest.mark.shows("upstream-hash-by-subset", "upstream-hash-by-subset-size")
def test_a_subset_spreads_one_key(lab):
    annotations = "upstream-hash-by: $host, upstream-hash-by-subset: true, upstream-hash-by-subset-size: 50"
    host, gateway = lab.deploy(f"{{paths: {{/app: pool}}, annotations: {{{annotations}}}}}")
    assert len(backends(gateway, host, times=40)) > 1


@pytest.mark.parametrize("mode", ["affinity-mode: balanced", "affinity-mode: persistent"])
@pytest.mark.parametrize("dialect", ["nginx", "standard"])
@pytest.mark.shows("affinity", "affinity-mode")
def test_a_cookie_keeps_a_client_on_its_endpoint(lab, mode, dialect):
    host, gateway = sticky(lab, mode, dialect)
    first = gateway.request(host, "//app")
    assert first.headers["set-cookie"].startswith("INGRESSCOOKIE=")
    assert attributes(first) == {"Path=/app" if dialect == "nginx" else "Path=/", "HttpOnly"}
    for path in ("/app", "//app"):
        assert backends(gateway, host, path, headers=cookies(first)) == {first.echo["backend"]}
    assert "set-cookie" not in gateway.request(host, "/app", headers=cookies(first)).headers
    assert "Secure" in attributes(gateway.request(host, "/app", tls=True))
    assert len(backends(gateway, host, times=30)) > 1


@pytest.mark.parametrize("mode", ["affinity-mode: balanced", "affinity-mode: persistent"])
@pytest.mark.shows(
    "session-cookie-name",
    "session-cookie-path",
    "session-cookie-domain",
    "session-cookie-max-age",
    "session-cookie-secure",
    "session-cookie-samesite",
    "session-cookie-conditional-samesite-none",
)
def test_cookie_attributes(lab, mode):
    host, gateway = sticky(
        lab,
        f"""{mode}, session-cookie-name: route, session-cookie-path: /, session-cookie-domain: x.example,
        session-cookie-max-age: 60, session-cookie-secure: true, session-cookie-samesite: None,
        session-cookie-conditional-samesite-none: true""",
    )
    usual = {"Path=/", "Domain=x.example", "Max-Age=60", "Secure", "HttpOnly"}
    reply = gateway.request(host, "/app")
    assert reply.headers["set-cookie"].startswith("route=")
    assert attributes(reply) == usual | {"SameSite=None"}
    assert attributes(gateway.request(host, "/app", headers=OLD_CHROME)) == usual


@pytest.mark.shows("session-cookie-expires")
def test_expires_is_a_lifetime(lab):
    host, gateway = sticky(lab, "session-cookie-expires: 90")
    assert "Max-Age=90" in attributes(gateway.request(host, "/app"))


@pytest.mark.shows("session-cookie-change-on-failure")
def test_a_failure_moves_the_cookie(lab):
    annotations = "affinity: cookie, session-cookie-change-on-failure: true"
    case = f"{{alone: true, paths: {{/app: moving}}, annotations: {{{annotations}}}}}"
    with Echo("doomed") as doomed:
        host, gateway = lab.deploy(case, *service("moving", doomed.port))
        first = gateway.request(host, "/app")
    lab.deploy(case, *service("moving", doomed.port, lab.ports["b"]))
    moved = gateway.request(host, "/app", headers=cookies(first))
    assert moved.echo["backend"] == "b"
    assert cookies(moved) != cookies(first)


@pytest.mark.parametrize(
    ("behaviour", "sides"), [("affinity-canary-behavior: sticky", 1), ("affinity-canary-behavior: legacy", 2)]
)
@pytest.mark.shows("affinity-canary-behavior")
def test_a_client_stays_on_its_side_of_a_canary(lab, behaviour, sides):
    host, gateway = lab.deploy(f"""
        ingresses:
          - {{annotations: {{affinity: cookie, session-cookie-samesite: None, {behaviour}}}}}
          - {{paths: {{/app: b}}, annotations: {{canary: true, canary-weight: 50}}}}
    """)
    first = gateway.request(host, "/app")
    assert first.headers["set-cookie"].count("SameSite=None") == len(cookies(first)["cookie"].split(";"))
    seen = backends(gateway, host, times=30, headers=cookies(first))
    assert len(seen) == sides
    assert first.echo["backend"] in seen


@pytest.mark.parametrize("mode", ["balanced", "persistent"])
def test_affinity_follows_the_service_to_another_ingress_of_the_host(lab, mode):
    host, gateway = lab.deploy(f"""
        ingresses:
          - {{paths: {{/: pool}}, annotations: {{affinity: cookie, affinity-mode: {mode}}}}}
          - {{paths: {{/app: pool}}}}
    """)
    for _ in range(4):
        first = gateway.request(host)
        assert backends(gateway, host, times=4, headers=cookies(first)) == {first.echo["backend"]}


def test_a_new_client_gets_past_a_dead_endpoint(lab):
    host, gateway = lab.deploy(
        "{paths: {/app: flaky}, annotations: {affinity: cookie, proxy-next-upstream-tries: 2}}"
    )
    assert backends(gateway, host, times=200) == {"a"}
