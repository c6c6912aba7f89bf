import json
import re

import pytest

from pygress.app.translation import Translation
from pygress.frontends.resolve.options import FILE_CLASSES, Options
from pygress.migrate.compare.access_log import LoggedRequest, Replay, parse_line
from pygress.migrate.compare.derive import derive, stand_in_services
from pygress.migrate.compare.probes import TrialRequest
from pygress.migrate.compare.samples import samples
from pygress.objects.reading import identify, read_object
from tests.support.manifests.builders import ingress


def objects(*documents):
    return [read_object(identify(document), document) for document in documents]


def derived(*documents):
    engine = Translation(Options(classes=dict.fromkeys(FILE_CLASSES)))
    engine.apply({obj.ref: obj for obj in objects(*documents)} | stand_in_services(objects(*documents)))
    engine.settle()
    return derive(engine.model.hosts.values.values(), objects(*documents), ["http"])


@pytest.mark.parametrize(
    "pattern",
    [r"/api(/|$)(.*)", r"(?i)/v[0-9]+/\w{3}", r"/[^/a]+\.(png|jpg)$", r"/(?P<id>\d{2,})/[^\d]", r"/(?!x).+?"],
)
def test_samples_match_their_pattern(pattern):
    assert samples(pattern)
    assert all(re.fullmatch(pattern, sample) for sample in samples(pattern))


@pytest.mark.parametrize("pattern", ["(", r"(a)\1", "((a{999}){999}){999}", "(" * 5000, r"\p{Greek}"])
def test_no_sample_is_no_error(pattern):
    assert samples(pattern) == ()


def test_a_path_is_probed_with_its_near_misses():
    targets = {
        probe.target
        for probe in derived(ingress("a", "a.test", "web", path="/app"))
        if probe.host == "a.test"
    }
    assert targets == {"/", "/app", "/app/", "/app/probe", "/appprobe", "/APP"}


def test_wildcards_conditions_and_dropped_paths_are_probed():
    canary = {"canary": "true", "canary-by-header": "x-beta"}
    probes = derived(
        ingress("main", "*.a.test", "web"),
        ingress("beta", "*.a.test", "next", annotations=canary),
        ingress("shared", "c.test", "web", annotations={"enable-cors": "true"}),
        ingress("orphan", "b.test", "web", path="/café", annotations=canary),
    )
    assert TrialRequest("http", "pygress-probe.a.test", "/", "GET", (("x-beta", "always"),)) in probes
    assert TrialRequest("http", "deeper.pygress-probe.a.test", "/") in probes
    assert {probe.method for probe in probes if probe.host == "c.test"} == {"GET", "OPTIONS"}
    assert probes[TrialRequest("http", "b.test", "/caf%C3%A9")].name == "orphan"


def logged(request, upstream=None):
    combined = f'10.0.0.1 - - [01/Jan/2026:00:00:00 +0000] "{request} HTTP/2.0" 200 5 "-" "curl [en]"'
    return combined if upstream is None else f"{combined} 31 0.002 [{upstream}] [] 10.1.0.1:80 5 0.002 200 ab"


@pytest.mark.parametrize(
    ("line", "entry"),
    [
        (logged("GET /a?b=1"), LoggedRequest("GET", "/a?b=1")),
        (logged(r"GET /\xC3\xA9\x22"), LoggedRequest("GET", "/%C3%A9%22")),
        (logged("GET http://A.test:80/x"), LoggedRequest("GET", "/x", "a.test", "http")),
        ("[pod/a/b] " + logged("PUT /", "shop-web-80"), LoggedRequest("PUT", "/", upstream="shop-web-80")),
        (
            json.dumps({"vhost": "a.test", "method": "GET", "path": "/a é", "request_query": "b=1"}),
            LoggedRequest("GET", "/a%20%C3%A9?b=1", "a.test"),
        ),
        (
            json.dumps({"request": "HEAD / HTTP/1.1", "host": "a\nb", "scheme": "https"}),
            LoggedRequest("HEAD", "/", "", "https"),
        ),
        ('I0101 00:00:00 7 controller.go:1] "Backend successfully reloaded"', None),
        (logged(r"\x16\x03\x01"), None),
        ('{"a":' * 5000, None),
    ],
    ids=lambda value: str(value)[-30:],
)
def test_log_lines(line, entry):
    assert parse_line(line) == entry


def test_the_upstream_stands_in_for_the_missing_host():
    shop, blog = objects(
        ingress("shop", "shop.test", "web", path="/cart", secret="tls"), ingress("blog", "blog.test", "web")
    )
    owners = {("shop.test", "/cart"): shop.ref, ("blog.test", "/post"): blog.ref}
    replay = Replay([shop, blog], lambda probe: owners.get(probe[1:3]), ["http", "https"], [])
    lines = [
        logged("GET /cart", "default-web-80"),
        logged("GET /post", "default-web-80"),
        logged("GET /"),
        "x",
    ]
    assert [probe.url for probe in replay.probes(lines)] == [
        "https://shop.test/cart",
        "http://blog.test/post",
    ]
    assert list(replay.skipped.values()) == [1, 1]
