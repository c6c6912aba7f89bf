"""JSON's values in Hessian 2. The libraries for Python speak it only inside Hessian's own HTTP calls."""

import re
import struct
from collections.abc import Sequence

_CHUNK = 0x8000
_BEYOND_BMP = re.compile("[\U00010000-\U0010ffff]")
_INT, _LONG, _DOUBLE = struct.Struct(">ci"), struct.Struct(">cq"), struct.Struct(">cd")


class Long(int):
    """A `java.lang.Long`, however small."""


def encode(value: object) -> bytes:
    """The caller limits the nesting."""
    if isinstance(value, str):
        return _string(value)
    if value is None:
        return b"N"
    if isinstance(value, bool):
        return b"T" if value else b"F"
    if isinstance(value, int):
        return _integer(value)
    if isinstance(value, float):
        return _DOUBLE.pack(b"D", value)
    if isinstance(value, dict):
        return b"H%bZ" % b"".join([encode(key) + encode(item) for key, item in value.items()])
    if isinstance(value, list):
        return b"X" + _integer(len(value)) + b"".join(map(encode, value))
    raise TypeError(type(value).__name__)


def array(element_type: str, items: Sequence[object]) -> bytes:
    return b"V" + _string(f"[{element_type}") + _integer(len(items)) + b"".join(map(encode, items))


def _integer(value: int) -> bytes:
    if not -(1 << 63) <= value < 1 << 63:
        return _string(str(value))  # Dubbo makes a BigInteger of it, where one is wanted
    if isinstance(value, Long) or not -(1 << 31) <= value < 1 << 31:
        return _LONG.pack(b"L", value)
    return bytes((0x90 + value,)) if -16 <= value < 48 else _INT.pack(b"I", value)


def _string(text: str) -> bytes:
    """Lengths count UTF-16 units, and each half of a surrogate pair is encoded by itself."""
    if not text.isascii():
        text = _BEYOND_BMP.sub(_surrogates, text)
    if len(text) < 32:
        return bytes((len(text),)) + text.encode(errors="surrogatepass")
    chunks = []
    for start in range(0, len(text), _CHUNK):
        part = text[start : start + _CHUNK]
        tag = b"R" if start + _CHUNK < len(text) else b"S"
        chunks.append(tag + len(part).to_bytes(2) + part.encode(errors="surrogatepass"))
    return b"".join(chunks)


def _surrogates(match: re.Match[str]) -> str:
    high, low = divmod(ord(match[0]) - 0x10000, 0x400)
    return chr(0xD800 + high) + chr(0xDC00 + low)
