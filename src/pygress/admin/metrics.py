"""The control plane's Prometheus metrics."""

import asyncio
from collections.abc import Iterator, Mapping

from prometheus_client import (
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    ProcessCollector,
    disable_created_metrics,
    generate_latest,
)
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from pygress.admin.nginx_expiry import NginxExpiries
from pygress.diagnostics import Ref
from pygress.engine.model import Model
from pygress.model.tls import Certificate

LAG_PERIOD = 0.5
_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30)


class Metrics:
    def __init__(self, model: Model, nginx_metrics: bool = False) -> None:
        disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = CollectorRegistry()
        ProcessCollector(registry=self._registry)
        self._registry.register(_Expiries(model))
        self._nginx = CollectorRegistry()
        if nginx_metrics:
            self._nginx.register(NginxExpiries(model))
            self._registry.register(NginxExpiries(model))
        self._registry.register(_OrderFailures(model))
        self.build_seconds = self._histogram("build", "Time to turn a batch of changes into configuration")
        self.push_seconds = self._histogram("push", "Time from publishing until every proxy has answered")
        self._lag_seconds = self._histogram("loop_lag", "How late the event loop runs a timer")
        self.rejections = self._counter("xds_rejections", "Updates that a proxy refused (NACKs)", "type")
        self.restarts = self._counter("child_restarts", "Exits of Envoy or the companion", "process")
        self.diagnostics = self._gauge("diagnostics", "Current diagnostics", "severity")
        self.proxies = self._gauge("proxies", "Connected proxies", "state")
        self._gauge("hosts", "Hosts served").set_function(lambda: len(model.hosts.values))
        self._gauge("ingresses", "Ingresses of our classes").set_function(lambda: len(model.ingresses.values))

    async def exposition(self) -> bytes:
        """In a thread, since 10,000 certificates take long enough to delay a change."""
        return await asyncio.to_thread(generate_latest, self._registry)

    async def nginx_exposition(self) -> bytes:
        """What ingress-nginx shows beside its traffic."""
        return await asyncio.to_thread(generate_latest, self._nginx)

    async def measure_lag(self) -> None:
        clock = asyncio.get_running_loop().time
        while True:
            due = clock() + LAG_PERIOD
            await asyncio.sleep(LAG_PERIOD)
            self._lag_seconds.observe(max(0, clock() - due))

    def _histogram(self, name: str, text: str) -> Histogram:
        return Histogram(f"pygress_{name}_seconds", text, buckets=_SECONDS, registry=self._registry)

    def _counter(self, name: str, text: str, *labels: str) -> Counter:
        return Counter(f"pygress_{name}", text, labels, registry=self._registry)

    def _gauge(self, name: str, text: str, *labels: str) -> Gauge:
        return Gauge(f"pygress_{name}", text, labels, registry=self._registry)


class _OrderFailures(Collector):
    def __init__(self, model: Model) -> None:
        self._failures = model.certificate_failures.values

    def collect(self) -> Iterator[GaugeMetricFamily]:
        family = GaugeMetricFamily(
            "pygress_acme_failures",
            "Orders for a certificate that failed in a row",
            labels=("namespace", "secret"),
        )
        for secret, count in self._failures.copy().items():
            family.add_metric((secret.namespace, secret.name), count)
        yield family


class _Expiries(Collector):
    def __init__(self, model: Model) -> None:
        self._by_secret: dict[Ref, float] = {}
        model.certificates.watch(self._follow)

    def _follow(self, secret: Ref, _old: object, by_host: Mapping[object, Certificate] | None) -> None:
        if by_host:
            # During a rotation its hosts change one by one, and the first one ends up current too.
            self._by_secret[secret] = next(iter(by_host.values())).expires
        else:
            self._by_secret.pop(secret, None)

    def collect(self) -> Iterator[GaugeMetricFamily]:
        family = GaugeMetricFamily(
            "pygress_certificate_expiry_timestamp_seconds",
            "When a served certificate expires",
            labels=("namespace", "secret"),
        )
        for secret, expires in self._by_secret.copy().items():
            family.add_metric((secret.namespace, secret.name), expires)
        yield family
