"""Request bodies: their limit, and how much of one is held in memory.

One composite filter chooses by the request's headers, and a host or route replaces its matcher. Envoy's
filter for spooling to disk is not used: it writes the whole file to a slow backend's buffer.
"""

from functools import cache, lru_cache
from typing import Any, NamedTuple

from pygress.model.backends import Protocol
from pygress.model.guards import BodyLimit
from pygress.model.policies import MOST_HELD_BYTES, ErrorPages, RequestBuffering, SizedBody
from pygress.model.policy import Policy
from pygress.model.routes import Forward, Route
from pygress.outputs.envoy.filter_slot import filled_slot, listed_slot, running
from pygress.outputs.envoy.lua_source import joined_lua, lua_config
from pygress.outputs.envoy.wire import duration, header_value, named, wrapped
from pygress.proto.envoy import Fields, typed, typed_struct

DEFAULT_LIMIT = 1 << 20

_HTTP = "envoy.extensions.filters.http."
_LEAST_BUFFER_BYTES = 1 << 20  # for retries, mirrors and error pages
_SOCKET_BYTES = 1 << 16  # a client has sent this much before it could be reset
_SHORT_BODY_BYTES = 999_999
_READ_BYTES = 1 << 20  # the most that one read adds to a buffer


class BodyRule(NamedTuple):
    limit: int | None = None
    held: int = 0  # a body up to this size gets a length, and can be sent again
    whole: bool = False  # even a long body that declares its length is read first
    lingers: bool = True  # the rest of an oversized upload is read and dropped

    @property
    def may_outgrow(self) -> bool:
        return self.held not in (0, self.limit)

    @property
    def buffer_bytes(self) -> int:
        return max(self.held + (_READ_BYTES if self.may_outgrow else 0), _LEAST_BUFFER_BYTES)


DEFAULT_RULE = BodyRule(DEFAULT_LIMIT, DEFAULT_LIMIT)
NO_RULE = BodyRule()


def body_rule(route: Route) -> BodyRule:
    backends = route.action.backends() if isinstance(route.action, Forward) else ()
    return _rule(route.policies, all(backend.protocol is Protocol.HTTP1 for backend in backends))


@lru_cache(maxsize=256)
def _rule(policies: tuple[Policy, ...], is_http1: bool) -> BodyRule:
    by_type: dict[type, Any] = {type(policy): policy for policy in policies}
    guard, pages = by_type.get(BodyLimit), by_type.get(ErrorPages)
    limit = guard.max_bytes if guard else None
    lingers = not (limit and pages and 413 in pages.statuses)  # a page waits for the end of the reply
    if buffering := by_type.get(RequestBuffering):
        return BodyRule(buffering.max_bytes, buffering.max_bytes, True, lingers)
    is_held = SizedBody in by_type and is_http1
    return BodyRule(limit, min(limit or MOST_HELD_BYTES, MOST_HELD_BYTES) if is_held else 0, False, lingers)


def own_rule(route: Route, usual: BodyRule) -> BodyRule | None:
    """None where the host's will do. A route that the gateway answers cares only for its limit."""
    rule = body_rule(route)
    fits = rule == usual or (not isinstance(route.action, Forward) and rule.limit in (None, usual.limit))
    return None if fits else rule


def listed_filter() -> Fields:
    return listed_slot(_matcher(DEFAULT_RULE))


def bare_filter() -> Fields:
    """All that the composite filter does for a GET that is no upgrade, if `bare_config` gives a config."""
    config: Fields = _buffer(DEFAULT_RULE)["typed_config"]
    return config


@lru_cache(maxsize=64)
def bare_config(rule: BodyRule) -> Fields | None:
    if rule.held != rule.buffer_bytes:
        return None
    fields = {"buffer": {"max_request_bytes": wrapped(rule.buffer_bytes)}}
    return typed(_HTTP + "buffer.v3.buffer.BufferPerRoute", fields)


@lru_cache(maxsize=64)
def route_config(rule: BodyRule) -> Fields:
    return filled_slot(_matcher(rule))


@cache
def length_config() -> Fields:
    """For the filter after the composite one, where a body may outgrow what is held."""
    length = header_value("content-length", "%DYNAMIC_METADATA(pygress:body_length)%")
    name = _HTTP + "header_mutation.v3.header_mutation.HeaderMutationPerRoute"
    return typed(name, {"mutations": {"request_mutations": [{"append": length}]}})


