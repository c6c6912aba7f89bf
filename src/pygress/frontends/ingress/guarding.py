"""The guards and limits of one path."""

from collections.abc import Iterator

from msgspec import structs

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations.families.access import effective
from pygress.frontends.annotations.families.external_auth import AuthCall
from pygress.frontends.ingress.context import HostContext
from pygress.frontends.ingress.entries import Entry
from pygress.frontends.resolve import variables
from pygress.frontends.resolve.loopback import LoopbackRefused
from pygress.frontends.resolve.urls import Url, backend_at
from pygress.model.guards import Authentication, AuthService, IpAccess
from pygress.model.policy import Policy


class Unguardable(Exception):
    """A guard cannot be honoured on this host. The cause has been reported."""


def guards_of(entry: Entry, context: HostContext) -> Iterator[Policy]:
    behaviour, defaults = entry.ingress.behaviour, context.defaults
    access, call = behaviour.access, behaviour.external_auth.call
    if (call or behaviour.passwords) and not entry.key[0].startswith(defaults.paths_without_auth):
        any_suffices = behaviour.external_auth.any_suffices
        service = _service(call, context) if call else None
        # As in nginx, a deny list alone admits nobody: then only the password or the service can.
        addresses = access if any_suffices and access and access.allow else None
        checks = (addresses, behaviour.passwords, service)
        yield Authentication(tuple(check for check in checks if check), any_suffices)
        access = None if any_suffices else access
    if access := address_guard(access, context):
        yield access
    bucket = entry.ingress.ref.qualified_name
    if per_client := behaviour.limits.per_client:
        yield structs.replace(per_client, bucket=bucket, status=defaults.limit_status)
    if shared := behaviour.limits.shared:
        yield structs.replace(shared, bucket=f"{bucket} {entry.path}")


def address_guard(own: IpAccess | None, context: HostContext) -> IpAccess | None:
    own = effective(own)
    if not (blocked := context.defaults.blocked_ranges):
        return own
    return IpAccess(own.allow, own.deny + blocked) if own else IpAccess(None, blocked)


def _service(call: AuthCall, context: HostContext) -> AuthService:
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
        authority,
        call.url.path,
        call.method,
        call.headers,
        call.copied_headers,
        call.sign_in,
        call.always_set_cookie,
        call.cache,
    )
