"""The unit of configuration."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

Key = tuple[str, str]
"""A type URL and a name."""

VERSION_DIGITS = 20
_BINARY = (bytes, bytearray, memoryview)


def checked_key(key: object, what: str) -> Key:
    if isinstance(key, tuple) and len(key) == 2 and isinstance(key[0], str) and isinstance(key[1], str):
        return key[0], key[1]
    given = repr(key) if isinstance(key, str) else f"this {type(key).__name__}"
    raise TypeError(f"{what} must be a (type_url, name) pair such as (xds.CLUSTER, 'web'), not {given}")


@dataclass(frozen=True, slots=True)
class Resource:
    """One serialised message, and what it needs in order to work.

    `references` must exist in the same group. `ttl` is the number of seconds for which a client keeps the
    resource after losing the server. `body_type_url` labels the body where it is not of the subscribed type.
    `aliases` are further names for a virtual host. `by_name_only` hides it from wildcard subscriptions.
    `external` are those of the references that another server may supply, so they need not exist.
    """

    type_url: str
    name: str
    body: bytes = field(repr=False)
    references: tuple[Key, ...] = field(default=(), repr=False)
    ttl: float | None = None
    body_type_url: str | None = None
    aliases: tuple[str, ...] = ()
    by_name_only: bool = False
    external: tuple[Key, ...] = field(default=(), repr=False)
    version: str = field(init=False, compare=False)
    # The bytes that precede the body in a response, kept by the encoder for all clients to share.
    delta_header: bytes | None = field(default=None, init=False, compare=False, repr=False)
    sotw_header: bytes | None = field(default=None, init=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.type_url or self.name in ("", "*"):
            raise ValueError(f"a resource needs a type URL and a name, not {self.key!r}")
        if self.ttl is not None and not 0 < self.ttl < math.inf:
            raise ValueError(f"the TTL of {self.name!r} must be a positive number of seconds, not {self.ttl}")
        if not isinstance(self.body, _BINARY):
            kind = type(self.body).__name__
            raise TypeError(f"the body of {self.name!r} must be bytes, not a {kind}; see Resource.of()")
        digest = sha256(f"{len(self.name)}:{self.name}".encode())
        if self.ttl or self.body_type_url or self.aliases or self.by_name_only:
            extras = (float(self.ttl or 0), self.body_type_url, self.aliases, self.by_name_only)
            digest.update(repr(extras).encode())
        digest.update(self.body)
        object.__setattr__(self, "version", digest.hexdigest()[:VERSION_DIGITS])

    @property
    def key(self) -> Key:
        return self.type_url, self.name

    @property
    def required(self) -> tuple[Key, ...]:
        """The references that must exist in the same group."""
        if not self.external:
            return self.references
        external = set(self.external)
        return tuple(key for key in self.references if key not in external)

    def keep_header(self, header: bytes, *, delta: bool) -> bytes:
        object.__setattr__(self, "delta_header" if delta else "sotw_header", header)
        return header

    @classmethod
    def of(cls, message: Any, *, name: str | None = None, ttl: float | None = None) -> Resource:
        """Serialise a protobuf message, taking its name and its references from its fields."""
        from pygress.xds.introspection import fields_of

        return cls(**fields_of(message, name), ttl=ttl)
