"""Virtual hosts, and the route tables that are a join of their bytes."""

from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from pygress.diagnostics import Diagnostic
from pygress.model.gateway import INGRESS_TABLE
from pygress.model.matching import EVERYTHING, SERVER
from pygress.model.routes import Host, Route
from pygress.model.settings import Forwarding, GatewaySettings
from pygress.outputs.envoy import bodies, filters, misdirection, route_shapes, scopes, shortcuts
from pygress.outputs.envoy.clusters import cluster_name
from pygress.outputs.envoy.draft import Draft
from pygress.outputs.envoy.kept_counts import keep_counts
from pygress.outputs.envoy.policies import limits, login
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.route_labels import labelled
from pygress.outputs.envoy.routes import draft_route, envoy_routes
from pygress.outputs.envoy.shortcuts import Aim
from pygress.outputs.envoy.tls import AUTHORITY_HEADER, SUBJECT_HEADER
from pygress.outputs.envoy.wire import header_value, plain_format, wrapped
from pygress.proto.envoy import Fields, encode, typed
from pygress.proto.wire import framed, unframed
from pygress.xds import CLUSTER, ROUTE_CONFIGURATION, Key, Resource

_TABLE = "envoy.config.route.v3.route.RouteConfiguration"
_HOST = "envoy.config.route.v3.route_components.VirtualHost"
_VIRTUAL_HOSTS_FIELD = 2
_NAME_FIELD, _DOMAINS_FIELD = 1, 2  # of a virtual host
_VERY_MANY_ROUTES = 1000  # Envoy reads them all again for each change
_MANY_ROUTES = 200
_CLIENT = "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"
_HSTS = "strict-transport-security"
_MAX_BODY_BYTES = 1 << 20
_TRACE = {"name": ":method", "string_match": {"exact": "TRACE"}}
_NO_TRACE = {"name": "-", "match": {"prefix": "/", "headers": [_TRACE]}, "direct_response": {"status": 405}}
_NOT_FOUND = {"name": "-", "match": {"prefix": "/"}, "direct_response": {"status": 404}}


class RenderedHost(NamedTuple):
    body: bytes  # as a field of a route table
    clusters: tuple[Key, ...]
    diagnostics: tuple[Diagnostic, ...] = ()
    body_rule: bodies.BodyRule | None = None  # which the table spells, once for all hosts that agree


class _Frame(NamedTuple):
    """What a route's bytes depend on, of its host."""

    host: str
    hsts: bool
    usual: bodies.BodyRule
    profile: Profile
    aim: Aim


class _RenderedRoutes(NamedTuple):
    body: bytes
    rate_limits: list[tuple[str, int, Fields]]
    clusters: list[Key]


def render_host(
    host: Host, profile: Profile, gateway: Callable[[], GatewaySettings], aim: Aim = Aim.BALANCE
) -> RenderedHost:
    usual = bodies.usual_rule(host.routes)
    own = (*login.own_routes(host.routes), *host.routes)
    if len(own) > _MANY_ROUTES:
        aim = Aim.FEW_ROUTES if len(own) > _VERY_MANY_ROUTES else Aim.BALANCE
        remembered = _remembered(_Frame(host.name, bool(host.hsts), usual, profile, aim), gateway())
        rendered = list(map(remembered, own))
    else:
        frame = _Frame(host.name, bool(host.hsts), usual, profile, aim)
        rendered = [_render_route(route, frame, gateway) for route in own]
    configs = limits.host_rate_limits(limit for each in rendered for limit in each.rate_limits)
    parts = [
        _first_routes(profile.scoped, host.refuses_trace, host.only_through),
        *(each.body for each in rendered),
    ]
    if host.hsts and not (host.routes and EVERYTHING in host.routes[-1].matches):
        parts.append(_encoded(routes=[_NOT_FOUND]))  # or the host's filters would not add the header
    parts += [_encoded(typed_per_filter_config=configs)] if configs else []
    clusters = {key for each in rendered for key in each.clusters}
    return RenderedHost(_virtual_host(host.name, parts, host.hsts, usual), tuple(sorted(clusters)), (), usual)


