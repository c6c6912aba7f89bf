"""The listeners of one Gateway or ListenerSet, before those of any other are considered."""

from collections.abc import Callable
from typing import NamedTuple

from msgspec import Struct, structs

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref, quoted
from pygress.frontends.gateway_api.certificates import NO_AUTHORITY, certificate_at, trusted
from pygress.frontends.gateway_api.context import ApiContext, NotUsable, Objection
from pygress.frontends.gateway_api.gateways import Egress, ParsedGateway
from pygress.frontends.gateway_api.ports import PROTOCOLS, is_shared, proxy_listener
from pygress.model.acme import OPT_IN
from pygress.model.gateway import Listener, ListenerKey
from pygress.model.routes import ANY_HOST
from pygress.model.tls import Certificate, ServerTls
from pygress.objects.gateway_api import GROUP
from pygress.objects.gateway_api.gateways import FrontendTls, GatewayResource, ListenerSet, ListenerSpec

PROTOCOL_CONFLICT, HOSTNAME_CONFLICT = "ProtocolConflict", "HostnameConflict"

_REQUEST_KINDS = ("HTTPRoute", "GRPCRoute")
_KINDS = {
    "HTTP": _REQUEST_KINDS,
    "HTTPS": _REQUEST_KINDS,
    "TLS": ("TLSRoute",),
    "TCP": ("TCPRoute",),
    "UDP": ("UDPRoute",),
}


class SlotKey(NamedTuple):
    """What listeners compete for."""

    port: ListenerKey
    hostname: str


class DeclaredListener(Struct, frozen=True):
    spec: ListenerSpec
    kinds: tuple[str, ...]
    port: Listener | None = None  # of the proxies
    slot: SlotKey | None = None
    tls: ServerTls | None = None
    refusal: Objection | None = None  # why it is not accepted
    unresolved: Objection | None = None
    conflict: Objection | None = None  # with another of the same Gateway, which neither wins
    closed: Objection | None = None  # why it keeps its slot, but takes no connection


class Declaration(Struct, frozen=True):
    """A Gateway or a ListenerSet."""

    ref: Ref
    generation: int
    precedence: tuple[object, ...]  # the least wins
    gateway: Ref
    proxies: str
    egress: Egress
    listeners: tuple[DeclaredListener, ...]
    refusal: Objection | None
    diagnostics: tuple[Diagnostic, ...]


def declare(
    owner: GatewayResource | ListenerSet,
    gateway: ParsedGateway,
    is_declared: Callable[[int], bool],
    context: ApiContext,
) -> Declaration:
    parent, refusal = gateway.source, None
    listeners: list[DeclaredListener] = []
    if isinstance(owner, ListenerSet) and not context.is_among(
        parent.spec.allowed_listeners.namespaces, parent.ref
    ):
        message = f"{parent.ref} does not allow ListenerSets from the namespace {owner.ref.namespace}"
        error = NotUsable("NotAllowed", Code.NOT_ATTACHED, message)
        refusal = context.object_to(error, ("spec", "parentRef"), Effect.NOT_SERVED)
    else:
        listeners = [
            _declared(spec, ("spec", "listeners", index), gateway, is_declared, context)
            for index, spec in enumerate(owner.spec.listeners)
        ]
    if isinstance(owner, GatewayResource):
        listeners = [structs.replace(each, conflict=_conflict(each, listeners)) for each in listeners]
    precedence = (isinstance(owner, ListenerSet), *owner.seniority)
    return Declaration(
        *(owner.ref, owner.generation, precedence, parent.ref, gateway.proxies, gateway.egress),
        *(tuple(listeners), refusal, context.reported()),
    )


def _declared(
    spec: ListenerSpec,
    at: Field,
    gateway: ParsedGateway,
    is_declared: Callable[[int], bool],
    context: ApiContext,
) -> DeclaredListener:
    if spec.protocol not in PROTOCOLS:
        message = f"the protocol {quoted(spec.protocol)} is not one of {', '.join(PROTOCOLS)}"
        error = NotUsable("UnsupportedProtocol", Code.BAD_LISTENER, message)
        return DeclaredListener(
            spec, (), refusal=context.object_to(error, (*at, "protocol"), Effect.NOT_SERVED)
        )
    kinds, unresolved = _kinds(spec, at, context)
    try:
        port = proxy_listener(
            gateway.proxies, spec.port, PROTOCOLS[spec.protocol], is_declared, context.lookup
        )
    except NotUsable as error:
        refusal = context.object_to(error, (*at, "port"), Effect.NOT_SERVED)
        return DeclaredListener(spec, kinds, refusal=refusal, unresolved=unresolved)
    if is_shared(port) and port.public_port != spec.port:
        message = f"the listener {spec.name} is served on port {port.public_port}, like Ingresses"
        context.report(Code.DIFFERS, (*at, "port"), message, Effect.NONE)
    slot = SlotKey(port.key(gateway.proxies), spec.hostname or ANY_HOST)
    listener = DeclaredListener(spec, kinds, port, slot, unresolved=unresolved)
    if spec.protocol == "HTTPS":
        return _checking_clients(_terminating(listener, at, context), gateway, context)
    return _terminating(listener, at, context) if spec.tls and spec.tls.mode == "Terminate" else listener