def _matcher(rule: BodyRule) -> Fields:
    if not (rule.limit or rule.held):
        return {"on_no_match": running()}
    streamed = [_size_limit(rule.limit)] if rule.limit else []
    buffered = [_buffer(rule)] if rule.held == rule.buffer_bytes else [*streamed, _buffer(rule)]
    other_methods = streamed if rule.may_outgrow else buffered
    # An upgrade's frames are no body.
    declares_body = {"or_matcher": {"predicate": [_longer_than(0), _has("transfer-encoding")]}}
    choices = [({"and_matcher": {"predicate": [_has("upgrade"), {"not_matcher": declares_body}]}}, running())]
    if rule.held:  # POST, PUT and PATCH go on, so that a GET is spared the other tests
        choices.append(({"not_matcher": _header(":method", {"prefix": "P"})}, running(*other_methods)))
    if rule.limit and rule.lingers:
        choices.append((_longer_than(max(rule.limit, _SOCKET_BYTES)), running(*_lingering_refusal())))
    if rule.held:
        longest = rule.held if rule.whole else min(rule.held, _SHORT_BODY_BYTES)
        choices += [(_longer_than(longest), running(*streamed)), (_has("content-length"), running(*buffered))]
    return {
        "matcher_list": {"matchers": [{"predicate": test, "on_match": then} for test, then in choices]},
        "on_no_match": running(*(_measuring(rule) if rule.held else streamed)),
    }


def _measuring(rule: BodyRule) -> list[Fields]:
    """For a body that does not declare its length."""
    limited = [_size_limit(rule.limit)] if rule.limit else []
    if not rule.may_outgrow:
        return [_lua("oversize_drain", limit=rule.held), *limited, _buffer(rule)]
    # Only this filter holds the start of a body and then lets it stream. It has no service to ask.
    fields = {
        "with_request_body": {"max_request_bytes": rule.held, "allow_partial_message": True},
        "http_service": {"server_uri": {"uri": "-", "cluster": "pygress.none", "timeout": duration(1)}},
        "failure_mode_allow": True,
    }
    hold = named("hold", typed(_HTTP + "ext_authz.v3.ext_authz.ExtAuthz", fields))
    return [*limited, _lua("body_length", held=rule.held), hold]


def _lingering_refusal() -> list[Fields]:
    slow = {"fixed_limit": {"limit_kbps": 1}, "percentage": {"numerator": 100}}
    trickle = named("trickle", typed(_HTTP + "fault.v3.fault.HTTPFault", {"response_rate_limit": slow}))
    return [_lua("oversize_unpad"), trickle, _lua("oversize_refuse")]


def _size_limit(max_bytes: int) -> Fields:
    fields = {"max_request_bytes": str(max_bytes)}
    return named("limit", typed_struct(_HTTP + "body_size_limit.v3.BodySizeLimit", fields))


def _buffer(rule: BodyRule) -> Fields:
    """Its size also bounds what other filters hold of the response, so it may exceed the limit."""
    fields = {"max_request_bytes": wrapped(rule.buffer_bytes)}
    return named("buffer", typed(_HTTP + "buffer.v3.buffer.Buffer", fields))


def _lua(name: str, **context: int) -> Fields:
    fields = lua_config(joined_lua(name), name) | {"filter_context": context}
    return named(name, typed_struct(_HTTP + "lua.v3.Lua", fields))


def _longer_than(size: int) -> Fields:
    """A number is greater if it has more digits, or as many and the first that differs is greater."""
    digits = str(size)
    greater = [
        f"{digits[:place]}[{int(digit) + 1}-9].{{{len(digits) - place - 1}}}"
        for place, digit in enumerate(digits)
        if digit != "9"
    ]
    return _matching("content-length", f"0*(?:{'|'.join([f'[1-9].{{{len(digits)},}}', *greater])})")


def _has(name: str) -> Fields:
    return _matching(name, ".+")


def _matching(name: str, pattern: str) -> Fields:
    return _header(name, {"safe_regex": {"google_re2": {}, "regex": pattern}})


def _header(name: str, value: Fields) -> Fields:
    header = typed("envoy.type.matcher.v3.http_inputs.HttpRequestHeaderMatchInput", {"header_name": name})
    return {"single_predicate": {"input": named(name, header), "value_match": value}}
