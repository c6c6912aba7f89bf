"""Automatic certificates from files, against a real Pebble."""

import json
import ssl
import stat
import time

import pytest
from aiohttp import web
from cryptography import x509

from tests.support.authority import Authority
from tests.support.manifests.builders import der, ingress, manifest, service, tls_secret
from tests.support.pebble import Pebble
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway
from tests.support.waiting import wait_until

OPT_IN = {"pygress.io/acme": "true"}


@pytest.fixture(scope="module")
def backend():
    with Echo() as echo:
        yield service("web", echo.port)


@pytest.fixture
def gateway(tmp_path):
    return Gateway(tmp_path, "--state-dir", tmp_path / "state")


def secured(name, *more_hosts, namespace="default", **annotations):
    obj = ingress(name, f"{name}.test", "web", secret=f"{name}-tls", namespace=namespace)
    obj["metadata"]["annotations"] = OPT_IN | {
        f"nginx.ingress.kubernetes.io/{k}": v for k, v in annotations.items()
    }
    obj["spec"]["tls"][0]["hosts"] += more_hosts
    obj["spec"]["rules"] += [obj["spec"]["rules"][0] | {"host": host} for host in more_hosts]
    return obj


def verified(gateway, pebble, host):
    return wait_until(lambda: gateway.request(host, tls=pebble.trusted()), f"a certificate for {host}")


def problems(gateway):
    return {
        each["object"]: each["message"] for each in gateway.diagnostics() if each["code"] == "acme-failed"
    }


def ledger(gateway):
    stored = json.loads((gateway.folder / "state/secrets/pygress-leader-acme.json").read_text())
    return json.loads(stored["data"]["ledger.json"])


def test_a_folder_gets_https_keeps_it_over_a_restart_and_follows_a_hint(gateway, backend, tmp_path):
    own = tls_secret("own", *Authority(tmp_path).issue("own", "own.test"))
    guarded = {"allowlist-source-range": "10.0.0.0/8", "force-ssl-redirect": "true"}
    gateway.write(
        *(*backend, own, ingress("own", "own.test", "web", secret="own")),
        ingress("plain", "plain.test", "web"),
        ingress("guarded", "guarded.test", "web", annotations=guarded),
        ingress("shut", "shut.test", "web", annotations={"auth-tls-secret": "default/absent"}),
    )
    with Pebble(tmp_path, gateway.http_port) as pebble:
        gateway.argv += [*pebble.flags, "--acme-all-hosts"]
        with gateway:
            replies = {
                name: verified(gateway, pebble, f"{name}.test") for name in ("plain", "guarded", "shut")
            }
            assert [reply.status for reply in replies.values()] == [200, 403, 503]
            assert gateway.request("plain.test").status == 308
            assert gateway.request("own.test", tls=True).certificate == der(own)
            wait_until(lambda: not ledger(gateway)["attempts"])
            assert "PRIVATE KEY" not in gateway.log
        state = tmp_path / "state"
        assert {stat.S_IMODE(path.stat().st_mode) for path in (state, *state.rglob("*"))} == {0o700, 0o600}
        pebble.ask_for_renewal(replies["guarded"].certificate)
        with gateway:
            wait_until(
                lambda: (
                    verified(gateway, pebble, "guarded.test").certificate != replies["guarded"].certificate
                )
            )
            assert gateway.request("plain.test", tls=True).certificate == replies["plain"].certificate
        assert (pebble.accounts, pebble.orders) == (1, 4)


def test_renewal_under_load_fails_no_handshake_and_a_failed_one_keeps_the_certificate(
    gateway, backend, tmp_path
):
    gateway.write(*backend, secured("short"))
    with Pebble(tmp_path, gateway.http_port, lifetime=15) as pebble:
        gateway.argv += pebble.flags
        with gateway:
            seen = {verified(gateway, pebble, "short.test").certificate: None}

            def shake_hands():
                try:
                    reply = gateway.request("short.test", tls=True)
                except OSError as error:  # which would otherwise count as "not yet"
                    pytest.fail(f"a handshake failed: {error}")
                assert reply.status == 200
                seen[reply.certificate] = None

            wait_until(lambda: shake_hands() or len(seen) == 2, "a renewal")
            pebble.lose("short.test")
            wait_until(lambda: shake_hands() or problems(gateway), "a failed renewal")
            shake_hands()
            assert len(seen) == 2
            failures = 'pygress_acme_failures{namespace="default",secret="short-tls"} 1.0'
            assert failures in gateway.admin("/metrics").body.decode()


