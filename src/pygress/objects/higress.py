"""Higress's resources, and what the sources find out on their behalf.

A spec stays a plain mapping here. Its reader checks it entry by entry, so that one bad entry can be
reported while the others work.
"""

from typing import Any

from msgspec import Struct

from pygress.diagnostics import Ref


class McpBridge(Struct, frozen=True):
    ref: Ref
    spec: dict[str, Any]


class Http2Rpc(Struct, frozen=True):
    ref: Ref
    spec: dict[str, Any]


class WasmPlugin(Struct, frozen=True):
    ref: Ref
    spec: dict[str, Any]
    labels: dict[str, str] = {}
    is_unreadable: bool = False  # it is what could be made out of a manifest that does not load


class Instance(Struct, frozen=True, order=True):
    address: str  # an IP address or a DNS name
    port: int
    weight: int = 1


class DiscoveredService(Struct, frozen=True):
    """A registry's service, with its healthy instances. Its ref is `discovered_ref(host)`."""

    ref: Ref
    instances: tuple[Instance, ...]
    port: int | None = None  # the port that routes name, where the registry entry pins one
    protocol: str = "http"  # http, https, http2, grpc, grpcs, tcp or dubbo
    sni: str = ""


class WasmModule(Struct, frozen=True):
    """The outcome of fetching a WasmPlugin's module. Its ref has the plugin's namespace and name."""

    ref: Ref
    url: str
    sha256: str = ""
    code: bytes = b""
    problem: str = ""

    def __repr__(self) -> str:
        return f"WasmModule({self.ref.qualified_name}, {self.sha256 or self.problem})"


def discovered_ref(host: str) -> Ref:
    return Ref("DiscoveredService", "", host)
