"""Wasm plugins. They belong to the gateway, and their rules say which requests they see."""

from enum import StrEnum

from msgspec import Struct, structs

from pygress.diagnostics import Field, Ref
from pygress.model.text import Sensitive


class PluginPhase(StrEnum):
    """In the order in which they run. Only the first comes before the routes' own authentication."""

    AUTHN = "AUTHN"
    AUTHZ = "AUTHZ"
    STATS = "STATS"
    LAST = "UNSPECIFIED_PHASE"


class Scope(Struct, frozen=True):
    """Every list that is not empty must have a member that fits, so with none it takes all requests."""

    ingresses: tuple[str, ...] = ()  # namespace/name
    domains: tuple[str, ...] = ()  # lower case; one `*` at either end stands for any text
    services: tuple[tuple[str, int | None], ...] = ()  # namespace/name or a registry's host, and the port


def covers_host(domain: str, host: str) -> bool:
    """Whether a domain of a `Scope` takes this host."""
    if domain.startswith("*"):
        return host.endswith(domain[1:])
    return host.startswith(domain[:-1]) if domain.endswith("*") else domain == host


class Rule(Struct, frozen=True):
    scope: Scope
    configuration: Sensitive | None  # JSON; None if it is broken, which fails like a missing module
    field: Field = ()


class Module(Struct, frozen=True):
    sha256: str
    code: Sensitive  # no secret, but too large to show


class ModuleSource(Struct, frozen=True):
    """Where the module comes from, for a proxy whose own agent fetches it."""

    url: str = ""
    sha256: str = ""
    pull_policy: str = ""
    pull_secret: str = ""


class Plugin(Struct, frozen=True):
    """The first rule that fits a request configures the plugin. Without one, it does not run.

    While it cannot run, the requests that it covers get 503, unless it `fails_open`.
    """

    ref: Ref
    rules: tuple[Rule, ...]
    source: ModuleSource = ModuleSource()
    module: Module | None = None  # None until it is fetched, and if it is unfit
    phase: PluginPhase = PluginPhase.LAST
    priority: int = 0  # within a phase, the highest runs first
    fails_open: bool = False
    root_id: str = ""  # picks one of several plugins in a module
    environment: tuple[tuple[str, Sensitive | None], ...] = ()  # None takes the proxy's own value

    def only_for(self, routes: tuple[str, ...]) -> "Plugin":
        """With just the rules that name one of these routes, and no other route's name."""
        named = (
            (rule, tuple(name for name in rule.scope.ingresses if name in routes)) for rule in self.rules
        )
        rules = (
            structs.replace(rule, scope=structs.replace(rule.scope, ingresses=own))
            for rule, own in named
            if own
        )
        return structs.replace(self, rules=tuple(rules))

    @property
    def rank(self) -> tuple[int, int, Ref]:
        return list(PluginPhase).index(self.phase), -self.priority, self.ref
