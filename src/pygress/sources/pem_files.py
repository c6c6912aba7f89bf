"""Certificates in PEM files, presented as TLS Secrets."""

import asyncio
from collections.abc import Iterable
from typing import NamedTuple

from pygress.diagnostics import Code, Diagnostic, Effect, Position, Ref
from pygress.frontends.resolve.certificates import read_certificate
from pygress.objects.core import Secret
from pygress.sources.files.disk import read_bytes
from pygress.sources.store import Store

SOURCE = "--tls-secret"  # sorts first, so it wins over a Secret of the same name
POLL_SECONDS = 1.0
MAX_PEM_BYTES = 1 << 20


class PemFiles(NamedTuple):
    secret: Ref
    certificate: str
    key: str


def read_secret(files: PemFiles) -> Secret:
    """Raises ValueError, which names the file and the cause."""
    secret = Secret(files.secret, {"tls.crt": _read(files.certificate), "tls.key": _read(files.key)})
    try:
        read_certificate(secret)
    except ValueError as error:
        raise ValueError(f"the pair of {files.certificate} and {files.key} {error}") from None
    return secret


def load_secrets(store: Store, pairs: Iterable[PemFiles]) -> None:
    """A renewal replaces the two files one after the other, so a pair that does not load changes nothing."""
    for files in pairs:
        problems = []
        try:
            store.put(SOURCE, read_secret(files))
        except ValueError as error:
            place = Position(files.certificate)
            problems = [
                Diagnostic(Code.BAD_CERTIFICATE, files.secret, (), str(error), Effect.NOT_LOADED, place)
            ]
        store.report((SOURCE, files.secret), problems)


async def follow_secrets(store: Store, pairs: tuple[PemFiles, ...]) -> None:
    while pairs:
        await asyncio.sleep(POLL_SECONDS)
        load_secrets(store, pairs)


def _read(path: str) -> bytes:
    try:
        content, _ = read_bytes(path)
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    if len(content) > MAX_PEM_BYTES:
        raise ValueError(f"{path} is larger than {MAX_PEM_BYTES >> 20} MiB")
    return content
