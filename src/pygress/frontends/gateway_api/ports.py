"""Which of the proxies' ports serves a listener."""

from collections.abc import Callable

from pygress.diagnostics import Code
from pygress.frontends.gateway_api.context import NotUsable
from pygress.frontends.resolve.lookup import Lookup
from pygress.model.gateway import INGRESS_GATEWAY, INGRESS_TABLE, Listener, ListenerKey, ListenerProtocol
from pygress.model.infrastructure import STATUS_PORT
from pygress.objects.core import ConfigMap

PROTOCOLS = {
    "HTTP": ListenerProtocol.HTTP,
    "HTTPS": ListenerProtocol.TLS,
    "TLS": ListenerProtocol.TLS,
    "TCP": ListenerProtocol.TCP,
    "UDP": ListenerProtocol.UDP,
}
_USUAL_PORTS = {ListenerProtocol.HTTP: 80, ListenerProtocol.TLS: 443}


def proxy_listener(
    proxies: str, port: int, protocol: ListenerProtocol, is_declared: Callable[[int], bool], lookup: Lookup
) -> Listener:
    """`is_declared` says whether any attached Gateway has a listener on a port. Raises `NotUsable`."""
    udp = protocol is ListenerProtocol.UDP
    if proxies != INGRESS_GATEWAY:
        is_taken = port == STATUS_PORT and not udp
    elif shared := _shared(port, protocol, is_declared, lookup):
        return shared
    else:
        is_taken = _is_taken_beside_ingresses(port, udp, lookup)
    if is_taken:
        raise NotUsable(
            "PortUnavailable", Code.BAD_LISTENER, f"the proxies use port {port} for something else"
        )
    # Named for its address alone: Envoy refuses a new name on an address that an old one still holds.
    return Listener(f"{'udp' if udp else 'tcp'}-{port}", port, port, protocol, f"port-{port}")


def is_shared(listener: Listener) -> bool:
    return listener.table == INGRESS_TABLE


def shared_keys(lookup: Lookup) -> list[ListenerKey]:
    """For HTTP, and for HTTPS."""
    return [listener.key(INGRESS_GATEWAY) for listener in lookup.listeners]


def _shared(
    port: int, protocol: ListenerProtocol, is_declared: Callable[[int], bool], lookup: Lookup
) -> Listener | None:
    """With no balancer in front, 80 and 443 stand for the ports of Ingresses, as in an Ingress itself."""
    for listener in lookup.listeners:
        if listener.protocol is protocol:
            stands_in = port == _USUAL_PORTS[protocol] and listener.port == listener.public_port
            if port == listener.public_port or (stands_in and not is_declared(listener.port)):
                return listener
    return None


def _is_taken_beside_ingresses(port: int, udp: bool, lookup: Lookup) -> bool:
    options = lookup.options
    ref = options.udp_services if udp else options.tcp_services
    relayed = lookup.find(ConfigMap, ref.namespace, ref.name) if ref else None
    if relayed and str(port) in relayed.data:
        return True
    web = (number for listener in lookup.listeners for number in (listener.port, listener.public_port))
    return not udp and port in {*web, *options.reserved_ports, STATUS_PORT}
