"""Where keys and certificates are kept."""

from typing import NamedTuple, Protocol

from pygress.diagnostics import Ref
from pygress.objects.core import Secret


class VaultError(Exception):
    pass


class Kept(NamedTuple):
    secret: Secret | None
    is_ours: bool = True  # or absent


class Vault(Protocol):
    """Both raise VaultError."""

    async def read(self, ref: Ref) -> Kept: ...

    async def write(self, secret: Secret) -> None:
        """Fails if the Secret is not ours, or if someone else has written it since we last did or read it."""
