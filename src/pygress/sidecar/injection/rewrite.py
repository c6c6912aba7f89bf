"""Pointing a pod's probes and hooks at the agent, and recording the originals for it."""

from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from pygress.sidecar.conventions import INIT_CONTAINER, PROXY_CONTAINER, SidecarError
from pygress.sidecar.injection.options import PodOptions
from pygress.sidecar.injection.shape import Json, dig, named
from pygress.sidecar.probers import Prober

HANDLERS = {
    ("readinessProbe",): "/app-health/{}/readyz",
    ("livenessProbe",): "/app-health/{}/livez",
    ("startupProbe",): "/app-health/{}/startupz",
    ("lifecycle", "preStop"): "/app-lifecycle/{}/prestopz",
    ("lifecycle", "postStart"): "/app-lifecycle/{}/poststartz",
}
ACTIONS = ("httpGet", "tcpSocket", "grpc")


@dataclass(frozen=True, slots=True)
class _ProbeOrHook:
    """A probe or hook that uses the network."""

    container: Json
    is_init: bool
    field: str
    key: str
    handler: Json
    kind: str

    @property
    def action(self) -> Json:
        action: Json = self.handler[self.kind]
        return action

    @property
    def port(self) -> int | None:
        port = self.action["port"]
        return (
            port if isinstance(port, int) else dig(named(self.container.get("ports"), port), "containerPort")
        )

    def __str__(self) -> str:
        return f"{self.field} of container {self.container['name']}"


def rewrite_handlers(
    spec: Json, options: PodOptions, recorded: dict[str, Prober], warnings: list[str], *, recorded_wins: bool
) -> dict[str, Prober]:
    """Edit the handlers in place. Returns the entries already `recorded`, and the new ones."""
    probers = dict(recorded)
    for probe in _probes_and_hooks(spec):
        if probe.key in recorded and probe.action.get("path") == probe.key:
            _follow_status_port(probe, options)
        elif not options.rewrite_probes or not options.status_port:
            continue
        elif obstacle := _obstacle(probe, options):
            warnings.append(f"{probe} is not rewritten: {obstacle}")
        else:
            prober = _prober(probe)
            if recorded_wins and recorded.get(probe.key, prober) != prober:
                warnings.append(f"{probe} differs from the one recorded by an earlier injection, which stays")
            else:
                probers[probe.key] = prober
            _point_at_agent(probe, options.status_port)
            if probe.field == "postStart" and not (options.native or options.hold_application):
                warnings.append(
                    f"{probe} runs before an ordinary sidecar; set holdApplicationUntilProxyStarts"
                )
    return probers


def _probes_and_hooks(spec: Json) -> Iterator[_ProbeOrHook]:
    for group in ("initContainers", "containers"):
        for container in spec.get(group) or ():
            if container["name"] in (PROXY_CONTAINER, INIT_CONTAINER):
                continue
            for path, key in HANDLERS.items():
                handler = dig(container, *path)
                # With several actions the pod is invalid, and the API server should see that as it is.
                kinds = [kind for kind in (*ACTIONS, "exec", "sleep") if dig(handler, kind) is not None]
                if len(kinds) == 1 and kinds[0] in ACTIONS:
                    is_init = group == "initContainers"
                    yield _ProbeOrHook(
                        container, is_init, path[-1], key.format(container["name"]), handler, kinds[0]
                    )


def _obstacle(probe: _ProbeOrHook, options: PodOptions) -> str | None:
    if probe.action.get("host"):
        return "it names a host"
    if probe.port is None:
        return f"the container has no port named {probe.action['port']!r}"
    if probe.port == options.status_port:
        return "it uses the status port"
    if probe.is_init and not options.native and probe.field in ("startupProbe", "postStart"):
        return "an ordinary sidecar starts only after it has passed"
    return None


def _prober(probe: _ProbeOrHook) -> Prober:
    action = {key: value for key, value in probe.action.items() if value is not None} | {"port": probe.port}
    try:
        return msgspec.convert(
            {probe.kind: action, "timeoutSeconds": probe.handler.get("timeoutSeconds") or 0}, Prober
        )
    except msgspec.ValidationError as error:
        raise SidecarError(f"{probe} is invalid: {error}") from error


def _point_at_agent(probe: _ProbeOrHook, status_port: int) -> None:
    if probe.kind != "httpGet":
        del probe.handler[probe.kind]
        probe.handler["httpGet"] = {}
    action = probe.handler["httpGet"]
    action.update(path=probe.key, port=status_port)
    if action.get("scheme") == "HTTPS":
        action["scheme"] = "HTTP"


def _follow_status_port(probe: _ProbeOrHook, options: PodOptions) -> None:
    if not options.status_port:
        raise SidecarError(f"{probe} was rewritten by an earlier injection, so the status port cannot be 0")
    probe.action["port"] = options.status_port
