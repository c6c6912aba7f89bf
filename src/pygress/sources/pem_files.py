"""Certificates in PEM files, presented as TLS Secrets."""

import asyncio
from collections.abc import Callable

from pygress.diagnostics import Code, Diagnostic, Effect, Position
from pygress.objects.core import Secret
from pygress.objects.pem import PemFiles
from pygress.sources.files.disk import read_bytes
from pygress.sources.store import Store

SOURCE = "--tls-secret"  # sorts first, so it wins over a Secret of the same name
POLL_SECONDS = 1.0
MAX_PEM_BYTES = 1 << 20

SecretCheck = Callable[[Secret], object]  # raises ValueError, with the cause


def read_secret(files: PemFiles, check: SecretCheck) -> Secret:
    """Raises ValueError, which names the file and the cause."""
    secret = Secret(files.secret, {"tls.crt": _read(files.certificate), "tls.key": _read(files.key)})
    try:
        check(secret)
    except ValueError as error:
        raise ValueError(f"the pair of {files.certificate} and {files.key} {error}") from None
    return secret


class PemSource:
    def __init__(self, store: Store, pairs: tuple[PemFiles, ...], check: SecretCheck) -> None:
        self._store = store
        self._pairs = pairs
        self._check = check

    def load(self) -> None:
        """A renewal replaces two files one after the other, so a pair that does not load changes nothing."""
        for files in self._pairs:
            problems = []
            try:
                self._store.put(SOURCE, read_secret(files, self._check))
            except ValueError as error:
                code, place = Code.BAD_CERTIFICATE, Position(files.certificate)
                problems.append(Diagnostic(code, files.secret, (), str(error), Effect.NOT_LOADED, place))
            self._store.report((SOURCE, files.secret), problems)

    async def watch(self) -> None:
        while self._pairs:
            await asyncio.sleep(POLL_SECONDS)
            self.load()


def _read(path: str) -> bytes:
    try:
        content, _ = read_bytes(path)
    except OSError as error:
        raise ValueError(f"{path} cannot be read: {error.strerror}") from None
    if len(content) > MAX_PEM_BYTES:
        raise ValueError(f"{path} is larger than {MAX_PEM_BYTES >> 20} MiB")
    return content
