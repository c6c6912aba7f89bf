"""Between protobuf messages, resources, wire bytes and JSON."""

import json
import subprocess
import sys

import pytest
from google.protobuf import any_pb2, struct_pb2

from pygress import xds
from pygress.proto import discovery
from pygress.xds.dump import redacted_body
from pygress.xds.protocol import wire
from pygress.xds.protocol.values import Response
from tests.support.xds.resources import MANAGER, TYPE, Wiring, build, endpoints, host, scope, secret

WIRING = Wiring()


def listener_with(config):
    return build(
        xds.LISTENER, {"name": "l", "filter_chains": [{"filters": [{"name": "f", "typed_config": config}]}]}
    )


def test_names_and_references_come_from_the_message():
    listener = WIRING.listener(1, certificate="tls")
    assert set(listener.references) == {(xds.ROUTE_CONFIGURATION, "main"), (xds.SECRET, "tls")}
    assert WIRING.cluster("a").references == (endpoints("a").key,) == ((xds.ENDPOINTS, "a"),)
    assert scope("s", "t").references == ((xds.ROUTE_CONFIGURATION, "t"),)
    action = {
        "weighted_clusters": {"clusters": [{"name": "a"}, {"name": "b"}]},
        "request_mirror_policies": [{"cluster": "c"}],
    }
    table = build(xds.ROUTE_CONFIGURATION, {"name": "t", "virtual_hosts": [{"routes": [{"route": action}]}]})
    assert sorted(table.references) == [(xds.CLUSTER, name) for name in "abc"]
    proxy = listener_with(
        {"@type": TYPE + "extensions.filters.network.tcp_proxy.v3.TcpProxy", "cluster": "db"}
    )
    assert proxy.references == ((xds.CLUSTER, "db"),)


def test_what_another_server_may_supply_need_not_exist_but_what_ads_supplies_must():
    def listener(transport):
        return Wiring(transport).listener(1, certificate="spiffe://example.test/web")

    xds.Cache().set_snapshot([listener("grpc")])
    with pytest.raises(xds.InvalidResources, match="spiffe"):
        xds.Cache().set_snapshot([listener("ads")])


def test_what_comes_from_a_file_is_no_reference(tmp_path):
    assert Wiring("file", tmp_path).listener(1, certificate="tls").references == ()


def test_a_virtual_host_needs_its_tables_name_and_goes_by_its_domains():
    assert build(xds.VIRTUAL_HOST, host("a", "a.test", to="x"), name="main/a").aliases == ("main/a.test",)
    with pytest.raises(ValueError, match="must be named"):
        build(xds.VIRTUAL_HOST, host("a", to="x"))


def test_equal_messages_have_one_version_however_their_nested_maps_were_serialised():
    def version(keys):
        body = b"".join(
            struct_pb2.Struct(fields={key: {"bool_value": True}}).SerializeToString() for key in keys
        )
        packed = any_pb2.Any(type_url="type.googleapis.com/google.protobuf.Struct", value=body)
        message = discovery.message_class(xds.EXTENSION_CONFIG)(name="e", typed_config=packed)
        made = xds.Resource.of(message)
        assert message.typed_config.value == body
        return made.version

    assert version("abc") == version("cba") != version("ab")


@pytest.mark.parametrize("size", [0, 1, 127, 128, 16_384, 3_000_000])
def test_joined_bytes_are_what_protobuf_would_have_written(size):
    plain = xds.Resource(xds.SECRET, "näme", b"x" * size, body_type_url="example.test/Inner")
    leased = xds.Resource(xds.SECRET, "leased", b"y" * size, ttl=1.5, aliases=("alias",))
    response = Response(xds.SECRET, [plain, leased], ["gone"], [leased], ["unknown"], "v", "n")
    messages = discovery.messages()
    packed = any_pb2.Any(type_url="example.test/Inner", value=plain.body)
    labels = {
        "name": "leased",
        "version": leased.version,
        "aliases": ["leased", "alias"],
        "ttl": {"seconds": 1, "nanos": 500_000_000},
    }
    wrapped = messages.Resource(**labels, resource={"type_url": xds.SECRET, "value": leased.body})
    entries = [
        {"name": "näme", "version": plain.version, "resource": packed},
        wrapped,
        labels,
        {"name": "unknown", "aliases": ["unknown"]},
    ]
    assert messages.DeltaDiscoveryResponse.FromString(
        wire.encode_delta(response)
    ) == messages.DeltaDiscoveryResponse(
        system_version_info="v", type_url=xds.SECRET, nonce="n", resources=entries, removed_resources=["gone"]
    )
    sotw = messages.DiscoveryResponse.FromString(wire.encode_sotw(response))
    assert (sotw.version_info, sotw.type_url, sotw.nonce, sotw.resources[0]) == ("v", xds.SECRET, "n", packed)
    assert discovery.unpack(sotw.resources[1].type_url, sotw.resources[1].value) == wrapped


