"""The text that stands for a value when a resource is named after it.

A new name replaces the resource, and with it a cluster's connections or a bucket's count. So a field counts
only where it differs from its default, and adding one to the model renames nothing.
"""

from functools import cache

from msgspec import NODEFAULT, Struct, structs

from pygress.model.backends import Endpoint
from pygress.model.guards import IpAccess
from pygress.model.matching import Condition, Match, PathMatch
from pygress.model.tls import TlsParameters

# The names of 0.1.0 spelt these out even at their defaults. Never add to this.
_ALWAYS_SPELT: dict[type, tuple[str, ...]] = {
    Condition: ("negate",),
    Endpoint: ("weight",),
    IpAccess: ("allow", "deny"),
    Match: ("conditions",),
    PathMatch: ("ignore_case",),
    TlsParameters: ("minimum", "maximum", "ciphers", "client_chooses_cipher"),
}


def identity(value: object) -> str:
    """Like `repr`, but without the fields of model values that are at their defaults."""
    if isinstance(value, Struct):
        fields = telling_fields(value, _ALWAYS_SPELT.get(type(value), ()))
        members = ", ".join(f"{name}={identity(member)}" for name, member in fields.items())
        return f"{type(value).__name__}({members})"
    if type(value) is tuple:
        return f"({', '.join(map(identity, value))}{',' * (len(value) == 1)})"
    return repr(value)


def telling_fields(value: Struct, always: tuple[str, ...] = ()) -> dict[str, object]:
    members = ((name, getattr(value, name), default) for name, default in _defaults(type(value)))
    return {name: member for name, member, default in members if name in always or member != default}


@cache
def _defaults(kind: type[Struct]) -> list[tuple[str, object]]:
    return [
        (field.name, field.default if field.default_factory is NODEFAULT else field.default_factory())
        for field in structs.fields(kind)
    ]
