"""Annotations that are read together."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from enum import StrEnum
from typing import Any, Generic, TypeVar

from pygress.diagnostics import Effect
from pygress.frontends.annotations.declaration import Option
from pygress.frontends.annotations.values import Values

T = TypeVar("T")


class Reach(StrEnum):
    ROUTE = "the Ingress's paths"
    HOST = "the whole host"


@dataclass(frozen=True, eq=False)
class Family(Generic[T]):
    title: str
    options: tuple[Option[Any], ...]
    build: Callable[[Values], T]
    _: KW_ONLY
    produces: tuple[type, ...]  # the model types that it leads to
    scope: Reach = Reach.ROUTE
    on_error: Effect = Effect.IGNORED

    def effect_of(self, option: Option[Any]) -> Effect:
        return option.on_error or self.on_error

    def guards(self, option: Option[Any]) -> bool:
        return self.effect_of(option) in (Effect.ROUTE_DENIED, Effect.HOST_DENIED)
