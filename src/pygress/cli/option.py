"""Options that can also be set through the environment, and the kinds of value that they take."""

import ipaddress
import re
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import click

F = TypeVar("F", bound=Callable[..., Any])
Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]

PORT = click.IntRange(1, 65535)
FILE = click.Path(exists=True, dir_okay=False, path_type=Path)


class _Option(click.Option):
    def resolve_envvar_value(self, ctx: click.Context) -> str | None:
        # Kubernetes sets PYGRESS_XDS_PORT=tcp://... in every pod beside a Service named pygress-xds.
        value = super().resolve_envvar_value(ctx)
        return None if value and value.startswith("tcp://") else value


def option(*names: str, **details: Any) -> Callable[[F], F]:
    """`--http-port` also reads PYGRESS_HTTP_PORT."""
    variable = "PYGRESS_" + names[0].partition("/")[0].removeprefix("--").upper().replace("-", "_")
    if details.get("type") is PORT:
        details.setdefault("metavar", "PORT")
    return click.option(*names, cls=_Option, envvar=variable, **details)


def options(declared: Iterable[Decorator]) -> Decorator:
    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        for declare in reversed(list(declared)):
            function = declare(function)
        return function

    return decorate


class ParsedType(click.ParamType):  # type: ignore[type-arg]
    """A value that `parse` reads, or refuses with a ValueError."""

    def __init__(self, shape: str, parse: Callable[[str], object]) -> None:
        self.name = shape
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> object:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError:
            self.fail(f"{value!r} is not {self.name}", param, ctx)


def port_number(text: str) -> int:
    if not (text.isascii() and text.isdigit() and 0 < int(text) < 65536):
        raise ValueError(text)
    return int(text)


def host_and_port(text: str) -> tuple[str, int]:
    host, _, port = text.rpartition(":")
    if host.startswith("[") and host.endswith("]"):
        host = str(ipaddress.IPv6Address(host[1:-1]))
    elif not host or not all(character.isalnum() or character in "._-" for character in host):
        raise ValueError(text)
    return host, port_number(port)


def _ip_address(text: str) -> str:
    return "127.0.0.1" if text == "localhost" else str(ipaddress.ip_address(text))


HOST_AND_PORT = ParsedType("HOST:PORT", host_and_port)
IP_ADDRESS = ParsedType("an IP address", _ip_address)


def shaped(shape: str, pattern: str) -> ParsedType:
    """Text that matches a regex."""

    def parse(text: str) -> str:
        if not re.fullmatch(pattern, text):
            raise ValueError(text)
        return text

    return ParsedType(shape, parse)
