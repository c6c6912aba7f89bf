"""What `explain` finds. The names of these fields are those of its JSON."""

from msgspec import Struct

from pygress.model.routes import Route


class Unknown(Struct, frozen=True):
    """Something that only a real request shows, and the statuses that it can lead to. With none, any."""

    question: str
    statuses: tuple[int, ...] = ()


class Check(Struct, frozen=True):
    """`description` is what it demands. With `passes` None, `unknown` says what the outcome depends on."""

    description: str
    passes: bool | None
    status: int | None = None
    reason: str = ""  # why it stops the request
    unknown: Unknown | None = None

    @classmethod
    def open(cls, description: str, question: str, *statuses: int) -> "Check":
        return cls(description, None, unknown=Unknown(question, tuple(sorted(set(statuses)))))


class Rival(Struct, frozen=True):
    route: Route
    reason: str


class Share(Struct, frozen=True):
    backend: str
    percent: float
    status: int | None = None  # where the gateway answers this share itself
    problem: str = ""  # why nothing reaches the backend


class Explanation(Struct, frozen=True):
    """`status` is set where the gateway itself answers. Only one of `unknowns` can change the outcome."""

    host: str | None
    path: str | None  # cleaned, as routes see it
    route: Route | None = None
    rivals: tuple[Rival, ...] = ()
    checks: tuple[Check, ...] = ()
    status: int | None = None
    reason: str = ""
    location: str = ""
    shares: tuple[Share, ...] = ()
    forwarded_host: str = ""
    forwarded_path: str = ""
    call: str = ""  # what the request becomes, where the backend does not get HTTP as it was
    client: str = ""  # this and the scheme are what the gateway believes
    scheme: str = ""
    believed: tuple[str, ...] = ()  # the forwarding headers that changed them
    closed: bool = False  # the connection ends without an answer
    unknowns: tuple[Unknown, ...] = ()
