"""Certificates that the gateway is to obtain by itself."""

from typing import NamedTuple

from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.model.backends import is_ip

OPT_IN = "pygress.io/acme"
_PRIVATE_ENDINGS = (".localhost", ".local", ".internal", ".home.arpa")


class NameKey(NamedTuple):
    secret: Ref
    name: str


class NameRequest(Struct, frozen=True):
    """One name of the certificate in a Secret. Whoever asks for it owns that name on the gateway."""

    owner: Ref
    gateway: str
    renew_before_days: int | None = None
    is_implied: bool = False  # by --acme-all-hosts, so a certificate of the user's own is no conflict


def can_be_validated(name: str) -> bool:
    """Whether a public authority could check the name over HTTP."""
    return "." in name and not (name.startswith("*") or is_ip(name) or name.endswith(_PRIVATE_ENDINGS))
