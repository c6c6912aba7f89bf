"""A control plane that comes back with settings that a serving Envoy rejects, as after a bad upgrade."""

from tests.support.authority import Authority
from tests.support.manifests.builders import ingress, service, tls_secret
from tests.support.traffic.gateway import Gateway
from tests.support.traffic.remote_envoy import RemoteEnvoy, bootstrap_for
from tests.support.waiting import wait_until


def test_http_and_https_go_on_as_before(tmp_path, a):
    def statuses():
        return [server.request("web.test", tls=tls).status for tls in (None, True)] + [
            server.request("unknown.test", tls=True).status
        ]

    def restart(access_log, state):
        server.stop()
        server.argv.append(f"--access-log={access_log}")
        server.start()
        wait_until(lambda: [proxy["state"] for proxy in server.api("proxies")["items"]] == [state])
        server.sync()

    own = tls_secret("own", *Authority(tmp_path / "pki").issue("web", "web.test"))
    with Gateway(tmp_path, "--access-log=off", command="serve") as server:
        server.apply(ingress("web", "web.test", "web", secret="own"), *service("web", a.port), own)
        with RemoteEnvoy(tmp_path, bootstrap_for(server)):
            wait_until(lambda: statuses() == [308, 200, 404])
            restart(tmp_path / "absent/log", "rejected")
            assert statuses() == [308, 200, 404]
            restart(tmp_path / "log", "synced")
            assert statuses() == [308, 200, 404]
