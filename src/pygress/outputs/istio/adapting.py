"""Takes out of a host what Istio cannot do, and says so. A route that loses a guard is shut."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.model.backends import Backend, FixedAddress, is_ip
from pygress.model.guards import Authentication, BodyLimit, ClientCheck, Passwords
from pygress.model.matching import PLAIN_HTTP
from pygress.model.plugins import Scope
from pygress.model.policies import Telemetry
from pygress.model.routes import ANY_HOST, Forward, Redirect, Respond, Route, Shut
from pygress.model.rpc import DubboCall
from pygress.model.tls import TlsParameters
from pygress.outputs.istio import names, plugins, servers, upstreams
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.served import IstioGateway, ServedHost
from pygress.outputs.istio.support import Support, answer_for, is_essential
from pygress.outputs.istio.target import Target
from pygress.outputs.istio.wrapping import MAX_MEASURED_BYTES

_ANNOTATIONS = ("metadata", "annotations")


class Surroundings(NamedTuple):
    """What else decides how a host is rendered."""

    gateway: IstioGateway
    wildcards: tuple[str, ...] = ()  # those over the host that take TLS connections, the nearest first
    unmet_plugins: tuple[tuple[Ref, Scope], ...] = ()


Finding = tuple[Code, str, Effect]


def adapt(
    host: ServedHost, around: Surroundings, target: Target
) -> tuple[ServedHost | None, tuple[Diagnostic, ...]]:
    owner = _owner(host)
    if not (host.name == ANY_HOST or is_ip(host.name) or names.is_dns_name(host.name.removeprefix("*."))):
        message = f"Istio does not take {quoted(host.name)} for a host name"
        return None, (
            Diagnostic(Code.ISTIO_UNSUPPORTED, owner, ("spec", "rules"), message, Effect.NOT_SERVED),
        )
    diagnostics = []
    if host.relay and host.relay.access:
        message = f"Istio cannot check addresses on the passed-through connections of {host.name}"
        diagnostics.append(
            Diagnostic(Code.ISTIO_UNSUPPORTED, owner, _ANNOTATIONS, message, Effect.NOT_SERVED)
        )
        host = structs.replace(host, relay=None)
    if problem := _certificate_problem(host, around, target):
        diagnostics.append(Diagnostic(Code.ISTIO_SECRET, owner, ("spec", "tls"), *problem))
    routes = []
    for route in host.routes:
        findings = [*_findings(route, target), *_plugin_findings(route, host, around)]
        diagnostics += (
            Diagnostic(code, route.origin.ref, _ANNOTATIONS, text, effect) for code, text, effect in findings
        )
        routes.append(_adapted(route, host, findings))
    return structs.replace(host, routes=tuple(routes)), tuple(dict.fromkeys(diagnostics))


def _owner(host: ServedHost) -> Ref | None:
    """A wildcard's first routes are borrowed, so look from the end."""
    refs = (route.origin.ref for route in reversed(host.routes))
    return next((ref for ref in refs if ref and ref.kind == "Ingress"), None)


def _adapted(route: Route, host: ServedHost, findings: list[Finding]) -> Route:
    for _code, message, effect in findings:
        if effect is Effect.ROUTE_DENIED:
            return Route(route.origin, route.matches, Shut(message))
    check = route.policy(ClientCheck)
    if check and check.authority != (host.tls and host.tls.client_authority):
        return Route(route.origin, route.matches, Respond(421))  # borrowed from a host with another authority
    if telemetry := route.policy(Telemetry):
        route = route.with_policy(structs.replace(telemetry, access_log=True, tracing=None))
    kept = tuple(p for p in route.policies if answer_for(p).level is not Support.UNSUPPORTED)
    return structs.replace(route, policies=kept)


