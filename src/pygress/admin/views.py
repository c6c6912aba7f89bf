"""The documents of the JSON API."""

import time

from pygress.admin.certificates import Usage, Validity, members
from pygress.admin.hosts import Hosts
from pygress.admin.plain import plain, tagged
from pygress.admin.state import State
from pygress.diagnostics import Diagnostic, Field, Position, Ref
from pygress.engine.model import Model
from pygress.model.backends import Backend, ServiceAddress
from pygress.model.gateway import HostKey
from pygress.model.policy import Policy
from pygress.model.routes import Route
from pygress.model.tls import Certificate, ServerTls

Document = dict[str, object]

ITEMS_SHOWN = 100


def host_summary(model: Model, hosts: Hosts, key: HostKey) -> Document:
    host, server = model.hosts.values[key], model.server_of(key)
    tls = server.tls if server and server.tls != ServerTls() else None
    certificate = tls.certificate if tls else None
    return {
        "name": host.name,
        **_whereabouts(key),
        "routes": len(host.routes),
        "ingresses": sorted({ref.qualified_name for ref in hosts.owners(key)}),
        "faults": plain(hosts.faults(key)),
        "tls": tls is not None,
        "certificate": certificate.secret.qualified_name if certificate else None,
        "passthrough": plain(next(server.backends(), None) if server else None),
    }


def host_details(state: State, hosts: Hosts, keys: list[HostKey]) -> Document:
    found = {each for key in keys for each in hosts.diagnostics(key)}
    ordered = [each for each in state.diagnostics() if each in found]
    left_out = [ref for key in keys for ref in hosts.left_out(key)][:ITEMS_SHOWN]
    return {
        "diagnostics": [diagnostic(state, each) for each in ordered[:ITEMS_SHOWN]],
        "left_out": [
            {**place(state, ref, ()), "causes": hosts.causes_of_absence(keys, ref)} for ref in left_out
        ],
    }


def route(state: State, hosts: Hosts, host: HostKey, shown: Route) -> Document:
    origin = shown.origin
    return {
        "host": host.name,
        **_whereabouts(host),
        "origin": {**place(state, origin.ref, origin.field), "role": origin.role, "path": origin.path},
        "matches": plain(shown.matches),
        "action": tagged(shown.action),
        "shut": hosts.shut_reason(host, shown),
        "policies": [_policy(policy) for policy in shown.policies],
        "backends": [_backend(hosts, backend) for backend in dict.fromkeys(shown.backends())],
    }


def _whereabouts(key: HostKey) -> Document:
    """One name may be served by several gateways, and on several ports of each."""
    return {"gateway": key.gateway, "table": key.table}


def _policy(policy: Policy) -> Document:
    return {"description": policy.describe(), "is_guard": policy.is_guard, **tagged(policy)}


def _backend(hosts: Hosts, backend: Backend) -> Document:
    address = backend.address
    endpoints = hosts.endpoints(address)
    return {
        "name": str(address),
        "service": address.name if isinstance(address, ServiceAddress) else str(address).rpartition(":")[0],
        "endpoint_count": len(endpoints),
        "endpoints": [f"{endpoint.address}:{endpoint.port}" for endpoint in endpoints[:ITEMS_SHOWN]],
        "fault": plain(hosts.backend_fault(address)),
    }


def place(state: State, ref: Ref | None, field: Field, known: Position | None = None) -> Document:
    position = known or (state.locate(ref, field) if ref else None)
    return {
        "object": str(ref) if ref else None,
        "field": ".".join(map(str, field)),
        "file": position.file if position else None,
        "line": position.line if position else None,
    }


def diagnostic(state: State, shown: Diagnostic) -> Document:
    return {
        "severity": shown.severity.value,
        "code": shown.code.value,
        **place(state, shown.ref, shown.field, shown.position),
        "message": shown.message,
        "effect": shown.effect.text,
    }


def certificate(state: State, usage: Usage, validity: Validity) -> Document:
    material = next(iter(state.certificates.users(usage).values()))
    return {
        "secret": usage.secret.qualified_name,
        "use": usage.use.value,
        "names": material.names if isinstance(material, Certificate) else (),
        **_validity(validity),
        "hosts": state.certificates.hosts(usage),
        "members": [_validity(member) for member in members(material)[:ITEMS_SHOWN]],
    }


def _validity(shown: Validity) -> Document:
    standing = shown.standing(time.time()).value
    return {"subject": shown.subject, "starts": shown.starts, "expires": shown.expires, "standing": standing}
