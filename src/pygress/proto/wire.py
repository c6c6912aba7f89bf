"""Pieces of protobuf's wire format, for messages that are put together without the protobuf library."""

from functools import lru_cache

_LENGTH_DELIMITED = 2


def varint(number: int) -> bytes:
    """`number` must not be negative."""
    encoded = bytearray()
    while number > 0x7F:
        encoded.append(number & 0x7F | 0x80)
        number >>= 7
    encoded.append(number)
    return bytes(encoded)


@lru_cache(maxsize=4096)
def field_head(field_number: int, length: int) -> bytes:
    """What precedes a message, string or bytes field of this length."""
    return varint(field_number << 3 | _LENGTH_DELIMITED) + varint(length)


def framed(field_number: int, body: bytes) -> bytes:
    """An encoded message as a field of another. Repeated fields may be appended to their parent's bytes."""
    return field_head(field_number, len(body)) + body


def unframed(field: bytes) -> bytes:
    """The body that `framed` was given."""
    for _ in ("tag", "length"):
        field = field[next(index for index, byte in enumerate(field) if byte < 0x80) + 1 :]
    return field
