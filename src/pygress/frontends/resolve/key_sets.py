"""JSON Web Key Sets, as Envoy takes them."""

import msgspec

from pygress.model.text import Sensitive

MOST_BYTES = 1 << 16

_PUBLIC_MEMBERS = {"RSA": ("n", "e"), "EC": ("x", "y"), "OKP": ("crv", "x"), "oct": ("k",)}


class _KeySet(msgspec.Struct):
    keys: list[dict[str, object]]


def key_set(text: bytes) -> Sensitive:
    """With only what verifying needs, so no private key reaches a proxy. Raises ValueError."""
    if len(text) > MOST_BYTES:
        raise ValueError(f"is longer than {MOST_BYTES} bytes")
    try:
        written = msgspec.json.decode(text.decode("utf-8-sig"), type=_KeySet).keys
    except (ValueError, RecursionError):
        raise ValueError('is not a JSON Web Key Set, which looks like {"keys": [...]}') from None
    keys = []
    for key in written:
        needed = _PUBLIC_MEMBERS.get(str(key.get("kty")))
        if needed and key.get("use") != "enc" and all(key.get(n) and isinstance(key[n], str) for n in needed):
            keys.append({name: key[name] for name in ("kty", "kid", "alg", "crv", *needed) if name in key})
    if not keys:
        raise ValueError("has no complete signing key of the type RSA, EC, OKP or oct")
    return Sensitive(msgspec.json.encode({"keys": keys}))
