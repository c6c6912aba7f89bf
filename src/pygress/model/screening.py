"""Guards that look at a request before it is authenticated, and refuse it in their own words."""

from msgspec import Struct

from pygress.model.backends import Backend
from pygress.model.credentials import Rejection
from pygress.model.guards import AuthService, IpAccess
from pygress.model.policy import Phase, Policy
from pygress.model.text import Sensitive


class AddressScreen(Struct, frozen=True):
    """An address that cannot be read is refused."""

    access: IpAccess
    rejection: Rejection
    header: str = ""  # its first entry stands for the client's address

    def describe(self) -> str:
        return self.access.describe() + (f", by the header {self.header}" if self.header else "")


class Blocklist(Struct, frozen=True):
    """Texts that refuse a request. A target is tried as it was sent, cleaned, and percent-decoded."""

    rejection: Rejection
    targets: tuple[str, ...] = ()  # the whole path with its query
    in_target: tuple[str, ...] = ()
    in_headers: tuple[str, ...] = ()  # a name or a value
    in_body: tuple[str, ...] = ()
    ignores_case: bool = False  # of ASCII letters

    def describe(self) -> str:
        count = sum(map(len, (self.targets, self.in_target, self.in_headers, self.in_body)))
        return f"none of {count} blocked texts"


class Consent(Struct, frozen=True):
    """Only the service's 200 admits, and its other answers go to the client.

    A service without a method gets the client's. In lists of header names, `*` stands for any text.
    """

    service: AuthService
    sent: tuple[str, ...] = ()  # the client's headers that the service gets
    added: tuple[tuple[str, Sensitive], ...] = ()
    copied: tuple[str, ...] = ()  # to the backend; the client's are removed, unless the service got them
    returned: tuple[str, ...] = ("*",)  # to the client, with a refusal
    max_body_bytes: int = 0  # the body is sent too, and a larger one is 413
    failure_status: int | None = 403  # in place of a 5xx or no answer; None admits the request
    failure_header: str = ""  # tells the backend of a request that was admitted so
    consumer_header: str = ""  # if copied, it names the caller for quotas

    def describe(self) -> str:
        return self.service.describe()


Screen = AddressScreen | Blocklist | Consent


class Screening(Policy, frozen=True):
    """Each must admit the request, in this order."""

    screens: tuple[Screen, ...]

    phase = Phase.ADDRESSES
    is_guard = True

    def backends(self) -> tuple[Backend, ...]:
        return tuple(each.service.backend for each in self.screens if isinstance(each, Consent))

    def describe(self) -> str:
        return " and ".join(screen.describe() for screen in self.screens)
