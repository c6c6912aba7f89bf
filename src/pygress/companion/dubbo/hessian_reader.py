"""Hessian 2 as values that JSON can hold. No class is ever loaded: an object is a mapping of its fields."""

import re
import struct
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

MAX_DEPTH = 100
MAX_EXPANDED_BYTES = 64 << 20

_CONTINUATIONS = bytes(range(0x80, 0xC0))
_BELOW_FOUR_BYTES = bytes(range(0xF0))
_DECIMAL = re.compile(r"-?[0-9]+(?:\.[0-9]+)?(?:E[-+]?[0-9]{1,9})?")
_CONSTANTS = {0x4E: None, 0x54: True, 0x46: False, 0x5B: 0.0, 0x5C: 1.0}
# The size of what follows the tag, and what to multiply it by. Dates come out as milliseconds since 1970.
_SIGNED = {0x49: (4, 1), 0x59: (4, 1), 0x4C: (8, 1), 0x4A: (8, 1), 0x4B: (4, 60_000)}
_SIGNED_DOUBLES = {0x5D: (1, 1.0), 0x5E: (2, 1.0), 0x5F: (4, 0.001)}
# For each tag of a compact int or long: the high bits that it holds, and the size of the rest.
_COMPACT = {
    tag: (tag - zero, size)
    for first, last, zero, size in (
        (0x80, 0xBF, 0x90, 0),
        (0xC0, 0xCF, 0xC8, 1),
        (0xD0, 0xD7, 0xD4, 2),
        (0xD8, 0xEF, 0xE0, 0),
        (0xF0, 0xFF, 0xF8, 1),
        (0x38, 0x3F, 0x3C, 2),
    )
    for tag in range(first, last + 1)
}


class HessianError(Exception):
    pass


class HessianReader:
    def __init__(self, data: bytes) -> None:
        self.shares = False  # some value is in several places, or inside itself
        self._data = data
        self._at = 0
        self._name_bytes = 0  # a class has the names of its fields once, and JSON in every object
        self._seen: list[object] = []
        self._classes: list[tuple[str, list[str]]] = []

    def read(self, depth: int = 0) -> Any:
        if depth > MAX_DEPTH:
            raise HessianError(f"is nested more than {MAX_DEPTH} deep")
        while (tag := self._byte()) == 0x43:
            name = self._read_as(str, depth)
            fields = [self._read_as(str, depth) for _ in range(self._read_as(int, depth))]
            self._classes.append((name, fields))
        if tag < 0x20 or 0x30 <= tag <= 0x33 or tag in b"RS":
            return self._string(tag)
        if tag in _COMPACT:
            high, size = _COMPACT[tag]
            return (high << 8 * size) + int.from_bytes(self._take(size)) if size else high
        if tag in _CONSTANTS:
            return _CONSTANTS[tag]
        if form := _SIGNED.get(tag) or _SIGNED_DOUBLES.get(tag):
            return int.from_bytes(self._take(form[0]), signed=True) * form[1]
        if tag == 0x44:
            return struct.unpack(">d", self._take(8))[0]
        if tag < 0x38 or tag in b"AB":
            return self._binary(tag)
        return self._composite(tag, depth)

    def _composite(self, tag: int, depth: int) -> object:
        if tag in b"MUV" or 0x70 <= tag <= 0x77:
            self.read(depth + 1)  # the type, which JSON has no use for
        if tag in b"HM":
            return self._map(depth)
        if tag in b"UW":
            return self._list(None, depth)
        if tag in b"VX" or 0x70 <= tag <= 0x7F:
            return self._list(tag & 7 if tag >= 0x70 else self._read_as(int, depth), depth)
        if tag == 0x4F or 0x60 <= tag <= 0x6F:
            index = self._read_as(int, depth) if tag == 0x4F else tag - 0x60
            name, fields = _numbered(self._classes, index)
            return self._object(name, fields, depth)
        if tag == 0x51:
            self.shares = True
            return _numbered(self._seen, self._read_as(int, depth))
        raise HessianError(f"has the unknown tag {tag:#x}")

    def _list(self, length: int | None, depth: int) -> list[object]:
        items: list[object] = []
        self._seen.append(items)
        for _ in self._until_end() if length is None else range(length):
            items.append(self.read(depth + 1))
        return items

    def _map(self, depth: int) -> dict[str, object]:
        members: dict[str, object] = {}
        self._seen.append(members)
        for _ in self._until_end():
            key = _key(self.read(depth + 1))
            members[key] = self.read(depth + 1)
        return members

    def _object(self, name: str, fields: list[str], depth: int) -> object:
        members: dict[str, Any] = {}
        index = len(self._seen)
        self._seen.append(members)
        self._name_bytes += sum(map(len, fields))
        if self._name_bytes > MAX_EXPANDED_BYTES:
            raise HessianError("repeats too much")
        for field in fields:
            members[field] = self.read(depth + 1)
        self._seen[index] = _unboxed(name, members)
        return self._seen[index]

    def _string(self, tag: int) -> str:
        parts = []
        while tag == 0x52:
            parts.append(self._characters(int.from_bytes(self._take(2))))
            tag = self._byte()
        parts.append(self._characters(self._length(tag, range(0x20), range(0x30, 0x34), 0x53)))
        if (data := b"".join(parts)).isascii():
            return data.decode()
        try:
            halves = data.decode(errors="surrogatepass")
        except UnicodeDecodeError:
            raise HessianError("has a string that is not UTF-8") from None
        return halves.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")

    def _characters(self, units: int) -> bytes:
        """The bytes of this many UTF-16 units."""
        start = self._at
        if (part := self._take(units)).isascii():
            return part
        while part:
            units -= len(part.translate(None, _CONTINUATIONS)) + len(part.translate(None, _BELOW_FOUR_BYTES))
            part = self._take(max(units, 0))
        # The tags of small ints look like continuation bytes, so the last character must say where it ends.
        lead = start + len(self._data[start : self._at].rstrip(_CONTINUATIONS)) - 1
        size = 1 + sum(self._data[lead] >= first for first in (0xC0, 0xE0, 0xF0))
        self._take(max(lead + size - self._at, 0))
        return self._data[start : self._at]

    def _binary(self, tag: int) -> bytes:
        parts = []
        while tag == 0x41:
            parts.append(self._take(int.from_bytes(self._take(2))))
            tag = self._byte()
        return b"".join([*parts, self._take(self._length(tag, range(0x20, 0x30), range(0x34, 0x38), 0x42))])

    def _length(self, tag: int, short: range, medium: range, long: int) -> int:
        if tag in short:
            return tag - short.start
        if tag in medium:
            return (tag - medium.start << 8) + self._byte()
        if tag == long:
            return int.from_bytes(self._take(2))
        raise HessianError("has a chunk that nothing completes")

    def _until_end(self) -> Iterator[None]:
        while self._byte() != 0x5A:
            self._at -= 1
            yield

    def _read_as(self, kind: type, depth: int) -> Any:
        if type(value := self.read(depth + 1)) is not kind:
            raise HessianError("has a malformed length, name or reference")
        return value

    def _byte(self) -> int:
        return self._take(1)[0]

    def _take(self, size: int) -> bytes:
        start, self._at = self._at, self._at + size
        if self._at > len(self._data):
            raise HessianError("ends too soon")
        return self._data[start : self._at]


