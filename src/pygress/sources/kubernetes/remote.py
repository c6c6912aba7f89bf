"""Follows another cluster, and passes its objects on under namespaces that name it."""

import asyncio
import contextlib

from msgspec import structs

from pygress.backoff import Backoff
from pygress.diagnostics import Code, Diagnostic, Effect, Ref, quoted
from pygress.kube.client import KubeClient
from pygress.kube.config import load_config
from pygress.kube.errors import KubeError
from pygress.objects.clusters import ClusterWasRead, RemoteCluster, in_cluster
from pygress.objects.ingress import Ingress
from pygress.sources.kubernetes.scope import WatchScope
from pygress.sources.kubernetes.source import KubernetesSource
from pygress.sources.store import Store

START_SECONDS = 10

_BACKENDS = frozenset(("Service", "EndpointSlice"))
_ROUTES = _BACKENDS | {"Ingress", "Secret", "ConfigMap"}


class RemoteSource:
    """Nothing passes before all has been read. After that, an outage leaves the last state in service."""

    def __init__(self, store: Store, cluster: RemoteCluster, scope: WatchScope) -> None:
        self._store, self._cluster = store, cluster
        self._scope = structs.replace(scope, only_kinds=_ROUTES if cluster.domains else _BACKENDS)
        self._source = f"remote {cluster.name}"
        self._own = Store()
        self._own.listen(self._on_change)
        self._is_read = False
        self._tried = asyncio.Event()

    async def first_try(self) -> None:
        """Returns when the cluster has been read or has failed, so that a restart rarely goes without it."""
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(self._tried.wait(), START_SECONDS)
        if not self._tried.is_set():
            self._complain("it has not answered yet")

    async def run(self) -> None:
        backoff = Backoff(1, 30)
        async with contextlib.AsyncExitStack() as stack:
            while True:
                try:
                    client = await stack.enter_async_context(
                        KubeClient(load_config(self._cluster.kubeconfig, ""))
                    )
                    break
                except KubeError as error:
                    self._complain(str(error))
                    await asyncio.sleep(backoff.next())
            source = KubernetesSource(self._own, client, self._scope)
            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(source.run())
                await source.synced.wait()
                self._is_read = True
                self._pass_on()
                self._store.put(
                    self._source, ClusterWasRead(Ref(ClusterWasRead.__name__, "", self._cluster.name))
                )
                self._complain("")
                self._tried.set()

    def _complain(self, problem: str) -> None:
        self._own.report(
            RemoteSource, [Diagnostic(Code.SOURCE_DOWN, None, (), problem, Effect.STALE)] * bool(problem)
        )

    def _on_change(self, ref: Ref | None) -> None:
        if ref is None:
            problems = self._own.problems()
            self._store.report(self._source, map(self._about_remote, problems))
            if any(problem.code is Code.SOURCE_DOWN for problem in problems):
                self._tried.set()
        elif self._is_read:
            self._pass_on()

    def _pass_on(self) -> None:
        for own, obj in self._own.take_changes().items():
            ref = self._qualified(own)
            if own.kind == Ingress.__name__:
                obj = self._confined(ref, obj if isinstance(obj, Ingress) else None)
            if obj is None:
                self._store.remove(self._source, ref)
            else:
                self._store.put(self._source, structs.replace(obj, ref=ref))

    def _confined(self, ref: Ref, ingress: Ingress | None) -> Ingress | None:
        """Without the rules for hosts that are not the cluster's to serve."""
        hosts = [rule.host.lower() or "*" for rule in ingress.rules] or ["*"] if ingress else []
        foreign = [host for host in hosts if not self._cluster.allows(host)]
        message = f"--remote-ingresses does not give {quoted(next(iter(foreign), ''))} to this cluster"
        problem = Diagnostic(Code.FOREIGN_HOST, ref, ("spec", "rules"), message, Effect.NOT_SERVED)
        # An Ingress with no host of ours is most likely for that cluster's own gateway.
        self._store.report((self._source, ref), [problem] if 0 < len(foreign) < len(hosts) else [])
        if ingress is None or len(foreign) == len(hosts):
            return None
        rules = tuple(rule for rule in ingress.rules if (rule.host.lower() or "*") not in foreign)
        return structs.replace(ingress, rules=rules)

    def _about_remote(self, problem: Diagnostic) -> Diagnostic:
        if problem.ref:
            return structs.replace(problem, ref=self._qualified(problem.ref))
        effect = Effect.ROUTE_DENIED if self._cluster.domains and not self._is_read else problem.effect
        return structs.replace(
            problem, message=f"the cluster {self._cluster.name}: {problem.message}", effect=effect
        )

    def _qualified(self, ref: Ref) -> Ref:
        return ref._replace(namespace=in_cluster(ref.namespace, self._cluster.name))
