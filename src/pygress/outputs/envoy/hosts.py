"""Virtual hosts, as bytes that a route table joins."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pygress.diagnostics import Diagnostic
from pygress.model.matching import EVERYTHING
from pygress.model.policies import Retry
from pygress.model.routes import Host, Route
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy import (
    bodies,
    filters,
    hsts,
    misdirection,
    route_shapes,
    scopes,
    shortcuts,
    stock_routes,
)
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.kept_counts import keep_counts
from pygress.outputs.envoy.policies import limits, login, resilience
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.route_labels import labelled
from pygress.outputs.envoy.routes import draft_route, envoy_routes
from pygress.outputs.envoy.shortcuts import Aim
from pygress.outputs.envoy.wire import wrapped
from pygress.proto.envoy import Fields, encode, struct
from pygress.proto.wire import framed
from pygress.xds import CLUSTER, Key

MESSAGE = "envoy.config.route.v3.route_components.VirtualHost"
FIELD = 2  # in a route table
_NAME_FIELD, _DOMAINS_FIELD = 1, 2
_MANY_ROUTES = 200


class RenderedHost(NamedTuple):
    """The table spells the last three, once for all its hosts that agree."""

    body: bytes  # as a field of a route table
    clusters: tuple[Key, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    has_failed: bool = False  # so it stands for a shut host
    route_count: int = 0  # in the model
    body_rule: bodies.BodyRule | None = None
    hsts: str | None = None  # None where any will do
    asks_if_repeatable: bool = False


class _Frame(NamedTuple):
    """What a route's bytes depend on, of its host."""

    host: str
    hsts: bool
    usual: bodies.BodyRule
    retry: Retry | None
    profile: Profile
    aim: Aim

    def has_shortcuts(self) -> bool:
        return self.aim is not Aim.FEW_ROUTES and bodies.bare_config(self.usual) is not None


class _RenderedRoute(NamedTuple):
    shortcuts: bytes  # these take every plain GET that the body would, or are absent
    body: bytes
    rate_limits: list[tuple[str, int, Fields]]
    clusters: list[Key]


def render_host(
    host: Host, profile: Profile, gateway: Callable[[], GatewaySettings], aim: Aim = Aim.FEW_ROUTES
) -> RenderedHost:
    own = (*login.own_routes(host.routes), *host.routes)
    usual, retry = bodies.usual_rule(host.routes), _usual_retry(own) if aim is Aim.FEW_ROUTES else None
    frame = _Frame(host.name, bool(host.hsts), usual, retry, profile, aim)
    if len(own) > _MANY_ROUTES:
        rendered = list(map(_remembered(frame, gateway()), own))
    else:
        rendered = [_render_route(route, frame, gateway) for route in own]
    takes_all = bool(host.routes) and EVERYTHING in host.routes[-1].matches
    needs_last = bool(host.hsts) and not takes_all  # or the host's filters would not add the header
    # Lua refuses TRACE, but only on a route that switches it on, or after the cleaner on any.
    has_trace_route = host.refuses_trace and (aim is Aim.UNSCREENED or not (takes_all or needs_last))
    first, methods, last, settings = _stock_parts(
        frame._replace(host=""), host.only_through, host.refuses_trace, has_trace_route
    )
    leading = next((place for place, each in enumerate(rendered) if not each.shortcuts), len(rendered))
    parts = [
        first,
        *(each.shortcuts for each in rendered[:leading]),
        methods,
        *(each.body for each in rendered[:leading]),
        *(each.shortcuts + each.body for each in rendered[leading:]),
        last * needs_last,
        settings,
    ]
    if configs := limits.host_rate_limits(limit for each in rendered for limit in each.rate_limits):
        parts.append(_encoded(typed_per_filter_config=configs))
    clusters = tuple(sorted({key for each in rendered for key in each.clusters}))
    asks = aim is Aim.FEW_ROUTES and any(resilience.asks_table(route.policy(Retry)) for route in own)
    return RenderedHost(_framed_host(host.name, parts), clusters, (), False, len(own), usual, host.hsts, asks)


def stock_host(route: Fields, names: Sequence[str] = ("*",)) -> RenderedHost:
    """One that the model does not have."""
    settings = _routing_trace() | _body_settings(bodies.NO_RULE)
    body = _encoded(name=names[0], domains=names, routes=[route], **settings)
    return RenderedHost(framed(FIELD, body))


def _usual_retry(routes: tuple[Route, ...]) -> Retry | None:
    if len(routes) == 1:
        return routes[0].policy(Retry)
    counts = Counter(filter(None, (route.policy(Retry) for route in routes)))
    return counts.most_common(1)[0][0] if counts else None


