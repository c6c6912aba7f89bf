"""JSON through Envoy to a real gRPC server."""

import json
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from google.protobuf import descriptor_pb2, message_factory

from tests.support.extensions.rpc import LIBRARY, descriptor_map, descriptor_set, http2rpc, rpc_ingress
from tests.support.manifests.builders import ingress, service
from tests.support.traffic.echo import Echo
from tests.support.traffic.gateway import Gateway


@pytest.fixture(scope="module")
def descriptors(tmp_path_factory):
    return descriptor_set(tmp_path_factory.mktemp("proto"), LIBRARY, "--include_imports")


@pytest.fixture(scope="module")
def port(descriptors):
    book = message_factory.GetMessages(descriptor_pb2.FileDescriptorSet.FromString(descriptors).file)[
        "library.Book"
    ]

    def same(request, context):
        if request.name == "lost":
            context.abort(grpc.StatusCode.NOT_FOUND, "no such book")
        return request

    codec = book.FromString, book.SerializeToString
    methods = dict.fromkeys(("Get", "Put", "Burn"), grpc.unary_unary_rpc_method_handler(same, *codec))
    methods["List"] = grpc.unary_stream_rpc_method_handler(lambda *_: (book(name=n) for n in "ab"), *codec)
    handlers = [
        grpc.method_handlers_generic_handler(f"library.{name}", methods) for name in ("Books", "Staff")
    ]
    server = grpc.server(ThreadPoolExecutor(2), handlers)
    port = server.add_insecure_port("127.0.0.1:0")
    server.start()
    yield port
    server.stop(None).wait()


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, descriptors, port):
    with Gateway(tmp_path_factory.mktemp("gateway")) as gateway:
        objects = books("books"), rpc_ingress("books", "books"), descriptor_map("api", descriptors)
        gateway.apply(*objects, *service("books", port), file="books.yaml")
        assert gateway.diagnostics() == []
        yield gateway


def books(name, source="api", **fields):
    return http2rpc(
        name, grpc={"descriptorSet": {"configMapName": source}, "services": ["library.Books"]} | fields
    )


def call(gateway, path, host="books.test", send=None):
    details = {} if send is None else {"method": "POST", "body": json.dumps(send)}
    reply = gateway.request(host, path, **details)
    return reply.status, json.loads(reply.body)


@pytest.mark.shows("rpc-destination-name")
def test_path_query_and_body_fill_the_message(gateway):
    assert call(gateway, "/v1/books/a%20b?page_count=3") == (200, {"name": "a b", "pageCount": 3})
    book = {"cover": "COVER_UNKNOWN", "stockLevels": {"x": 1}, "printed": "2024-02-29T00:00:00Z", "shelf": ""}
    assert call(gateway, "/v1/books", send=book) == (200, book)


def test_a_stream_is_an_array(gateway):
    assert call(gateway, "/v1/books") == (200, [{"name": "a"}, {"name": "b"}])


def test_a_grpc_status_is_an_http_status(gateway):
    assert call(gateway, "/v1/books/lost") == (404, {"code": 5, "message": "no such book"})


@pytest.mark.parametrize("path", ["//v1/books/a", "/v1/x/../books/a", "/v1/%62ooks/a"])
def test_odd_paths_are_transcoded_in_their_cleaned_form(gateway, path):
    assert call(gateway, path) == (200, {"name": "a"})


@pytest.mark.parametrize(
    ("verb", "path", "content_type", "status"),
    [
        ("GET", "/v1/staff", "application/json", 404),
        ("DELETE", "/v1/books/a", "application/json", 404),
        ("GET", "/v1/books/a?colour=red", "application/json", 400),
        ("POST", "/v1/books", "application/json", 400),
        ("POST", "/library.Books/Burn", "application/json", 404),
        ("POST", "/library.Books/Burn", "Application/GRPC", 404),
        ("POST", "//library.Books/Burn", "application/json", 404),
    ],
)
def test_what_is_not_mapped_is_refused(gateway, verb, path, content_type, status):
    body = b"\0" * 5 if verb == "POST" else None
    reply = gateway.request(
        "books.test", path, method=verb, body=body, headers={"content-type": content_type}
    )
    assert reply.status == status


@pytest.mark.parametrize("path", ["/library.Books/Burn", "//library.Books/Burn"])
def test_native_grpc_does_not_get_round_the_mapping(gateway, path):
    headers = {"content-type": "application/grpc+proto"}
    reply = gateway.request("books.test", path, method="POST", body=b"\0" * 5, headers=headers)
    assert b"not gRPC" in reply.headers.get("grpc-message", "").encode() + reply.body


def test_options(gateway):
    flags = ("autoMapping", "preserveFieldNames", "printDefaults", "ignoreUnknownQueryParameters")
    gateway.apply(books("loose", **dict.fromkeys(flags, True)), rpc_ingress("loose", "books"))
    answer = call(gateway, "/library.Books/Burn?colour=red", "loose.test", {"name": "a"})
    assert answer == (200, {"name": "a", "page_count": 0, "stock_levels": {}})


def test_the_grpc_path_is_not_routed_again(gateway):
    with Echo("other") as other:
        trap = ingress("trap", "narrow.test", "other", path="/library.Books")
        narrow = rpc_ingress("narrow", "books", "books", path="/v1")
        gateway.apply(narrow, trap, *service("other", other.port))
        assert call(gateway, "/v1/books/a", "narrow.test") == (200, {"name": "a"})
        assert gateway.request("narrow.test", "//library.Books/Get").echo["backend"] == "other"


def test_guards_run_first(gateway):
    guard = {"allowlist-source-range": "127.0.0.2/32"}
    gateway.apply(rpc_ingress("guarded", "books", "books", annotations=guard))
    for path in ("/v1/books/a", "//v1/books/a", "/unmapped"):
        assert gateway.request("guarded.test", path).status == 403
    assert gateway.request("guarded.test", "/v1/books/a", client="127.0.0.2").status == 200


def test_a_bad_descriptor_set_shuts_its_routes_until_it_is_mended(gateway, descriptors):
    objects = books("mended", "mended"), rpc_ingress("mended", "books")
    gateway.apply(*objects, descriptor_map("mended", descriptors[:-9]))
    assert gateway.request("mended.test", "/v1/books/a").status == 503
    assert {found["code"] for found in gateway.diagnostics()} == {"bad-value", "bad-backend"}
    assert call(gateway, "/v1/books/a") == (200, {"name": "a"})
    gateway.apply(*objects, descriptor_map("mended", descriptors))
    assert call(gateway, "/v1/books/a", "mended.test") == (200, {"name": "a"})
