"""Stable names that Kubernetes and Istio accept, whatever the input was called."""

import re
from hashlib import sha256

from pygress.outputs.envoy.identity import identity

_MAX_LABEL = 63
_DIGEST_DIGITS = 12
_DNS_LABEL = r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?"
_DNS_NAME = re.compile(rf"(?:{_DNS_LABEL}\.)*(?![0-9]+$){_DNS_LABEL}")


def digest(*parts: object) -> str:
    return sha256(identity(parts).encode()).hexdigest()[:_DIGEST_DIGITS]


def label(hint: str, *parts: object) -> str:
    """A DNS label that shows as much of `hint` as fits, and differs whenever any argument does."""
    words = re.sub(r"[^a-z0-9]+", "-", f"pygress-{hint}".lower().replace("*", "any"))
    return f"{words[: _MAX_LABEL - _DIGEST_DIGITS - 1].rstrip('-')}-{digest(hint, *parts)}"


def is_dns_name(name: str) -> bool:
    return len(name) <= 253 and _DNS_NAME.fullmatch(name) is not None
