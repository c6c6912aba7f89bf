"""The HTTP filters that are added to Istio's listeners. Each is off until one of our routes switches it on.

A route can be live before they are, and for good if the proxy refuses them. So a guarded route has a fault
that answers 503 unless the request bears a mark. Only `gate.lua` and `MARKER` set it, and Envoy strips
it from clients.
"""

from collections.abc import Iterable
from enum import IntEnum

from pygress.model.policies import NON_IDEMPOTENT_METHODS
from pygress.model.policy import Phase
from pygress.outputs.envoy import bodies, filters, scopes
from pygress.outputs.envoy.profile import Profile
from pygress.outputs.envoy.tls import SUBJECT_HEADER
from pygress.outputs.istio.envoy_json import as_json, http_type
from pygress.outputs.istio.objects import Json

_HeaderTest = tuple[str, Json]

MARKER = "pygress.marker"
RETRIES = "pygress.retries"
SUBJECT = "pygress.subject"
DECLARED_BODY = "pygress.declared_body"
UNDECLARED_BODY = "pygress.undeclared_body"
WHOLE_BODY = "pygress.whole_body"

MARK_HEADER, MARK = "x-envoy-internal", "pygress"
INTERNAL_HEADERS = (MARK_HEADER, scopes.HEADER, SUBJECT_HEADER)
# Envoy's own way to say this is an empty Any, which istiod cannot parse. The router has no settings for a
# route, so this comes to nothing too, and leaves the route table's settings for the filter in force.
SWITCHED_ON: Json = {
    "@type": "type.googleapis.com/envoy.config.route.v3.FilterConfig",
    "config": {"@type": http_type("router.v3.Router")},
    "is_optional": True,
}

NAMESPACE = "pygress.istio"  # of dynamic metadata, which says that the path has been cleaned
LUA = http_type("lua.v3.Lua")
SCRIPTS = tuple(each.name for each in filters.ROUTE_FILTERS if not each.message)
# These run after the Envoy renderer's filters of the same phase.
_OWN_PHASES = {
    MARKER: Phase.PREPARATION,
    SUBJECT: Phase.PREPARATION,
    DECLARED_BODY: Phase.BODY,
    UNDECLARED_BODY: Phase.AUTHENTICATION,  # so that no stranger's body is held in memory
    WHOLE_BODY: Phase.AUTHENTICATION,
    RETRIES: Phase.FORWARDING,
}
_PHASES = {each.name: each.phase for each in filters.ROUTE_FILTERS} | _OWN_PHASES
_NAMES = sorted(_PHASES, key=_PHASES.__getitem__)
# Besides the first script, these are filters that never look at the path, so it can be restored before them.
_FIRST_SCRIPT_SUFFICES = frozenset(
    {filters.PREPARE, filters.ADDRESSES, filters.SESSION, filters.BANDWIDTH, DECLARED_BODY, UNDECLARED_BODY}
    | {filters.LIMIT_EXEMPTION, filters.CLIENT_LIMIT, filters.SHARED_LIMIT, WHOLE_BODY, RETRIES}
)
# Each HTTPS host has a copy of these, and a regex costs far more memory than the other tests.
_WEBSOCKET: list[_HeaderTest] = [("upgrade", {"exact": "websocket", "ignore_case": True})]
_MEASURED_OR_STREAMED: list[_HeaderTest] = [
    ("content-length", {"safe_regex": {"google_re2": {}, "regex": ".+"}}),
    ("content-type", {"prefix": "application/grpc"}),
]
_NOT_IDEMPOTENT: list[_HeaderTest] = [(":method", {"exact": method}) for method in NON_IDEMPOTENT_METHODS]
_BUFFER = {"@type": http_type("buffer.v3.Buffer"), "max_request_bytes": bodies.DEFAULT_LIMIT}
_MUTATION: Json = {"@type": http_type("header_mutation.v3.HeaderMutation")}


class Scripts(IntEnum):
    """Which Lua scripts a host's HTTPS route table holds."""

    NONE = 0
    FIRST = 1
    ALL = 2

    @classmethod
    def for_filters(cls, used: Iterable[str]) -> "Scripts":
        """For a route of a host that is not simple."""
        return cls.FIRST if _FIRST_SCRIPT_SUFFICES.issuperset(used) else cls.ALL


def http_filters() -> list[Json]:
    """The Envoy renderer's, but for those that Istio's build of Envoy lacks, and with a few of our own."""
    borrowed = {each.name: each.listed(Profile()) for each in filters.ROUTE_FILTERS}
    own: dict[str, Json] = {
        SUBJECT: {"typed_config": {"@type": http_type("rbac.v3.RBAC")}},
        DECLARED_BODY: {"typed_config": {"@type": http_type("fault.v3.HTTPFault")}},
        MARKER: {"typed_config": _MUTATION | setting({MARK_HEADER: MARK})},
        **{name: _discovered(LUA) for name in SCRIPTS},
        **{each["name"]: _discovered(each["typed_config"]["@type"]) for each in extensions()},
    }
    message = "envoy.extensions.filters.network.http_connection_manager.v3.http_connection_manager.HttpFilter"
    return [
        {"name": name, "disabled": True} | (own.get(name) or as_json(message, borrowed[name]))
        for name in _NAMES
    ]


def extensions() -> list[Json]:
    """Long settings are sent apart. The HTTPS listener would repeat them for each host, at every change."""
    return [
        {"name": UNDECLARED_BODY} | _unless(_WEBSOCKET + _MEASURED_OR_STREAMED, _BUFFER),
        {"name": WHOLE_BODY} | _unless(_WEBSOCKET, _BUFFER),
        {"name": RETRIES} | _unless(_NOT_IDEMPOTENT, _MUTATION),
    ]


def _discovered(type_url: str) -> Json:
    return {"config_discovery": {"config_source": {"ads": {}}, "type_urls": [type_url]}}


def setting(headers: dict[str, str]) -> Json:
    """The fields that make Envoy's header mutation filter set these request headers."""
    options = (
        {"header": {"key": name, "value": value}, "append_action": "OVERWRITE_IF_EXISTS_OR_ADD"}
        for name, value in headers.items()
    )
    return {"mutations": {"request_mutations": [{"append": option} for option in options]}}


def _unless(header_tests: list[_HeaderTest], config: Json) -> Json:
    prefix = "type.googleapis.com/envoy."
    tests = [
        {
            "input": {
                "name": name,
                "typed_config": {
                    "@type": f"{prefix}type.matcher.v3.HttpRequestHeaderMatchInput",
                    "header_name": name,
                },
            },
            "value_match": test,
        }
        for name, test in header_tests
    ]
    skip = {
        "name": "skip",
        "typed_config": {"@type": f"{prefix}extensions.filters.common.matcher.action.v3.SkipFilter"},
    }
    matchers = [{"predicate": {"single_predicate": test}, "on_match": {"action": skip}} for test in tests]
    return {
        "typed_config": {
            "@type": f"{prefix}extensions.common.matching.v3.ExtensionWithMatcher",
            "extension_config": {"name": "filter", "typed_config": config},
            "xds_matcher": {"matcher_list": {"matchers": matchers}},
        }
    }
