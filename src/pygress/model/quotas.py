"""Rate limits that count the requests which the guards have admitted."""

from enum import StrEnum

from msgspec import Struct

from pygress.model.credentials import Rejection, RequestField
from pygress.model.policy import Phase, Policy
from pygress.model.text import Sensitive


class Caller(StrEnum):
    ANYONE = "anyone"  # one count for all
    ADDRESS = "address"
    CONSUMER = "consumer"  # as a key, a token, a login or a password has named it


class Allowance(Struct, frozen=True):
    """For each value that fits. At most one of the three tests is set; with none, every value fits."""

    requests: int
    seconds: int
    equal_to: Sensitive | None = None  # it may be a key
    pattern: str = ""  # RE2, anywhere in the value
    network: str = ""  # a CIDR. Of a list of addresses, the first counts


class Quota(Struct, frozen=True):
    """A request counts against the first allowance that fits its value, and is free if none does.

    A window opens with its first request.
    """

    name: str  # quotas of one name share their counts, across routes and hosts
    by: Caller | RequestField
    allowances: tuple[Allowance, ...]
    shared: bool = False  # among all proxies, where they have a store
    or_address: bool = False  # a request without the value is counted by its address, and is not free
    shows_remaining: bool = True  # X-RateLimit-Limit and -Remaining
    exceeded: Rejection = Rejection(429, "Too many requests.\n")

    def describe(self) -> str:
        rates = dict.fromkeys(f"{each.requests} in {each.seconds} s" for each in self.allowances)
        return f"requests by {self.by}{', on all proxies' if self.shared else ''}: {' or '.join(rates)}"


class Quotas(Policy, frozen=True):
    """Each counts the request, and any can refuse it."""

    quotas: tuple[Quota, ...]

    phase = Phase.AUTHENTICATION

    def describe(self) -> str:
        return " and ".join(quota.describe() for quota in self.quotas)
