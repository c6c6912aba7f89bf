"""A cluster's endpoints. They are the commonest change, so they are joined from bytes."""

from functools import lru_cache

from pygress.model.backends import Endpoint
from pygress.outputs.envoy.wire import wrapped
from pygress.proto.envoy import encode
from pygress.proto.wire import framed
from pygress.xds import ENDPOINTS, Resource

_PARTS = "envoy.config.endpoint.v3.endpoint_components."
_NAME_FIELD, _LEVELS_FIELD, _MEMBERS_FIELD, _HOST_FIELD = 1, 2, 2, 2
_FIRST_FIELD = 1  # an LbEndpoint's endpoint, that one's address, and that one's socket address


def endpoints_resource(name: str, endpoints: tuple[Endpoint, ...]) -> Resource:
    return Resource(ENDPOINTS, name, assignment(name, endpoints))


def assignment(name: str, endpoints: tuple[Endpoint, ...]) -> bytes:
    """A ClusterLoadAssignment. Standby endpoints have the second priority, even if the first is empty."""
    levels: tuple[list[bytes], list[bytes]] = [], []
    for each in endpoints:
        levels[each.is_standby].append(_member(each))
    parts = [framed(_NAME_FIELD, name.encode())]
    parts += [framed(_LEVELS_FIELD, b"".join(levels[0]))] if endpoints else []
    if levels[1]:
        priority = encode(_PARTS + "LocalityLbEndpoints", {"priority": 1})
        parts.append(framed(_LEVELS_FIELD, b"".join([*levels[1], priority])))
    return b"".join(parts)


def _member(endpoint: Endpoint) -> bytes:
    port, weight = _port_and_weight(endpoint.port, endpoint.weight)
    socket = framed(_HOST_FIELD, endpoint.address.encode()) + port
    return framed(
        _MEMBERS_FIELD, framed(_FIRST_FIELD, framed(_FIRST_FIELD, framed(_FIRST_FIELD, socket))) + weight
    )


@lru_cache(maxsize=1024)
def _port_and_weight(port: int, weight: int) -> tuple[bytes, bytes]:
    return (
        encode("envoy.config.core.v3.address.SocketAddress", {"port_value": port}),
        encode(_PARTS + "LbEndpoint", {"load_balancing_weight": wrapped(weight)}),
    )
