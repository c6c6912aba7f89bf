"""The first stages: which classes and Gateways are ours, and which proxies serve each Gateway."""

from msgspec import Struct

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.frontends.gateway_api.certificates import certificate_at
from pygress.frontends.gateway_api.context import ApiContext, NotUsable, Objection, condition
from pygress.frontends.gateway_api.features import FEATURES
from pygress.frontends.gateway_api.parameters import INVALID_PARAMETERS, parameters_at, proxy_parameters
from pygress.frontends.resolve.options import OtherGateways
from pygress.model.gateway import INGRESS_GATEWAY
from pygress.model.infrastructure import Infrastructure
from pygress.model.status import ACCEPTED, GatewayClassStatus
from pygress.model.tls import Certificate
from pygress.objects.gateway_api.gateways import GatewayClass, GatewayResource

IMPLICIT_CLASS = "pygress"  # files need no GatewayClass for it


class ParsedClass(Struct, frozen=True):
    status: GatewayClassStatus | None  # None for another controller's
    parameters: dict[str, str] | None = {}  # None if they are invalid
    diagnostics: tuple[Diagnostic, ...] = ()


class Egress(Struct, frozen=True):
    """How a Gateway's proxies identify themselves to backends."""

    certificate: Certificate | None = None
    objection: Objection | None = None


class ParsedGateway(Struct, frozen=True):
    source: GatewayResource
    proxies: str  # the id of the model's gateway; empty if it is not ours
    refusal: Objection | None = None
    egress: Egress = Egress()
    infrastructure: Infrastructure | None = None
    diagnostics: tuple[Diagnostic, ...] = ()


def parse_class(source: GatewayClass, context: ApiContext) -> ParsedClass:
    if source.spec.controller_name != context.lookup.options.gateway_controller:
        return ParsedClass(None)
    parameters = refusal = None
    try:
        parameters = parameters_at(source.spec.parameters_ref, context)
    except NotUsable as error:
        refusal = context.object_to(error, ("spec", "parametersRef"), Effect.NOT_PROVISIONED)
    status = GatewayClassStatus(source.generation, (condition(ACCEPTED, refusal),), FEATURES)
    return ParsedClass(status, parameters, context.reported())


def parse_gateway(
    source: GatewayResource, of_class: ParsedClass | None, context: ApiContext
) -> ParsedGateway:
    options, class_name = context.lookup.options, source.spec.gateway_class_name
    attaches_all = options.other_gateways is OtherGateways.ATTACHED
    is_attached = attaches_all or source.ref in options.gateways
    is_ours = of_class.status is not None if of_class else attaches_all and class_name == IMPLICIT_CLASS
    if not is_ours:
        if is_attached:
            message = f"no GatewayClass {quoted(class_name)} names {options.gateway_controller}"
            context.report(Code.OTHER_CLASS, ("spec", "gatewayClassName"), message, Effect.IGNORED)
        return ParsedGateway(source, "", diagnostics=context.reported())
    if is_attached:
        return _attached(source, context)
    if of_class is None or options.other_gateways is OtherGateways.IGNORED:
        return ParsedGateway(source, "")
    return _provisioned(source, of_class, context)


def _attached(source: GatewayResource, context: ApiContext) -> ParsedGateway:
    asked = source.spec.infrastructure
    unmet = {
        "addresses": any(address.value for address in source.spec.addresses),
        "infrastructure": asked.labels or asked.annotations or asked.parameters_ref,
    }
    for name in filter(unmet.get, unmet):
        message = f"spec.{name} is for proxies of its own, and this Gateway uses those for Ingresses"
        context.report(Code.UNSUPPORTED_SETTING, ("spec", name), message, Effect.IGNORED)
    egress = _egress(source, context)
    return ParsedGateway(source, INGRESS_GATEWAY, egress=egress, diagnostics=context.reported())


def _provisioned(source: GatewayResource, of_class: ParsedClass, context: ApiContext) -> ParsedGateway:
    spec, asked = source.spec, source.spec.infrastructure
    refusal, parameters = _address_refusal(source, context), {}
    try:
        if of_class.parameters is None:
            owner = Ref("GatewayClass", "", spec.gateway_class_name)
            raise NotUsable(INVALID_PARAMETERS, Code.BAD_VALUE, f"{owner} has invalid parameters")
        parameters = of_class.parameters | parameters_at(asked.parameters_ref, context)
    except NotUsable as error:
        refusal = context.object_to(
            error, ("spec", "infrastructure", "parametersRef"), Effect.NOT_PROVISIONED
        )
    addresses = tuple(each.value for each in spec.addresses if each.value and each.type == "IPAddress")
    infrastructure = Infrastructure(
        *(source.ref, source.uid, spec.gateway_class_name, asked.labels, asked.annotations, addresses),
        proxy_parameters(parameters),
        accepted=refusal is None,
    )
    egress = _egress(source, context)
    return ParsedGateway(
        source, source.ref.qualified_name, refusal, egress, infrastructure, context.reported()
    )


def _address_refusal(source: GatewayResource, context: ApiContext) -> Objection | None:
    for index, address in enumerate(source.spec.addresses):
        if address.type != "IPAddress":
            message = f"an address of the type {quoted(address.type)} cannot be asked for, only an IPAddress"
            error = NotUsable("UnsupportedAddress", Code.BAD_VALUE, message)
            return context.object_to(error, ("spec", "addresses", index), Effect.NOT_PROVISIONED)
    return None


def _egress(source: GatewayResource, context: ApiContext) -> Egress:
    if (reference := source.spec.tls.backend.client_certificate_ref) is None:
        return Egress()
    try:
        return Egress(certificate_at(reference, "InvalidClientCertificateRef", context))
    except NotUsable as error:
        at = ("spec", "tls", "backend", "clientCertificateRef")
        return Egress(objection=context.object_to(error, at, Effect.TLS_BACKENDS_FAIL))
