"""Everything that an Ingress's annotations ask for, before any path or host is considered."""

from msgspec import Struct, structs

from pygress.diagnostics import Code, Diagnostic, Effect, quoted
from pygress.frontends.annotations.configmap.defaults import Defaults
from pygress.frontends.annotations.families import (
    access,
    balancing,
    basic_auth,
    bodies,
    canary,
    client_certificates,
    cors,
    destination,
    external_auth,
    fallback,
    header_control,
    limits,
    matching,
    mirror,
    names,
    redirect,
    responses,
    retry,
    rewrite,
    rpc,
    server_tls,
    telemetry,
    timeout,
    unsupported,
    upstream,
)
from pygress.frontends.annotations.reader import Entries, read_values
from pygress.frontends.annotations.snippets.reading import Snippets, implied_annotations, read_snippets
from pygress.frontends.annotations.values import Values
from pygress.frontends.resolve.dialects import Dialect
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.route_policies import PolicyEffects
from pygress.model.guards import IpAccess, Passwords
from pygress.model.headers import ForwardedChain, HeaderEdits
from pygress.model.policy import Policy


class Behaviour(Struct, frozen=True):
    matching: matching.Matching
    rewrites: rewrite.Rewrites
    redirects: redirect.Redirects
    names: names.Names
    canary: canary.Canary | None
    access: IpAccess | None
    passwords: Passwords | None
    external_auth: external_auth.ExternalAuth
    client_certificates: client_certificates.ClientCertificates | None
    host_tls: server_tls.HostTls
    limits: limits.TrafficLimits
    upstream: upstream.Upstream
    balancing: balancing.Balancing
    fallback: fallback.Fallback
    destinations: destination.Destinations | None
    rpc: rpc.Rpc | None
    snippets: Snippets
    headers: HeaderEdits
    backend_headers: HeaderEdits  # in the standard dialect these stay with the Ingress's own backend
    policies: tuple[Policy, ...]  # those that are the same on every route
    diagnostics: tuple[Diagnostic, ...]
    named: PolicyEffects = PolicyEffects()  # by the RoutePolicies that it names

    def guards(self) -> list[object]:
        """What it demands of a client, as values that are equal where the demands are."""
        call = self.external_auth.call
        unfinished = (
            access.effective(self.access),
            self.passwords,
            call and call.url,
            self.client_certificates,
            *self.named.checks,
        )
        return [*filter(None, unfinished), *(policy for policy in self.policies if policy.is_guard)]


def read_behaviour(own: Entries, dialect: Dialect, defaults: Defaults, lookup: Lookup) -> Behaviour:
    values = _with_defaults(own, defaults, dialect, lookup)
    unsupported.build(values)
    response = responses.build(values)
    _check_response_headers(response, defaults, values)
    rewrites, body, limit = rewrite.build(values), bodies.build(values), limits.build(values)
    policies = (
        *(body.limit, body.buffering, limit.bandwidth, rewrites.host, response.rewrites),
        *(cors.build(values), timeout.build(values), retry.build(values), mirror.build(values)),
        telemetry.build(values),
        ForwardedChain() if dialect.extends_forwarded_for else None,
    )
    snippets = read_snippets(values, defaults)
    behaviour = Behaviour(
        matching.build(values),
        rewrites,
        redirect.build(values),
        names.build(values),
        canary.build(values),
        access.build(values),
        basic_auth.build(values),
        external_auth.build(values, snippets.variables),
        client_certificates.build(values),
        server_tls.build(values),
        limit,
        upstream.build(values),
        balancing.build(values),
        fallback.build(values),
        destination.build(values),
        rpc.build(values),
        snippets,
        defaults.headers + HeaderEdits(response=response.headers),
        header_control.build(values),
        tuple(policy for policy in policies if policy is not None),
        (),
    )
    return structs.replace(behaviour, diagnostics=tuple(values.diagnostics))


def _with_defaults(own: Entries, defaults: Defaults, dialect: Dialect, lookup: Lookup) -> Values:
    """An Ingress may leave the global auth or replace it whole, but not alter it."""
    shared = _global_auth(own, defaults, dialect, lookup)
    kept = {option: entries for option, entries in own.items() if option not in shared}
    kept |= implied_annotations(own, defaults)
    values = read_values(kept, defaults.annotations | shared, dialect, lookup)
    for entry in (entries[0] for option, entries in own.items() if option in shared):
        message = f"{entry.name} needs auth-url, as the global auth has its own"
        values.diagnostics.append(
            Diagnostic(Code.INACTIVE_ANNOTATION, entry.ref, entry.field, message, Effect.SUPERSEDED)
        )
    return values


def _global_auth(own: Entries, defaults: Defaults, dialect: Dialect, lookup: Lookup) -> Entries:
    if not defaults.global_auth or external_auth.URL in own:
        return {}
    switch = {external_auth.GLOBAL: own[external_auth.GLOBAL]} if external_auth.GLOBAL in own else {}
    exempt = not Values(switch, dialect, lookup).get(external_auth.GLOBAL, True)
    return {} if exempt else defaults.global_auth


def _check_response_headers(response: responses.Responses, defaults: Defaults, values: Values) -> None:
    allowed = defaults.allowed_response_headers
    for edit in response.headers if allowed is not None else ():
        if edit.name not in (allowed or ()):
            problem = f"sets {quoted(edit.name)}, which global-allowed-response-headers does not list"
            values.report(responses.CUSTOM_HEADERS, Code.BAD_VALUE, problem, Effect.ROUTE_DENIED)
