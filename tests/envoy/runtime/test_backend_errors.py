"""Under `run`, each backend's count of 5xx is worked out. It must equal what Envoy's router would count."""

import re

from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.waiting import wait_until


def provoke(gateway):
    def fail(host, status, **headers):
        return gateway.request(host, headers={"x-echo-status": str(status), **headers}).status

    assert [fail("web.test", status) for status in (200, 404, 500, 503)] == [200, 404, 500, 503]
    assert [fail("down.test", 200), fail("named.test", 500), fail("retried.test", 503)] == [502, 500, 503]
    assert [fail("slow.test", 200, **{"x-echo-delay": "2"}), fail("asking.test", 500)] == [504, 500]
    assert 503 in [fail("limited.test", 200) for _ in range(10)]


def errors(page):
    return sorted(re.findall(r"(?m)^(?:# TYPE )?envoy_cluster_upstream_rq_xx.*", page.body.decode()))


def test_errors_are_counted_as_by_the_router(tmp_path, a):
    names = ("web", "retried", "slow", "limited", "asking")
    annotations = {
        "retried": {"proxy-next-upstream": "http_503"},
        "slow": {"proxy-read-timeout": "1", "proxy-send-timeout": "1"},
        "limited": {"limit-rpm": "1"},
        "asking": {"auth-url": "http://web.default.svc.cluster.local/auth"},
    }
    objects = [
        *(ingress(name, f"{name}.test", name, annotations=annotations.get(name)) for name in names),
        *(each for name in names for each in service(name, a.port)),
        *(ingress("down", "down.test", "down"), *service("down", free_port())),
        ingress("named", "named.test", "named"),
    ]
    flags = ("--access-log", "off", "--backend", f"named=127.0.0.1:{a.port}")
    run, serve = Gateway(tmp_path / "run", *flags), Gateway(tmp_path / "serve", *flags, command="serve")
    for gateway in (run, serve):
        gateway.write(*objects)
    with run, serve, RemoteEnvoy(tmp_path, bootstrap_for(serve)) as envoy:
        wait_until(lambda: envoy.admin("/ready").status == 200)
        provoke(run)
        provoke(serve)
        counted = errors(envoy.admin("/stats/prometheus?usedonly"))
        assert len(counted) > 4
        assert errors(run.admin("/metrics/envoy")) == counted