def route_table(table: str, name: str, hosts: Iterable[RenderedHost], forwarding: Forwarding) -> Resource:
    hosts = tuple(hosts)
    rules = Counter(host.body_rule for host in hosts if host.body_rule)
    shared = rules.most_common(1)[0][0] if rules else bodies.DEFAULT_RULE
    parts = [_table_head(table, name, forwarding)]
    parts += [_body_filter(_TABLE, shared)] if shared != bodies.DEFAULT_RULE else []
    for host in hosts:
        own = _body_filter(_HOST, host.body_rule) if host.body_rule and host.body_rule != shared else None
        parts.append(framed(_VIRTUAL_HOSTS_FIELD, unframed(host.body) + own) if own else host.body)
    body = b"".join(parts)
    return Resource(
        ROUTE_CONFIGURATION, name, body, tuple(dict.fromkeys(k for host in hosts for k in host.clusters))
    )


def cleaner_table() -> Resource:
    return route_table(INGRESS_TABLE, scopes.CLEANER_TABLE, [any_host(cleaner_route(True))], Forwarding())


def any_host(route: Fields) -> RenderedHost:
    return RenderedHost(_virtual_host("*", [_encoded(routes=[route])], "", bodies.NO_RULE), ())


def cleaner_route(scoped: bool) -> Fields:
    """Lua cleans the path and has it matched again. If it cannot, this route stays, and refuses."""
    names = (*filters.OPTIONAL, *[filters.DETOUR] * scoped)
    return {
        "name": "-",
        "match": {"prefix": "/"},
        "direct_response": {"status": 400},
        "typed_per_filter_config": dict.fromkeys(names, filters.switched_on()),
    }


@lru_cache(maxsize=64)
def _first_routes(scoped: bool, refuses_trace: bool, only_through: str) -> bytes:
    odd = {"match": {"prefix": "/", "headers": [scopes.needs_cleaning()]}}
    routes = [] if scoped else [cleaner_route(False) | odd]
    routes += [_NO_TRACE] if refuses_trace else []
    routes += [misdirection.refusal(only_through)] if only_through else []
    return _encoded(routes=routes)


def _render_route(route: Route, frame: _Frame, gateway: Callable[[], GatewaySettings]) -> _RenderedRoutes:
    clusters = [(CLUSTER, cluster_name(backend)) for backend in route.backends()]
    if shape := route_shapes.shape_of(route):
        stencils = _stencils(shape, frame._replace(host=""))
        return _RenderedRoutes(route_shapes.filled_in(stencils, route), [], clusters)
    drafts = _drafts_of(route, frame, gateway)
    return _RenderedRoutes(
        _encoded(routes=_spelt(drafts)), [limit for draft in drafts for limit in draft.rate_limits], clusters
    )


@lru_cache(maxsize=512)
def _stencils(shape: Route, frame: _Frame) -> list[route_shapes.Stencil]:
    return list(map(route_shapes.stencil_of, _spelt(_drafts_of(shape, frame, GatewaySettings))))


def _spelt(drafts: list[Draft]) -> list[Fields]:
    return [labelled(route, draft.route) for draft in drafts for route in envoy_routes(draft)]


def _drafts_of(route: Route, frame: _Frame, gateway: Callable[[], GatewaySettings]) -> list[Draft]:
    host, hsts, usual, profile, aim = frame

    def draft_of(route: Route) -> Draft:
        draft = draft_route(route, gateway, profile)
        keep_counts(host, draft)
        _add_body_rule(draft, usual)
        if hsts and (own := _own_hsts(draft)):
            draft.filter_configs[filters.HSTS] = own
        return draft

    return shortcuts.drafts_of(route, draft_of, usual, aim)


@lru_cache(maxsize=8)
def _remembered(frame: _Frame, settings: GatewaySettings) -> Callable[[Route], _RenderedRoutes]:
    """So that one more route among thousands of one host renders only itself."""
    return lru_cache(maxsize=8192)(lambda route: _render_route(route, frame, lambda: settings))


