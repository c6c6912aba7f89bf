"""Virtual hosts, as bytes that a route table joins."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

from pygress.diagnostics import Diagnostic
from pygress.engine.memo import Stepwise, finished
from pygress.model.matching import EVERYTHING
from pygress.model.policies import Retry
from pygress.model.routes import Forward, Host, Route
from pygress.model.settings import GatewaySettings
from pygress.outputs.envoy import (
    bodies,
    filters,
    host_notes,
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
from pygress.outputs.envoy.traits import MANY_ROUTES, MOST_REMEMBERED, Traits, traits_of
from pygress.outputs.envoy.wire import wrapped
from pygress.proto.envoy import Fields, encode
from pygress.proto.wire import framed
from pygress.xds import CLUSTER, Key

MESSAGE = "envoy.config.route.v3.route_components.VirtualHost"
FIELD = 2  # in a route table
_NAME_FIELD, _DOMAINS_FIELD = 1, 2
_MOST_SHARED_ROUTES = 8
ROUTES_PER_STEP = 50


class RenderedHost(NamedTuple):
    """The table spells the last three, once for all its hosts that agree."""

    body: bytes  # as a field of a route table
    clusters: tuple[Key, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    has_failed: bool = False  # so it stands for a shut host
    is_guarded: bool = False
    has_login: bool = False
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
    shares_notes: bool

    def has_shortcuts(self) -> bool:
        return self.aim is not Aim.FEW_ROUTES and bodies.bare_config(self.usual) is not None


class _RenderedRoute(NamedTuple):
    shortcuts: bytes  # these take every plain GET that the body would, or are absent
    body: bytes
    rate_limits: list[tuple[str, int, Fields]]
    clusters: list[Key]
    notes: tuple[bytes, ...] = ()  # for the host to hold


class _Outline(NamedTuple):
    """What a host has besides its routes. It follows from their shapes, if they all have one."""

    traits: Traits
    frame: _Frame
    first: bytes
    methods: bytes  # these come after the leading shortcuts
    ending: bytes


_Stencils = list[list[route_shapes.Stencil]]  # of the shortcuts, and of the others


def render_host(
    host: Host, profile: Profile, gateway: Callable[[], GatewaySettings], aim: Aim = Aim.FEW_ROUTES
) -> RenderedHost:
    return finished(render_in_steps(host, profile, gateway, aim))


def render_in_steps(
    host: Host, profile: Profile, gateway: Callable[[], GatewaySettings], aim: Aim = Aim.FEW_ROUTES
) -> Stepwise[RenderedHost]:
    is_short = len(host.routes) <= _MOST_SHARED_ROUTES
    if is_short and None not in (shapes := tuple(map(route_shapes.shape_of, host.routes))):
        outline, stencils = _shared(
            shapes, bool(host.hsts), host.refuses_trace, host.only_through, profile, aim
        )
        return _joined(host, outline, list(map(_filled_in, stencils, host.routes)))
    outline = _outline(host, profile, aim)
    own = (*login.own_routes(host.routes), *host.routes) if outline.traits.has_login else host.routes
    if len(own) <= MANY_ROUTES:
        return _joined(host, outline, [_render_route(route, outline.frame, gateway) for route in own])
    remembered = _remembered(outline.frame, gateway())
    rendered: list[_RenderedRoute] = []
    for start in range(0, len(own), ROUTES_PER_STEP):
        yield
        rendered += map(remembered, own[start : start + ROUTES_PER_STEP])
    return _joined(host, outline, rendered)


def _outline(host: Host, profile: Profile, aim: Aim) -> _Outline:
    traits = traits_of(host.routes)
    retry = traits.retry if aim is Aim.FEW_ROUTES else None
    usual, shares_notes = traits.body_rule or bodies.DEFAULT_RULE, len(host.routes) > 1
    frame = _Frame(host.name, bool(host.hsts), usual, retry, profile, aim, shares_notes)
    takes_all = bool(host.routes) and EVERYTHING in host.routes[-1].matches
    needs_last = bool(host.hsts) and not takes_all  # or the host's filters would not add the header
    # Lua refuses TRACE, but only on a route that switches it on, or after the cleaner on any.
    has_trace_route = host.refuses_trace and (aim is Aim.UNSCREENED or not (takes_all or needs_last))
    first, methods, last, settings = _stock_parts(
        frame._replace(host=""), host.only_through, host.refuses_trace, has_trace_route
    )
    return _Outline(traits, frame, first, methods, last * needs_last + settings)


@lru_cache(maxsize=512)
def _shared(
    shapes: tuple[route_shapes.Shape, ...],
    has_hsts: bool,
    refuses_trace: bool,
    only_through: str,
    profile: Profile,
    aim: Aim,
) -> tuple[_Outline, list[_Stencils]]:
    routes = tuple(map(route_shapes.blank, shapes))
    outline = _outline(Host("", routes, "-" * has_hsts, refuses_trace, only_through), profile, aim)
    return outline, [_stencils(shape, outline.frame) for shape in shapes]


def _joined(host: Host, outline: _Outline, rendered: list[_RenderedRoute]) -> RenderedHost:
    leading, others, rate_limits, clusters = [], [], [], set()
    notes: list[bytes] = []
    is_leading = True
    for for_gets, body, own_limits, own_clusters, own_notes in rendered:
        is_leading = is_leading and bool(for_gets)
        if is_leading:
            leading.append(for_gets)
        others.append(body if is_leading else for_gets + body)
        rate_limits += own_limits
        clusters.update(own_clusters)
        notes += own_notes
    name = host.name.encode()
    parts = [framed(_NAME_FIELD, name), framed(_DOMAINS_FIELD, name), outline.first, *leading]
    parts += [outline.methods, *others, outline.ending]
    if rate_limits:
        parts.append(_encoded(typed_per_filter_config=limits.host_rate_limits(rate_limits)))
    if notes:
        parts.append(host_notes.as_field(notes, host.refuses_trace))
    traits, frame = outline.traits, outline.frame
    return RenderedHost(
        framed(FIELD, b"".join(parts)),
        tuple(sorted(clusters)),
        is_guarded=traits.is_guarded,
        has_login=traits.has_login,
        route_count=len(rendered),
        body_rule=frame.usual,
        hsts=host.hsts,
        asks_if_repeatable=traits.asks_if_repeatable and frame.aim is Aim.FEW_ROUTES,
    )


def stock_host(route: Fields, names: Sequence[str] = ("*",)) -> RenderedHost:
    """One that the model does not have."""
    body = _encoded(name=names[0], domains=names, routes=[route], **_body_settings(bodies.NO_RULE))
    return RenderedHost(framed(FIELD, body + host_notes.as_field((), refuses_trace=False)))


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
    settings = _body_settings(frame.usual)
    if frame.has_shortcuts():
        own = None if frame.usual == bodies.DEFAULT_RULE else bodies.bare_config(frame.usual)
        settings["typed_per_filter_config"] |= {filters.GET_BODY: own or filters.switched_on()}
    if frame.retry:
        settings["retry_policy"] = resilience.shared_policy(frame.retry)

    def spelt(routes: list[Fields]) -> bytes:
        return _encoded(routes=[_as_no_shortcut(route, frame) for route in routes])

    notes = host_notes.as_field((), refuses_trace)
    return spelt(first), spelt(methods), spelt([stock_routes.NOT_FOUND]), _encoded(**settings) + notes


def _render_route(route: Route, frame: _Frame, gateway: Callable[[], GatewaySettings]) -> _RenderedRoute:
    if shape := route_shapes.shape_of(route):
        return _filled_in(_stencils(shape, frame._replace(host="")), route)
    clusters = [(CLUSTER, cluster_name(backend)) for backend in route.backends()]
    drafts, notes = _drafts_of(route, frame, gateway), []
    shares_notes = frame.shares_notes and isinstance(route.action, Forward)  # a redirect may have a shape
    for place, draft in enumerate(drafts if shares_notes else ()):
        drafts[place], moved = host_notes.moved_to_host(draft)
        notes += [moved] if moved else []
    for_gets, for_others = (_encoded(routes=routes) for routes in _spelt(drafts, frame))
    rate_limits = [limit for draft in drafts for limit in draft.rate_limits]
    return _RenderedRoute(for_gets, for_others, rate_limits, clusters, tuple(notes))


def _filled_in(stencils: _Stencils, route: Route) -> _RenderedRoute:
    gets, others = stencils
    backend = route.action.destinations[0].backend if isinstance(route.action, Forward) else None
    name = cluster_name(backend) if backend else ""
    for_gets = route_shapes.filled_in(gets, route, name) if gets else b""
    return _RenderedRoute(
        for_gets, route_shapes.filled_in(others, route, name), [], [(CLUSTER, name)] if name else []
    )


@lru_cache(maxsize=512)
def _stencils(shape: route_shapes.Shape, frame: _Frame) -> _Stencils:
    spelt = _spelt(_drafts_of(route_shapes.blank(shape), frame, GatewaySettings), frame)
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
    return lru_cache(maxsize=MOST_REMEMBERED)(lambda route: _render_route(route, frame, lambda: settings))


def _encoded(**fields: object) -> bytes:
    """Some fields of a virtual host. Joined, they are the whole message."""
    return encode(MESSAGE, fields)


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
