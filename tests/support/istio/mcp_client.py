"""A client that talks to a config source the way istiod does."""

import queue
import threading

import grpc
from envoy.service.discovery.v3 import ads_pb2_grpc, discovery_pb2
from google.protobuf import json_format

from pygress.proto.istio.codec import message_class
from tests.support.istio.rules import check
from tests.support.waiting import wait_until

MESH_CONFIG = "core/v1alpha1/MeshConfig"
_NETWORKING = (
    *("DestinationRule", "Gateway", "ServiceEntry", "Sidecar"),
    *("VirtualService", "WorkloadEntry", "WorkloadGroup"),
)
_SECURITY = ("AuthorizationPolicy", "PeerAuthentication", "RequestAuthentication")


def type_urls(minor):
    """What istiod 1.`minor` asks for."""
    stable = minor >= 24
    return [
        MESH_CONFIG,
        *(f"networking.istio.io/{'v1' if stable else 'v1alpha3'}/{kind}" for kind in _NETWORKING),
        "networking.istio.io/v1alpha3/EnvoyFilter",
        "networking.istio.io/v1beta1/ProxyConfig",
        *(f"security.istio.io/{'v1' if stable else 'v1beta1'}/{kind}" for kind in _SECURITY),
        f"telemetry.istio.io/{'v1' if stable else 'v1alpha1'}/Telemetry",
        "extensions.istio.io/v1alpha1/WasmPlugin",
        *(["extensions.istio.io/v1alpha1/TrafficExtension"] if minor >= 30 else []),
    ]


class McpClient:
    """`held[kind][name]` is (version, manifest); `answers` lists the kind of every response, in order."""

    def __init__(self, port, minor=30, ping_ms=30_000):
        self.wanted, self.held, self.answers, self.failure = type_urls(minor), {}, [], None
        options = [("grpc.keepalive_time_ms", ping_ms), ("grpc.http2.max_pings_without_data", 0)]
        self._channel = grpc.insecure_channel(f"127.0.0.1:{port}", options)
        self._requests = queue.SimpleQueue()
        self._reader = threading.Thread(target=self._read)

    def __enter__(self):
        node = {"id": "sidecar~127.0.0.1~istiod.istio-system~istio-system.svc.cluster.local"}
        for type_url in self.wanted:
            request = discovery_pb2.DiscoveryRequest(type_url=type_url, response_nonce="2026-01-01 00:00:00")
            if type_url == MESH_CONFIG:
                json_format.ParseDict(node | {"metadata": {"GENERATOR": "api"}}, request.node)
            self._requests.put(request)
        self._reader.start()
        return self

    def __exit__(self, *_):
        self._requests.put(None)
        self._channel.close()
        self._reader.join()

    def wait(self, condition, what):
        return wait_until(lambda: self.failure or condition(), what) and self._checked()

    def synced(self):
        return self.wait(lambda: len(self.held) == len(self.wanted), "an answer for every kind")

    def manifests(self, kind):
        return [manifest for _version, manifest in self.held[kind].values()]

    def hosts(self):
        return {manifest["spec"]["hosts"][0] for manifest in self.manifests("VirtualService")}

    def _checked(self):
        assert self.failure is None, self.failure
        return self

    def _read(self):
        stub = ads_pb2_grpc.AggregatedDiscoveryServiceStub(self._channel)
        try:
            for response in stub.StreamAggregatedResources(
                iter(self._requests.get, None), wait_for_ready=True
            ):
                self._take(response)
        except Exception as error:
            self.failure = error

    def _take(self, response):
        assert response.type_url in self.wanted
        kind = response.type_url.rpartition("/")[2]
        self.held[kind] = dict(_unpack(kind, packed) for packed in response.resources)
        self.answers.append(kind)
        if response.type_url != MESH_CONFIG:
            ack = {"version_info": response.version_info, "response_nonce": response.nonce}
            self._requests.put(discovery_pb2.DiscoveryRequest(type_url=response.type_url, **ack))


def _unpack(kind, packed):
    resource, spec = message_class("Resource")(), message_class(kind)()
    assert packed.type_url == "type.googleapis.com/istio.mcp.v1alpha1.Resource"
    assert packed.Unpack(resource)
    package = "extensions.v1alpha1" if kind in ("WasmPlugin", "TrafficExtension") else "networking.v1alpha3"
    assert resource.body.type_url == f"type.googleapis.com/istio.{package}.{kind}"
    assert resource.body.Unpack(spec)
    assert resource.metadata.version and "istio.io/rev" not in resource.metadata.labels
    namespace, name = resource.metadata.name.split("/")
    metadata = {"namespace": namespace, "name": name}
    manifest = {"kind": kind, "metadata": metadata, "spec": json_format.MessageToDict(spec)}
    check(manifest)
    return name, (resource.metadata.version, manifest)
