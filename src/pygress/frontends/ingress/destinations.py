"""From an Ingress's backend to weighted destinations."""

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, quoted
from pygress.frontends.annotations.families.destination import Destinations, WeightedService
from pygress.frontends.annotations.families.upstream import Upstream
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import Entry
from pygress.frontends.resolve import services
from pygress.frontends.resolve.protocols import declared_protocol
from pygress.frontends.resolve.services import ServiceName
from pygress.frontends.resolve.urls import service_named_by
from pygress.model.backends import Backend, Balancer, RegistryAddress
from pygress.model.routes import Destination
from pygress.model.tls import BackendTls
from pygress.objects.higress import discovered_ref
from pygress.objects.ingress import BrokenBackend, ResourceBackend, ServiceBackend


class NoBackend(Exception):
    """The path has no backend that could ever exist. The cause has been reported."""


def destinations_of(
    entry: Entry, upstream: Upstream, balancer: Balancer, context: HostContext
) -> tuple[Destination, ...]:
    ingress, backend = entry.ingress, entry.backend
    field = entry.field if entry.field[-1] == "defaultBackend" else (*entry.field, "backend")
    if isinstance(backend, ServiceBackend):
        name = ServiceName(ingress.ref.namespace, backend.name, backend.port, ingress.ref, field)
        address = services.resolve(
            name, context.lookup, context.diagnostics, Effect.NO_BACKEND, upstream.uses_cluster_ip
        )
        protocol = declared_protocol(name, ingress.dialect, context.lookup)
        return (Destination(_connected(Backend(address, protocol), upstream, balancer)),)
    if isinstance(backend, ResourceBackend) and (listed := ingress.behaviour.destinations):
        return tuple(
            Destination(
                _connected(_target(target, listed, entry, context), upstream, balancer), target.weight
            )
            for target in listed.targets
        )
    raise _reported(entry, field, context)


def with_fallback(
    own: tuple[Destination, ...], entry: Entry, context: HostContext
) -> tuple[Destination, ...]:
    """Destinations without endpoints give way to the others, and then to the `default-backend` Service."""
    name = entry.ingress.behaviour.fallback.service
    if name is None and len(own) == 1:
        return own
    if usable := available(own, context):
        return usable
    return (Destination(service_backend(name, context)),) if name else own


def available(destinations: tuple[Destination, ...], context: HostContext) -> tuple[Destination, ...]:
    return tuple(
        each
        for each in destinations
        if not each.backend or services.is_available(each.backend.address, context.lookup)
    )


def service_backend(name: ServiceName, context: HostContext) -> Backend:
    return Backend(services.resolve(name, context.lookup, context.diagnostics, Effect.NO_BACKEND))


def gateway_default_backend(context: HostContext) -> Backend | None:
    ref = context.lookup.options.default_backend
    return service_backend(ServiceName(ref.namespace, ref.name, None, ref, ()), context) if ref else None


def _connected(backend: Backend, upstream: Upstream, balancer: Balancer) -> Backend:
    tls = upstream.tls or backend.tls
    if upstream.tls and backend.tls and not upstream.tls.sni:
        tls = structs.replace(upstream.tls, sni=backend.tls.sni)
    protocol = upstream.protocol or backend.protocol
    return Backend(
        *(backend.address, protocol, tls, balancer, upstream.connect_timeout, None, upstream.max_requests),
        health_check=upstream.health_check,
        ejection=upstream.ejection,
    )


def _target(target: WeightedService, listed: Destinations, entry: Entry, context: HostContext) -> Backend:
    ref = entry.ingress.ref
    if service := service_named_by(target.host):
        name = ServiceName(*service, target.port, ref, listed.field)
        protocol = declared_protocol(name, entry.ingress.dialect, context.lookup)
        backend = structs.replace(service_backend(name, context), protocol=protocol)
    elif known := services.registry_backend(target.host, target.port, context.lookup):
        backend = known
    else:
        message = f"no registry has the service {quoted(target.host, 200)}"
        about = discovered_ref(target.host)
        context.diagnostics.append(
            Diagnostic(Code.MISSING_SERVICE, ref, listed.field, message, Effect.NO_BACKEND, about=about)
        )
        backend = Backend(RegistryAddress(target.host, target.port or 80))
    if target.scheme:
        return structs.replace(
            backend, tls=(backend.tls or BackendTls()) if target.scheme == "https" else None
        )
    return backend


def _reported(entry: Entry, field: Field, context: HostContext) -> NoBackend:
    backend = entry.backend
    problem = (
        backend.problem
        if isinstance(backend, BrokenBackend)
        else "a resource backend needs higress.io/destination"
    )
    context.diagnostics.append(
        Diagnostic(Code.BAD_BACKEND, entry.ingress.ref, field, problem, Effect.PATH_DENIED)
    )
    return NoBackend(problem)
