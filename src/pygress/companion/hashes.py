"""The password hashes that htpasswd files hold."""

import base64
import hashlib
import hmac
import importlib
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

# Either limit is about a second of one core for each check.
MAX_BCRYPT_COST = 14
MAX_ROUNDS = 1_000_000
MAX_PASSWORD_BYTES = 256  # as in Apache's htpasswd; the work of SHA-crypt grows with the length
_BCRYPT_SIGNIFICANT_BYTES = 72

_BCRYPT = re.compile(rb"\$2[aby]\$(\d\d)\$[./A-Za-z0-9]{53}")
_SHA_CRYPT = re.compile(rb"\$([56])\$(?:rounds=(\d+)\$)?[^$]*\$[./A-Za-z0-9]+")
_DES_CRYPT = re.compile(rb"[./A-Za-z0-9]{13}")


class UnusableHash(Exception):
    """No password matches this hash. The message does not quote it."""


class Scheme(NamedTuple):
    matches: Callable[[bytes, bytes], bool]  # password, hash; raises ValueError for a damaged hash
    slow: bool = True


def scheme_of(stored: bytes) -> Scheme:
    if stored.startswith(b"{PLAIN}"):
        return Scheme(_plain, slow=False)
    if stored.startswith((b"{SHA}", b"{SSHA}")):
        return Scheme(_sha1, slow=False)
    if stored.startswith(b"$apr1$"):
        return _crypt_scheme("md5_crypt", "apr_md5_crypt")
    if stored.startswith(b"$1$"):
        return _crypt_scheme("md5_crypt", "md5_crypt")
    if match := _BCRYPT.fullmatch(stored):
        if int(match[1]) > MAX_BCRYPT_COST:
            raise UnusableHash(f"its bcrypt cost is above {MAX_BCRYPT_COST}")
        return Scheme(_bcrypt)
    if match := _SHA_CRYPT.fullmatch(stored):
        if match[2] and float(match[2]) > MAX_ROUNDS:
            raise UnusableHash(f"it asks for more than {MAX_ROUNDS} rounds")
        return _crypt_scheme("sha2_crypt", "sha256_crypt" if match[1] == b"5" else "sha512_crypt")
    if _DES_CRYPT.fullmatch(stored):
        return _crypt_scheme("des_crypt", "des_crypt")
    raise UnusableHash("its format is unknown")


def _plain(password: bytes, stored: bytes) -> bool:
    # Digests are compared, so that the time taken does not tell the length.
    expected = stored.removeprefix(b"{PLAIN}")
    return hmac.compare_digest(hashlib.sha256(password).digest(), hashlib.sha256(expected).digest())


def _sha1(password: bytes, stored: bytes) -> bool:
    decoded = base64.b64decode(stored.partition(b"}")[2], validate=True)
    digest, salt = decoded[:20], decoded[20:]
    return hmac.compare_digest(hashlib.sha1(password + salt).digest(), digest)


def _bcrypt(password: bytes, stored: bytes) -> bool:
    import bcrypt

    return bcrypt.checkpw(password[:_BCRYPT_SIGNIFICANT_BYTES], stored)


def _crypt_scheme(module: str, name: str) -> Scheme:
    return Scheme(partial(_crypt, module, name))


def _crypt(module: str, name: str, password: bytes, stored: bytes) -> bool:
    handler = getattr(importlib.import_module(f"passlib.handlers.{module}"), name)
    if hasattr(handler, "set_backend"):
        # The C library's crypt() keeps the interpreter's lock for a whole check, and Python 3.13 lacks it.
        handler.set_backend("builtin")
    return bool(handler.verify(password, stored))
