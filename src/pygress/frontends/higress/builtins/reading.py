"""What the readers of all built-ins share. They raise `Malformed`, whose words quote no value."""

from collections.abc import Callable, Mapping
from typing import TypeVar

from pygress.diagnostics import Code, Diagnostic, Effect, Field, Ref, quoted
from pygress.frontends.annotations.kinds import line
from pygress.frontends.resolve.lookup import Lookup
from pygress.frontends.resolve.services import registry_backend
from pygress.frontends.resolve.urls import address_of, service_named_by
from pygress.model.backends import Backend, RegistryAddress
from pygress.objects.builtin_plugins import BuiltIn
from pygress.objects.fields import Fields, Malformed, is_number
from pygress.objects.higress import discovered_ref

T = TypeVar("T")

CONSUMER_HEADER = "x-mse-consumer"
MOST_ITEMS = 256  # of a list that is tried item by item for each request


class PluginReading:
    """One WasmPlugin, while its configurations are read."""

    def __init__(self, ref: Ref, built_in: BuiltIn, lookup: Lookup) -> None:
        self.ref = ref
        self.built_in = built_in
        self.lookup = lookup
        self.diagnostics: list[Diagnostic] = []

    def note(self, field: Field, problem: str, effect: Effect, code: Code = Code.BAD_PLUGIN) -> None:
        self.fault(Malformed(field, problem), effect, code)

    def fault(self, error: Malformed, effect: Effect, code: Code = Code.BAD_PLUGIN) -> None:
        self.diagnostics.append(Diagnostic(code, self.ref, error.field, str(error), effect))

    def known(self, fields: Fields, *keys: str) -> None:
        """A guard's unknown key may be a misspelt demand, so it shuts the routes."""
        for field, message in fields.strangers(*keys):
            if self.built_in.is_guard:
                raise Malformed(field[:-1], f"has an {message}")
            self.diagnostics.append(Diagnostic(Code.UNKNOWN_FIELD, self.ref, field, message, Effect.IGNORED))

    def service(self, fields: Fields, default_port: int) -> tuple[Backend, str]:
        """What `service_name` and `service_port` lead to, and the Host to send it."""
        name = required(fields, "service_name", line).lower()
        port = fields.port("service_port") or (80 if name.endswith(".static") else default_port)
        if service_named_by(name):
            backend = Backend(address_of(name, port, self.lookup, self.ref))
        elif known := parsed(fields, "service_name", lambda _: registry_backend(name, port, self.lookup)):
            backend = known
        else:
            field, message = (
                (*fields.path, "service_name"),
                f"no registry has the service {quoted(name, 200)}",
            )
            self.diagnostics.append(
                Diagnostic(
                    Code.MISSING_SERVICE,
                    self.ref,
                    field,
                    message,
                    Effect.NO_BACKEND,
                    about=discovered_ref(name),
                )
            )
            backend = Backend(RegistryAddress(name, port))
        return backend, parsed(fields, "service_host", line) or name


def parsed(fields: Fields, key: str, parse: Callable[[str], T]) -> T | None:
    text = fields.text(key)
    return _checked((*fields.path, key), text, parse) if text else None


def required(fields: Fields, key: str, parse: Callable[[str], T]) -> T:
    if (value := parsed(fields, key, parse)) is None:
        raise Malformed((*fields.path, key), "is required")
    return value


def each_of(fields: Fields, key: str, parse: Callable[[str], T], most: int = MOST_ITEMS) -> tuple[T, ...]:
    texts = _bounded(fields, key, fields.texts(key), most)
    return tuple(_checked((*fields.path, key, n), text, parse) for n, text in enumerate(texts) if text)


def entries(fields: Fields, key: str, most: int = MOST_ITEMS) -> tuple[Fields, ...]:
    return _bounded(fields, key, tuple(fields.children(key)), most)


def number(fields: Fields, key: str, default: int, least: int = 0, most: int = 2**31 - 1) -> int:
    if not (text := fields.text(key)):
        return default
    if not (is_number(text) and least <= int(text) <= most):
        raise Malformed((*fields.path, key), f"must be a whole number from {least} to {most}")
    return int(text)


def status(fields: Fields, key: str, default: int) -> int:
    return number(fields, key, default, 200, 599)


def choice(fields: Fields, key: str, meanings: Mapping[str, T], default: str = "") -> T:
    if (text := fields.text(key) or default) not in meanings:
        raise Malformed((*fields.path, key), f"must be one of {', '.join(meanings)}")
    return meanings[text]


def only_key(fields: Fields, *keys: str) -> str:
    """The one of these that is set."""
    given = [key for key in keys if fields.raw.get(key) not in (None, [])]
    if len(given) != 1:
        raise Malformed(fields.path, f"needs exactly one of {', '.join(keys)}")
    return given[0]


def url_path(text: str) -> str:
    if " " in line(text) or not text.isascii():
        raise ValueError("must be a path, with spaces and other letters than ASCII percent-encoded")
    return "/" + text.removeprefix("/")


def _bounded(fields: Fields, key: str, items: tuple[T, ...], most: int) -> tuple[T, ...]:
    if len(items) > most:
        raise Malformed((*fields.path, key), f"has more than {most} items")
    return items


def _checked(field: Field, text: str, parse: Callable[[str], T]) -> T:
    try:
        return parse(text)
    except ValueError as error:
        raise Malformed(field, str(error)) from None
