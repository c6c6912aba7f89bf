"""Policies that decide who may reach a route."""

from typing import TypeVar

from msgspec import Struct

from pygress.model.backends import Backend
from pygress.model.credentials import ApiKeys, CallerCheck, Tokens
from pygress.model.policy import Phase, Policy
from pygress.model.text import Sensitive, Text, describe
from pygress.model.tls import Authority


class IpAccess(Policy, frozen=True):
    """Normalised CIDRs. `deny` is checked first, and an `allow` of None admits everyone else."""

    allow: tuple[str, ...] | None = None
    deny: tuple[str, ...] = ()

    phase = Phase.ADDRESSES
    is_guard = True

    def describe(self) -> str:
        if self.allow == ():
            return "a list that admits no address"
        parts = [f"in {', '.join(self.allow)}"] if self.allow else []
        parts += [f"not in {', '.join(self.deny)}"] if self.deny else []
        return f"a client address {' and '.join(parts)}"


class ClientCheck(Policy, frozen=True):
    """The connection must have been asked for a certificate of this authority, or the answer is 421."""

    authority: Authority
    required: bool = True
    verified: bool = True  # whether a certificate, once shown, has to be valid
    subject_pattern: str = ""  # RE2, against the whole subject; a mismatch is 403
    error_page: str = ""  # where to redirect in place of a 400
    admits_plain_http: bool = False  # only where no certificate is needed

    phase = Phase.CONNECTION
    is_guard = True

    def describe(self) -> str:
        return f"a client certificate from {self.authority.secret}{'' if self.required else ', if any'}"


class Passwords(Struct, frozen=True):
    realm: str
    hashes: tuple[tuple[str, Sensitive], ...]  # by user, in htpasswd's formats

    def backends(self) -> tuple[Backend, ...]:
        return ()

    def describe(self) -> str:
        return f"the password of one of {len(self.hashes)} users"


class AnswerCache(Struct, frozen=True):
    key: Text
    lifetimes: tuple[tuple[int, int], ...]  # (status, seconds); status 0 is any


class AuthService(Struct, frozen=True):
    """A call without a body: 2xx admits, 401 and 403 are passed on, and anything else is 500."""

    backend: Backend
    authority: Text
    path: Text
    method: str = "GET"
    headers: tuple[tuple[str, Text], ...] = ()  # set on the call, after the client's own
    copied_headers: tuple[str, ...] = ()  # from the answer to the backend; the client's are removed
    sign_in: Text = ()  # where a 401 is redirected
    always_set_cookie: bool = False
    cache: AnswerCache | None = None
    timeout: float = 60.0

    def backends(self) -> tuple[Backend, ...]:
        return (self.backend,)

    def describe(self) -> str:
        return f"the consent of {describe(self.authority)}"


AuthCheck = IpAccess | CallerCheck | Passwords | AuthService
C = TypeVar("C", bound=AuthCheck)


class Authentication(Policy, frozen=True):
    """Every check must pass, or with `any_suffices` just one.

    They are made, and listed, in the order of `AuthCheck`. Only keys and tokens may repeat.
    An address list is a check only with `any_suffices`; otherwise it is a policy of its own.
    """

    checks: tuple[AuthCheck, ...]
    any_suffices: bool = False
    always: tuple[CallerCheck, ...] = ()  # these must pass, whatever else suffices

    phase = Phase.AUTHENTICATION
    is_guard = True

    def __post_init__(self) -> None:
        single = [type(check) for check in self.all_checks() if not isinstance(check, ApiKeys | Tokens)]
        if not self.all_checks() or len(set(single)) < len(single):
            raise ValueError("authentication needs a check, and takes at most one of each type")
        if self.checks and all(isinstance(check, IpAccess) for check in self.checks):
            raise ValueError("an address list with no alternative is a policy of its own")
        if self.check(IpAccess) and not self.any_suffices:
            raise ValueError("an address list that must be met is a policy of its own")

    def check(self, kind: type[C]) -> C | None:
        return next((check for check in self.all_checks() if isinstance(check, kind)), None)

    def all_checks(self) -> tuple[AuthCheck, ...]:
        return self.checks + self.always

    def caller_checks(self) -> list[CallerCheck]:
        return [check for check in self.all_checks() if isinstance(check, CallerCheck)]

    def backends(self) -> tuple[Backend, ...]:
        return tuple(backend for check in self.all_checks() for backend in check.backends())

    def describe(self) -> str:
        own = (" or " if self.any_suffices else " and ").join(check.describe() for check in self.checks)
        return "; and ".join(filter(None, (own, *(check.describe() for check in self.always))))


class Rate(Struct, frozen=True):
    requests: int
    seconds: int
    burst: int

    def describe(self) -> str:
        return f"{self.requests} in {self.seconds} s"


class ClientRateLimit(Policy, frozen=True):
    """For each client address, shared by the routes of one host that name the same bucket."""

    bucket: str
    rates: tuple[Rate, ...]
    exempt: tuple[str, ...] = ()
    status: int = 503

    phase = Phase.CLIENT_LIMIT

    def describe(self) -> str:
        return f"requests from one address: {' and '.join(rate.describe() for rate in self.rates)}"


class SharedRateLimit(Policy, frozen=True):
    """For all clients together; the excess gets 429."""

    bucket: str
    rate: Rate

    phase = Phase.SHARED_LIMIT

    def describe(self) -> str:
        return f"requests from all clients: {self.rate.describe()}"


class BodyLimit(Policy, frozen=True):
    max_bytes: int

    phase = Phase.BODY

    def describe(self) -> str:
        return f"a body of at most {self.max_bytes} bytes"
