"""The guards and limits of one path."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from msgspec import structs

from pygress.diagnostics import Code, Diagnostic, Effect, Ref
from pygress.frontends.annotations.behaviour import Behaviour
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.annotations.families.access import effective
from pygress.frontends.annotations.families.external_auth import AuthCall
from pygress.frontends.resolve import variables
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.loopback import LoopbackRefused
from pygress.frontends.resolve.urls import Url, backend_at
from pygress.model.guards import Authentication, AuthService, IpAccess
from pygress.model.matching import EVERYTHING
from pygress.model.policy import Policy
from pygress.model.quotas import Quotas
from pygress.model.routes import Origin, Respond, Route
from pygress.model.text import describe


class Unguardable(Exception):
    """A guard cannot be honoured on this host. The cause has been reported."""


class GuardedPath(NamedTuple):
    owner: Ref
    written: str
    literal: str  # compared with the paths that are spared authentication


class GuardContext(NamedTuple):
    host: str
    defaults: Defaults
    lookup: Lookup
    diagnostics: list[Diagnostic]


def shut_reason(diagnostics: Iterable[Diagnostic]) -> str:
    denials = (Effect.ROUTE_DENIED, Effect.HOST_DENIED)
    return next((f"{each.code}: {each.message}" for each in diagnostics if each.effect in denials), "")


def blocked_clients(defaults: Defaults, config_map: Ref | None) -> Iterator[Route]:
    """It goes before all other routes of a host."""
    if blocked := defaults.blocked_requests:
        origin = Origin(config_map, role="blocked clients", guard="blocked-client")
        yield Route(origin, tuple(EVERYTHING.narrowed(condition) for condition in blocked), Respond(403))


def guards_of(behaviour: Behaviour, path: GuardedPath, context: GuardContext) -> Iterator[Policy]:
    defaults = context.defaults
    access, call = behaviour.access, behaviour.external_auth.call
    callers = behaviour.named.checks
    if (call or behaviour.passwords or callers) and not path.literal.startswith(defaults.paths_without_auth):
        any_suffices = behaviour.external_auth.any_suffices
        service = _service(call, context) if call else None
        # As in nginx, a deny list alone admits nobody: then only the password or the service can.
        addresses = access if any_suffices and access and access.allow else None
        checks = (addresses, *callers, behaviour.passwords, service)
        yield Authentication(tuple(check for check in checks if check), any_suffices)
        access = None if any_suffices else access
    elif callers:  # everyone is admitted, but no client names itself to the backend
        yield Authentication((IpAccess(), *callers), any_suffices=True)
    if access := address_guard(access, defaults):
        yield access
    if behaviour.named.quotas:
        yield Quotas(behaviour.named.quotas)
    bucket = path.owner.qualified_name
    if per_client := behaviour.limits.per_client:
        yield structs.replace(per_client, bucket=bucket, status=defaults.limit_status)
    if shared := behaviour.limits.shared:
        yield structs.replace(shared, bucket=f"{bucket} {path.written}")


def address_guard(own: IpAccess | None, defaults: Defaults) -> IpAccess | None:
    own = effective(own)
    if not (blocked := defaults.blocked_ranges):
        return own
    return IpAccess(own.allow, own.deny + blocked) if own else IpAccess(None, blocked)


def _service(call: AuthCall, context: GuardContext) -> AuthService:
    from_request = (variables.HOST, variables.AUTHORITY)
    authority = variables.joined(
        tuple(context.host if part in from_request else part for part in call.url.authority)
    )
    try:
        backend = backend_at(Url(call.url.secure, authority, ()), context.lookup, call.written.ref)
    except ValueError as error:
        at = call.written
        message = f"{at.name} uses $host, so on {context.host} a client could choose the auth service"
        if isinstance(error, LoopbackRefused):
            message = f"{at.name} {error}"
        context.diagnostics.append(at.finding(Code.BAD_VALUE, message, Effect.PATH_DENIED))
        raise Unguardable(message) from None
    idle = float(call.idle_timeout) if call.idle_timeout else None
    return AuthService(
        structs.replace(backend, idle_timeout=idle, max_requests_per_connection=call.max_requests),
        authority if call.names_port else (re.sub(r":[0-9]+$", "", describe(authority)),),
        call.url.path,
        call.method,
        call.headers,
        call.copied_headers,
        call.sign_in,
        call.always_set_cookie,
        call.cache,
    )