def _kinds(spec: ListenerSpec, at: Field, context: ApiContext) -> tuple[tuple[str, ...], Objection | None]:
    possible, asked = _KINDS[spec.protocol], spec.allowed_routes.kinds
    usable = [each.kind for each in asked if each.group == GROUP and each.kind in possible]
    if len(usable) == len(asked):
        return tuple(dict.fromkeys(usable)) or possible, None
    message = f"a listener for {spec.protocol} takes only {' and '.join(possible)}"
    error = NotUsable("InvalidRouteKinds", Code.BAD_LISTENER, message)
    return tuple(dict.fromkeys(usable)), context.object_to(
        error, (*at, "allowedRoutes", "kinds"), Effect.IGNORED
    )


def _terminating(listener: DeclaredListener, at: Field, context: ApiContext) -> DeclaredListener:
    tls, reason = listener.spec.tls, "InvalidCertificateRef"
    certificates: dict[Ref, Certificate] = {}
    errors: list[tuple[NotUsable, Field]] = []
    for index, reference in enumerate(tls.certificate_refs if tls else ()):
        try:
            certificate = certificate_at(reference, reason, context)
            certificates[certificate.secret] = certificate
        except NotUsable as error:
            errors.append((error, (*at, "tls", "certificateRefs", index)))
    if not (certificates or errors):
        errors.append((NotUsable(reason, Code.BAD_LISTENER, "the listener has no tls.certificateRefs"), at))
    if tls and tls.options.keys() - {OPT_IN}:
        context.report(
            Code.UNSUPPORTED_SETTING,
            (*at, "tls", "options"),
            f"the only TLS option is {OPT_IN}",
            Effect.IGNORED,
        )
    effect = Effect.IGNORED if certificates else Effect.NOT_SERVED
    objections = [context.object_to(error, field, effect) for error, field in errors]
    listener = structs.replace(listener, unresolved=next(iter(objections), listener.unresolved))
    if not certificates:
        return structs.replace(listener, closed=objections[0])
    first, *others = certificates.values()
    return structs.replace(listener, tls=ServerTls(first, other_certificates=tuple(others)))


def _checking_clients(
    listener: DeclaredListener, gateway: ParsedGateway, context: ApiContext
) -> DeclaredListener:
    frontend, port = gateway.source.spec.tls.frontend, listener.spec.port
    if (validation := frontend.validation_on(port)) is None:
        return listener
    as_gateway = ApiContext(
        gateway.source.ref, context.lookup, context.reader, context.grants, context.diagnostics
    )
    at = _validation_field(frontend, port)
    authority, objection = trusted(validation.ca_certificate_refs, at, "InvalidCACertificateKind", as_gateway)
    listener = structs.replace(listener, unresolved=objection or listener.unresolved)
    if objection and authority is None:
        refusal = Objection(NO_AUTHORITY, objection.message)
        return structs.replace(listener, tls=None, refusal=refusal, closed=refusal)
    tls = structs.replace(
        listener.tls or ServerTls(),
        client_authority=authority,
        demands_certificate=validation.mode == "AllowValidOnly",
    )
    return structs.replace(listener, tls=tls)


def _validation_field(frontend: FrontendTls, port: int) -> Field:
    ports = [each.port for each in frontend.per_port]
    entry: Field = ("perPort", ports.index(port), "tls") if port in ports else ("default",)
    return ("spec", "tls", "frontend", *entry, "validation")


def _conflict(listener: DeclaredListener, all_own: list[DeclaredListener]) -> Objection | None:
    for other in all_own:
        if other is not listener and listener.slot and other.slot and other.slot.port == listener.slot.port:
            message = f"the listener {other.spec.name} has the same port"
            if other.port != listener.port:
                return Objection(PROTOCOL_CONFLICT, f"{message} with the protocol {other.spec.protocol}")
            if other.slot == listener.slot:
                return Objection(HOSTNAME_CONFLICT, f"{message} and hostname")
    return None
