"""/metrics/traffic, read by Prometheus's own parser."""

import pytest
from prometheus_client.parser import text_string_to_metric_families

from tests.support.manifests.builders import ingress, service
from tests.support.ports import free_port
from tests.support.traffic.gateway import Gateway


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, a, b):
    canary = {"canary": "true", "canary-by-header": "x-canary"}
    with Gateway(tmp_path_factory.mktemp("traffic"), "--nginx-metrics", "--access-log", "off") as gateway:
        gateway.apply(
            *(*service("a", a.port), *service("b", b.port), *service("dead", free_port())),
            ingress("web", "web.test", "a", annotations={"proxy-connect-timeout": "3"}),
            ingress("split", "split.test", "a", path="/shop"),
            ingress("next", "split.test", "b", path="/shop", annotations=canary),
            ingress("down", "down.test", "dead"),
            ingress("closed", "closed.test", "a", annotations={"allowlist-source-range": "10.0.0.0/8"}),
            ingress("broken", "broken.test", "a", annotations={"auth-type": "basic", "auth-secret": "none"}),
            ingress("wild", "*.wild.test", "a"),
        )
        yield gateway


def series(gateway, metric, **wanted):
    families = text_string_to_metric_families(gateway.admin("/metrics/traffic").body.decode())
    samples = (sample for family in families for sample in family.samples)
    # The parser gives every counter the suffix that ingress-nginx's lacks.
    named = (sample for sample in samples if sample.name in (metric, f"{metric}_total"))
    return [(sample.labels, sample.value) for sample in named if wanted.items() <= sample.labels.items()]


def test_a_scrape_counts_the_request_just_before_it(gateway):
    labels = {"namespace": "default", "kind": "Ingress", "name": "web", "service": "a", "status": "200"}
    for count in range(1, 6):
        gateway.request("web.test")
        assert series(gateway, "pygress_requests_total", name="web") == [(labels, count)]
    buckets = series(gateway, "pygress_request_duration_seconds_bucket", name="web")
    assert [(labels["le"], value) for labels, value in buckets][-2:] == [("10", 5), ("+Inf", 5)]


@pytest.mark.parametrize(
    ("name", "backend", "status"), [("down", "dead", "502"), ("closed", "a", "403"), ("broken", "", "503")]
)
def test_the_gateways_own_answers_count(gateway, name, backend, status):
    for _ in range(5):
        assert gateway.request(f"{name}.test").status == int(status)
    ((labels, count),) = series(gateway, "pygress_requests_total", name=name)
    assert (labels["service"], labels["status"], count) == (backend, status, 5)


def test_no_label_is_the_clients_own_text(gateway):
    for number in range(5):
        gateway.request(f"guess{number}.wild.test", f"/guess{number}", method="PROPFIND")
        gateway.request(f"guess{number}.test")
    assert b"guess" not in gateway.admin("/metrics/traffic").body
    ((labels, count),) = series(gateway, "nginx_ingress_controller_requests", ingress="wild")
    assert (labels["host"], labels["method"], labels["path"], count) == ("*.wild.test", "OTHER", "/", 5)
    assert sum(count for _, count in series(gateway, "pygress_requests_total", name="", status="404")) == 5


def test_a_canary_counts_as_its_own_ingress_and_in_nginxs_names_as_its_primary(gateway):
    gateway.request("split.test", "/shop")
    gateway.request("split.test", "/shop", headers={"x-canary": "always"})
    assert [labels["service"] for labels, _ in series(gateway, "pygress_requests_total", name="next")] == [
        "b"
    ]
    backend_times = series(
        gateway, "nginx_ingress_controller_response_duration_seconds_count", ingress="split"
    )
    assert sorted((labels["service"], labels["canary"], labels["path"]) for labels, _ in backend_times) == [
        ("a", "", "/shop"),
        ("a", "default-b-80", "/shop"),
    ]


def test_envoys_own_page_is_as_it_was(gateway):
    gateway.request("plain.wild.test.elsewhere")
    page = gateway.admin("/metrics/envoy").body
    assert b"envoy_server_live" in page and b"envoy_traffic" not in page
    assert "[error]" not in gateway.log