def test_a_kill_in_mid_order_loses_neither_the_key_nor_the_order(gateway, backend, tmp_path):
    gateway.write(*backend, secured("web"))
    with Pebble(tmp_path, gateway.http_port, order_seconds=3) as pebble:
        gateway.argv += pebble.flags
        with gateway:
            wait_until(lambda: pebble.count("is fully authorized"))
            gateway.process.kill()
        key = ledger(gateway)["attempts"]["default/web-tls"]["key"]
        with gateway:
            verified(gateway, pebble, "web.test")
        assert (
            json.loads((tmp_path / "state/secrets/default%2Fweb-tls.json").read_text())["data"]["tls.key"]
            == key
        )
        assert (pebble.accounts, pebble.orders) == (1, 1)


def test_failures_and_caps_stay_with_their_name_and_namespace_and_outlive_a_restart(
    gateway, backend, tmp_path
):
    foreign = tls_secret("kept-tls", *Authority(tmp_path).issue("kept", "kept.test"))
    thief = secured("thief", namespace="zz-guest")
    thief["spec"]["rules"][0]["host"], thief["spec"]["tls"][0]["hosts"] = "pair.test", ["pair.test"]
    pair = secured("pair", "lost.test")
    pair["metadata"]["creationTimestamp"] = "2020-01-01T00:00:00Z"
    shared = "credentialConfig: [{domains: [bare.test], tlsSecret: bare, tlsIssuer: letsencrypt}]"
    gateway.write(
        *(*backend, foreign, secured("kept"), pair, thief),
        *(secured(f"many{number}", namespace="busy") for number in range(3)),
        manifest("ConfigMap", "higress-https", "system", data={"cert": shared}),
    )
    with Pebble(tmp_path, gateway.http_port) as pebble:
        pebble.lose("lost.test")
        gateway.argv += [*pebble.flags, "--acme-orders-per-hour", 2]
        for _start in range(2):
            with gateway:
                served = x509.load_der_x509_certificate(verified(gateway, pebble, "pair.test").certificate)
                names = served.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
                assert names.get_values_for_type(x509.DNSName) == ["pair.test"]
                wait_until(
                    lambda: (
                        len(problems(gateway)) == 3
                        and set(ledger(gateway)["attempts"]) == {"default/pair-tls"}
                    )
                )
                assert "lost.test" in problems(gateway)["Ingress default/pair"]
                assert "not ours" in problems(gateway)["Ingress default/kept"]
                assert gateway.request("kept.test", tls=True).certificate == der(foreign)
            assert pebble.orders == 5
        stored = {path.stem.partition("%2F")[0] for path in (tmp_path / "state/secrets").iterdir()}
        assert stored == {"pygress-leader-acme", "default", "busy", "system"}


def test_an_authority_that_says_wait_is_left_alone_for_that_long(gateway, backend, tmp_path):
    async def busy(_request):
        return web.Response(status=503, headers={"Retry-After": "7200"})

    authority = Authority(tmp_path)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(*authority.issue("busy", "127.0.0.1"))
    gateway.write(*backend, secured("web"))
    with Echo(handler=busy, tls=tls) as server:
        gateway.argv += ["--acme-email", "ops@example.com", "--acme-ca", authority.certificate]
        gateway.argv += ["--acme-directory", f"https://{server.address}/"]
        with gateway:
            wait_until(lambda: problems(gateway))
            gateway.apply(secured("later"), file="later.yaml")
            wait_until(lambda: "waits" in problems(gateway).get("Ingress default/later", ""))
    assert ledger(gateway)["paused_until"] == pytest.approx(time.time() + 7200, abs=300)


def test_a_listener_opts_in_and_a_rival_for_its_name_cannot(gateway, backend, tmp_path):
    def listeners(namespace, created):
        tls = {"certificateRefs": [{"name": "tls"}], "options": OPT_IN}
        secure = {"name": "https", "port": 443, "protocol": "HTTPS", "hostname": "shop.test", "tls": tls}
        spec = {"gatewayClassName": "pygress", "listeners": [secure]}
        stamp = {"creationTimestamp": f"{created}-01-01T00:00:00Z"}
        return manifest(
            "Gateway", "web", namespace, "gateway.networking.k8s.io/v1", metadata=stamp, spec=spec
        )

    gateway.write(*backend, listeners("shop", 2020), listeners("rival", 2024))
    with Pebble(tmp_path, gateway.http_port) as pebble:
        gateway.argv += pebble.flags
        with gateway:
            verified(gateway, pebble, "shop.test")
            assert list(problems(gateway)) == ["Gateway rival/web"]
        assert pebble.orders == 1
