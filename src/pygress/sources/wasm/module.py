"""A module's bytes: out of their wrapping, within limits, and checked."""

import gzip
import hashlib
import io
import os
import stat
import tarfile
import zlib
from typing import NamedTuple

MAX_BYTES = 64 << 20  # for a download, and again for what it unpacks to

_WASM = b"\0asm"
_GZIP = b"\x1f\x8b"
_TAR_MAGIC = slice(257, 262)
_MAX_MEMBERS = 1000


class Unavailable(Exception):
    """Why there is no module. The text holds no credential and no query string."""

    def __init__(self, cause: str, retry_after: float = 0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class FetchedModule(NamedTuple):
    code: bytes
    sha256: str
    aliases: frozenset[str] = frozenset()  # the SHA-256 of each archive or manifest that led to it

    def expect(self, sha256: str) -> "FetchedModule":
        if sha256 and sha256 != self.sha256 and sha256 not in self.aliases:
            raise Unavailable(f"the module's SHA-256 is {self.sha256}, not the one in spec.sha256")
        return self


def sha256_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def too_large(what: str, limit: int) -> Unavailable:
    return Unavailable(f"{what} is larger than {limit >> 20} MiB")


def unpacked(data: bytes) -> FetchedModule:
    """Takes a module, or a tar archive with one; either may be gzipped."""
    code = data
    try:
        if code.startswith(_GZIP):
            code = gzip.GzipFile(fileobj=io.BytesIO(code)).read(MAX_BYTES + 1)
        if len(code) > MAX_BYTES:
            raise too_large("the module", MAX_BYTES)
        if not code.startswith(_WASM) and code[_TAR_MAGIC] == b"ustar":
            code = _from_archive(code)
    except (OSError, EOFError, ValueError, RecursionError, zlib.error, tarfile.TarError):
        raise Unavailable("the module's archive is damaged") from None
    if not code.startswith(_WASM):
        raise Unavailable("the content is not a WebAssembly module")
    return FetchedModule(code, sha256_of(code), frozenset() if code is data else frozenset({sha256_of(data)}))


def read_file(path: str) -> FetchedModule:
    try:
        # A pipe would block the open, and a device never ends.
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK)) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise Unavailable(f"{path} is not a regular file")
            return unpacked(file.read(MAX_BYTES + 1))
    except OSError as error:
        raise Unavailable(f"cannot read {path}: {error.strerror}") from None


def file_signature(path: str) -> tuple[int, ...]:
    """Changes when the file does."""
    try:
        status = os.stat(path)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns


def _from_archive(data: bytes) -> bytes:
    with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
        members = [member for member, _ in zip(archive, range(_MAX_MEMBERS), strict=False)]
        modules = [m for m in members if m.isreg() and not m.issparse() and m.name.endswith(".wasm")]
        chosen = [m for m in modules if os.path.basename(m.name) == "plugin.wasm"] or modules
        if len(chosen) != 1 or (file := archive.extractfile(chosen[0])) is None:
            raise Unavailable("the archive must hold plugin.wasm, or only one .wasm file")
        return file.read()
