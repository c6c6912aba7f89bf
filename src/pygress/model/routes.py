"""Routes and hosts."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct, structs

from pygress.diagnostics import Field, Ref
from pygress.model.backends import Backend
from pygress.model.headers import HeaderEdits
from pygress.model.matching import Condition, Match
from pygress.model.policy import Policy
from pygress.model.text import Text

ANY_HOST = "*"

P = TypeVar("P", bound=Policy)

SHARE_STATUSES = (404, 500, 503)  # those that Envoy can give to one share of a weighted route


class Respond(Struct, frozen=True):
    status: int
    body: str = ""


class Destination(Struct, frozen=True, gc=False):
    """One share of a route's requests. A route with a `host_rewrite` here has no `HostRewrite` policy."""

    target: Backend | Respond
    weight: int = 1  # above zero
    headers: HeaderEdits = HeaderEdits()
    host_rewrite: str = ""

    @property
    def backend(self) -> Backend | None:
        return self.target if isinstance(self.target, Backend) else None

    @property
    def edits_messages(self) -> bool:
        return bool(self.headers or self.host_rewrite)

    def with_backend(self, **settings: object) -> "Destination":
        backend = self.backend
        return structs.replace(self, target=structs.replace(backend, **settings)) if backend else self


class Forward(Struct, frozen=True, gc=False):
    """The shares that the gateway answers itself all get the same one of `SHARE_STATUSES`, without a body."""

    destinations: tuple[Destination, ...]

    def __post_init__(self) -> None:
        answer = self.answer()
        if answer is None:
            return
        agree = all(each.backend or each.target == answer for each in self.destinations)
        if not agree or answer.body or answer.status not in SHARE_STATUSES:
            raise ValueError(f"shares can answer only with the same one of {SHARE_STATUSES}, and no body")

    def backends(self) -> list[Backend]:
        return [each.target for each in self.destinations if isinstance(each.target, Backend)]

    def answer(self) -> Respond | None:
        for each in self.destinations:
            if isinstance(each.target, Respond):
                return each.target
        return None


class Redirect(Struct, frozen=True, gc=False):
    status: int
    location: Text
    keep_query: bool = False


class Shut(Struct, frozen=True):
    """503, in place of something that could not be honoured. The reason is for operators, not clients."""

    reason: str
    by: Ref | None = None  # the object at fault, where that is not the route's own


Action = Forward | Redirect | Respond | Shut


class RouteFacts(Struct, frozen=True):
    """What ingress-nginx's logs and metrics say of a route. For a canary, it is that of its primary."""

    namespace: str
    ingress: str
    service: str
    port: str
    path: str
    has_canaries: bool = False


class Origin(Struct, frozen=True, gc=False):
    ref: Ref | None  # None for the gateway's own routes
    field: Field = ()
    role: str = ""  # why the route exists, where it is not simply a rule's path
    primary: Ref | None = None  # the Ingress that a canary stands in for
    guard: str = ""  # for the log: the guard whose refusal the route is
    facts: RouteFacts | None = None  # only while a log format or nginx's metrics need them
    path: str = ""  # as its rule has it, where the match may not
    others: tuple[Ref, ...] = ()  # whose paths it answers too: canaries, rivals that lost, all of a shut host


class Route(Struct, frozen=True, cache_hash=True, gc=False):
    """Takes a request that fits any of its matches. It holds at most one policy of each type."""

    origin: Origin
    matches: tuple[Match, ...]
    action: Action
    policies: tuple[Policy, ...] = ()
    acme_regex: bool = False  # its path is a regex that was written for ACME's challenges alone

    def policy(self, kind: type[P]) -> P | None:
        for policy in self.policies:  # a fifth of the time of `next`, on every route's path
            if isinstance(policy, kind):
                return policy
        return None

    def with_policy(self, policy: Policy) -> "Route":
        others = (other for other in self.policies if type(other) is not type(policy))
        return structs.replace(self, policies=(*others, policy))

    def narrowed(self, *conditions: Condition) -> "Route":
        return structs.replace(self, matches=tuple(match.narrowed(*conditions) for match in self.matches))

    def backends(self) -> list[Backend]:
        backends = self.action.backends() if isinstance(self.action, Forward) else []
        for policy in self.policies:
            backends += policy.backends()
        return backends


class Host(Struct, frozen=True, gc=False):
    """One domain: a lower-case name, `*.name`, or `*` for requests that no other host takes.

    The first route that fits wins, and none is a 404. A proxy's `*.name` also covers names several labels
    deep, so the routes of such a host begin with conditional ones that treat those like unknown hosts.
    """

    name: str
    routes: tuple[Route, ...]
    hsts: str = ""  # the Strict-Transport-Security value for responses over TLS
    refuses_trace: bool = False  # TRACE gets 405 before any route is tried
    only_through: str = ""  # the name of a server; a connection that chose another one gets 421
    owner: str = ""  # where namespaces share it, the one whose routes no other's fault may hide

    def backends(self) -> Iterator[Backend]:
        return iter(_backends_of(self.routes))


@lru_cache(maxsize=4)
def _backends_of(routes: tuple[Route, ...]) -> tuple[Backend, ...]:
    """Several tables ask at each change, of the old host and the new, which may have thousands of routes."""
    return tuple([backend for route in routes for backend in route.backends()])
