import re

from msgspec import Struct

from pygress.diagnostics import Code, Effect, Field, quoted
from pygress.frontends.annotations.declaration import Kind, Option
from pygress.frontends.annotations.family import Family
from pygress.frontends.annotations.values import Values
from pygress.model.backends import RegistryAddress

_LINE = re.compile(
    r"(?:([0-9]{1,3})%\s+)?(?:(https?)://)?([!-~]{1,400}?)(?::([0-9]{1,5}))?(?:\s+([\w.-]+))?",
    re.IGNORECASE | re.ASCII,
)


class WeightedService(Struct, frozen=True):
    weight: int
    scheme: str
    host: str
    port: int | None
    subset: str


def _targets(text: str) -> tuple[WeightedService, ...]:
    targets = []
    for line in filter(None, map(str.strip, text.split("\n"))):
        matched = _LINE.fullmatch(line)
        if not matched or "%" in matched[3] or not 0 < int(matched[4] or 1) < 65536:
            raise ValueError(f"holds {quoted(line)}, which is not '[N%] host[:port]'")
        port = int(matched[4]) if matched[4] else None
        targets.append(
            WeightedService(
                int(matched[1] or 100), (matched[2] or "").lower(), matched[3].lower(), port, matched[5] or ""
            )
        )
    if not any(target.weight for target in targets):
        raise ValueError("gives no destination any weight")
    return tuple(target for target in targets if target.weight)


DESTINATION = Option(
    "destination",
    Kind("lines of `[N%] host[:port]`", _targets),
    "The backends of paths with a `resource` backend: services of an McpBridge, "
    "or `name.namespace.svc.cluster.local`.",
    higress_only=True,
)


class Destinations(Struct, frozen=True):
    targets: tuple[WeightedService, ...]
    field: Field


def build(values: Values) -> Destinations | None:
    if (targets := values.get(DESTINATION)) is None:
        return None
    if any(target.subset for target in targets):
        problem = "names a subset, which nothing defines; all of the service's instances are used"
        values.report(DESTINATION, Code.UNSUPPORTED_ANNOTATION, problem, Effect.SERVED)
    return Destinations(targets, values.where(DESTINATION).field)


FAMILY = Family(
    "Registries", (DESTINATION,), build, produces=(RegistryAddress,), on_error=Effect.ROUTE_DENIED
)
