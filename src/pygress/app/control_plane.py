"""What `run` and `serve` have in common: sources, rounds, the xDS server and the admin port."""

import asyncio
import contextlib
import functools
import ipaddress
import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import TYPE_CHECKING

from pygress import xds
from pygress.admin.certificates import CertificateRegister
from pygress.admin.metrics import Metrics
from pygress.admin.state import ProxyReport, RejectionReport
from pygress.app.collector import Collector
from pygress.app.inventory import InputInventory
from pygress.app.journal import Journal, in_order
from pygress.app.lifetime import cannot_listen, in_abandonable_thread
from pygress.app.settings import Settings
from pygress.app.snapshot import locate, translation_of, with_controller_namespace
from pygress.delivery.feed import ProxyGroup
from pygress.delivery.feeds import Feeds
from pygress.delivery.rejections import summary, type_name
from pygress.delivery.rounds import Rounds
from pygress.diagnostics import Diagnostic, Field, Position, Ref, Severity
from pygress.engine.model import Model
from pygress.frontends.resolve.certificates import read_certificate
from pygress.hostport import asyncio_host
from pygress.sources.files import FileSource
from pygress.sources.openid import discoveries
from pygress.sources.pem_files import PemSource
from pygress.sources.registries import Registries
from pygress.sources.store import Store
from pygress.sources.wasm import WasmModules

if TYPE_CHECKING:
    from pygress.admin.server import EnvoyPages
    from pygress.app.acme import AutomaticCertificates
    from pygress.app.cluster import Cluster

log = logging.getLogger(__name__)

HOSTS_NAMED = 5

Check = Callable[[], Awaitable[list[str]]]


