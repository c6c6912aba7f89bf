"""What every policy says about itself, and the order in which policies act on a request."""

from enum import IntEnum, auto
from typing import ClassVar

from msgspec import Struct

from pygress.model.backends import Backend


class Phase(IntEnum):
    """Envoy's filters, those added to Istio's proxy, and the checks of `explain` are all sorted by this."""

    CONNECTION = auto()
    PREPARATION = auto()  # the path is cleaned, and preflights are answered
    CAPTURES = auto()
    BODY = auto()
    CLIENT_LIMIT = auto()
    SHARED_LIMIT = auto()
    ADDRESSES = auto()
    AUTHENTICATION = auto()
    FORWARDING = auto()  # the request has been admitted


class Policy(Struct, frozen=True):
    """Something that a route does besides its action."""

    phase: ClassVar[Phase]
    is_guard: ClassVar[bool] = False  # it decides who may reach the route, which never serves without it

    def backends(self) -> tuple[Backend, ...]:
        """Those that the proxy calls on the policy's behalf."""
        return ()

    def describe(self) -> str:
        """A phrase for people, without secrets. A guard or a limit names what it demands."""
        raise NotImplementedError
