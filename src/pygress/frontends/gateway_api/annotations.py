"""The annotations of an HTTPRoute or GRPCRoute. Those that set a policy act as on an Ingress."""

import re

from msgspec import structs

from pygress.diagnostics import Code, Effect
from pygress.frontends.annotations.behaviour import Behaviour, read_behaviour
from pygress.frontends.annotations.catalog import declaration_of
from pygress.frontends.annotations.families import (
    access,
    balancing,
    basic_auth,
    bodies,
    cors,
    external_auth,
    header_control,
    limits,
    mirror,
    responses,
    retry,
    telemetry,
    timeout,
    unsupported,
    upstream,
)
from pygress.frontends.annotations.reader import Entries, looks_like_guard, written_on
from pygress.frontends.annotations.values import Written
from pygress.frontends.gateway_api.context import ApiContext
from pygress.frontends.policies.defaults import RouteDefaults
from pygress.frontends.policies.naming import annotated_policies, with_annotated_policies
from pygress.frontends.resolve.dialects import STANDARD
from pygress.model.policies import Retry
from pygress.objects.gateway_api.routes import RouteResource
from pygress.objects.ingress import may_hold_annotations
from pygress.objects.route_policy import ANNOTATION

_HONOURED = frozenset(
    option
    for family in (
        *(access, balancing, basic_auth, bodies, cors, external_auth, header_control, limits, mirror),
        *(responses, retry, telemetry, timeout, unsupported, upstream),
    )
    for option in family.FAMILY.options
)
_MAY_REFUSE = re.compile(r"(?:^|[;{}])\s*(?:deny|internal|return\s+[45])", re.MULTILINE)
_ON_FAILURE = Retry(2)


def behaviour_of(route: RouteResource, common: RouteDefaults, context: ApiContext) -> Behaviour:
    """Whatever shuts the route is among the context's diagnostics afterwards."""
    defaults = common.defaults
    for field, message in route.unknown_fields:
        effect = Effect.ROUTE_DENIED if may_hold_annotations(field) else Effect.IGNORED
        context.report(Code.UNKNOWN_FIELD, field, message, effect)
    for snippet in filter(None, (defaults.server_snippet, defaults.location_snippet)):
        if _MAY_REFUSE.search(snippet.text):
            message = f"the controller's {snippet.name} may refuse requests, and snippets are for Ingresses"
            context.report(Code.UNSUPPORTED_SNIPPET, (), message, Effect.ROUTE_DENIED)
    own = _honoured(written_on(route, context.lookup, context.diagnostics), context)
    behaviour = (
        read_behaviour(own, STANDARD, defaults, context.lookup) if own else common.plain[STANDARD.name]
    )
    context.diagnostics.extend(behaviour.diagnostics)
    behaviour = with_annotated_policies(behaviour, route, context.lookup, context.diagnostics)
    if any(option in own or option in defaults.annotations for option in retry.FAMILY.options):
        return behaviour
    # Unasked, a route never repeats a request that the backend has answered.
    policies = (_ON_FAILURE if isinstance(each, Retry) else each for each in behaviour.policies)
    return structs.replace(behaviour, policies=tuple(policies))


def refuse_all(route: RouteResource, context: ApiContext) -> None:
    """For the routes that see no requests."""
    if annotated_policies(route):
        at, message = ("metadata", "annotations", ANNOTATION), f"a {context.ref.kind} can have no RoutePolicy"
        context.report(Code.UNSUPPORTED_ANNOTATION, at, message, Effect.ROUTE_DENIED)
    for entries in written_on(route, context.lookup, context.diagnostics).values():
        _refuse(entries[0], context)


def _honoured(written: Entries, context: ApiContext) -> Entries:
    for option in [option for option in written if option not in _HONOURED]:
        _refuse(written.pop(option)[0], context)
    return written


def _refuse(entry: Written, context: ApiContext) -> None:
    declared = declaration_of(entry.name)
    guards = declared and declared[0].guards(declared[1]) and looks_like_guard(entry.name)
    effect = Effect.ROUTE_DENIED if guards and entry.text.lower() not in ("off", "false") else Effect.IGNORED
    message = f"{entry.name} does not apply to the kind {context.ref.kind}"
    context.diagnostics.append(entry.finding(Code.UNSUPPORTED_ANNOTATION, message, effect))
