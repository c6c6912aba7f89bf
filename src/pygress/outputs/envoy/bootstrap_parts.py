"""Pieces of a bootstrap, which is JSON rather than protobuf."""

from typing import Any

Json = dict[str, Any]
Address = tuple[str, int] | str  # a host and port, or the path of a Unix socket

TYPES = "type.googleapis.com/envoy."


def address_json(address: Address) -> Json:
    if isinstance(address, str):
        return {"pipe": {"path": address}}
    host, port = address
    both_families = {"ipv4_compat": True} if host == "::" else {}
    return {"socket_address": {"address": host, "port_value": port, **both_families}}


def typed_json(name: str, /, **members: object) -> Json:
    return {"@type": TYPES + name, **members}
