"""Keys and certificates in --state-dir: one private file for each Secret."""

import asyncio
import fcntl
import os
from functools import partial
from pathlib import Path
from urllib.parse import quote

import msgspec

from pygress.diagnostics import Ref
from pygress.objects.acme_ledger import FORMAT
from pygress.objects.core import Secret
from pygress.operator.acme.vault import Kept, VaultError
from pygress.sources.store import Store

SOURCE = "~state"  # sorts last, so a Secret in the user's files wins


class _StoredSecret(msgspec.Struct):
    format: int
    namespace: str
    name: str
    data: dict[str, str]


class FolderVault:
    def __init__(self, folder: Path, store: Store) -> None:
        """Takes the folder for this process alone, and puts what it holds in the store."""
        self._folder, self._store = folder / "secrets", store
        self._secrets: dict[Ref, Secret] = {}
        try:
            folder.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
            self._descriptor = os.open(self._folder, os.O_RDONLY | os.O_CLOEXEC)
            fcntl.flock(self._descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            for path in self._folder.glob("*.json"):
                self._remember(_load(path))
        except BlockingIOError:
            raise VaultError(f"another pygress is using {folder}") from None
        except OSError as error:
            raise VaultError(f"cannot use {error.filename or folder}: {error.strerror}") from None

    async def read(self, ref: Ref) -> Kept:
        served = self._store.get(ref)
        return Kept(served if isinstance(served, Secret) else None, served == self._secrets.get(ref))

    async def write(self, secret: Secret) -> None:
        if not (await self.read(secret.ref)).is_ours:
            raise VaultError(f"{secret.ref} comes from a file of the user's")
        try:
            await asyncio.to_thread(self._save, secret)
        except OSError as error:
            raise VaultError(f"cannot write to {self._folder}: {error.strerror}") from None
        self._remember(secret)

    def _remember(self, secret: Secret) -> None:
        self._secrets[secret.ref] = secret
        self._store.put(SOURCE, secret)

    def _save(self, secret: Secret) -> None:
        ref, data = secret.ref, {key: value.decode() for key, value in secret.data.items()}
        path = self._folder / f"{quote(ref.qualified_name, safe='')}.json"
        with open(draft := path.with_suffix(".draft"), "wb", opener=partial(os.open, mode=0o600)) as file:
            file.write(msgspec.json.encode(_StoredSecret(FORMAT, ref.namespace, ref.name, data)))
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        os.fsync(self._descriptor)


def _load(path: Path) -> Secret:
    try:
        stored = msgspec.json.decode(path.read_bytes(), type=_StoredSecret)
    except msgspec.DecodeError:
        raise VaultError(f"{path} is damaged; restore it, or remove it to order anew") from None
    if stored.format != FORMAT:
        raise VaultError(f"{path} is in format {stored.format}, and this pygress reads only format {FORMAT}")
    return Secret(
        Ref("Secret", stored.namespace, stored.name),
        {key: text.encode() for key, text in stored.data.items()},
    )
