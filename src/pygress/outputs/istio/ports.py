"""Which of a host's routes each port needs. istiod builds and patches all of them at every change."""

from collections.abc import Iterable, Iterator

from msgspec import structs

from pygress.model.gateway import WebListeners
from pygress.model.matching import PLAIN_HTTP, Match
from pygress.outputs.istio import matches, odd_paths
from pygress.outputs.istio.pieces import Piece, joined


def divided(pieces: Iterable[Piece], listeners: WebListeners) -> list[Piece]:
    """The redirect to HTTPS goes to the HTTP port, and the routes behind it to the other.

    This is only right where the port tells the scheme, and no proxy in front does.
    """
    kept: list[Piece] = []
    last_resort: Piece | None = None  # a redirect for every request, if HTTP has nothing else before it
    for piece in reversed(list(_with_ports(pieces, listeners))):
        if piece.port == listeners.http.port and last_resort and piece.patch == last_resort.patch:
            continue
        if piece.port != listeners.https.port:
            last_resort = piece if piece.port and any(map(_takes_everything, piece.route.matches)) else None
        kept.append(piece)
    return kept[::-1]


def _takes_everything(match: Match) -> bool:
    return odd_paths.takes_all(match.path) and not match.conditions


def _with_ports(pieces: Iterable[Piece], listeners: WebListeners) -> Iterator[Piece]:
    redirected: set[Match] = set()
    for piece in pieces:
        own = piece.route.matches
        if piece.to_https and all(PLAIN_HTTP in match.conditions for match in own):
            wider = tuple(map(_for_any_scheme, own))
            redirected.update(wider)
            route = structs.replace(piece.route, matches=wider)
            native = joined([matches.native(match) for match in wider])
            yield piece._replace(route=route, native=native, port=listeners.http.port)
        elif all(match in redirected or Match(match.path) in redirected for match in own):
            yield piece._replace(port=listeners.https.port)
        else:
            yield piece


def _for_any_scheme(match: Match) -> Match:
    return structs.replace(match, conditions=tuple(each for each in match.conditions if each != PLAIN_HTTP))
