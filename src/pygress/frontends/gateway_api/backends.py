"""From a route's reference to a backend of the model."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref, quoted
from pygress.engine.memo import Table
from pygress.frontends.gateway_api.backend_tls import TlsPolicy, governing
from pygress.frontends.gateway_api.context import ApiContext, NotUsable, Objection, kind_of
from pygress.frontends.gateway_api.gateways import Egress
from pygress.frontends.resolve import services
from pygress.model.backends import Backend, Protocol
from pygress.model.tls import BackendTls
from pygress.objects.core import Service, ServicePort
from pygress.objects.gateway_api.references import BackendReference
from pygress.objects.higress import discovered_ref

REGISTRY_GROUP = "networking.higress.io"

_NOT_FOUND = "BackendNotFound"
_HTTP2 = ("kubernetes.io/h2c", "h2c", "grpc", "http2")

PoliciesByService = Table[Ref, Mapping[Ref, TlsPolicy]]


@dataclass(frozen=True, slots=True)
class BackendFinder:
    """For one route on one Gateway. It gathers what their status needs."""

    context: ApiContext
    egress: Egress
    policies: PoliciesByService
    unresolved: list[Objection] = field(default_factory=list)
    met_policies: set[Ref] = field(default_factory=set)

    def find(
        self,
        reference: BackendReference,
        at: Field,
        protocol: Protocol,
        effect: Effect,
        as_sent: bool = False,
    ) -> Backend | None:
        """None has been reported. A Service may turn HTTP/1 into HTTP/2; with `as_sent` no TLS is added."""
        try:
            if reference.is_core("Service"):
                return self._service(reference, at, protocol, as_sent)
            return self._from_registry(reference, protocol, as_sent)
        except NotUsable as error:
            self.unresolved.append(self.context.object_to(error, at, effect))
            return None

    def _service(self, reference: BackendReference, at: Field, protocol: Protocol, as_sent: bool) -> Backend:
        context, udp = self.context, self.context.ref.kind == "UDPRoute"
        ref = context.permitted(reference)
        problems: list[Diagnostic] = []
        name = services.ServiceName(ref.namespace, ref.name, reference.port, context.ref, at, udp)
        backend = Backend(services.resolve(name, context.lookup, problems, Effect.NO_BACKEND), protocol)
        if problems:
            raise NotUsable(_NOT_FOUND, problems[0].code, problems[0].message, problems[0].about)
        port = self._port(ref, reference.port, udp)
        if protocol is Protocol.HTTP1 and port.app_protocol in _HTTP2:
            backend = structs.replace(backend, protocol=Protocol.HTTP2)
        tls = None if as_sent else self._tls(ref, port)
        return structs.replace(backend, tls=tls) if tls else backend

    def _port(self, ref: Ref, number: int, udp: bool) -> ServicePort:
        """An Ingress may name a target port too, and a route may not."""
        service = self.context.lookup.find(Service, ref.namespace, ref.name)
        for port in service.ports if service else ():
            if port.port == number and (port.protocol == "UDP") == udp:
                return port
        if service and service.ports and not service.external_name:
            raise NotUsable(_NOT_FOUND, Code.MISSING_PORT, f"{ref} has no port {number}")
        return ServicePort("", number, None, "TCP")  # an external name, or a local process

    def _tls(self, service: Ref, port: ServicePort) -> BackendTls | None:
        policies = self.context.reader.get(self.policies, service) or {}
        self.met_policies.update(policies)
        if (policy := governing(service, port.name, policies)) is None:
            return BackendTls() if port.app_protocol == "kubernetes.io/wss" else None
        if policy.tls is None:
            raise NotUsable("InvalidBackendTLS", Code.BAD_BACKEND, f"{policy.source.ref} is not valid")
        if self.egress.objection:
            raise NotUsable(
                "InvalidBackendTLS", Code.BAD_BACKEND, "the Gateway's client certificate is not valid"
            )
        return structs.replace(policy.tls, certificate=self.egress.certificate)

    def _from_registry(self, reference: BackendReference, protocol: Protocol, as_sent: bool) -> Backend:
        if (reference.group, reference.kind) != (REGISTRY_GROUP, "Service"):
            raise NotUsable("InvalidKind", Code.BAD_BACKEND, f"{kind_of(reference)} is not a Service")
        backend = services.registry_backend(reference.name, reference.port or None, self.context.lookup)
        if backend is None:
            message = f"no registry has the service {quoted(reference.name, 260)}"
            raise NotUsable(_NOT_FOUND, Code.MISSING_SERVICE, message, discovered_ref(reference.name))
        spoken = backend.protocol if protocol is Protocol.HTTP1 else protocol
        return structs.replace(backend, protocol=spoken, tls=None if as_sent else backend.tls)