def _findings(route: Route, target: Target) -> Iterator[Finding]:
    for part in (route.action, *route.policies):
        answer = answer_for(part)
        if answer.level is Support.UNSUPPORTED:
            message = f"{type(part).__name__} is not supported under Istio. {answer.note}".removesuffix(".")
            yield (
                Code.ISTIO_UNSUPPORTED,
                message,
                Effect.ROUTE_DENIED if is_essential(part) else Effect.IGNORED,
            )
    if isinstance(route.action, Forward) and route.action.answer():
        message = "Istio cannot answer a share of a route's requests itself"
        yield Code.ISTIO_UNSUPPORTED, message, Effect.ROUTE_DENIED
    auth, limit, check = route.policy(Authentication), route.policy(BodyLimit), route.policy(ClientCheck)
    if auth and auth.caller_checks():
        message = "API keys, tokens and logins are not supported under Istio"
        yield Code.ISTIO_UNSUPPORTED, message, Effect.ROUTE_DENIED
    if ((auth and auth.check(Passwords)) or route.policy(DubboCall)) and not target.companion_socket:
        message = "passwords and Dubbo need `pygress companion` beside Istio, and --istio-companion-socket"
        yield Code.ISTIO_UNSUPPORTED, message, Effect.ROUTE_DENIED
    if limit and limit.max_bytes > MAX_MEASURED_BYTES and isinstance(route.action, Forward):
        message = "under Istio, a body limit above 32 MiB holds only for requests that declare their length"
        yield Code.ISTIO_DIFFERS, message, Effect.SERVED
    if (telemetry := route.policy(Telemetry)) and (telemetry.tracing is not None or not telemetry.access_log):
        message = "under Istio, a Telemetry resource decides which requests are logged and traced"
        yield Code.ISTIO_UNSUPPORTED, message, Effect.IGNORED
    if check and not check.verified:
        yield (
            Code.ISTIO_DIFFERS,
            "under Istio, an invalid client certificate fails the handshake",
            Effect.DIFFERS,
        )
    for backend in route.backends():
        yield from _backend_findings(backend, target)


def _plugin_findings(route: Route, host: ServedHost, around: Surroundings) -> Iterator[Finding]:
    for ref, scope in around.unmet_plugins:
        if (route.origin.ref or isinstance(route.action, Forward)) and plugins.covers(
            scope, host.name, route
        ):
            yield (
                Code.ISTIO_UNSUPPORTED,
                f"{ref} must see its requests, and cannot under Istio",
                Effect.ROUTE_DENIED,
            )


def _backend_findings(backend: Backend, target: Target) -> Iterator[Finding]:
    if (secret := upstreams.credential(backend.tls)) and not secret.is_reachable(target):
        yield Code.ISTIO_SECRET, _out_of_reach(secret, target), Effect.ROUTE_DENIED
    if backend.health_check or backend.ejection:
        message = "health checks and ejection are not supported under Istio"
        yield Code.ISTIO_UNSUPPORTED, message, Effect.IGNORED
    if isinstance(backend.address, FixedAddress) and backend.address.avoids_loopback:
        message = (
            f"under Istio, nothing stops {backend.address.label} from resolving to the gateway's loopback"
        )
        yield Code.ISTIO_DIFFERS, message, Effect.DIFFERS
    if backend.tls and backend.tls.parameters != TlsParameters():
        message = "under Istio, the mesh's tlsDefaults choose the ciphers and TLS versions for backends"
        yield Code.ISTIO_DIFFERS, message, Effect.NOT_ENFORCED


def _certificate_problem(host: ServedHost, around: Surroundings, target: Target) -> tuple[str, Effect] | None:
    secret, wildcards = servers.credential(host, around.gateway.settings), around.wildcards
    if secret and not secret.is_reachable(target):
        problem = _out_of_reach(secret, target)
    elif host.tls and not (secret or host.relay):
        problem = "it has no certificate, and Istio has no self-signed one; set --default-ssl-certificate"
    elif not (secret or host.relay or wildcards) and any(map(_redirects_to_https, host.routes)):
        problem = "redirects to HTTPS, but has no certificate under Istio; a proxy in front must end TLS"
        return f"{host.name} {problem}", Effect.SERVED
    else:
        return None
    if wildcards and not (host.tls and host.tls.client_authority):
        return f"{host.name} gets the certificate of {wildcards[0]}: {problem}", Effect.SERVED
    return f"{host.name} has no HTTPS under Istio: {problem}", Effect.NOT_SERVED


def _redirects_to_https(route: Route) -> bool:
    return isinstance(route.action, Redirect) and PLAIN_HTTP in route.matches[0].conditions


def _out_of_reach(secret: Credential, target: Target) -> str:
    sources = " and ".join(ref.qualified_name for ref in secret.sources)
    rule = f"istiod reads just one Secret, and only in namespace {target.namespace}"
    return f"{rule}; pass --istio-copy-secrets to copy {sources} there"