def typed_struct(kind, value):
    return {"@type": "type.googleapis.com/xds.type.v3.TypedStruct", "type_url": kind, "value": value}


BASIC_AUTH = TYPE + "extensions.filters.http.basic_auth.v3.BasicAuth"
HIDDEN = {"inline_string": "hunter2"}
WITH_SECRETS = [
    secret("s", "visible", "hunter2"),
    build(xds.SECRET, {"name": "visible", "generic_secret": {"secret": HIDDEN}}),
    WIRING.listener(
        1, "visible", tls={"common_tls_context": {"tls_certificates": [{"private_key": HIDDEN}]}}
    ),
    listener_with(
        {
            "@type": MANAGER,
            "http_filters": [{"name": "visible", "typed_config": {"@type": BASIC_AUTH, "users": HIDDEN}}],
        }
    ),
    listener_with(typed_struct(BASIC_AUTH, {"users": HIDDEN, "realm": "visible"})),
    listener_with(typed_struct("example.test/Unknown", {"a": [{"privateKey": HIDDEN}], "b": "visible"})),
    build(
        xds.CLUSTER,
        {
            "name": "c",
            "metadata": {"filter_metadata": {"m": {"secret_users": {"u": ["hunter2"]}, "n": "visible"}}},
        },
    ),
]


@pytest.mark.parametrize("resource", WITH_SECRETS)
def test_secrets_are_redacted_at_any_depth_and_the_rest_is_kept(resource):
    shown = json.dumps(xds.to_dict(resource))
    assert "hunter2" not in shown and "visible" in shown and "[redacted]" in shown
    assert "hunter2" in json.dumps(xds.to_dict(resource, redact=False))


def test_a_wasm_plugins_settings_and_environment_are_redacted():
    settings = {"@type": "type.googleapis.com/google.protobuf.StringValue", "value": '{"key": "hunter2"}'}
    machine = {"configuration": settings, "environment_variables": {"key_values": {"KEY": "hunter2"}}}
    wasm = {
        "@type": "type.googleapis.com/envoy.extensions.filters.http.wasm.v3.Wasm",
        "config": {"name": "visible", "configuration": settings, "vm_config": machine},
    }
    plugin = build(xds.EXTENSION_CONFIG, {"name": "plugin", "typed_config": wasm})
    shown = json.dumps(xds.to_dict(plugin))
    assert "hunter2" not in shown and "visible" in shown
    assert b"hunter2" not in redacted_body(plugin)
    assert json.dumps(xds.to_dict(plugin, redact=False)).count("hunter2") == 3


def test_an_unknown_type_shows_only_its_name():
    packed = {"type_url": "example.test/envoy.no.such.Type", "value": b"hunter2"}
    outer = xds.Resource.of(discovery.message_class(xds.EXTENSION_CONFIG)(name="e", typed_config=packed))
    assert xds.to_dict(outer)["typed_config"] == {
        "@type": "type.googleapis.com/xds.type.v3.TypedStruct",
        "type_url": packed["type_url"],
    }
    assert xds.to_dict(xds.Resource("example.test/Thing", "t", b"hunter2")) == {
        "@type": "example.test/Thing",
        "name": "t",
    }
    with pytest.raises(ValueError, match="'e' cannot be written as JSON"):
        xds.to_dict(outer, redact=False)


@pytest.mark.parametrize("redact", [True, False])
def test_json_output_imports_the_types_that_it_meets(redact):
    body = WIRING.listener(1).body
    code = f"from pygress.xds import *; print(to_dict(Resource(LISTENER, 'l', {body!r}), redact={redact}))"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "'route_config_name': 'main'" in output and "router.v3.Router" in output
