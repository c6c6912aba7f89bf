"""The protocol that a Service declares for one of its ports."""

from pygress.frontends.resolve.dialects import Dialect
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.services import ServiceName
from pygress.model.backends import Protocol
from pygress.objects.core import Service

_OVER_HTTP2 = ("kubernetes.io/h2c", "http2", "grpc")


def declared_protocol(name: ServiceName, dialect: Dialect, lookup: Lookup) -> Protocol:
    """As in Istio, `appProtocol` wins over the port's name, and either may go on after a dash."""
    service = lookup.find(Service, name.namespace, name.name) if dialect.reads_app_protocol else None
    ports = (each for each in (service.ports if service else ()) if each.protocol != "UDP")
    if (found := next((each for each in ports if name.port in (None, each.port, each.name)), None)) is None:
        return Protocol.HTTP1
    declared = found.app_protocol or (found.name if dialect.reads_port_name else "")
    return Protocol.HTTP2 if declared.lower().partition("-")[0] in _OVER_HTTP2 else Protocol.HTTP1
