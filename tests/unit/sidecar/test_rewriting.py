import json

import pytest

from pygress.sidecar.conventions import SidecarError
from pygress.sidecar.probers import decode_probers
from tests.support.sidecar.pods import container, inject, pod, probers, variable

HTTP = {"httpGet": {"path": "/up", "port": 80}}
REWRITE = "sidecar.istio.io/rewriteAppHTTPProbers"
STATUS_PORT = "status.sidecar.istio.io/port"


def test_the_variable_has_istios_exact_form():
    headers = [{"name": "X-A", "value": "b"}]
    https = {"httpHeaders": headers, "scheme": "HTTPS", "port": "tls", "path": "/up?x=1"}
    injected = inject(
        pod(
            ports=[{"name": "tls", "containerPort": 8443}],
            readinessProbe={"httpGet": https, "timeoutSeconds": 1, "periodSeconds": 7},
            livenessProbe={"grpc": {"port": 9090}, "timeoutSeconds": 2},
            startupProbe={"exec": {"command": ["true"]}},
            lifecycle={"preStop": {"tcpSocket": {"port": 7000}}, "postStart": {"sleep": {"seconds": 1}}},
        )
    ).pod
    assert variable(injected, "ISTIO_KUBE_APP_PROBERS") == (
        '{"/app-health/app/livez":{"grpc":{"port":9090,"service":null},"timeoutSeconds":2},'
        '"/app-health/app/readyz":{"httpGet":{"path":"/up?x=1","port":8443,"scheme":"HTTPS",'
        '"httpHeaders":[{"name":"X-A","value":"b"}]},"timeoutSeconds":1},'
        '"/app-lifecycle/app/prestopz":{"tcpSocket":{"port":7000}}}'
    )
    app = container(injected, "app")
    assert app["readinessProbe"] == {
        "httpGet": {
            "path": "/app-health/app/readyz",
            "port": 15020,
            "scheme": "HTTP",
            "httpHeaders": headers,
        },
        "timeoutSeconds": 1,
        "periodSeconds": 7,
    }
    assert app["livenessProbe"] == {
        "httpGet": {"path": "/app-health/app/livez", "port": 15020},
        "timeoutSeconds": 2,
    }
    assert app["startupProbe"] == {"exec": {"command": ["true"]}}
    assert app["lifecycle"]["postStart"] == {"sleep": {"seconds": 1}}


@pytest.mark.parametrize(
    ("setting", "annotations", "rewritten"),
    [
        (True, {}, True),
        (False, {}, False),
        (False, {REWRITE: "T"}, True),
        (True, {REWRITE: "0"}, False),
        (True, {REWRITE: "no"}, True),
        (False, {REWRITE: "yes"}, False),
        (True, {STATUS_PORT: "0"}, False),
    ],
)
def test_the_annotation_wins_over_the_setting(setting, annotations, rewritten):
    injected = inject(pod(annotations, livenessProbe=HTTP), {"rewriteAppHTTPProbe": setting}).pod
    assert (container(injected, "app")["livenessProbe"] != HTTP) == rewritten
    assert (variable(injected, "ISTIO_KUBE_APP_PROBERS") is not None) == rewritten


def test_probes_agent_and_capture_follow_the_status_port_even_when_it_changes():
    injected = inject(pod({"prometheus.io/port": "9102"}, livenessProbe=HTTP)).pod
    injected["metadata"]["annotations"][STATUS_PORT] = "15099"
    moved = inject(injected).pod
    assert container(moved, "app")["livenessProbe"]["httpGet"]["port"] == 15099
    assert "--status-port=15099" in container(moved, "istio-proxy")["args"]
    assert "--exclude-ports=15090,15021,15099" in container(moved, "istio-init")["args"]
    assert moved["metadata"]["annotations"]["prometheus.io/port"] == "15099"
    assert container(moved, "istio-proxy")["env"] == container(injected, "istio-proxy")["env"]


@pytest.mark.parametrize(
    ("handler", "reason"),
    [
        ({"httpGet": {"port": "web"}}, "no port named 'web'"),
        ({"httpGet": {"port": 15020}}, "uses the status port"),
        ({"httpGet": {"port": 80, "host": "db"}}, "names a host"),
        ({"tcpSocket": {"port": 80, "host": "db"}}, "names a host"),
    ],
)
def test_a_probe_that_the_agent_could_not_run_is_left_alone(handler, reason):
    injection = inject(pod(livenessProbe=handler))
    assert container(injection.pod, "app")["livenessProbe"] == handler
    assert not probers(injection.pod)
    assert reason in injection.warnings[0]


@pytest.mark.parametrize(("native", "suffixes"), [(True, ["livez", "startupz"]), (False, ["livez"])])
def test_init_containers_are_rewritten_unless_the_pod_would_never_start(native, suffixes):
    helper = {
        "name": "db",
        "restartPolicy": "Always",
        "livenessProbe": {"grpc": {"port": 1}},
        "startupProbe": HTTP,
    }
    injected = inject(pod(spec={"initContainers": [helper]}), native=native).pod
    assert list(probers(injected)) == [f"/app-health/db/{suffix}" for suffix in suffixes]


def test_entries_of_an_earlier_injection_win():
    injected = inject(pod(livenessProbe=HTTP)).pod
    container(injected, "app").update(
        livenessProbe={"tcpSocket": {"port": 1}}, startupProbe={"grpc": {"port": 2}}
    )
    again = inject(injected)
    assert probers(again.pod) == {
        "/app-health/app/livez": HTTP,
        "/app-health/app/startupz": {"grpc": {"port": 2, "service": None}},
    }
    assert "recorded by an earlier injection" in again.warnings[0]


def test_the_kubelet_finds_nothing_to_expand_in_the_variable():
    probe = {"httpGet": {"path": "/$(INSTANCE_IP)/$$", "port": 80}}
    text = variable(inject(pod(livenessProbe=probe)).pod, "ISTIO_KUBE_APP_PROBERS")
    assert "$(" not in text and "$$" not in text
    assert json.loads(text) == {"/app-health/app/livez": probe}


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ([], "not a JSON object"),
        ({"/app-health/a/b/livez": HTTP}, "does not have the form"),
        ({"/app-health/a/livez": {}}, "exactly one"),
        ({"/app-health/a/livez": {**HTTP, "grpc": {"port": 1}}}, "exactly one"),
        ({"/app-health/a/livez": {"tcpSocket": {"port": "web"}}}, r"/app-health/a/livez.*tcpSocket\.port"),
    ],
)
def test_the_agent_refuses_a_malformed_variable(entries, message):
    with pytest.raises(SidecarError, match=message):
        decode_probers(json.dumps(entries))
