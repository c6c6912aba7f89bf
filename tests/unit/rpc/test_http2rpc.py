import pytest

from pygress.app.translation import Translation
from pygress.diagnostics import Code, Effect
from pygress.frontends.resolve.options import Options
from pygress.model.gateway import ingress_host
from pygress.model.routes import Forward, Shut
from pygress.model.rpc import DubboCall
from tests.support.extensions.rpc import (
    LIBRARY,
    descriptor_map,
    descriptor_set,
    http2rpc,
    method,
    rpc_ingress,
    shop,
)
from tests.support.manifests.builders import service
from tests.support.registries.following import typed

GREET = method("greet", "GET /greet")


def settled(*documents, annotations=None, providers=(20880,), **options):
    route = rpc_ingress("shop", "provider")
    route["metadata"]["annotations"] |= {
        f"higress.io/{key}": text for key, text in (annotations or {}).items()
    }
    engine = Translation(Options(classes={"higress": None}, **options))
    objects = map(typed, (route, *service("provider", *providers), *documents))
    engine.apply({obj.ref: obj for obj in objects})
    engine.settle()
    return engine


def routes(engine):
    return [
        route for route in engine.model.hosts.values[ingress_host("shop.test")].routes if route.origin.ref
    ]


def calls(engine):
    return [call for route in routes(engine) if (call := route.policy(DubboCall))]


def error_of(engine):
    assert {type(route.action) for route in routes(engine)} == {Shut}
    (error,) = (found for found in engine.diagnostics() if found.ref.kind == "Http2Rpc")
    return error


@pytest.mark.parametrize(
    ("entry", "field"),
    [
        *(
            (method("greet", f"GET {path}"), "httpPath")
            for path in ("a", "/a//b", "/a/../b", "/a{b}", "/**/a")
        ),
        *((method("greet", f"GET {path}"), "httpPath") for path in ("/{a}/{a}", "/a%2Fb", "/%2A", "/a" * 40)),
        (GREET, "httpPath"),
        (method("greet", "TRACE /a"), "httpMethods"),
        (method("gre et", "GET /a"), "serviceMethod"),
        (method("greet", "GET /a", "COOKIE a int"), "paramSource"),
        (method("greet", "GET /a", "PATH a int"), "paramKey"),
        (method("greet", "GET /a", body="List<String>"), "paramType"),
        (method("greet", "GET /a", headersAttach="a:b"), "headersAttach"),
        (method("greet", "GET /a", params={}), "params"),
        (method("greet", "GET /a", *["QUERY a int"] * 100), 1),
    ],
)
def test_a_bad_method_is_named_and_shuts_the_routes(entry, field):
    error = error_of(settled(shop("shop", GREET, entry)))
    assert (error.field[:4], error.field[-1]) == (("spec", "dubbo", "methods", 1), field)


@pytest.mark.parametrize("spec", [{}, {"grpc": {}}, {"dubbo": {"a": 1}, "grpc": {"a": 1}}])
def test_a_spec_has_one_protocol(spec):
    assert "either dubbo or grpc" in error_of(settled(http2rpc("shop", **spec))).message


def test_a_misspelt_field_is_a_warning():
    engine = settled(shop("shop", GREET, grup="a"))
    assert [(found.code, found.effect) for found in engine.diagnostics()] == [
        (Code.UNKNOWN_FIELD, Effect.IGNORED)
    ]
    assert calls(engine)


def test_where_the_resource_may_be():
    own, far = shop("shop", GREET, group="own"), shop("shop", GREET, group="far")
    far["metadata"]["namespace"] = "a-system"
    assert calls(settled(far, own))[0].method.group == "own"
    assert calls(settled(far))[0].method.group == "far"
    assert calls(settled(far, own, controller_namespace="a-system"))[0].method.group == "far"
    assert settled(own, controller_namespace="a-system").diagnostics()[0].code is Code.MISSING_RESOURCE


def test_a_canarys_weight_is_shared_by_its_providers():
    canary = rpc_ingress("shop", "next", annotations={"canary": "true", "canary-weight": "20"})
    canary["metadata"]["name"] = "canary"
    (call,) = calls(settled(shop("shop", GREET), canary, *service("next", 3), providers=(1, 2)))
    total = sum(provider.weight for provider in call.providers)
    assert {p.port: p.weight / total for p in call.providers} == {1: 0.4, 2: 0.4, 3: 0.2}


def test_a_default_backend_stands_in_over_http():
    engine = settled(
        shop("shop", GREET), *service("sorry", 1), annotations={"default-backend": "sorry"}, providers=()
    )
    assert ({type(route.action) for route in routes(engine)}, calls(engine)) == ({Forward}, [])


@pytest.mark.parametrize(
    ("annotations", "effect"),
    [({"rewrite-target": "/x"}, Effect.IGNORED), ({"backend-protocol": "HTTPS"}, Effect.PATH_DENIED)],
)
def test_what_cannot_apply_to_calls_is_reported(annotations, effect):
    engine = settled(shop("shop", GREET), annotations=annotations)
    assert [found.effect for found in engine.diagnostics()] == [effect]
    assert bool(calls(engine)) == (effect is Effect.IGNORED)


def books(services=("library.Books",), **source):
    return http2rpc(
        "shop", grpc={"descriptorSet": {"configMapName": "api"} | source, "services": list(services)}
    )


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    return descriptor_set(tmp_path_factory.mktemp("proto"), LIBRARY, "--include_imports")


@pytest.mark.parametrize(
    ("resource", "code", "words"),
    [
        (books(configMapName="absent"), Code.MISSING_CONFIGMAP, "does not exist"),
        (books(configMapName="other/api"), Code.FOREIGN_REFERENCE, "not shared"),
        (books(key="x"), Code.BAD_VALUE, "which has 'api.pb'"),
        (books(["Books"]), Code.BAD_VALUE, "has no service 'Books'"),
        (books([]), Code.BAD_VALUE, "at least one service"),
    ],
)
def test_a_bad_grpc_spec_is_named(library, resource, code, words):
    error = error_of(
        settled(resource, descriptor_map("api", library), descriptor_map("api", library, "other"))
    )
    assert (error.code, words in error.message) == (code, True)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("{name}", "{title}", "unknown field 'title'"),
        ("{name}", "{name", "invalid method or path"),
        ("/v1/books/{name}", "/v1/books", "same requests as another"),
        ('body: "*"', 'response_body: "name"', "sets response_body"),
        ("", "", "--include_imports"),
    ],
)
def test_what_protoc_accepts_and_envoy_cannot_use_is_named(tmp_path, old, new, words):
    data = descriptor_set(tmp_path, LIBRARY.replace(old, new), *["--include_imports"] * bool(old))
    assert words in error_of(settled(books(), descriptor_map("api", data))).message
