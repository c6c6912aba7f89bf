"""An explanation for people."""

from collections.abc import Callable, Iterator

from pygress.explain.explanation import Explanation, Share, Unknown
from pygress.explain.wording import describe_route
from pygress.model.routes import Origin

_OUTCOMES = {True: "met", False: "NOT met", None: "decided live"}

Locate = Callable[[Origin], str]


def as_text(explanation: Explanation, locate: Locate = lambda origin: "") -> str:
    """`locate` gives the file and line of an origin, where it is known."""
    lines = (f"{label:9}{text}" for label, text in _lines(explanation, locate))
    return "\n".join(line if line.isprintable() else ascii(line)[1:-1] for line in lines)


def _lines(told: Explanation, locate: Locate) -> Iterator[tuple[str, str]]:
    if told.believed:
        yield "Client", f"{told.client} over {told.scheme}, by {' and '.join(told.believed)}"
    if told.host:
        yield "Host", "* (no other host fits)" if told.host == "*" else told.host
    if told.path:
        yield "Path", told.path
    if told.route:
        yield "Route", describe_route(told.route)
        yield "From", _origin(told.route.origin, locate)
    for rival in told.rivals:
        yield (
            "Lost",
            f"{describe_route(rival.route)}, from {_origin(rival.route.origin, locate)}: {rival.reason}",
        )
    for check in told.checks:
        if check.reason != check.description:  # a preflight is answered, and demands nothing
            yield "Guard", f"{check.description}: {_OUTCOMES[check.passes]}"
    for share in told.shares:
        yield "Backend", _share(share) if len(told.shares) > 1 else share.backend
    if told.call:
        yield "Sent as", told.call
    if told.forwarded_path:
        yield "Sent as", f"{told.forwarded_path}, with Host {told.forwarded_host}"
    detail = f" to {told.location}" if told.location else told.reason and f": {told.reason}"
    if told.status or detail:
        yield "Answer", f"{told.status or 'none'}{detail}"
    for unknown in told.unknowns:
        yield "Unknown", _unknown(unknown)


def _share(share: Share) -> str:
    fate = f", which get {share.status or 'no answer'}: {share.problem}" if share.problem else ""
    return f"{share.backend} ({share.percent:.4g}%{fate})"


def _unknown(unknown: Unknown) -> str:
    answers = " or ".join(map(str, unknown.statuses)) or "anything"
    return f"{unknown.question}; the answer may be {answers}"


def _origin(origin: Origin, locate: Locate) -> str:
    details = ", ".join(filter(None, (origin.role, locate(origin))))
    return f"{origin.ref or 'the gateway'}{f' ({details})' if details else ''}"
