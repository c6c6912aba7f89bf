"""Automatic certificates, wired to a folder or to a cluster."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable

from pygress.app.settings import Settings, StartupError
from pygress.engine.model import Model
from pygress.kube.client import KubeClient
from pygress.operator.acme.authority import AuthorityAddress
from pygress.operator.acme.cluster_vault import ClusterVault
from pygress.operator.acme.folder_vault import FolderVault
from pygress.operator.acme.issuer import Issuer
from pygress.operator.acme.replicas import Replicas
from pygress.operator.acme.vault import Vault, VaultError
from pygress.sources.store import Store

_POLL_SECONDS = 0.05


class AutomaticCertificates:
    def __init__(
        self, settings: Settings, store: Store, model: Model, unserved: Callable[[], Awaitable[list[str]]]
    ) -> None:
        """`unserved` gives the reasons why this process's proxies do not yet serve what the store holds."""
        assert settings.options.acme_ledger is not None
        self._wishes, self._ledger = settings.acme, settings.options.acme_ledger
        self._store, self._model, self._unserved = store, model, unserved

    def in_folder(self) -> Issuer:
        """Loads what the folder holds, so call it before the first round."""
        assert self._wishes.state_dir is not None
        try:
            return self._issuer(FolderVault(self._wishes.state_dir, self._store), lambda _: self._served())
        except VaultError as error:
            raise StartupError(f"--state-dir: {error}") from None

    def in_cluster(self, client: KubeClient, tasks: asyncio.TaskGroup) -> Issuer:
        replicas = Replicas(client, self._ledger, secrets.token_hex(8))
        tasks.create_task(replicas.report(self._store, self._served))
        return self._issuer(ClusterVault(client), replicas.wait_for)

    def _issuer(self, vault: Vault, everyone_serves: Callable[[int], Awaitable[None]]) -> Issuer:
        wishes = self._wishes
        address = AuthorityAddress(wishes.acme_directory, wishes.acme_email, wishes.acme_ca)
        return Issuer(
            address,
            wishes.acme_orders_per_hour,
            self._ledger,
            vault,
            self._model,
            self._store,
            everyone_serves,
        )

    async def _served(self) -> None:
        while await self._unserved():
            await asyncio.sleep(_POLL_SECONDS)
