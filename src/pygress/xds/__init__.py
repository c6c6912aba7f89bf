"""An xDS server for Envoy and gRPC clients: publish resources to a `Cache`, and a `Server` delivers them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pygress.xds.resource import Key, Resource
from pygress.xds.type_urls import (
    CLUSTER,
    ENDPOINTS,
    EXTENSION_CONFIG,
    LISTENER,
    ROUTE_CONFIGURATION,
    RUNTIME,
    SCOPED_ROUTE_CONFIGURATION,
    SECRET,
    VIRTUAL_HOST,
)

if TYPE_CHECKING:
    from pygress.xds.cache import Cache, Outcome, Publication
    from pygress.xds.callbacks import Callbacks
    from pygress.xds.credentials import Credentials, PeerCertificate
    from pygress.xds.dump import to_dict
    from pygress.xds.protocol.client import Client
    from pygress.xds.protocol.status import SyncState, TypeStatus
    from pygress.xds.protocol.store import InvalidResources
    from pygress.xds.protocol.values import Limits, Node, Refused, Rejection, Request, Response
    from pygress.xds.server import Server
    from pygress.xds.transport.files import FileSubscriptions, subscription_file
    from pygress.xds.transport.tls import MutualTls

# Code that only builds resources should not pay for importing asyncio, gRPC or protobuf.
_MODULE_OF = {
    "Cache": "cache",
    "Callbacks": "callbacks",
    "Client": "protocol.client",
    "Credentials": "credentials",
    "FileSubscriptions": "transport.files",
    "InvalidResources": "protocol.store",
    "Limits": "protocol.values",
    "MutualTls": "transport.tls",
    "Node": "protocol.values",
    "Outcome": "cache",
    "PeerCertificate": "credentials",
    "Publication": "cache",
    "Refused": "protocol.values",
    "Rejection": "protocol.values",
    "Request": "protocol.values",
    "Response": "protocol.values",
    "Server": "server",
    "SyncState": "protocol.status",
    "TypeStatus": "protocol.status",
    "subscription_file": "transport.files",
    "to_dict": "dump",
}

__all__ = [
    "CLUSTER",
    "ENDPOINTS",
    "EXTENSION_CONFIG",
    "LISTENER",
    "ROUTE_CONFIGURATION",
    "RUNTIME",
    "SCOPED_ROUTE_CONFIGURATION",
    "SECRET",
    "VIRTUAL_HOST",
    "Cache",
    "Callbacks",
    "Client",
    "Credentials",
    "FileSubscriptions",
    "InvalidResources",
    "Key",
    "Limits",
    "MutualTls",
    "Node",
    "Outcome",
    "PeerCertificate",
    "Publication",
    "Refused",
    "Rejection",
    "Request",
    "Resource",
    "Response",
    "Server",
    "SyncState",
    "TypeStatus",
    "subscription_file",
    "to_dict",
]


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULE_OF[name]}"), name)
