"""Http2Rpc manifests, descriptor sets, and a real Dubbo provider."""

import base64
import contextlib
import subprocess
import sys
from importlib import resources

from google.api import annotations_pb2, http_pb2, httpbody_pb2
from google.protobuf import any_pb2, descriptor_pb2

from tests.support.manifests.builders import ingress
from tests.support.ports import free_port
from tests.support.programs import require
from tests.support.waiting import wait_until

SHOP = "fixture.Provider$Shop"
STRING = "java.lang.String"
LIBRARY = """
syntax = "proto3";
package library;
import "google/api/annotations.proto";
import "google/protobuf/timestamp.proto";

message Book {
  enum Cover { COVER_UNKNOWN = 0; HARD = 1; }
  string name = 1;
  int32 page_count = 2;
  optional Cover cover = 3;
  map<string, int32> stock_levels = 4;
  google.protobuf.Timestamp printed = 5;
  oneof place { string shelf = 6; string reader = 7; }
}
service Books {
  rpc Get(Book) returns (Book) { option (google.api.http) = {get: "/v1/books/{name}"}; }
  rpc Put(Book) returns (Book) { option (google.api.http) = {post: "/v1/books" body: "*"}; }
  rpc List(Book) returns (stream Book) { option (google.api.http) = {get: "/v1/books"}; }
  rpc Burn(Book) returns (Book);
}
service Staff {
  rpc Get(Book) returns (Book) { option (google.api.http) = {get: "/v1/staff"}; }
}
"""


def http2rpc(name, namespace="default", **spec):
    metadata = {"name": name, "namespace": namespace}
    return {"apiVersion": "networking.higress.io/v1", "kind": "Http2Rpc", "metadata": metadata, "spec": spec}


def shop(name, *methods, **fields):
    target = {"service": SHOP, "version": "1.0.0", "group": "retail"}
    return http2rpc(name, dubbo=target | {"methods": list(methods)} | fields)


def method(name, request, *parameters, body=None, **fields):
    """`request` is like "GET,POST /path", and a parameter like "QUERY name int"."""
    verbs, path = request.split(" ", 1)
    keys = ("paramSource", "paramKey", "paramType")
    listed = [dict(zip(keys, parameter.split(), strict=True)) for parameter in parameters]
    entry = {"serviceMethod": name, "httpMethods": verbs.split(","), "httpPath": path, "params": listed}
    return entry | ({"paramFromEntireBody": {"paramType": body}} if body else {}) | fields


def rpc_ingress(name, backend, rpc=None, **details):
    """For the host NAME.test."""
    document = ingress(name, f"{name}.test", backend, **details)
    document["metadata"]["annotations"]["higress.io/rpc-destination-name"] = rpc or name
    document["spec"]["ingressClassName"] = "higress"
    return document


def descriptor_set(folder, source, *flags):
    (folder / "api.proto").write_text(source)
    well_known = resources.files("grpc_tools") / "_proto"
    (folder / "annotations.pb").write_bytes(_annotations())
    command = [sys.executable, "-m", "grpc_tools.protoc", "-I.", f"-I{well_known}", *flags]
    command += ["--descriptor_set_in=annotations.pb", "--descriptor_set_out=api.pb", "api.proto"]
    subprocess.run(command, cwd=folder, check=True)
    return (folder / "api.pb").read_bytes()


def _annotations():
    """The wheel has Google's HTTP annotations only as generated code."""
    modules = (any_pb2, descriptor_pb2, http_pb2, httpbody_pb2, annotations_pb2)
    files = [descriptor_pb2.FileDescriptorProto.FromString(m.DESCRIPTOR.serialized_pb) for m in modules]
    return descriptor_pb2.FileDescriptorSet(file=files).SerializeToString()


def descriptor_map(name, data, namespace="default"):
    metadata, encoded = {"name": name, "namespace": namespace}, base64.b64encode(data).decode()
    return {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "binaryData": {"api.pb": encoded}}


@contextlib.contextmanager
def dubbo_provider(folder, *ports):
    """Yields its process and ports."""
    ports = ports or (free_port(), free_port())
    # Given a loopback address Dubbo listens on every interface, so it gets a name for one.
    (folder / "hosts").write_text("127.0.0.1 provider.test localhost\n")
    options = f"-Djdk.net.hosts.file={folder}/hosts -Duser.home={folder} -Djava.net.preferIPv4Stack=true"
    command = ["env", f"JAVA_TOOL_OPTIONS={options}", require("dubbo-provider"), "provider.test"]
    log = folder / "provider.log"
    with log.open("wb") as output:
        process = subprocess.Popen([*command, *map(str, ports)], stdout=output, stderr=output, cwd=folder)

    def serves():
        assert process.poll() is None, log.read_text()[-4000:]
        return "serving\n" in log.read_text()

    try:
        wait_until(serves, "the Dubbo provider", 180)
        yield process, ports
    finally:
        process.kill()
        process.wait()
