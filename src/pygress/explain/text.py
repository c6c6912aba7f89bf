"""An explanation for people."""

from collections.abc import Callable, Iterator

from pygress.explain.request import describe_condition
from pygress.explain.verdict import Explanation
from pygress.model.routes import Origin, Route

_OUTCOMES = {True: "met", False: "stops here", None: "decided live"}

Locate = Callable[[Origin], str]


def as_text(explanation: Explanation, locate: Locate = lambda origin: "") -> str:
    """`locate` gives the file and line of an origin, where it is known."""
    lines = (f"{label:9}{text}" for label, text in _lines(explanation, locate))
    return "\n".join(line if line.isprintable() else ascii(line)[1:-1] for line in lines)


def _lines(explanation: Explanation, locate: Locate) -> Iterator[tuple[str, str]]:
    if explanation.host:
        yield "Host", "* (no other host fits)" if explanation.host == "*" else explanation.host
    if explanation.path:
        yield "Path", explanation.path
    if explanation.route:
        yield "Route", _matches(explanation.route)
        yield "From", _origin(explanation.route.origin, locate)
    for rival in explanation.rivals:
        yield "Lost", f"{_matches(rival.route)}, from {_origin(rival.route.origin, locate)}: {rival.reason}"
    for check in explanation.checks:
        yield "Guard", f"{check.description}: {_OUTCOMES[check.passes]}"
    for share in explanation.shares:
        yield "Backend", share.backend + (f" ({share.percent:.4g}%)" if len(explanation.shares) > 1 else "")
    if explanation.call:
        yield "Sent as", explanation.call
    if explanation.forwarded_path:
        yield "Sent as", f"{explanation.forwarded_path}, with Host {explanation.forwarded_host}"
    detail = (
        f" to {explanation.location}"
        if explanation.location
        else f": {explanation.reason}"
        if explanation.reason
        else ""
    )
    if explanation.status or detail:
        yield "Answer", f"{explanation.status or 'none'}{detail}"


def _matches(route: Route) -> str:
    return " or ".join(
        ", with ".join([f"{match.path.kind} {match.path.value}", *map(describe_condition, match.conditions)])
        for match in route.matches
    )


def _origin(origin: Origin, locate: Locate) -> str:
    details = ", ".join(filter(None, (origin.role, locate(origin))))
    return f"{origin.ref or 'the gateway'}{f' ({details})' if details else ''}"
