"""What rendering one part of the model gives."""

from msgspec import Struct

from pygress.diagnostics import Diagnostic
from pygress.model.backends import Backend
from pygress.outputs.istio.credentials import Credential
from pygress.outputs.istio.objects import IstioObject
from pygress.outputs.istio.rate_limits import RateLimit


class Rendered(Struct, frozen=True):
    objects: tuple[IstioObject, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()
    backends: frozenset[Backend] = frozenset()  # which may need a DestinationRule or a ServiceEntry
    copies: frozenset[Credential] = frozenset()  # Secrets that must be copied to the gateway's namespace
    completions: tuple[IstioObject, ...] = ()  # EnvoyFilters that other hosts may ask for too
    rate_limits: tuple[RateLimit, ...] = ()
