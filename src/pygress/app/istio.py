"""Configuration for Istio: served to istiod by MCP over xDS, or printed."""

import contextlib
from collections.abc import AsyncIterator

from pygress import xds
from pygress.app.settings import IstioSettings, Settings, StartupError
from pygress.delivery.istiod import McpService
from pygress.diagnostics import Diagnostic
from pygress.engine.model import Model
from pygress.engine.stages import listed
from pygress.hostport import host_port
from pygress.kube.client import KubeClient
from pygress.kube.config import load_config
from pygress.kube.errors import KubeError
from pygress.outputs.istio import printing
from pygress.outputs.istio.stages import IstioOutput


def differences(istio: IstioSettings, model: Model) -> list[Diagnostic]:
    """What will not be under Istio as it is under our own Envoy."""
    output = IstioOutput(model, *istio)
    output.runner.settle()
    return listed(output.diagnostics)


def render(istio: IstioSettings, model: Model, show_secrets: bool = False) -> tuple[str, list[Diagnostic]]:
    """YAML for `kubectl apply`, and the differences."""
    output = IstioOutput(model, *istio, redacted=not show_secrets)
    output.runner.settle()
    text, omissions = printing.as_yaml(output.objects(), output.copies(), istio.target, show_secrets)
    return text, [*listed(output.diagnostics), *omissions]


@contextlib.asynccontextmanager
async def serving(
    service: McpService, settings: Settings, port: int, tls: xds.MutualTls | None = None
) -> AsyncIterator[None]:
    async with contextlib.AsyncExitStack() as stack:
        cluster = await _connect(settings, stack) if service.target.copies_secrets else None
        stack.push_async_callback(service.stop)
        try:
            await service.start(host_port(settings.bind, port), cluster, tls)
        except OSError as error:
            raise StartupError(f"--mcp-port: {error.strerror or error}") from None
        yield


async def _connect(settings: Settings, stack: contextlib.AsyncExitStack) -> KubeClient:
    if not settings.kubernetes:
        raise StartupError("--istio-copy-secrets needs a cluster: pass --kubernetes or --kubeconfig")
    try:
        config = load_config(settings.kubeconfig, settings.cluster.kube_context)
        return await stack.enter_async_context(KubeClient(config))
    except KubeError as error:
        raise StartupError(str(error)) from None
