"""The hosts that stand in the cluster while changes are timed. Each has its own Ingress and Service."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from benchmarks.scale_lab import Lab, Manifest, backend, namespace
from tests.support.kube import objects as kube_objects

# Those that both pygress and Traefik's ingress-nginx provider read, with half of the hosts left bare.
_ANNOTATIONS: tuple[Mapping[str, str], ...] = (
    {"proxy-body-size": "20m", "proxy-read-timeout": "120"},
    {"enable-cors": "true", "cors-allow-origin": "https://app.example.com"},
    {"affinity": "cookie"},
    {"whitelist-source-range": "127.0.0.0/8,10.0.0.0/8"},
    {"limit-rps": "1000"},
    {"use-regex": "true", "rewrite-target": "/$1"},
    *({},) * 6,
)


class StandingHost(NamedTuple):
    name: str
    tls: bool = False
    is_wildcard: bool = False
    paths: tuple[str, ...] = ("/",)
    annotations: Mapping[str, str] = {}

    @property
    def asked_as(self) -> str:
        return f"www.{self.name}" if self.is_wildcard else self.name

    def manifests(self, lab: Lab) -> Iterator[Manifest]:
        domain = f"{'*.' * self.is_wildcard}{self.name}.test"
        yield from backend(self.name)
        if self.tls:
            yield lab.certificate(self.name, domain)
        details = {"annotations": self.annotations, "secret": self.name if self.tls else None}
        ingress = kube_objects.ingress(
            namespace(self.name), self.name, self.name, class_name="nginx", host=domain, **details
        )
        http = ingress["spec"]["rules"][0]["http"]
        kind = "ImplementationSpecific" if "use-regex" in self.annotations else "Prefix"
        http["paths"] = [http["paths"][0] | {"path": path, "pathType": kind} for path in self.paths]
        yield ingress


def plain(number: int) -> StandingHost:
    return StandingHost(f"app-{number}")


def secure(number: int) -> StandingHost:
    return StandingHost(f"app-{number}", tls=True)


def mixed(number: int) -> StandingHost:
    """Four in five have a certificate of their own, one in 49 is a wildcard, and one in 7 has four paths."""
    annotations = _ANNOTATIONS[number % len(_ANNOTATIONS)]
    paths = ("/", "/api", "/static", "/admin") if number % 7 == 1 else ("/",)
    if "use-regex" in annotations:
        paths = tuple(f"{path}(.*)" for path in paths)
    return StandingHost(f"app-{number}", number % 5 > 0, number % 49 == 48, paths, annotations)
