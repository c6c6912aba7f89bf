"""Envoy's configuration as text."""

from msgspec import structs

from pygress import xds
from pygress.app.default_certificate import with_certificate
from pygress.app.settings import Settings, StartupError
from pygress.engine.engine import Engine
from pygress.outputs.envoy.profile import Transport
from pygress.outputs.envoy.stages.output import EnvoyOutput
from pygress.yaml_output import dump_yaml

_ORDER = (
    xds.LISTENER,
    xds.SCOPED_ROUTE_CONFIGURATION,
    xds.ROUTE_CONFIGURATION,
    xds.CLUSTER,
    xds.ENDPOINTS,
    xds.SECRET,
)


def prepare(settings: Settings, *, show_secrets: bool) -> Settings:
    """A key that nobody sees can be the same each time, so that two outputs differ only where inputs do."""
    return with_certificate(settings, None if show_secrets else b"never served")


def envoy_yaml(engine: Engine, settings: Settings, scoped: bool, *, show_secrets: bool) -> str:
    output = EnvoyOutput(
        engine.model, structs.replace(settings.profile, transport=Transport.DELTA_ADS, scoped=scoped)
    )
    engine.attach(output)
    engine.settle()
    rank = {type_url: index for index, type_url in enumerate(_ORDER)}
    resources = sorted(
        output.resources(), key=lambda resource: (rank.get(resource.type_url, len(rank)), resource.key)
    )
    try:
        documents = [xds.to_dict(resource, redact=not show_secrets) for resource in resources]
    except ValueError as error:
        raise StartupError(str(error)) from None
    return dump_yaml(documents)
