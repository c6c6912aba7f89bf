"""When certificates expire, under ingress-nginx's name and labels."""

from collections.abc import Iterator

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from pygress.engine.model import Model
from pygress.traffic.labels import controller_labels


class NginxExpiries(Collector):
    def __init__(self, model: Model) -> None:
        self._model = model

    def collect(self) -> Iterator[GaugeMetricFamily]:
        family = GaugeMetricFamily(
            "nginx_ingress_controller_ssl_expire_time_seconds",
            "When a host's certificate expires",
            labels=("namespace", "class", "host", "secret_name"),
        )
        own_class = controller_labels()["controller_class"]
        servers = self._model.servers.values.copy().values()  # it is collected in a thread
        expiries = {
            (
                certificate.secret.namespace,
                own_class,
                server.hostname,
                certificate.secret.name,
            ): certificate.expires
            for server in servers
            if server.tls and (certificate := server.tls.certificate)
        }
        for labels, expires in expiries.items():
            family.add_metric(labels, expires)
        yield family