@lru_cache(maxsize=256)
def _stock_parts(
    frame: _Frame, only_through: str, refuses_trace: bool, has_trace_route: bool
) -> tuple[bytes, bytes, bytes, bytes]:
    """The routes for the start, for after the leading shortcuts and for the end, and then the settings."""
    first, methods = [], []
    if not frame.profile.scoped:
        first.append(stock_routes.cleaner(False, scopes.needs_cleaning()))
    if frame.aim is Aim.UNSCREENED:
        first.append(stock_routes.cleaner(True, *stock_routes.ODD_PATH))
        methods.append(stock_routes.NO_ODD_METHOD)
    first += [misdirection.refusal(only_through)] if only_through else []
    methods += [stock_routes.NO_TRACE] if has_trace_route else []
    settings = _body_settings(frame.usual) | ({} if refuses_trace else _routing_trace())
    if frame.has_shortcuts():
        settings["typed_per_filter_config"] |= {filters.GET_BODY: bodies.bare_config(frame.usual)}
    if frame.retry:
        settings["retry_policy"] = resilience.shared_policy(frame.retry)

    def spelt(routes: list[Fields]) -> bytes:
        return _encoded(routes=[_as_no_shortcut(route, frame) for route in routes])

    return spelt(first), spelt(methods), spelt([stock_routes.NOT_FOUND]), _encoded(**settings)


def _render_route(route: Route, frame: _Frame, gateway: Callable[[], GatewaySettings]) -> _RenderedRoute:
    clusters = [(CLUSTER, cluster_name(backend)) for backend in route.backends()]
    if shape := route_shapes.shape_of(route):
        gets, others = _stencils(shape, frame._replace(host=""))
        filled = route_shapes.filled_in(gets, route) if gets else b""
        return _RenderedRoute(filled, route_shapes.filled_in(others, route), [], clusters)
    drafts = _drafts_of(route, frame, gateway)
    for_gets, for_others = (_encoded(routes=routes) for routes in _spelt(drafts, frame))
    rate_limits = [limit for draft in drafts for limit in draft.rate_limits]
    return _RenderedRoute(for_gets, for_others, rate_limits, clusters)


@lru_cache(maxsize=512)
def _stencils(shape: Route, frame: _Frame) -> list[list[route_shapes.Stencil]]:
    spelt = _spelt(_drafts_of(shape, frame, GatewaySettings), frame)
    return [list(map(route_shapes.stencil_of, routes)) for routes in spelt]


def _spelt(drafts: list[Draft], frame: _Frame) -> tuple[list[Fields], list[Fields]]:
    """The shortcuts, and the others."""

    def routes(drafts: list[Draft]) -> list[Fields]:
        return [labelled(route, draft.route) for draft in drafts for route in envoy_routes(draft)]

    gets = routes(shortcuts.for_plain_gets(drafts)) if frame.has_shortcuts() else []
    return gets, [_as_no_shortcut(route, frame) for route in routes(drafts)]


def _as_no_shortcut(route: Fields, frame: _Frame) -> Fields:
    """A host has both body filters on, and each route switches one off.

    Envoy looks up every filter in a route's configs, and needs no hash for that where there is only one.
    """
    if not frame.has_shortcuts():
        return route
    configs = route.get("typed_per_filter_config", {}) | {filters.GET_BODY: filters.switched_off()}
    return route | {"typed_per_filter_config": configs}


def _drafts_of(route: Route, frame: _Frame, gateway: Callable[[], GatewaySettings]) -> list[Draft]:
    def draft_of(route: Route) -> Draft:
        draft = draft_route(route, gateway, frame.profile)
        keep_counts(frame.host, draft)
        _add_body_rule(draft, frame.usual)
        if frame.hsts and (own := hsts.route_config(draft)):
            draft.filter_configs[filters.HSTS] = own
        return draft

    drafts = shortcuts.drafts_of(route, draft_of)
    if frame.aim is Aim.FEW_ROUTES:
        return [resilience.for_all_methods(draft, frame.retry) for draft in drafts]
    return drafts


@lru_cache(maxsize=8)
def _remembered(frame: _Frame, settings: GatewaySettings) -> Callable[[Route], _RenderedRoute]:
    """So that one more route among thousands of one host renders only itself."""
    return lru_cache(maxsize=8192)(lambda route: _render_route(route, frame, lambda: settings))


def _framed_host(name: str, parts: list[bytes]) -> bytes:
    names = [framed(field, name.encode()) for field in (_NAME_FIELD, _DOMAINS_FIELD)]
    return framed(FIELD, b"".join([*names, *parts]))


def _encoded(**fields: object) -> bytes:
    """Some fields of a virtual host. Joined, they are the whole message."""
    return encode(MESSAGE, fields)


def _routing_trace() -> Fields:
    """Without this, lua/trace.lua refuses the method."""
    return {"metadata": {"filter_metadata": {filters.PREPARE: struct({"routes_trace": True})}}}


def _body_settings(rule: bodies.BodyRule) -> Fields:
    return {
        "typed_per_filter_config": _length_configs(rule),
        "request_body_buffer_limit": wrapped(rule.buffer_bytes),
    }


def _length_configs(rule: bodies.BodyRule) -> Fields:
    return {filters.BODY_LENGTH: bodies.length_config()} if rule.may_outgrow else {}


def _add_body_rule(draft: Draft, usual: bodies.BodyRule) -> None:
    if rule := bodies.own_rule(draft.route, usual):
        draft.filter_configs |= {filters.BODY: bodies.route_config(rule), **_length_configs(rule)}
        draft.fields["request_body_buffer_limit"] = wrapped(rule.buffer_bytes)
    elif usual == bodies.NO_RULE:  # saves running the filter; after the cleaner, the host's rule skips it
        draft.filter_configs[filters.BODY] = filters.switched_off()
