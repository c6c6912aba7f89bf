"""What holds for any pod that the injector admits."""

import copy

from hypothesis import HealthCheck, given, seed, settings
from hypothesis import strategies as st

from pygress.sidecar.injection import yaml_text
from pygress.sidecar.injection.shape import all_containers, dig
from pygress.sidecar.injection.webhook import json_patch
from pygress.sidecar.probers import decode_probers
from pygress.sidecar.scrape import decode_endpoints
from tests.support.sidecar.pods import apply_patch, container, inject, variable

quick = settings(max_examples=150, deadline=None, database=None, suppress_health_check=list(HealthCheck))
one_of = st.sampled_from
HANDLERS = [
    ("readinessProbe",),
    ("livenessProbe",),
    ("startupProbe",),
    ("lifecycle", "preStop"),
    ("lifecycle", "postStart"),
]


def record(required=None, /, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


texts = st.text('/a?&"\\$(é\n', max_size=6)
ports = one_of([80, 8443, 15020, 15099, "web", "missing"])
hosts = one_of(["", "", "db.internal"])
booleans = one_of(["true", "false"])
headers = st.lists(record({"name": one_of(["Host", "X-A"]), "value": texts}), max_size=2)
actions = {
    "httpGet": record(
        {"port": ports}, path=texts, host=hosts, scheme=one_of(["HTTP", "HTTPS"]), httpHeaders=headers
    ),
    "tcpSocket": record({"port": ports}, host=hosts),
    "grpc": record({"port": one_of([9090, 15020])}, service=st.none() | texts),
    "exec": st.just({"command": ["true"]}),
}
probes = st.one_of(
    [record({kind: action}, timeoutSeconds=st.integers(0, 5)) for kind, action in actions.items()]
)
hooks = st.one_of([record({kind: action}) for kind, action in actions.items() if kind != "grpc"])


def containers(*names, **options):
    each = record(
        {"name": one_of(names), "futureField": texts},
        ports=one_of(
            [None, [{"name": "web", "containerPort": 8080}], [{"name": "web", "containerPort": 15020}]]
        ),
        readinessProbe=probes,
        livenessProbe=probes,
        startupProbe=probes,
        lifecycle=record(preStop=hooks, postStart=hooks),
    )
    return st.lists(each, unique_by=lambda item: item["name"], **options)


override = record(
    {"name": st.just("istio-proxy"), "image": one_of(["auto", "mine:1"])},
    env=st.just([{"name": "INSTANCE_IP", "value": "10.0.0.1"}, {"name": "EXTRA", "value": "1"}]),
    readinessProbe=probes,
    lifecycle=record(preStop=hooks),
)
annotations = record(
    **{
        "sidecar.istio.io/nativeSidecar": booleans,
        "sidecar.istio.io/rewriteAppHTTPProbers": one_of(["true", "0", "perhaps"]),
        "sidecar.istio.io/interceptionMode": one_of(["REDIRECT", "NONE"]),
        "sidecar.pygress.io/tls-secret": st.just("identity"),
        "status.sidecar.istio.io/port": one_of(["15099", "15020", "0"]),
        "proxy.istio.io/config": st.just("holdApplicationUntilProxyStarts: true"),
        "prometheus.io/scrape": booleans,
        "prometheus.io/port": st.just("9102"),
        "prometheus.io/path": one_of(["/m", "/stats/prometheus"]),
        "a~/b": texts,
    }
)
applications = st.builds(list.__add__, containers("app", "log", min_size=1), st.lists(override, max_size=1))
pods = record(
    {
        "spec": record(
            {"containers": applications}, initContainers=st.none() | containers("setup"), volumes=st.none()
        )
    },
    metadata=record(annotations=annotations, labels=st.none(), generateName=st.just("web-")),
)


@seed(1)
@quick
@given(pods, st.booleans(), st.booleans())
def test_injection_is_idempotent_and_its_patch_gives_the_same_pod(pod, native, rewrite):
    original, values = copy.deepcopy(pod), {"rewriteAppHTTPProbe": rewrite}
    once = inject(pod, values, native=native).pod
    assert pod == original
    assert container(once, "istio-proxy")
    assert inject(once, values, native=not native).pod == once
    assert apply_patch(pod, json_patch(pod, once)) == once


@seed(2)
@quick
@given(pods, st.booleans())
def test_every_rewritten_probe_has_an_entry_that_the_agent_accepts(pod, native):
    injected = inject(pod, native=native).pod
    status_port = int(dig(pod, "metadata", "annotations", "status.sidecar.istio.io/port") or 15020)
    entries = decode_probers(variable(injected, "ISTIO_KUBE_APP_PROBERS") or "")
    for before in all_containers(pod["spec"]):
        if before["name"] == "istio-proxy":
            continue
        after = container(injected, before["name"])
        assert after["futureField"] == before["futureField"]
        for path in HANDLERS:
            old, new = dig(before, *path), dig(after, *path)
            if old != new:
                assert new["httpGet"]["port"] == status_port != 0
                check_entry(entries.pop(new["httpGet"]["path"]), old, before, status_port)
    assert not entries
    endpoints = decode_endpoints(variable(injected, "ISTIO_PROMETHEUS_ANNOTATIONS") or "")
    assert status_port not in dict(endpoints)


def check_entry(entry, handler, owner, status_port):
    recorded = {"httpGet": entry.http_get, "tcpSocket": entry.tcp_socket, "grpc": entry.grpc}
    [kind] = [kind for kind, action in recorded.items() if action]
    port = handler[kind]["port"]
    assert (
        recorded[kind].port == (owner["ports"][0]["containerPort"] if port == "web" else port) != status_port
    )
    assert getattr(recorded[kind], "path", "") == handler[kind].get("path", "")
    assert entry.timeout_seconds == handler.get("timeoutSeconds", 0)


@seed(3)
@quick
@given(st.lists(st.text("0189eEoxyn.:-_+~<= \n#é", max_size=5) | st.text(max_size=10)))
def test_written_yaml_reads_back_the_same(strings):
    assert yaml_text.load_one(yaml_text.dump({"values": strings})) == {"values": strings}
