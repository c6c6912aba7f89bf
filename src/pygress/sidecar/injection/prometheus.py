"""Pointing a pod's Prometheus annotations at the agent, which merges the application's metrics."""

import msgspec

from pygress.sidecar.conventions import ENVOY_PORTS, METRICS_PATH, SidecarError
from pygress.sidecar.scrape import ScrapeSettings, ScrapeTarget

SCRAPE, PATH, PORT = "prometheus.io/scrape", "prometheus.io/path", "prometheus.io/port"
TARGETS = "prometheus.istio.io/scrape-targets"


def redirect_scraping(
    annotations: dict[str, str], status_port: int, warnings: list[str], *, reinjected: bool
) -> str | None:
    """Edit the annotations in place. Returns what the agent must be told, if there is anything new."""
    if annotations.get(PORT) == str(status_port):
        return None
    if reinjected and annotations.get(PATH) == METRICS_PATH:
        annotations[PORT] = str(status_port)
        return None
    if annotations.get("prometheus.io/scheme", "http") != "http":
        warnings.append("metrics are not merged, since prometheus.io/scheme is not http")
        return None
    settings = _settings(annotations)
    _check_ports(settings, status_port)
    annotations.update({PORT: str(status_port), PATH: METRICS_PATH, SCRAPE: "true"})
    return None if settings == ScrapeSettings() else msgspec.json.encode(settings).decode()


def _settings(annotations: dict[str, str]) -> ScrapeSettings:
    pairs = [part.strip().partition(":") for part in annotations.get(TARGETS, "").split(",") if part.strip()]
    targets = tuple(ScrapeTarget(port, path) for port, _, path in pairs)
    scrape, path, port = (annotations.get(name, "") for name in (SCRAPE, PATH, PORT))
    return ScrapeSettings(scrape, path, port, targets or msgspec.UNSET)


def _check_ports(settings: ScrapeSettings, status_port: int) -> None:
    try:
        for port, _ in settings.endpoints():
            if port in ENVOY_PORTS or port == status_port:
                raise ValueError(f"port {port} belongs to the sidecar")
    except ValueError as error:
        raise SidecarError(
            f"the annotation {TARGETS if settings.targets else PORT} is invalid: {error}"
        ) from error