def check_expansion(value: object) -> None:
    """JSON repeats what Hessian shares, so a small answer could become endless."""
    measured: dict[int, tuple[int, int]] = {}

    def measure(item: object, depth: int) -> tuple[int, int]:
        """Roughly its size as JSON, and its own depth."""
        if not isinstance(item, dict | list):
            return len(item if isinstance(item, str | bytes) else str(item)) + 1, 0
        if id(item) not in measured and depth <= MAX_DEPTH:
            inner = [*item, *item.values()] if isinstance(item, dict) else item
            sizes, depths = zip((2, 0), *[measure(member, depth + 1) for member in inner], strict=True)
            measured[id(item)] = sum(sizes), max(depths) + 1
        size, height = measured.get(id(item), (0, 1))
        if size > MAX_EXPANDED_BYTES or depth + height > MAX_DEPTH + 1:
            raise HessianError("holds itself, or repeats too much")
        return size, height

    measure(value, 0)


def _numbered(items: list[Any], index: int) -> Any:
    if not 0 <= index < len(items):
        raise HessianError("refers to something that it has not defined")
    return items[index]


def _key(key: object) -> str:
    if isinstance(key, dict | list | bytes):
        raise HessianError("has a map whose keys JSON cannot hold")
    return "null" if key is None else str(key).lower() if isinstance(key, bool) else str(key)


def _unboxed(name: str, members: dict[str, Any]) -> object:
    """The classes that stand for one plain value."""
    value, magnitude = members.get("value"), members.get("mag")
    if name in ("java.math.BigDecimal", "java.math.BigInteger") and isinstance(value, str):
        return Decimal(value) if _DECIMAL.fullmatch(value) else value
    if name == "java.math.BigInteger" and isinstance(magnitude, list):
        try:
            number = int.from_bytes(struct.pack(f">{len(magnitude)}i", *magnitude[:1000]))
        except struct.error:
            raise HessianError("has a malformed or huge BigInteger") from None
        return Decimal(-number if members.get("signum") == -1 else number)
    if name.startswith("java.sql.") and len(members) == 1:
        return value
    if name.endswith(("ByteHandle", "ShortHandle", "FloatHandle")) and len(members) == 1:
        return members.get("_value")
    return members
