"""What one Ingress or route may cost, as all tenants wait for it and every proxy has to hold it."""

from msgspec import msgpack

from pygress.model.text import Sensitive

MAX_ROUTES = 20_000
MAX_ANNOTATIONS = 500
MAX_REGEX_CHARACTERS = 64 << 10
MAX_SETTINGS_BYTES = 16 << 20
SHARED_HOST_COPIES = 64  # a wildcard or default host stands in every route table
FEW_ROUTES = 4  # whose settings are bounded well enough by the size of an object


def copies(host: str) -> int:
    return SHARED_HOST_COPIES if host[:1] in ("", "*") else 1


def size_of(value: object) -> int:
    return len(msgpack.encode(value, enc_hook=lambda v: v.reveal() if isinstance(v, Sensitive) else str(v)))
