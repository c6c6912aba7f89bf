"""What automatic certificates must remember. It is stored as one Secret, which every replica reads."""

import msgspec
from msgspec import Struct

from pygress.diagnostics import Ref
from pygress.objects.core import Secret

FORMAT = 1
_KEY = "ledger.json"


class Challenge(Struct, frozen=True):
    gateway: str
    name: str
    token: str
    answer: str


class Attempt(Struct, omit_defaults=True):
    """A certificate that is on order, or whose last order failed."""

    key: str = ""  # PEM; stored before the order is placed
    order: str = ""  # its URL
    challenges: list[Challenge] = []
    failures: int = 0
    problem: str = ""
    retry_at: float = 0  # seconds since the epoch


class Ledger(Struct):
    format: int = FORMAT
    account_key: str = ""  # PEM; stored before the account is made
    serial: int = 0  # rises with each new challenge, so that replicas can say which they serve
    paused_until: float = 0  # the authority asked everyone to wait
    attempts: dict[str, Attempt] = {}  # by the Secret's NAMESPACE/NAME
    orders: dict[str, list[float]] = {}  # the times of each namespace's recent orders

    def as_secret(self, ref: Ref) -> Secret:
        return Secret(ref, {_KEY: msgspec.json.encode(self)})


def read_ledger(secret: Secret | None) -> Ledger:
    """Raises ValueError for one that must not be overwritten."""
    if secret is None:
        return Ledger()
    try:
        ledger = msgspec.json.decode(secret.data.get(_KEY, b""), type=Ledger)
    except msgspec.DecodeError:  # its text may quote a key
        raise ValueError(f"has no readable {_KEY}") from None
    if ledger.format != FORMAT:
        raise ValueError(f"is in format {ledger.format}, and this pygress reads only format {FORMAT}")
    return ledger
