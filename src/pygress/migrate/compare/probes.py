"""The requests to send."""

from typing import NamedTuple

SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS"})


class TrialRequest(NamedTuple):
    scheme: str
    host: str
    target: str  # the path and query, as they go on the wire
    method: str = "GET"
    headers: tuple[tuple[str, str], ...] = ()

    @property
    def url(self) -> str:
        return f"{self.scheme}://{self.host}{self.target}"


def sample_host(name: str) -> str:
    """A name that a host rule takes. `.invalid` is reserved, so no other rule has that one."""
    return "pygress-probe.invalid" if name in ("", "*") else name.replace("*", "pygress-probe", 1)
