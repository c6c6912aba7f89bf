"""The documents of the JSON API."""

from collections.abc import Iterator

from pygress.admin.plain import plain, tagged
from pygress.admin.state import State
from pygress.diagnostics import Diagnostic, Field, Position, Ref
from pygress.engine.model import Model
from pygress.model.backends import Backend, FixedAddress
from pygress.model.gateway import HostKey, ServerKey
from pygress.model.routes import ANY_HOST, Host, Route
from pygress.model.tls import Certificate, ServerTls

Document = dict[str, object]

ENDPOINTS_SHOWN = 100


def owners(host: Host) -> list[str]:
    return sorted({route.origin.ref.qualified_name for route in host.routes if route.origin.ref})


def host_summary(model: Model, key: HostKey) -> Document:
    host, server = model.hosts.values[key], model.server_of(key)
    tls = server.tls if server and server.tls != ServerTls() else None
    certificate = tls.certificate if tls else None
    return {
        "name": host.name,
        **_whereabouts(key),
        "routes": len(host.routes),
        "ingresses": owners(host),
        "tls": tls is not None,
        "certificate": certificate.secret.qualified_name if certificate else None,
        "passthrough": plain(next(server.backends(), None) if server else None),
    }


def route(state: State, host: HostKey, shown: Route) -> Document:
    origin = shown.origin
    return {
        "host": host.name,
        **_whereabouts(host),
        "origin": {**place(state, origin.ref, origin.field), "role": origin.role},
        "matches": plain(shown.matches),
        "action": tagged(shown.action),
        "policies": [tagged(policy) for policy in shown.policies],
        "backends": [_backend(state, backend) for backend in dict.fromkeys(shown.backends())],
    }


def _whereabouts(key: HostKey) -> Document:
    """One name may be served by several gateways, and on several ports of each."""
    return {"gateway": key.gateway, "table": key.table}


def _backend(state: State, backend: Backend) -> Document:
    address = backend.address
    if isinstance(address, FixedAddress):
        endpoints = address.endpoints
    else:
        endpoints = state.model.endpoints.values.get(address, ())
    shown = [f"{endpoint.address}:{endpoint.port}" for endpoint in endpoints[:ENDPOINTS_SHOWN]]
    return {"name": str(address), "endpoint_count": len(endpoints), "endpoints": shown}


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


def certificates(state: State) -> Iterator[tuple[Certificate, list[str]]]:
    """Each certificate in use, with the hosts that serve it."""
    for users in state.model.certificates.values.values():
        hosts = {user.hostname if isinstance(user, ServerKey) else ANY_HOST for user in users}
        yield next(iter(users.values())), sorted(hosts)


def certificate(shown: Certificate, hosts: list[str]) -> Document:
    return {
        "secret": shown.secret.qualified_name,
        "names": shown.names,
        "expires": shown.expires,
        "hosts": hosts,
    }
