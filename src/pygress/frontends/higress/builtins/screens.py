"""ip-restriction and request-block."""

import json
from collections.abc import Iterator

from pygress.frontends.annotations.kinds import address_range, header_name
from pygress.frontends.higress.builtins.effects import Effects, RefusedRequests
from pygress.frontends.higress.builtins.reading import (
    PluginReading,
    choice,
    each_of,
    only_key,
    parsed,
    status,
)
from pygress.model import regex
from pygress.model.credentials import Rejection
from pygress.model.guards import IpAccess
from pygress.model.matching import Comparison, Condition, Subject
from pygress.model.policies import MOST_HELD_BYTES, RequestBuffering
from pygress.model.routes import Respond
from pygress.model.screening import AddressScreen, Blocklist, Screening
from pygress.objects.fields import Fields, Malformed

MOST_RANGES = 10_000

_BLOCK_LISTS = ("block_exact_urls", "block_urls", "block_headers", "block_bodies")


def ip_restriction(config: Fields, reading: PluginReading) -> Effects:
    reading.known(config, "ip_source_type", "ip_header_name", "allow", "deny", "status", "message")
    key = only_key(config, "allow", "deny")
    ranges = each_of(config, key, lambda text: address_range(text.strip()), MOST_RANGES)
    by_header = choice(config, "ip_source_type", {"origin-source": False, "header": True}, "origin-source")
    message = {"message": config.text("message") or "Your IP address is blocked."}
    body = json.dumps(message, ensure_ascii=False, separators=(",", ":"))
    screen = AddressScreen(
        IpAccess(ranges) if key == "allow" else IpAccess(None, ranges),
        Rejection(status(config, "status", 403), body, (("content-type", "application/json"),)),
        (parsed(config, "ip_header_name", header_name) or "x-forwarded-for") if by_header else "",
    )
    return Effects((Screening((screen,)),))


def request_block(config: Fields, reading: PluginReading) -> Effects:
    reading.known(
        config, *_BLOCK_LISTS, "block_regexp_urls", "blocked_code", "blocked_message", "case_sensitive"
    )
    rejection = Rejection(status(config, "blocked_code", 403), config.text("blocked_message"))
    ignores_case = not config.flag("case_sensitive", not reading.built_in.is_go)
    targets, in_target, in_headers, in_body = lists = [each_of(config, key, str) for key in _BLOCK_LISTS]
    flags = "(?i)" * ignores_case
    patterns = each_of(
        config, "block_regexp_urls", lambda text: regex.check(f"(?:{flags}{regex.check(text)})")
    )
    if not (any(lists) or patterns):
        raise Malformed(config.path, f"needs one of {', '.join(_BLOCK_LISTS)}, block_regexp_urls")
    screen = Blocklist(rejection, targets, in_target, in_headers, in_body, ignores_case)
    buffering = [RequestBuffering(MOST_HELD_BYTES)] if in_body else []
    conditions = tuple(
        Condition(Subject.HEADER, ":path", Comparison.REGEX, each) for each in _searches(patterns)
    )
    return Effects(
        (Screening((screen,)), *buffering) if any(lists) else (),
        refusal=RefusedRequests(conditions, Respond(rejection.status, rejection.body))
        if conditions
        else None,
    )


def _searches(patterns: tuple[str, ...]) -> Iterator[str]:
    """As few as Envoy will compile, since each costs a route."""
    try:
        yield from [regex.check(regex.containing("|".join(patterns)))] if patterns else []
    except ValueError:
        if len(patterns) == 1:
            yield regex.containing(patterns[0])
        else:
            yield from _searches(patterns[: len(patterns) // 2])
            yield from _searches(patterns[len(patterns) // 2 :])
