"""The format of ISTIO_PROMETHEUS_ANNOTATIONS: where the application serves its metrics."""

import msgspec

from pygress.sidecar.conventions import METRICS_VARIABLE, SidecarError, parse_port


class ScrapeTarget(msgspec.Struct, frozen=True):
    port: str = ""
    path: str = ""


class ScrapeSettings(msgspec.Struct, frozen=True):
    scrape: str = ""
    path: str = ""
    port: str = ""
    targets: tuple[ScrapeTarget, ...] | msgspec.UnsetType = msgspec.UNSET

    def endpoints(self) -> list[tuple[int, str]]:
        """Each port and path to fetch. Raises `ValueError` for a port that is not a number."""
        if self.scrape == "false":
            return []
        targets = self.targets or (ScrapeTarget(self.port, self.path),)
        return [(parse_port(target.port or "80"), target.path or "/metrics") for target in targets]


def decode_endpoints(text: str) -> list[tuple[int, str]]:
    try:
        return msgspec.json.decode(text, type=ScrapeSettings).endpoints() if text.strip() else []
    except (ValueError, RecursionError) as error:
        raise SidecarError(f"{METRICS_VARIABLE}: {error}") from error
