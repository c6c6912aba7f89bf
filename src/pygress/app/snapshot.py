"""The input read once and translated, for commands that answer a question and exit."""

import asyncio
import gc
from dataclasses import dataclass

from msgspec import structs

from pygress.admin.certificates import CertificateRegister
from pygress.app.settings import Settings, StartupError
from pygress.app.translation import Translation
from pygress.diagnostics import Diagnostic, Position
from pygress.frontends.resolve.certificates import read_certificate
from pygress.sources.files import FileSource
from pygress.sources.files.holdings import SOURCE as FILES
from pygress.sources.openid import assume_providers
from pygress.sources.pem_files import PemSource
from pygress.sources.registries import publish_offline
from pygress.sources.store import Store
from pygress.sources.wasm import load_offline


@dataclass(frozen=True, slots=True)
class Snapshot:
    engine: Translation
    store: Store
    files: FileSource
    expiries: list[Diagnostic]

    def diagnostics(self) -> list[Diagnostic]:
        return [*self.store.problems(), *self.engine.diagnostics(), *self.expiries]

    def locate(self, diagnostic: Diagnostic) -> Position | None:
        return locate(self.files, diagnostic)


def load(settings: Settings) -> Snapshot:
    settings = with_controller_namespace(settings)
    store = Store()
    files = FileSource(store, settings.paths)
    engine = translation_of(settings, store)
    gc.disable()  # nearly all that is made here stays alive, so collections would only cost time
    try:
        files.load()
        PemSource(store, settings.tls_secrets, read_certificate).load()
        if settings.kubernetes:
            from pygress.app.cluster import read_once

            asyncio.run(read_once(settings, store))
        publish_offline(store, settings.options.controller_namespace)
        load_offline(store, settings.options.controller_namespace)
        assume_providers(store)
        engine.apply(store.take_changes())
        engine.settle()
    finally:
        gc.enable()
    certificates = CertificateRegister(engine.model)
    certificates.read()
    return Snapshot(engine, store, files, certificates.diagnostics())


def translation_of(settings: Settings, store: Store) -> Translation:
    """Beside a cluster, only files may lead to loopback: tenants write the rest, registries' entries too."""
    if settings.kubernetes and not (settings.paths or settings.cluster.gateway_api):
        settings = settings.without_gateway_api()  # no source has its objects
    if (
        not (settings.kubernetes or settings.options.remote_clusters)
        or settings.cluster.allow_loopback_backends
    ):
        return Translation(settings.options, settings.listeners)
    return Translation(settings.options, settings.listeners, lambda ref: store.source_of(ref) == FILES)


def with_controller_namespace(settings: Settings) -> Settings:
    """In a cluster the gateway's own settings count in its own namespace alone, never in a tenant's."""
    if not settings.kubernetes or settings.options.controller_namespace:
        return settings
    from pygress.kube.config import load_config
    from pygress.kube.errors import KubeError

    try:
        home = load_config(settings.kubeconfig, settings.cluster.kube_context).namespace
    except KubeError as error:
        raise StartupError(str(error)) from None
    return structs.replace(settings, options=structs.replace(settings.options, controller_namespace=home))


def locate(files: FileSource, diagnostic: Diagnostic) -> Position | None:
    if diagnostic.position or diagnostic.ref is None:
        return diagnostic.position
    return files.locate(diagnostic.ref, diagnostic.field)


def located(diagnostic: Diagnostic, position: Position | None) -> str:
    if position is None:
        return str(diagnostic)
    return (
        f"{position.file}:{position.line}: {diagnostic}"
        if position.line
        else f"{position.file}: {diagnostic}"
    )
