"""Policies that the rules of the Gateway API's routes ask for, and no annotation does."""

from pygress.model import regex
from pygress.model.backends import Backend
from pygress.model.policies import Mirror
from pygress.model.policy import Phase, Policy


class CrossOrigin(Policy, frozen=True):
    """CORS that answers every preflight. A `*` is answered with what the browser has asked for."""

    origins: tuple[str, ...]  # in lower case; a `*` in the host stands for any labels
    methods: tuple[str, ...] = ()
    headers: tuple[str, ...] = ()
    exposed_headers: tuple[str, ...] = ()
    credentials: bool = False
    max_age: int = 5
    is_sole_source: bool = False  # the backend's own CORS headers are removed, and a preflight gets 204

    phase = Phase.PREPARATION

    def describe(self) -> str:
        return f"CORS for {', '.join(self.origins) or 'no origin'}"

    def patterns(self) -> list[str]:
        """RE2, for the origins that have a `*`."""
        wide = (regex.literal(origin) for origin in self.origins if "*" in origin)
        return [".+" if each == r"\*" else each.replace(r"\*", "[^/:]+") for each in wide]


class ExternalAuthorization(Policy, frozen=True):
    """Envoy's own protocols: over HTTP 200 admits, and any other answer goes to the client."""

    backend: Backend
    grpc: bool = False
    path_prefix: str = ""
    sent_headers: tuple[str, ...] = ()  # with none, gRPC gets all, and HTTP only Authorization
    copied_headers: tuple[str, ...] = ()  # from an HTTP answer to the backend; with none, all
    max_body_bytes: int = 0  # the body is sent too, and a larger one is 413

    phase = Phase.AUTHENTICATION
    is_guard = True

    def backends(self) -> tuple[Backend, ...]:
        return (self.backend,)

    def describe(self) -> str:
        return f"the consent of {self.backend.address}"


class HeaderAffinity(Policy, frozen=True):
    """The response names its endpoint in this header, and a request that repeats it goes there."""

    header: str

    phase = Phase.FORWARDING

    def describe(self) -> str:
        return f"the header {self.header} keeps a client on its endpoint"


class Mirrors(Policy, frozen=True):
    mirrors: tuple[Mirror, ...]

    phase = Phase.FORWARDING

    def backends(self) -> tuple[Backend, ...]:
        return tuple(mirror.backend for mirror in self.mirrors)

    def describe(self) -> str:
        return " and ".join(mirror.describe() for mirror in self.mirrors)