def _virtual_host(name: str, parts: list[bytes], hsts: str, body: bodies.BodyRule) -> bytes:
    names = [framed(field, name.encode()) for field in (_NAME_FIELD, _DOMAINS_FIELD)]
    return framed(_VIRTUAL_HOSTS_FIELD, b"".join([*names, *parts, _host_settings(hsts, body)]))


@lru_cache(maxsize=64)
def _host_settings(hsts: str, body: bodies.BodyRule) -> bytes:
    configs = _length_configs(body) | ({filters.HSTS: _hsts(hsts)} if hsts else {})
    return _encoded(typed_per_filter_config=configs, request_body_buffer_limit=wrapped(body.buffer_bytes))


def _encoded(**fields: object) -> bytes:
    """Some fields of a virtual host. Joined, they are the whole message."""
    return encode(_HOST, fields)


@lru_cache(maxsize=128)
def _body_filter(message: str, rule: bodies.BodyRule) -> bytes:
    return encode(message, {"typed_per_filter_config": {filters.BODY: bodies.route_config(rule)}})


def _length_configs(rule: bodies.BodyRule) -> Fields:
    return {filters.BODY_LENGTH: bodies.length_config()} if rule.may_outgrow else {}


def _add_body_rule(draft: Draft, usual: bodies.BodyRule) -> None:
    if rule := bodies.own_rule(draft.route, usual):
        draft.filter_configs |= {filters.BODY: bodies.route_config(rule), **_length_configs(rule)}
        draft.fields["request_body_buffer_limit"] = wrapped(rule.buffer_bytes)
    elif usual == bodies.NO_RULE:  # saves running the filter; after the cleaner, the host's rule skips it
        draft.filter_configs[filters.BODY] = filters.switched_off()


def _hsts(value: str) -> Fields:
    return _response_mutations([{"append": header_value(_HSTS, plain_format(value))}])


def _own_hsts(draft: Draft) -> Fields | None:
    """The host's value replaces the backend's, and with it the route's edits, so those are made again."""
    removals = [{"remove": _HSTS}] * (_HSTS in draft.fields.get("response_headers_to_remove", ()))
    added = draft.fields.get("response_headers_to_add", ())
    mutations = [*removals, *({"append": each} for each in added if each["header"]["key"] == _HSTS)]
    return _response_mutations(mutations) if mutations else None


def _response_mutations(mutations: list[Fields]) -> Fields:
    name = filters.HTTP + "header_mutation.v3.header_mutation.HeaderMutationPerRoute"
    return typed(name, {"mutations": {"response_mutations": mutations}})


@lru_cache(maxsize=2 * scopes.COUNT)
def _table_head(table: str, name: str, forwarding: Forwarding) -> bytes:
    removed = [
        *scopes.key_headers(table),
        AUTHORITY_HEADER,
        SUBJECT_HEADER,
        SERVER,
        "x-envoy-external-address",
        "proxy",
    ]
    fields = {
        "name": name,
        "ignore_port_in_host_matching": True,
        "most_specific_header_mutations_wins": True,
        "max_direct_response_body_size_bytes": wrapped(_MAX_BODY_BYTES),
        "request_headers_to_remove": [*removed, "x-original-forwarded-for", "x-original-forwarded-host"],
        "request_headers_to_add": [
            header_value(*header) for header in _forwarding_headers(forwarding).items()
        ],
        "response_headers_to_remove": ["server"],
    }
    return encode(_TABLE, fields)


def _forwarding_headers(forwarding: Forwarding) -> dict[str, str]:
    believes = forwarding.trusts_scheme_and_host
    headers = {
        "x-original-forwarded-for": "%REQ(x-forwarded-for)%",
        "x-original-forwarded-host": "%REQ(x-forwarded-host)%",
        "x-real-ip": _CLIENT,
        "x-forwarded-for": _CLIENT,
        "x-forwarded-host": "%REQ(x-forwarded-host?:authority)%" if believes else "%REQ(:authority)%",
        "x-forwarded-scheme": "%REQ(x-forwarded-proto)%",
        "x-scheme": "%REQ(x-forwarded-proto)%",
    }
    if believes and forwarding.keeps_chain:
        del headers["x-forwarded-for"]  # the connection manager has appended the peer
    return headers
