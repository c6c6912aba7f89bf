"""What the admin port needs to see of a running server."""

from typing import Protocol

from msgspec import Struct

from pygress.diagnostics import Diagnostic, Field, Position, Ref
from pygress.engine.model import Model


class RejectionReport(Struct, frozen=True):
    type: str
    resources: tuple[str, ...]
    message: str


class ProxyReport(Struct, frozen=True):
    id: str
    address: str
    transport: str
    layout: str
    state: str  # synced, pending or rejected
    versions: dict[str, str]  # by type
    rejections: tuple[RejectionReport, ...]


class State(Protocol):
    @property
    def model(self) -> Model: ...

    def has_object(self, ref: Ref) -> bool: ...

    async def unready(self) -> list[str]:
        """Why traffic should not be sent here."""

    async def unapplied(self) -> list[str]:
        """What keeps the objects seen so far from being in effect everywhere."""

    def diagnostics(self) -> list[Diagnostic]:
        """The most serious first."""

    def severities(self) -> dict[str, int]:
        """How many diagnostics there are of each severity."""

    def locate(self, ref: Ref, field: Field) -> Position | None: ...

    def proxies(self) -> list[ProxyReport]: ...
