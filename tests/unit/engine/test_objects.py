"""A manifest of any shape becomes an object or a clear error."""

import copy
import datetime

import pytest

from pygress.diagnostics import Code
from pygress.objects.core import Readiness
from pygress.objects.fields import Malformed
from pygress.objects.ingress import BrokenBackend, ServiceBackend
from pygress.objects.mentions import mentioned
from pygress.objects.reading import identify
from tests.support.manifests.builders import ingress, manifest, service
from tests.support.manifests.generated import build, by_ref, read

WEB = ingress("web", "a.test", "a", secret="tls", annotations={"auth-type": "basic", "auth-secret": "tls"})
WEB["metadata"]["creationTimestamp"] = "2024-01-01T00:00:00Z"
WEB["spec"] |= {"ingressClassName": "nginx", "defaultBackend": {"serviceName": "a", "servicePort": "http"}}
SERVICE, SLICE = service("a", 8000)
SERVICE["spec"]["ports"][0] |= {"targetPort": 8000, "protocol": "TCP"}
SLICE["endpoints"][0]["conditions"] = {"ready": False, "terminating": True, "serving": True}
SUBSET = {"addresses": [{"ip": "127.0.0.1"}], "ports": [{"name": "http", "port": 80}]}
HIGRESS = {"apiVersion": "networking.higress.io/v1"}
PLUGIN = {"url": "file:///p.wasm", "defaultConfig": {"a": 1}, "matchRules": [{"domain": ["a.test"]}]}
DOCUMENTS = [
    *(WEB, SERVICE, SLICE),
    manifest("Service", "b", spec={"type": "ExternalName", "externalName": "b.test", "clusterIP": "None"}),
    manifest("IngressClass", "nginx", spec={"controller": "example.test/ours"}),
    manifest("Endpoints", "a", subsets=[SUBSET]),
    manifest("Secret", "tls", data={"tls.crt": "eA=="}, stringData={"auth": "ann:{PLAIN}word"}),
    manifest("ConfigMap", "settings", data={"hsts": "true"}, binaryData={"blob": "eA=="}),
    manifest("McpBridge", "default", spec={"registries": [{"type": "static"}]}) | HIGRESS,
    manifest("Http2Rpc", "rpc", spec={"dubbo": {"service": "s", "methods": [{"httpPath": "/"}]}}) | HIGRESS,
    manifest("WasmPlugin", "plugin", spec=PLUGIN) | {"apiVersion": "extensions.higress.io/v1alpha1"},
]
STRANGE = (None, True, -1, 70000, 1.5, float("nan"), "", "hunter2!", "\ud800", "\0\n", "9" * 5000, b"x")
STRANGE += ([], [None], [[]], ["x"], {}, {1: 2}, {None: []}, {"\n" * 999: {}}, datetime.date(2024, 1, 1))


def places(value, path=()):
    yield path
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from places(value[key], (*path, key))


def replaced(document, path, value):
    if not path:
        return value
    result = copy.copy(document)
    result[path[0]] = replaced(document[path[0]], path[1:], value)
    return result


@pytest.mark.parametrize("document", DOCUMENTS, ids=lambda document: document["kind"])
def test_any_value_in_any_place(document):
    engine, _ = build(map(read, DOCUMENTS))
    for path, value in ((path, value) for path in places(document) for value in STRANGE):
        spoiled = replaced(document, path, value)
        try:
            if identify(spoiled) is None:
                continue
            obj = read(spoiled)
        except Malformed as error:
            shared = min(len(path), len(error.field))
            assert error.field[:shared] == path[:shared]
            assert str(error).isprintable() and len(str(error)) < 400 and "hunter2" not in str(error)
        else:
            mentioned(obj)
            engine.apply(by_ref([obj]))
            engine.settle()
            assert [found for found in engine.diagnostics() if found.code is Code.INTERNAL_ERROR] == [], path


@pytest.mark.parametrize(
    ("document", "path", "value", "message"),
    [
        (WEB, (), [], "the document must be a mapping"),
        (WEB, ("apiVersion",), None, "apiVersion is required"),
        (WEB, ("metadata", "name"), "a b", "metadata.name must be a name of letters"),
        (WEB, ("metadata", "creationTimestamp"), "today", "metadata.creationTimestamp must be an RFC 3339"),
        (WEB, ("spec", "rules"), {"host": "a"}, "spec.rules must be a list"),
        (WEB, ("spec", "rules", 0, "host"), ["a"], "spec.rules.0.host must be a string"),
        (SERVICE, ("spec", "ports", 0, "port"), True, "spec.ports.0.port must be a port number"),
        (SERVICE, ("spec", "ports", 0, "port"), None, "spec.ports.0.port is required"),
        (SLICE, ("endpoints", 0, "conditions", "ready"), "no", "endpoints.0.conditions.ready must be true"),
        (DOCUMENTS[6], ("data", "tls.crt"), "plain text!", "data.tls.crt is not base64"),
    ],
)
def test_an_error_names_the_field_and_the_cause(document, path, value, message):
    with pytest.raises(Malformed, match=f"^{message}"):
        read(replaced(document, path, value))


def test_a_broken_backend_keeps_its_path():
    port = ("spec", "rules", 0, "http", "paths", 0, "backend", "service", "port", "number")
    assert isinstance(read(replaced(WEB, port, 0)).rules[0].paths[0].backend, BrokenBackend)
    assert read(replaced(WEB, port, "80")).rules[0].paths[0].backend == ServiceBackend("a", 80)


def test_unknown_fields_are_found_at_every_level():
    rule = {"hosts": "a", "http": {"path": [], "paths": [{"pathtype": "Exact"}]}}
    spec = {"tsl": [], "tls": [{"secret": "x"}], "rules": [rule]}
    found = read(manifest("Ingress", "web", metadata={"annotation": {}}, spec=spec, rules=[])).unknown_fields
    assert [field[-1] for field, _ in found] == [
        "rules",
        "annotation",
        "tsl",
        "secret",
        "hosts",
        "path",
        "pathtype",
    ]
    assert found[1][1] == "unknown field 'annotation' (did you mean annotations?)"


def test_a_terminating_endpoint_that_still_serves_is_draining():
    assert [member.readiness for member in read(SLICE).members] == [Readiness.DRAINING]