class ControlPlane:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings = with_controller_namespace(settings)
        self.store = Store()
        if settings.options.config_map:
            self.store.retain(settings.options.config_map)
        self.engine = translation_of(settings, self.store)
        self.metrics = Metrics(self.model, settings.options.nginx_metrics)
        self.rounds = Rounds(self.store, self.engine, self.metrics.build_seconds.observe)
        self.collector = Collector()
        self.feeds = Feeds(self.store, self.engine, self.rounds, self.metrics, settings.profile)
        self.feeds.on_loss = self.collector.note_loss
        self.published = asyncio.Event()
        # Each gives its reasons for saying no.
        self.readiness_checks: list[Check] = []
        self.progress_checks: list[Check] = []
        self._files = FileSource(self.store, settings.paths)
        self._certificates = PemSource(self.store, settings.tls_secrets, read_certificate)
        self._journal = Journal(self.store, functools.partial(locate, self._files))
        self.inventory = InputInventory(self.engine, self._files)
        self._waiting_for = "the files"
        for severity in Severity:
            count = functools.partial(self._journal.counts.__getitem__, severity)
            self.metrics.diagnostics.labels(severity.value).set_function(count)

    @property
    def model(self) -> Model:
        return self.engine.model

    @functools.cached_property
    def certificates(self) -> CertificateRegister:
        """Made when first needed, so that it delays no start."""
        return CertificateRegister(self.model)

    def has_object(self, ref: Ref) -> bool:
        return ref in self.engine.inputs.objects.values

    async def run(self) -> None:
        """Serves nothing until every source has synced, and then follows them until cancelled."""
        self.collector.pause()
        acme = self._automatic_certificates()
        cluster = self._connect_cluster(acme)
        await in_abandonable_thread(self._files.load)  # nothing else touches the store yet
        self._certificates.load()
        issuer = acme.in_folder() if acme and not cluster else None
        self._journal.follow(self.engine.findings, self._note_problem)
        self._journal.settle()
        self.rounds.after.insert(0, self._journal.settle)  # first, so that a failure to publish is shown
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._journal.write_log())
            await self._sync_sources(tasks, cluster)
            await self.rounds.first()
            self.published.set()
            if cluster:
                cluster.ready.set()
            tasks.create_task(self.collector.run(self.rounds.is_busy))
            tasks.create_task(self.rounds.follow())
            tasks.create_task(self._files.watch())
            tasks.create_task(self._certificates.watch())
            tasks.create_task(self.metrics.measure_lag())
            tasks.create_task(self._watch_expiry())
            if issuer:
                tasks.create_task(issuer.run())

    async def _watch_expiry(self) -> None:
        await self.certificates.follow(functools.partial(self.store.report, CertificateRegister))

    def _automatic_certificates(self) -> "AutomaticCertificates | None":
        if not self.settings.acme.acme_email:
            return None
        from pygress.app.acme import AutomaticCertificates

        async def unserved() -> list[str]:
            return await self.unapplied() or await self.unready()

        return AutomaticCertificates(self.settings, self.store, self.model, unserved)

    def _connect_cluster(self, acme: "AutomaticCertificates | None") -> "Cluster | None":
        if not self.settings.kubernetes:
            return None
        from pygress.app.cluster import Cluster

        return Cluster(self.settings, self.store, self.engine, self.rounds, self.feeds, acme)

    def _follow_remote_clusters(self, tasks: asyncio.TaskGroup) -> list[asyncio.Task[None]]:
        if not self.settings.options.remote_clusters:
            return []
        from pygress.app.cluster import follow_remote_clusters

        return follow_remote_clusters(self.settings, self.store, tasks)

    async def _sync_sources(self, tasks: asyncio.TaskGroup, cluster: "Cluster | None") -> None:
        registries = Registries(self.store, self.settings.options.controller_namespace)
        modules = WasmModules(self.store, self.settings.options.controller_namespace)
        followers = [registries, modules, *discoveries(self.store, self.engine.may_use_loopback)]
        for follower in followers:
            tasks.create_task(follower.run())
        remote = self._follow_remote_clusters(tasks)
        if cluster:
            self._waiting_for = "the Kubernetes API"
            tasks.create_task(cluster.run())
            await cluster.synced.wait()
        self._waiting_for = "the remote clusters"
        await asyncio.gather(*remote)
        self._waiting_for = "the service registries, the plugins' modules and the OpenID providers"
        await asyncio.gather(*(follower.wait_synced() for follower in followers))
        self._waiting_for = "the first build"

    def _note_problem(self) -> None:
        if self.published.is_set():
            self.rounds.request()
        elif self._waiting_for != "the first build":  # a source that cannot sync has to be heard
            self._journal.settle()

    @contextlib.asynccontextmanager
    async def admin_port(self, envoy: "EnvoyPages | None" = None) -> AsyncIterator[None]:
        from aiohttp import web

        from pygress.admin import server as admin

        host, port = self.settings.admin_address
        loopback = ipaddress.ip_address(host).is_loopback
        application = admin.application(self, self.metrics, loopback=loopback, envoy=envoy)
        runner = web.AppRunner(application, access_log=None, shutdown_timeout=0.1)
        await runner.setup()
        try:
            try:
                await web.TCPSite(runner, asyncio_host(host), port).start()
            except OSError as error:  # taken since it was checked
                raise cannot_listen(self.settings, "--admin-port", (host, port), error) from None
            yield
        finally:
            await runner.cleanup()

    def describe(self) -> str:
        names = sorted({host.name for host in self.model.hosts.values} - {"*"})
        more = f" and {len(names) - HOSTS_NAMED} more" if len(names) > HOSTS_NAMED else ""
        count = len(self.model.ingresses.values)
        ingresses = f"{count} Ingress{'' if count == 1 else 'es'}"
        return f"{ingresses}, for {', '.join(names[:HOSTS_NAMED])}{more}" if names else ingresses

    async def unready(self) -> list[str]:
        if not self.published.is_set():
            return [f"waiting for {self._waiting_for}"]
        return [reason for check in self.readiness_checks for reason in await check()]

    async def unapplied(self) -> list[str]:
        if not self.published.is_set() or self.rounds.is_busy():
            return ["the current build"]
        reasons = [f"node {client.node.id}" for client in await self.feeds.pending()]
        return reasons or [reason for check in self.progress_checks for reason in await check()]

    def diagnostics(self) -> list[Diagnostic]:
        return in_order(self._journal.current)

    def severities(self) -> dict[str, int]:
        return {severity.value: self._journal.counts[severity] for severity in Severity}

    def locate(self, ref: Ref, field: Field) -> Position | None:
        return self._files.locate(ref, field)

    def proxies(self) -> list[ProxyReport]:
        return sorted(map(_report, self.feeds.server.clients()), key=lambda proxy: proxy.id)


def _report(client: xds.Client) -> ProxyReport:
    rejections = tuple(
        RejectionReport(type_name(rejection.type_url), rejection.names, summary(rejection.message))
        for rejection in client.rejections()
    )
    statuses = client.status()
    is_synced = all(status.state is xds.SyncState.SYNCED for status in statuses.values())
    layout = "proxyless"
    if isinstance(client.group, ProxyGroup):
        layout = "scoped" if client.group.profile.scoped else "single"
    return ProxyReport(
        id=client.node.id,
        address=client.peer,
        transport=client.transport,
        layout=layout,
        state="rejected" if rejections else "synced" if is_synced else "pending",
        versions={type_name(type_url): status.version for type_url, status in statuses.items()},
        rejections=rejections,
    )
