"""What the admin port needs to see of a running server."""

from typing import Protocol

from msgspec import Struct

from pygress.admin.certificates import CertificateRegister
from pygress.diagnostics import Code, Diagnostic, Field, Position, Ref
from pygress.engine.model import Model
from pygress.model.backends import ServiceAddress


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


class Inventory(Protocol):
    def claimants(self) -> dict[str, dict[Ref, set[Ref]]]:
        """By host, the Ingresses that name it, each with its Services there."""

    def objects_in_files(self, part_of_path: str) -> frozenset[Ref]: ...

    def lack_of(self, address: ServiceAddress) -> Code | None:
        """Whether the Service or its port is missing."""

    def policies(self) -> list[Ref]: ...


class State(Protocol):
    @property
    def inventory(self) -> Inventory: ...

    @property
    def certificates(self) -> CertificateRegister: ...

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
