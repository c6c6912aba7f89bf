"""Where a request enters a gateway: its listener, its server and its host."""

from pygress.diagnostics import quoted
from pygress.engine.model import Model
from pygress.explain.request import Seen
from pygress.model.gateway import Gateway, HostKey, Listener, ListenerProtocol, Server, ServerKey
from pygress.model.hostnames import names_covering
from pygress.model.routes import Host


def gateway_named(model: Model, name: str) -> Gateway:
    if (gateway := model.gateways.values.get(name)) is None:
        raise ValueError(f"there is no gateway {quoted(name)}")
    return gateway


def listener_for(gateway: Gateway, request: Seen) -> Listener:
    """The one on the URL's port, or else the first for its scheme: a balancer may change the port."""
    protocol = ListenerProtocol.TLS if request.is_tls else ListenerProtocol.HTTP
    listeners = [listener for listener in gateway.listeners if listener.protocol is protocol]
    if not listeners:
        raise ValueError(f"the gateway has no listener for {'https' if request.is_tls else 'http'}")
    return min(
        listeners, key=lambda one: (one.public_port != request.port, one.port != request.port, one.table)
    )


def server_for(model: Model, gateway: str, listener: Listener, name: str) -> Server | None:
    keys = (ServerKey(gateway, listener.port, candidate) for candidate in names_covering(name))
    return next(filter(None, map(model.servers.values.get, keys)), None)


def host_for(model: Model, gateway: str, listener: Listener, name: str) -> Host | None:
    keys = (HostKey(gateway, listener.table, candidate) for candidate in names_covering(name))
    return next(filter(None, map(model.hosts.values.get, keys)), None)
