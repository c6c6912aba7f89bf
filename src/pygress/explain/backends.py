"""Whether a backend has anywhere to send a request."""

from pygress.diagnostics import Code, Ref
from pygress.engine.model import Model
from pygress.explain.explanation import Unknown
from pygress.explain.knowledge import Knowledge
from pygress.model.backends import Address, FixedAddress, RegistryAddress, ServiceAddress, is_ip
from pygress.model.routes import Origin

_WRITTEN_IN_BRIDGE = (".static", ".dns")


def backend_problem(model: Model, address: Address, origin: Origin, knowledge: Knowledge) -> str:
    """Empty if it has endpoints, or may have."""
    if isinstance(address, FixedAddress) or model.endpoints.values.get(address):
        return ""
    if isinstance(address, RegistryAddress):
        return (
            "" if _is_unasked(address, knowledge) else f"no registry has a healthy instance of {address.host}"
        )
    return _service_problem(address, origin, knowledge)


def backend_unknown(address: Address, knowledge: Knowledge) -> Unknown | None:
    if isinstance(address, RegistryAddress) and _is_unasked(address, knowledge):
        return Unknown(f"whether a registry has a healthy instance of {address.host}", (503,))
    endpoints = address.endpoints if isinstance(address, FixedAddress) else ()
    if endpoints and not any(is_ip(endpoint.address) for endpoint in endpoints):
        return Unknown(f"whether {endpoints[0].address} resolves to an address that may be used", (503,))
    return None


def _is_unasked(address: RegistryAddress, knowledge: Knowledge) -> bool:
    return knowledge.offline and not address.host.endswith(_WRITTEN_IN_BRIDGE)


def _service_problem(address: ServiceAddress, origin: Origin, knowledge: Knowledge) -> str:
    service = Ref("Service", address.namespace, address.name)
    for diagnostic in knowledge.about(origin.ref):
        if diagnostic.about == service:
            return f"{service} {'is not in the input' if knowledge.offline else 'does not exist'}"
        is_here = diagnostic.field[: len(origin.field)] == origin.field or diagnostic.field[:1] == (
            "metadata",
        )
        if is_here and diagnostic.code in (Code.MISSING_PORT, Code.BAD_BACKEND):
            return diagnostic.message
    return f"{service} has no ready endpoint for port {address.port}"
